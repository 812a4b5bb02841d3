"""The one queue of background work. It makes one call at a time, and holds nothing that is not in the vault."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import ParamSpec, TypeVar

from vaultmem.companion import portrait
from vaultmem.errors import InputError, NotFoundError, VaultmemError
from vaultmem.learning import keywords, pieces, schedule
from vaultmem.learning.history.reader import HistoryReader
from vaultmem.learning.jobs import Jobs
from vaultmem.learning.model import (
    MODEL_GONE,
    PROVIDER_FAILURES,
    TOO_LITTLE,
    CallFailedError,
    Model,
    ModelClient,
)
from vaultmem.learning.schedule import Activity, Backoff
from vaultmem.memory import adoption, lifecycle
from vaultmem.memory.first_wordings import WordingTracker
from vaultmem.notes import numbering, observations, page_upkeep, transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import marked, tr

TICK_SECONDS = 0.1
SWEEP_SECONDS = 30
BETWEEN_SWEEPS_SECONDS = 0.3
PAUSE_SECONDS = 3
IDLE_TICK_SECONDS = 2
PORTRAIT_LOOK_SECONDS = 20
KEYWORDS_PAUSE_SECONDS = 30
RECONSOLIDATED_WITHIN = timedelta(days=7)

log = logging.getLogger("vaultmem")

P = ParamSpec("P")
T = TypeVar("T")
Job = Callable[[str], Counter[str]]


class Learner:
    def __init__(self, store: NoteStore, model: Model, host_name: str) -> None:
        self._host_name = host_name
        self.client = ModelClient(store, model)
        self.is_working = False
        self.on_capped: Callable[[str], None] = lambda _session_id: None
        """Called for a session whose new messages must wait for tomorrow."""
        self._store = store
        self._jobs = Jobs(self.client)
        self._history = HistoryReader(self.client)
        self._history_backoff = Backoff()
        self._tracer = WordingTracker(store)
        self._pending: dict[str, Activity] = {}
        self._backlogs: dict[str, tuple[list[NoteInfo], pieces.Backlog]] = {}
        self._retries: dict[str, Backoff] = {}
        self._outage = Backoff(tolerated=2)  # when the provider is down, not every session is tried on it
        self._keywords = Backoff()
        self._keywords_after = store.writer.clock()
        self._is_waiting_for_provider = False
        self._pending_lock = threading.Lock()
        self._one_at_a_time = threading.RLock()
        self._woken = threading.Event()
        self._stopping = threading.Event()

    @property
    def state(self) -> str:
        if self.is_working:
            return "working"
        if self._store.settings.passive:
            return "passive"
        return "capped" if self.client.is_over_budget else "retrying" if self._outage.failures else "idle"

    def heard(self, session_id: str, *, is_mid_turn: bool) -> None:
        with self._pending_lock:
            activity = self._activity(session_id)
            activity.last_heard = activity.next_look = self._store.writer.clock()
            activity.is_mid_turn = is_mid_turn
            activity.is_cap_checked = False
            if self._is_waiting_for_provider and not is_mid_turn:  # a turn has ended, so it may be back
                activity.extracting.until = self._outage.until = None
            if session_id in self.client.sessions_without_model and not is_mid_turn:
                activity.extracting.until = None

    def hurry(self, session_id: str) -> None:
        with self._pending_lock:
            self._activity(session_id).is_wanted = True

    def observe_ahead(self, session_id: str) -> None:
        with self._pending_lock:
            self._activity(session_id).is_under_pressure = True

    def wait_for(self, session_id: str, deadline: float) -> bool:
        """Hurry a session. Returns whether more of it was read before the deadline, in monotonic seconds."""
        store, settings = self._store, self._store.settings
        if not session_id or settings.passive or settings.extraction == "off" or self.client.is_over_budget:
            return False
        session = store.find(session_id)
        if not pieces.unread_count(store, session):
            return False
        self.hurry(session_id)
        while time.monotonic() < deadline and not self._activity(session_id).extracting.failures:
            if pieces.cursor_of(store.find(session_id)) != pieces.cursor_of(session):
                return True
            time.sleep(0.05)
        return False

    def _activity(self, session_id: str) -> Activity:
        self._woken.set()
        return self._pending.setdefault(session_id, Activity(self._store.writer.clock()))

    def resume(self) -> None:
        """Queue what earlier runs left unlearned. Another host's sessions are for its own model."""
        if self._store.settings.extraction == "off":
            return
        recently = self._store.now() - RECONSOLIDATED_WITHIN
        for session in transcripts.sessions(self._store, self._host_name):
            if not numbering.issued_here(self._store, session.id):
                continue  # the machine that recorded it learns from it, or both would
            has_work = pieces.unread_count(self._store, session) or pieces.set_aside(session)
            if has_work and pieces.is_learned_unasked(session):
                self.hurry(session.id)
            elif session.number("unreflected_tokens") and transcripts.last_written(session) > recently:
                self.heard(session.id, is_mid_turn=False)

    def start(self) -> None:
        threading.Thread(target=self._run, name="vaultmem learning", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def _run(self) -> None:
        next_sweep = 0.0
        while not self._stopping.wait(TICK_SECONDS):
            try:
                if time.monotonic() >= next_sweep:
                    portrait.log_edits(self._store)
                    adoption.adopt(self._store)
                    has_more = lifecycle.sweep(self._store) or bool(adoption.waiting(self._store))
                    has_more |= page_upkeep.keep_up(self._store)
                    next_sweep = time.monotonic() + (BETWEEN_SWEEPS_SECONDS if has_more else SWEEP_SECONDS)
                self.run_due()
                if not self._pending:
                    self._woken.wait(min(next_sweep - time.monotonic(), IDLE_TICK_SECONDS))
                    self._woken.clear()
            except Exception as error:
                log.warning("Learning is held up: %s", error, exc_info=not isinstance(error, VaultmemError))
                self._stopping.wait(PAUSE_SECONDS)

    def run_due(self) -> None:
        """One round: each session that has a job due gets one, those heard from last first."""
        self._tracer.catch_up()
        if self._store.settings.passive:
            return
        with self._pending_lock:
            waiting = sorted(self._pending.items(), key=lambda item: item[1].last_heard, reverse=True)
        if self.client.is_over_budget:
            for session_id, activity in waiting:
                self._report_cap(session_id, activity)
            return
        has_worked = False
        for session_id, activity in waiting:
            with self._one_at_a_time:
                if self._outage.allows(self._store.writer.clock()):
                    has_worked |= self._take_turn(session_id, activity)
        if not any(each.is_mid_turn and not self._is_idle(each) for _, each in waiting):
            self._add_keywords()
            if not has_worked:
                self._read_history()

    def _report_cap(self, session_id: str, activity: Activity) -> None:
        if activity.is_cap_checked or self._store.settings.extraction == "off":
            return
        activity.is_cap_checked = True
        with suppress(NotFoundError):
            if pieces.unread_count(self._store, self._store.find(session_id)):
                self.on_capped(session_id)

    def _read_history(self) -> None:
        now = self._store.writer.clock()
        if not (self._history_backoff.allows(now) and self._outage.allows(now) and self._history.has_work):
            return
        try:
            with self._one_at_a_time:
                self._work(self._history.step)
            self._history_backoff.succeed()
            self._woken.set()
        except VaultmemError as error:
            self._history_backoff.fail(self._store.writer.clock(), self._store.settings, _longest_wait(error))

    def _is_idle(self, activity: Activity) -> bool:
        return self._store.writer.clock() - activity.last_heard >= timedelta(
            minutes=self._store.settings.idle_minutes
        )

    def _add_keywords(self) -> None:
        """One batch. After one that was not full, the next waits, so that a turn does not cost two calls."""
        settings, now = self._store.settings, self._store.writer.clock()
        if (
            settings.extraction == "off"
            or now < self._keywords_after
            or not (self._keywords.allows(now) and self._outage.allows(now))
        ):
            return
        self._keywords_after = now + timedelta(seconds=1)
        if batch := keywords.next_batch(self.client, self._host_name):
            pause = 0 if len(batch.memories) == keywords.BATCH else KEYWORDS_PAUSE_SECONDS
            self._keywords_after = now + timedelta(seconds=pause)
            try:
                with self._one_at_a_time:
                    self._store.require_writable()
                    keywords.run(self.client, batch)
                self._keywords.succeed()
            except VaultmemError as error:
                self._keywords.fail(now, settings, _longest_wait(error))

    def _take_turn(self, session_id: str, activity: Activity) -> bool:
        """Returns whether it did a job."""
        backoff = activity.extracting
        try:
            if due := self._due(session_id, activity):
                job, backoff = due
                self._work(job, session_id)
                backoff.succeed()
                self._outage.succeed()
                self._is_waiting_for_provider = False
                return True
        except NotFoundError:
            self._pending.pop(session_id, None)
        except Exception as error:
            if not isinstance(error, CallFailedError):  # which the worker has logged
                log.warning(
                    "Learning from %s: %s", session_id, error, exc_info=not isinstance(error, VaultmemError)
                )
            may_be_outage = isinstance(error, CallFailedError) and not _is_model_gone(error)
            for each in (backoff, self._outage) if may_be_outage else (backoff,):
                each.fail(self._store.writer.clock(), self._store.settings, _longest_wait(error))
            self._is_waiting_for_provider = _is_the_providers(error)
        return False

    def _due(self, session_id: str, activity: Activity) -> tuple[Job, Backoff] | None:
        store = self._store
        settings = self._store.settings
        now = self._store.writer.clock()
        heard = activity.last_heard
        if not activity.extracting.allows(now):
            return None
        session = store.find(session_id)
        backlog = self._backlog(session)
        must_reflect = session.number("unreflected_tokens") >= settings.reflect_tokens
        if (
            not (backlog.messages or must_reflect)
            and activity.consolidating.allows(now)
            and now >= activity.next_look
        ):
            activity.next_look = now + timedelta(seconds=PORTRAIT_LOOK_SECONDS)
            must_reflect = portrait.is_due(store, transcripts.last_scope(store, session_id))
        will_reflect = not backlog.messages and self._has_unreflected(session)
        must_reflect |= will_reflect and self._is_idle(activity)
        retrying = self._retries.setdefault(session_id, Backoff())
        will_retry = bool(pieces.set_aside(session)) and (
            retrying.failures < settings.max_attempts or self._is_waiting_for_provider
        )
        due: tuple[Job, Backoff] | None = None
        if schedule.extraction_is_due(backlog, activity, settings, now):
            due = self._jobs.extract, activity.extracting
        elif must_reflect and activity.consolidating.allows(now):
            due = self._jobs.consolidate, activity.consolidating
        elif (
            will_retry
            and retrying.allows(now)
            and (not self._outage.failures or self._is_waiting_for_provider)
        ):
            due = self._jobs.retry_set_aside, retrying  # once the model answers again
        with self._pending_lock:
            if (not backlog.messages or settings.extraction == "off") and activity.last_heard == heard:
                activity.is_wanted = False
                if not (due or will_reflect or will_retry) and activity.consolidating.allows(now):
                    self._pending.pop(session_id, None)
                    self._backlogs.pop(session_id, None)
        return None if due is None or self.client.is_over_budget else due

    def _backlog(self, session: NoteInfo) -> pieces.Backlog:
        """Asked for on every tick, so it is measured only when the transcript has changed."""
        parts = transcripts.parts_of(self._store, session.id)
        if session.id not in self._backlogs or self._backlogs[session.id][0] != parts:
            self._backlogs[session.id] = parts, pieces.backlog_of(self._store, session)
        return self._backlogs[session.id][1]

    def _has_unreflected(self, session: NoteInfo) -> bool:
        is_wanted = session.number("unreflected_tokens") and self._store.settings.extraction != "off"
        return bool(is_wanted) and schedule.has_more_to_reflect_on(
            observations.of_session(self._store, session.id)
        )

    def _work(self, job: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        self._store.require_writable()  # no tokens are spent on what could not be written
        self._tracer.catch_up()
        self.is_working = True
        try:
            return job(*arguments, **named)
        finally:
            self.is_working = False
            self._tracer.catch_up()

    def learn_now(self, session_id: str) -> Counter[str]:
        """All that is unread in one session, whatever the schedule says. A failure is raised."""
        store, counts = self._store, Counter[str]()
        with self._one_at_a_time:
            self._jobs.clear_refusals(session_id)
            last = transcripts.last_number(store, session_id)
            while pieces.cursor_of(store.find(session_id)).done < last:
                counts += self._work(self._jobs.extract, session_id)
            for _ in pieces.set_aside(store.find(session_id)):
                try:
                    counts += self._work(self._jobs.retry_set_aside, session_id)
                except CallFailedError:
                    counts["still set aside"] += 1
            if store.find(session_id).number("unreflected_tokens") >= store.settings.reflect_tokens:
                counts += self._work(self._jobs.consolidate, session_id)
        return counts

    def portray_now(self, session_id: str) -> Counter[str]:
        """Look at the portrait again, whether or not that is due. A failure is raised, and names where it stopped."""
        if not self._store.settings.portrait:
            raise InputError(tr("The portrait is switched off."))
        if not session_id:
            raise CallFailedError(TOO_LITTLE, marked("nothing of this session is recorded"))
        with self._one_at_a_time:
            return self._work(partial(self._jobs.consolidate, must_portray=True), session_id)


def _is_the_providers(error: Exception) -> bool:
    return isinstance(error, CallFailedError) and error.failure in PROVIDER_FAILURES


def _is_model_gone(error: Exception) -> bool:
    return isinstance(error, CallFailedError) and error.failure == MODEL_GONE


def _longest_wait(error: Exception) -> timedelta:
    if _is_model_gone(error):
        return schedule.MAX_GONE_MODEL_BACKOFF
    return schedule.MAX_PROVIDER_BACKOFF if _is_the_providers(error) else schedule.MAX_BACKOFF
