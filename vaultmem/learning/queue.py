"""A host's background thread. It keeps what the host says of its sessions, and has the due work done."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from vaultmem.errors import InputError, VaultmemError
from vaultmem.learning import due, pieces, readers, schedule
from vaultmem.learning.due.sessions import Consolidate, Extract, ExtractSetAside
from vaultmem.learning.due.work import Process, Work
from vaultmem.learning.jobs import Jobs
from vaultmem.learning.model import TOO_LITTLE, CallFailedError, Model, ModelClient
from vaultmem.learning.schedule import Activity
from vaultmem.learning.worker import ALL_CALLS, Worker
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.translation import marked, tr

TICK_SECONDS = 0.1
IDLE_TICK_SECONDS = 2
UPKEEP_SECONDS = 30
BETWEEN_UPKEEPS_SECONDS = 0.3  # so that a turn can write in between
AFTER_ERROR_SECONDS = 3
POLL_SECONDS = 0.05

log = logging.getLogger("vaultmem")


class Learner:
    def __init__(self, store: NoteStore, model: Model, host_name: str) -> None:
        self.client = ModelClient(store, model, has_one_route=readers.uses_endpoint(host_name))
        self.on_capped: Callable[[str], None] = lambda _session_id: None
        """Called for a session whose new messages must wait for tomorrow."""
        self._store = store
        self._host_name = host_name
        self._worker = Worker(self.client)
        self._model_choice = self.client.choice
        self._activities: dict[str, Activity] = {}
        self._activities_lock = threading.Lock()
        self._woken = threading.Event()
        self._stopping = threading.Event()

    @property
    def state(self) -> str:
        if self._worker.is_calling:
            return "working"
        if self._store.settings.passive:
            return "passive"
        if self._store.settings.extraction == "off":
            return "off"
        if self.client.is_over_budget:
            return "capped"
        has_failed = self._worker.retries.failures(ALL_CALLS) and self._model_choice == self.client.choice
        return "retrying" if has_failed else "idle"

    # What the host says.

    def heard(self, session_id: str, *, is_mid_turn: bool) -> None:
        """Note that a session has new messages, or that its turn has begun or ended."""
        now = self._store.writer.clock()
        self._update(
            session_id,
            lambda activity: replace(
                activity,
                last_heard=now,
                is_mid_turn=is_mid_turn,
                may_change_portrait=True,
                is_cap_reported=False,
            ),
        )
        if not is_mid_turn:
            self._end_pauses_for_the_model(session_id)

    def _end_pauses_for_the_model(self, session_id: str) -> None:
        """Try again at once after a turn has ended, since a provider or a model that was away may be back."""
        retries = self._worker.retries
        if self._worker.is_waiting_for_provider:
            retries.end_pause(ALL_CALLS)
        if self._worker.is_waiting_for_provider or session_id in self.client.sessions_without_model:
            retries.end_pause(Extract(session_id=session_id).name)

    def hurry(self, session_id: str) -> None:
        """Have all that is unread in a session learned now."""
        self._update(session_id, lambda activity: replace(activity, is_wanted=True))

    def observe_ahead(self, session_id: str) -> None:
        """Have a session read in smaller steps, since a compaction is near."""
        self._update(session_id, lambda activity: replace(activity, is_under_pressure=True))

    def _update(self, session_id: str, change: Callable[[Activity], Activity]) -> None:
        new = Activity(last_heard=self._store.writer.clock(), may_change_portrait=True)
        with self._activities_lock:
            self._activities[session_id] = change(self._activities.get(session_id, new))
        self._woken.set()

    def resume(self) -> None:
        """Hurry what earlier processes left unread."""
        process = Process(self._host_name, is_starting=True, other_hosts=self._other_hosts())
        for work in due.list_work(self._store, process, [Extract]):
            if work.may_be_done_by(process):
                self.hurry(work.session_id)

    def wait_for(self, session_id: str, deadline: float) -> bool:
        """Hurry a session. Returns whether more of it was read before the deadline, in monotonic seconds."""
        store = self._store
        is_learning = not store.settings.passive and store.settings.extraction != "off"
        if not session_id or not is_learning or self.client.is_over_budget:
            return False
        session = store.find(session_id)
        if not pieces.unread_count(store, session):
            return False
        self.hurry(session_id)
        work = Extract(session_id=session_id)
        while time.monotonic() < deadline and not self._worker.retries.failures(work.name):
            if pieces.cursor_of(store.find(session_id)) != pieces.cursor_of(session):
                return True
            time.sleep(POLL_SECONDS)
        return False

    # The thread.

    def start(self) -> None:
        threading.Thread(target=self._run, name="vaultmem learning", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def _run(self) -> None:
        next_upkeep = 0.0
        while not self._stopping.wait(TICK_SECONDS):
            try:
                self._woken.clear()
                if time.monotonic() >= next_upkeep:
                    seconds = BETWEEN_UPKEEPS_SECONDS if self.run_upkeep() else UPKEEP_SECONDS
                    next_upkeep = time.monotonic() + seconds
                if not self.run_due() and not self._is_any_debouncing():
                    self._woken.wait(min(next_upkeep - time.monotonic(), IDLE_TICK_SECONDS))
            except Exception as error:
                log.warning("Learning is held up: %s", error, exc_info=not isinstance(error, VaultmemError))
                self._stopping.wait(AFTER_ERROR_SECONDS)

    def run_upkeep(self) -> bool:
        """Do one round of the work that needs no model. Returns whether that changed a note."""
        process = self._process()
        listed = self._worker.list_work(process, due.UPKEEP)
        if not listed:
            return False
        before = self._store.writer.journal.numbers()
        self._worker.do_round(listed, process, is_between_turns=True)
        return self._store.writer.journal.numbers() != before

    def run_due(self) -> bool:
        """Do one round of learning. Returns whether anything was done."""
        self._worker.wordings.catch_up()
        self._follow_model_choice()
        process = self._process()
        if self.client.is_over_budget:
            self._report_cap(process)
            return False
        listed = self._worker.list_work(process, due.LEARNING)
        done = self._worker.do_round(listed, process, is_between_turns=not self._is_any_mid_turn(process))
        self._update_activities(process, listed, done)
        return bool(done)

    def _follow_model_choice(self) -> None:
        """End the pauses of failed work once the person has chosen another model."""
        choice = self.client.choice
        if choice != self._model_choice:
            self._model_choice = choice
            self._worker.retries.drop_failures()
            self._worker.is_waiting_for_provider = False

    def _process(self) -> Process:
        with self._activities_lock:
            activities = dict(self._activities)
        without_model = self.client.sessions_without_model
        return Process(self._host_name, activities, without_model, other_hosts=self._other_hosts())

    def _other_hosts(self) -> tuple[str, ...]:
        return readers.other_hosts_read_by(self._store, self._host_name)

    def _is_any_mid_turn(self, process: Process) -> bool:
        return any(
            activity.is_mid_turn and not schedule.is_idle(self._store, session_id, activity)
            for session_id, activity in process.activities.items()
        )

    def _is_any_debouncing(self) -> bool:
        """Tell whether a session has been heard from so lately that its work may be due at the next tick."""
        limit = timedelta(seconds=self._store.settings.debounce_seconds + IDLE_TICK_SECONDS)
        return any(
            schedule.quiet_time(self._store, session_id, activity) < limit
            for session_id, activity in self._process().activities.items()
        )

    def _has_unread(self, session_id: str) -> bool:
        holders = self._store.catalog.holding(session_id)
        return any(pieces.unread_count(self._store, session) for session in holders)

    def _report_cap(self, process: Process) -> None:
        settings = self._store.settings
        if settings.passive or settings.extraction == "off":
            return
        for session_id, activity in process.activities.items():
            if not activity.is_cap_reported:
                self._update(session_id, lambda current: replace(current, is_cap_reported=True))
                if self._has_unread(session_id):
                    self.on_capped(session_id)

    def _update_activities(self, process: Process, listed: list[Work], done: list[Work]) -> None:
        """Drop what has served its purpose in a round, and note the sessions that were learned from."""
        if self._store.settings.passive:
            return
        to_consolidate = {work.session_id for work in listed if isinstance(work, Consolidate)}
        for session_id, activity in process.activities.items():
            remaining = self._remaining(session_id, activity, must_consolidate=session_id in to_consolidate)
            with self._activities_lock:
                if self._activities.get(session_id) is not activity:
                    continue  # the host has said more during the round
                if remaining:
                    self._activities[session_id] = remaining
                else:
                    del self._activities[session_id]
        with self._activities_lock:
            for work in done:
                if isinstance(work, Extract):
                    activity = self._activities.get(work.session_id, Activity())
                    self._activities[work.session_id] = replace(activity, may_change_portrait=True)

    def _remaining(self, session_id: str, activity: Activity, *, must_consolidate: bool) -> Activity | None:
        """Give what still holds of an activity, or None if the notes now say all that matters."""
        if self._store.settings.extraction != "off" and self._has_unread(session_id):
            return activity
        if must_consolidate:
            return replace(activity, is_wanted=False)
        if schedule.is_idle(self._store, session_id, activity):
            return None
        return replace(activity, is_wanted=False, may_change_portrait=False)

    # What the person asks for.

    def learn_now(self, session_id: str) -> Counter[str]:
        """Learn all that is unread in one session, whatever the schedule says. A failure is raised."""
        store = self._store
        session_id = store.find(session_id).id
        counts: Counter[str] = Counter()
        extract = Extract(session_id=session_id)
        with self._worker.holding(extract):
            Jobs(self.client).clear_refusals(session_id)
            last = transcripts.last_number(store, session_id)
            while pieces.cursor_of(store.find(session_id)).done < last:
                counts += self._worker.run(extract)
            for _ in pieces.set_aside(store.find(session_id)):
                try:
                    counts += self._worker.run(ExtractSetAside(session_id=session_id))
                except CallFailedError:
                    counts["still set aside"] += 1
        consolidate = Consolidate(session_id=session_id)
        with self._worker.holding(consolidate):
            if store.find(session_id).number("unreflected_tokens") >= store.settings.reflect_tokens:
                counts += self._worker.run(consolidate)
        return counts

    def portray_now(self, session_id: str) -> Counter[str]:
        """Review the portrait, whether or not that is due. A failure is raised, and names where it stopped."""
        if not self._store.settings.portrait:
            raise InputError(tr("The portrait is switched off."))
        if not session_id:
            raise CallFailedError(TOO_LITTLE, marked("nothing of this session is recorded"))
        work = Consolidate(session_id=session_id, must_portray=True)
        with self._worker.holding(work):
            return self._worker.run(work)
