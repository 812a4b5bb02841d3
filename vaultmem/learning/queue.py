"""The one queue of background work. It makes one call at a time, and holds nothing that is not in the vault."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from vaultmem.companion import portrait
from vaultmem.errors import InputError, NotFoundError, VaultmemError
from vaultmem.learning import batches, schedule
from vaultmem.learning.jobs import Jobs
from vaultmem.learning.model import TOO_LITTLE, CallFailedError, Model, ModelClient
from vaultmem.learning.schedule import Activity, Backoff
from vaultmem.memory import lifecycle
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

TICK_SECONDS = 0.1
SWEEP_SECONDS = 30
PAUSE_SECONDS = 3

log = logging.getLogger("vaultmem")

Job = Callable[[str], Counter[str]]


class Learner:
    def __init__(self, store: NoteStore, model: Model, host_name: str) -> None:
        self._host_name = host_name
        self.client = ModelClient(store, model)
        self.is_working = False
        self._store = store
        self._jobs = Jobs(self.client)
        self._pending: dict[str, Activity] = {}
        self._backlogs: dict[str, tuple[list[NoteInfo], batches.Backlog]] = {}
        self._retries: dict[str, Backoff] = {}
        self._outage = Backoff(tolerated=2)  # when the provider is down, not every session is tried on it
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
            activity.last_heard, activity.is_mid_turn = self._store.writer.clock(), is_mid_turn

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
        if not batches.unread_count(store, session):
            return False
        self.hurry(session_id)
        while time.monotonic() < deadline and not self._activity(session_id).extracting.failures:
            if batches.cursor_of(store.find(session_id)) != batches.cursor_of(session):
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
        for session in transcripts.sessions(self._store, self._host_name):
            has_work = batches.unread_count(self._store, session) or batches.set_aside(session)
            if has_work and batches.is_learned_unasked(session):
                self.hurry(session.id)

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
                    next_sweep = time.monotonic() + SWEEP_SECONDS
                    lifecycle.sweep(self._store)
                    portrait.log_edits(self._store)
                if not self._pending:
                    self._woken.wait(SWEEP_SECONDS)
                    self._woken.clear()
                self.run_due()
            except Exception as error:
                log.warning("Learning is held up: %s", error, exc_info=not isinstance(error, VaultmemError))
                self._stopping.wait(PAUSE_SECONDS)

    def run_due(self) -> None:
        """One round: each session that has a job due gets one, those heard from last first."""
        if self._store.settings.passive or self.client.is_over_budget:
            return
        with self._pending_lock:
            waiting = sorted(self._pending.items(), key=lambda item: item[1].last_heard, reverse=True)
        for session_id, activity in waiting:
            with self._one_at_a_time:
                if self._outage.allows(self._store.writer.clock()):
                    self._take_turn(session_id, activity)

    def _take_turn(self, session_id: str, activity: Activity) -> None:
        backoff = activity.extracting
        try:
            if due := self._due(session_id, activity):
                job, backoff = due
                self._work(job, session_id)
                backoff.succeed()
                self._outage.succeed()
        except NotFoundError:
            self._pending.pop(session_id, None)
        except Exception as error:
            if not isinstance(error, CallFailedError):  # which the worker has logged
                log.warning(
                    "Learning from %s: %s", session_id, error, exc_info=not isinstance(error, VaultmemError)
                )
            for each in (backoff, self._outage) if isinstance(error, CallFailedError) else (backoff,):
                each.fail(self._store.writer.clock(), self._store.settings)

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
        if not backlog.messages and not must_reflect and activity.consolidating.allows(now):
            must_reflect = portrait.is_due(store, transcripts.last_scope(store, session_id))
        due: tuple[Job, Backoff] | None = None
        if schedule.extraction_is_due(backlog, activity, settings, now):
            due = self._jobs.extract, activity.extracting
        elif must_reflect and activity.consolidating.allows(now):
            due = self._jobs.consolidate, activity.consolidating
        elif batches.set_aside(session) and not self._outage.failures:  # so the model is answering again
            retrying = self._retries.setdefault(session_id, Backoff())
            if retrying.allows(now) and retrying.failures < settings.max_attempts:
                due = self._jobs.retry_set_aside, retrying
        with self._pending_lock:
            if (not backlog.messages or settings.extraction == "off") and activity.last_heard == heard:
                activity.is_wanted = False
                if not due and activity.consolidating.allows(now):
                    self._pending.pop(session_id, None)
                    self._backlogs.pop(session_id, None)
        return None if due is None or self.client.is_over_budget else due

    def _backlog(self, session: NoteInfo) -> batches.Backlog:
        """Asked for on every tick, so it is measured only when the transcript has changed."""
        parts = transcripts.parts_of(self._store, session.id)
        if session.id not in self._backlogs or self._backlogs[session.id][0] != parts:
            self._backlogs[session.id] = parts, batches.backlog_of(self._store, session)
        return self._backlogs[session.id][1]

    def _work(self, job: Job, session_id: str) -> Counter[str]:
        self._store.require_writable()  # no tokens are spent on what could not be written
        self.is_working = True
        try:
            return job(session_id)
        finally:
            self.is_working = False

    def learn_now(self, session_id: str) -> Counter[str]:
        """All that is unread in one session, whatever the schedule says. A failure is raised."""
        store, counts = self._store, Counter[str]()
        with self._one_at_a_time:
            last = transcripts.last_number(store, session_id)
            while batches.cursor_of(store.find(session_id)).done < last:
                counts += self._work(self._jobs.extract, session_id)
            for _ in batches.set_aside(store.find(session_id)):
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
            raise InputError("The portrait is switched off.")
        if not session_id:
            raise CallFailedError(TOO_LITTLE, "nothing of this session is recorded")
        with self._one_at_a_time:
            return self._work(partial(self._jobs.consolidate, must_portray=True), session_id)
