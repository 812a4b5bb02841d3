"""Doing the work that is listed as due: one item at a time, and never what another process is doing."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from vaultmem.errors import StorageError, VaultmemError
from vaultmem.learning import due, retries
from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.model import CallFailedError, ModelClient
from vaultmem.memory.first_wordings import WordingTracker
from vaultmem.storage import state
from vaultmem.translation import reason_for, tr

ALL_CALLS = "all calls"
"""The name under which all calls are paused, so that not every session is tried on a provider that is down."""
TOLERATED_FAILURES = 2
LOCK_SECONDS = 600  # another process may be waiting for a model that reasons

log = logging.getLogger("vaultmem")


class Worker:
    def __init__(self, client: ModelClient) -> None:
        self.client = client
        self.retries = retries.Retries(client.store)
        self.wordings = WordingTracker(client.store)
        self.is_calling = False
        self.is_waiting_for_provider = False
        self._store = client.store
        self._one_at_a_time = threading.RLock()

    def list_work(self, process: Process, kinds: Sequence[type[Work]]) -> list[Work]:
        """List what is due of these kinds, leaving out those that were looked for a moment ago."""
        wanted = []
        for kind in kinds:
            name = f"looking for {kind.__name__}"
            if not self.retries.is_paused(name):
                self.retries.pause(name, kind.look_every)
                wanted.append(kind)
        return due.list_work(self._store, process, wanted)

    def do_round(self, listed: Sequence[Work], process: Process, *, is_between_turns: bool) -> list[Work]:
        """Do the listed work that this process may do now, at most one item for a session. Returns what was done."""
        done: list[Work] = []
        tried_sessions: set[str] = set()
        for work in listed:
            if not work.may_be_done_by(process) or work.session_id in tried_sessions:
                continue
            if work.timing is Timing.BETWEEN_TURNS and (done or not is_between_turns):
                continue
            if not self._has_its_turn(work):
                continue
            if work.session_id:
                tried_sessions.add(work.session_id)
            if self._try(work, process):
                done.append(work)
        return done

    def _has_its_turn(self, work: Work) -> bool:
        if self.retries.is_paused(work.name):
            return False
        if work.timing is Timing.ANY_TIME:
            return True
        if self.retries.is_paused(ALL_CALLS) or self.client.is_over_budget:
            return False
        if work.timing is Timing.WHEN_THE_MODEL_ANSWERS and not self.is_waiting_for_provider:
            is_given_up = self.retries.failures(work.name) >= self._store.settings.max_attempts
            return not is_given_up and not self.retries.failures(ALL_CALLS)
        return True

    def _try(self, work: Work, process: Process) -> bool:
        """Do an item unless another process is at it or has done it. Returns whether this one did it."""
        try:
            with self._one_at_a_time, self._lock(work).acquire(timeout=0):
                current = self._as_due_now(work, process)
                if current is None:
                    return False
                self.run(current)
        except Timeout:
            return False
        except Exception as error:
            self._note_failure(work, error)
            return False
        if work.timing in (Timing.FIRST, Timing.WHEN_THE_MODEL_ANSWERS):
            self.retries.note_success(ALL_CALLS)
            self.is_waiting_for_provider = False
        if current.pause_afterwards:
            self.retries.pause(work.name, current.pause_afterwards)
        return True

    def run_if_due(self, work: Work, process: Process) -> None:
        """Wait for an item's lock, and do it unless another process has meanwhile. A failure is raised."""
        with self.holding(work):
            if current := self._as_due_now(work, process):
                self.run(current)

    def _as_due_now(self, work: Work, process: Process) -> Work | None:
        """List an item afresh, since another process may have done it before the lock was taken."""
        self._catch_up()
        # With a long backlog, looking at every session before each item would take quadratic time.
        narrowed = replace(process, only_session_id=work.session_id)
        for current in due.list_work(self._store, narrowed, [type(work)]):
            if current.name == work.name and current.may_be_done_by(process):
                return current
        return None

    def _catch_up(self) -> None:
        """Read what other processes have written. Taking the vault's lock brings the news from the journal."""
        with self._store.writer.locked():
            self._store.catalog.catch_up()

    def _note_failure(self, work: Work, error: Exception) -> None:
        if not self.retries.is_paused(work.name) and not isinstance(error, CallFailedError):
            self.retries.note_failure(work.name, error)  # it failed before the attempt began
        if not isinstance(error, CallFailedError):  # which the client has logged
            log.warning("%s is held up: %s", work.name, error, exc_info=not isinstance(error, VaultmemError))
        elif work.timing is not Timing.BETWEEN_TURNS:
            self.is_waiting_for_provider = retries.is_the_providers_fault(error)
            if not retries.is_model_gone(error):
                self.retries.note_failure(ALL_CALLS, error, tolerated=TOLERATED_FAILURES)

    def _lock(self, work: Work) -> FileLock:
        """Make the work's lock. The system releases it when its process dies."""
        return FileLock(state.LOCKS.in_folder(self._store.root.state, work.lock))

    @contextmanager
    def holding(self, work: Work) -> Iterator[None]:
        """Wait until no other thread or process does this work, and keep them from it during the block."""
        with self._one_at_a_time, self._wait_for_lock(work):
            self._catch_up()
            yield

    def _wait_for_lock(self, work: Work) -> AbstractContextManager[object]:
        try:
            return self._lock(work).acquire(timeout=LOCK_SECONDS)
        except Timeout as error:
            raise StorageError(
                tr(
                    "Another process has been writing to the vault for {lock_seconds} s.",
                    lock_seconds=LOCK_SECONDS,
                )
            ) from error
        except OSError as error:
            raise StorageError(
                tr(
                    "The vault cannot be written ({reason}), so nothing was changed.",
                    reason=reason_for(error),
                )
            ) from error

    def run(self, work: Work) -> Counter[str]:
        """Do an item whose lock is held. A failure is raised."""
        with self.retries.attempt(work.name) as attempt:
            self._store.require_writable()  # no tokens are spent on what could not be written
            self.wordings.catch_up()
            self.is_calling = work.timing is not Timing.ANY_TIME
            try:
                return work.run(self.client, attempt)
            finally:
                self.is_calling = False
                self.wordings.catch_up()
