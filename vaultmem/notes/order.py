"""The order of notes: each machine's by id, and the machines' among each other by time."""

import bisect
import heapq
import itertools
from collections import Counter
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from vaultmem.notes import times
from vaultmem.storage import ids
from vaultmem.storage.following import Difference
from vaultmem.storage.note_info import NoteInfo

T = TypeVar("T")

_FEW_CHANGES = 50
_ID = attrgetter("id")
_BY_ID = attrgetter("id_number", "part", "path")


class InOrder:
    """The sound notes of one type in order, for `Catalog.following`. A change makes new lists."""

    def __init__(self) -> None:
        self._by_id: list[NoteInfo] = []
        self._holders: Counter[str] = Counter()
        self._unusable_ids: set[str] = set()
        """Those that several notes hold, and the empty one if a note has no id."""
        self._lists: dict[object, list[Any]] = {}
        self._last_views: dict[object, tuple[list[NoteInfo], list[Any]]] = {}
        """For each view, the notes that it was last listed for, and that list."""

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        self._holders.subtract(map(_ID, gone))
        self._holders.update(map(_ID, come))
        touched = self._unusable_ids.union(map(_ID, come))
        self._unusable_ids = set(filter(self._is_unusable, touched))
        self._by_id = _sorted_after(self._by_id, _sound(gone), _sound(come))
        self._lists = {}

    def _is_unusable(self, record_id: str) -> bool:
        most_holders = 1 if record_id else 0
        return self._holders[record_id] > most_holders

    @property
    def readable(self) -> list[NoteInfo]:
        return self._once("readable", lambda: _machines_merged(self._by_id))

    @property
    def unambiguous(self) -> list[NoteInfo]:
        """Without those whose id another also has. Which of them is right is not ours to guess."""
        if not self._unusable_ids:
            return self.readable
        return self._once("unambiguous", lambda: [n for n in self.readable if n.id not in self._unusable_ids])

    def views(self, build: Callable[[NoteInfo], T]) -> list[T]:
        return self._once(build, lambda: self._updated_views(build))

    def _updated_views(self, build: Callable[[NoteInfo], T]) -> list[T]:
        """Make a new list of views from the last, asking only the notes that have come or moved."""
        notes = self.unambiguous
        last_notes, last_views = self._last_views.get(build, ([], []))
        difference = Difference(last_notes, notes)
        before = last_views[: difference.start]
        changed = [note.view(build) for note in notes[difference.start : difference.end]]
        after = last_views[difference.end : len(notes)]
        views = before + changed + after
        self._last_views[build] = notes, views
        return views

    def of_kinds(self, kinds: tuple[str, ...]) -> list[NoteInfo]:
        """List the unambiguous notes of some kinds."""

        def select() -> list[NoteInfo]:
            found = [note for note in self.unambiguous if note.kind in kinds]
            return _machines_merged(sorted(found, key=_BY_ID)) if len(kinds) > 1 else found

        return self._once(kinds, select)

    def _once(self, key: object, make: Callable[[], list[T]]) -> list[T]:
        if key not in self._lists:
            self._lists[key] = make()
        return self._lists[key]


def unambiguous(entries: list[NoteInfo]) -> list[NoteInfo]:
    """Sort notes, leaving out any whose id another also has."""
    ordered = InOrder()
    ordered.update([], entries)
    return ordered.unambiguous


def _sound(notes: list[NoteInfo]) -> list[NoteInfo]:
    return [note for note in notes if not note.problem]


def _sorted_after(by_id: list[NoteInfo], gone: list[NoteInfo], come: list[NoteInfo]) -> list[NoteInfo]:
    """Make a new sorted list from an earlier one and the changes."""
    if len(gone) + len(come) > _FEW_CHANGES:
        leaving = set(gone)
        staying = [note for note in by_id if note not in leaving]
        return sorted(staying + come, key=_BY_ID)
    changed = list(by_id)
    for note in gone:
        place = bisect.bisect_left(changed, _BY_ID(note), key=_BY_ID)
        del changed[place]
    for note in come:
        bisect.insort(changed, note, key=_BY_ID)
    return changed


def _machines_merged(by_id: list[NoteInfo]) -> list[NoteInfo]:
    if not by_id or _block(by_id[0]) == _block(by_id[-1]):
        return by_id
    by_machine = [list(run) for _, run in itertools.groupby(by_id, _block)]
    return list(heapq.merge(*by_machine, key=lambda note: note.view(times.created)))


def _block(note: NoteInfo) -> int:
    return ids.block_of(note.id_number)
