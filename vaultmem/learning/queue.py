"""The one queue of background work. It makes one call at a time, and holds nothing that is not in the vault."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime

from vaultmem.errors import NotFoundError, VaultmemError
from vaultmem.learning import life, material, schedule
from vaultmem.learning.jobs import Jobs
from vaultmem.learning.model import Model, Worker
from vaultmem.learning.schedule import Activity
from vaultmem.records import transcripts
from vaultmem.records.store import Store
from vaultmem.vault.catalog import Entry

TICK_SECONDS = 0.1
SWEEP_SECONDS = 30
PAUSE_SECONDS = 3
OUTAGE_FAILURES = 3

log = logging.getLogger("vaultmem")

Job = Callable[[str], Counter[str]]


class Learner:
    def __init__(self, store: Store, model: Model) -> None:
        self.worker = Worker(store, model)
        self.is_working = False
        self._store = store
        self._jobs = Jobs(self.worker)
        self._pending: dict[str, Activity] = {}
        self._backlogs: dict[str, tuple[list[Entry], material.Backlog]] = {}
        self._failures_in_a_row = 0
        self._paused_until: datetime | None = None
        self._pending_lock = threading.Lock()
        self._one_at_a_time = threading.RLock()
        self._woken = threading.Event()
        self._stopping = threading.Event()

    def heard(self, session_id: str, *, is_mid_turn: bool) -> None:
        with self._pending_lock:
            activity = self._activity(session_id)
            activity.last_heard, activity.is_mid_turn = self._store.vault.clock(), is_mid_turn

    def hurry(self, session_id: str) -> None:
        with self._pending_lock:
            self._activity(session_id).is_wanted = True

    def _activity(self, session_id: str) -> Activity:
        self._woken.set()
        return self._pending.setdefault(session_id, Activity(self._store.vault.clock()))

    def resume(self) -> None:
        """Queue what earlier runs left unlearned."""
        for session in transcripts.sessions(self._store):
            has_work = material.unread_count(self._store, session) or material.set_aside(session)
            if has_work and material.is_learned_unasked(session):
                with self._pending_lock:
                    activity = self._activity(session.id)
                    activity.is_wanted = activity.retries_set_aside = True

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
                    life.sweep(self._store)
                if not self._pending:
                    self._woken.wait(SWEEP_SECONDS)
                    self._woken.clear()
                self.run_due()
            except Exception as error:
                log.warning("Learning is held up: %s", error, exc_info=not isinstance(error, VaultmemError))
                self._stopping.wait(PAUSE_SECONDS)

    def run_due(self) -> None:
        """One round: each session that has a job due gets one, those heard from last first."""
        with self._pending_lock:
            waiting = sorted(self._pending.items(), key=lambda item: item[1].last_heard, reverse=True)
        for session_id, activity in waiting:
            now = self._store.vault.clock()
            if any(until and now < until for until in (activity.not_before, self._paused_until)):
                continue
            with self._one_at_a_time:
                try:
                    if job := self._due(session_id, activity, now):
                        self._work(job, session_id)
                        activity.failures = self._failures_in_a_row = 0
                except NotFoundError:
                    self._pending.pop(session_id, None)
                except Exception as error:
                    log.warning(
                        "Learning from %s: %s",
                        session_id,
                        error,
                        exc_info=not isinstance(error, VaultmemError),
                    )
                    self._back_off(activity)

    def _due(self, session_id: str, activity: Activity, now: datetime) -> Job | None:
        store, settings = self._store, self._store.settings
        with self._pending_lock:
            heard = activity.last_heard
        session = store.find(session_id)
        backlog = self._backlog(session)
        job: Job | None = None
        if schedule.extraction_is_due(backlog, activity, settings, now):
            job = self._jobs.extract
        elif session.number("unreflected_tokens") >= settings.reflect_tokens:
            job = self._jobs.consolidate
        elif activity.retries_set_aside and material.set_aside(session):
            job = self._jobs.retry_set_aside
        elif not backlog.messages:
            with self._pending_lock:
                if activity.last_heard == heard:
                    self._pending.pop(session_id, None)
                    self._backlogs.pop(session_id, None)
        return None if job is None or settings.passive or self.worker.is_over_budget else job

    def _backlog(self, session: Entry) -> material.Backlog:
        """Asked for on every tick, so it is measured only when the transcript has changed."""
        parts = transcripts.parts_of(self._store, session.id)
        if session.id not in self._backlogs or self._backlogs[session.id][0] != parts:
            self._backlogs[session.id] = parts, material.backlog_of(self._store, session)
        return self._backlogs[session.id][1]

    def _work(self, job: Job, session_id: str) -> Counter[str]:
        self._store.settings_note()  # no tokens are spent on what could not be written
        self.is_working = True
        try:
            return job(session_id)
        finally:
            self.is_working = False

    def _back_off(self, activity: Activity) -> None:
        now, settings = self._store.vault.clock(), self._store.settings
        activity.failures += 1
        activity.retries_set_aside = False
        activity.not_before = now + schedule.backoff(activity.failures, settings)
        self._failures_in_a_row += 1
        if (
            self._failures_in_a_row >= OUTAGE_FAILURES
        ):  # the provider is down, so do not try every session on it
            self._paused_until = now + schedule.backoff(
                self._failures_in_a_row - OUTAGE_FAILURES + 1, settings
            )

    def learn_now(self, session_id: str) -> Counter[str]:
        """All that is unread in one session, whatever the schedule says. A failure is raised."""
        store, counts = self._store, Counter[str]()
        with self._one_at_a_time:
            last = transcripts.last_number(store, session_id)
            while material.cursor_of(store.find(session_id)).done < last:
                counts += self._work(self._jobs.extract, session_id)
            while material.set_aside(store.find(session_id)):
                counts += self._work(self._jobs.retry_set_aside, session_id)
            if store.find(session_id).number("unreflected_tokens") >= store.settings.reflect_tokens:
                counts += self._work(self._jobs.consolidate, session_id)
        return counts
