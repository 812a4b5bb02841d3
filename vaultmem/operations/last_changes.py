"""The last change of each note, from the journal. Each record is read once, and the older ones only if needed."""

import threading
from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from vaultmem.notes.store import NoteStore
from vaultmem.storage import causes
from vaultmem.storage.journal import ChangeRecord, Journal

READ_FROM_THE_END = 200
_NOT_COUNTED = (causes.KEYWORDS, causes.PAGES, causes.TIDYING_MARKS)


class LastChange(NamedTuple):
    """It holds no text, so there is nothing in it to forget."""

    number: int
    code: str
    time: datetime
    made_the_note: bool


class LastChanges:
    """A change that only added keywords, links or marks does not count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_id: dict[str, LastChange] = {}
        self._newest = 0
        self._has_read_all = False

    @classmethod
    def of(cls, store: NoteStore) -> "LastChanges":
        """Give those of a vault, with what has been written since the last call."""
        found = store.catalog.kept(cls)
        found._catch_up(store.writer.journal)
        return found

    def _catch_up(self, journal: Journal) -> None:
        with self._lock:
            numbers = journal.numbers()
            new = numbers[bisect_right(numbers, self._newest) :]
            if len(new) > READ_FROM_THE_END or self._newest not in reversed(numbers):
                self._clear()
                new = numbers[-READ_FROM_THE_END:]
            for number in new:
                self._take(journal.read(number))
                self._newest = number

    def to(self, journal: Journal, record_id: str) -> LastChange | None:
        with self._lock:
            if record_id not in self._by_id and not self._has_read_all:
                for record in journal.changes():
                    self._take(record)
                self._has_read_all = True
            return self._by_id.get(record_id)

    def check(self, journal: Journal, numbers: Iterable[int]) -> bool:
        """Tell whether these changes are still kept whole. If not, all is read again when it is next needed."""
        records = map(journal.read, numbers)
        if all(record and record.is_whole for record in records):
            return True
        with self._lock:
            self._clear()
        return False

    def _clear(self) -> None:
        self._by_id = {}
        self._has_read_all = False

    def _take(self, record: ChangeRecord | None) -> None:
        if not record or not record.is_whole or record.code in _NOT_COUNTED:
            return
        is_undo = record.code in (*causes.UNDOS, causes.UNDO_RUN)
        made = set() if is_undo else {edit.id for edit in record.edits if not edit.before}
        for edit in record.edits:
            self._by_id[edit.id] = LastChange(record.number, record.code, record.time, edit.id in made)
