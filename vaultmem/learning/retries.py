"""Trying failed work again: how long it waits, and when it is given up.

Failures that the text may have caused are counted per user, so that no number of processes pays for
one bad piece without end. Pauses are kept in the process, so that they hold when the disk fails too.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.learning import health
from vaultmem.learning.model import MODEL_GONE, NOT_THE_TEXTS_FAULT, PROVIDER_FAILURES, CallFailedError
from vaultmem.notes.store import NoteStore

MAX_PAUSE = timedelta(hours=1)
MAX_PROVIDER_PAUSE = timedelta(minutes=5)  # a refused request costs nothing, and a top-up should show soon
MAX_GONE_MODEL_PAUSE = timedelta(days=1)
MAX_DOUBLINGS = 20


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at some work."""

    earlier_failures: int
    """Those in a row that the text may have caused."""
    is_last: bool

    def is_given_up_after(self, error: Exception) -> bool:
        return self.is_last and may_be_the_texts_fault(error)


@dataclass(frozen=True, slots=True)
class _Pause:
    start: datetime
    length: timedelta


class Retries:
    """The failures and pauses of all work, by the work's name."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._failures: dict[str, int] = {}
        self._pauses: dict[str, _Pause] = {}

    def failures(self, name: str) -> int:
        """Count the failures in a row in this process, of whatever cause."""
        return self._failures.get(name, 0)

    def is_paused(self, name: str) -> bool:
        """Tell whether the work has to wait. A clock that is set back ends a pause, and never prolongs it."""
        pause = self._pauses.get(name)
        if pause is None:
            return False
        return timedelta() <= self._store.writer.clock() - pause.start < pause.length

    def pause(self, name: str, length: timedelta) -> None:
        self._pauses[name] = _Pause(self._store.writer.clock(), length)

    def end_pause(self, name: str) -> None:
        self._pauses.pop(name, None)

    def note_success(self, name: str) -> None:
        self._failures.pop(name, None)
        self.end_pause(name)

    def drop_failures(self) -> None:
        """Let all failed work be tried again at once."""
        for name in list(self._failures):
            self.note_success(name)

    def note_failure(self, name: str, error: Exception, *, tolerated: int = 0) -> None:
        """Pause the work, twice as long with each failure in a row after the tolerated ones."""
        self._failures[name] = self.failures(name) + 1
        doublings = self.failures(name) - tolerated - 1
        if doublings >= 0:
            seconds = self._store.settings.retry_seconds * 2 ** min(doublings, MAX_DOUBLINGS)
            self.pause(name, min(timedelta(seconds=seconds), _longest_pause(error)))

    @contextmanager
    def attempt(self, name: str) -> Iterator[Attempt]:
        """Try the work once in the block, and note how that ends."""
        earlier_failures = counts(self._store).get(name, 0)
        attempt = Attempt(earlier_failures, earlier_failures + 1 >= self._store.settings.max_attempts)
        try:
            yield attempt
        except Exception as error:
            self.note_failure(name, error)
            if attempt.is_given_up_after(error):
                self._clear_count(name)  # what comes next under this name is another piece
            elif may_be_the_texts_fault(error):
                count_failures(self._store, [name])
            raise
        self.note_success(name)
        if earlier_failures:
            self._clear_count(name)

    def _clear_count(self, name: str) -> None:
        with health.ATTEMPTS.changing(self._store.root) as saved:
            saved.attempts.pop(name, None)


def counts(store: NoteStore) -> dict[str, int]:
    """Give the failures in a row that the text may have caused, by the work's name."""
    return health.ATTEMPTS.read_or_default(store.root).attempts


def count_failures(store: NoteStore, names: Iterable[str]) -> None:
    with health.ATTEMPTS.changing(store.root) as saved:
        for name in names:
            saved.attempts[name] = saved.attempts.get(name, 0) + 1


def may_be_the_texts_fault(error: Exception) -> bool:
    return isinstance(error, CallFailedError) and error.failure not in NOT_THE_TEXTS_FAULT


def is_the_providers_fault(error: Exception) -> bool:
    return isinstance(error, CallFailedError) and error.failure in PROVIDER_FAILURES


def is_model_gone(error: Exception) -> bool:
    return isinstance(error, CallFailedError) and error.failure == MODEL_GONE


def _longest_pause(error: Exception) -> timedelta:
    if is_model_gone(error):
        return MAX_GONE_MODEL_PAUSE
    if is_the_providers_fault(error):
        return MAX_PROVIDER_PAUSE
    return MAX_PAUSE
