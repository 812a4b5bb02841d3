"""Keeping a computed value up to date by what has changed, instead of computing it again."""

from collections.abc import Sequence
from itertools import compress, count
from operator import is_not
from typing import Generic, Protocol, TypeVar

from vaultmem.storage.note_info import NoteInfo

T = TypeVar("T")


class Following(Protocol):
    """A value that `Catalog.following` keeps up to date. It starts empty."""

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        """Take out the entries that have gone, and then add those that have come. An edit is one of each."""


F = TypeVar("F", bound=Following)


class Backlog(Generic[F]):
    """The changes that a following value has yet to be told."""

    def __init__(self, value: F, entries: list[NoteInfo]) -> None:
        self.value = value
        self._gone: list[NoteInfo] = []
        self._come = dict.fromkeys(entries)

    def note_come(self, note: NoteInfo) -> None:
        self._come[note] = None

    def note_gone(self, note: NoteInfo) -> None:
        if note in self._come:
            del self._come[note]
        else:
            self._gone.append(note)

    def deliver(self) -> None:
        if self._gone or self._come:
            gone = self._gone
            come = list(self._come)
            self._gone = []
            self._come = {}
            self.value.update(gone, come)


class Difference(Generic[T]):
    """What tells a list from an earlier one. Items are compared by identity."""

    def __init__(self, before: Sequence[T], after: Sequence[T]) -> None:
        # Most changes are in one place, so the common beginning and end are passed over.
        self.start = _count_same(before, after)
        """The first place at which the lists differ."""
        same_at_end = _count_same(before[self.start :][::-1], after[self.start :][::-1])
        old = before[self.start : len(before) - same_at_end]
        new = after[self.start : len(after) - same_at_end]
        self.end = self.start + len(new) if len(before) == len(after) else len(after)
        """From here on, each item has the place that it had."""

        self._old = old
        self._new = new
        self._staying = set(map(id, old)).intersection(map(id, new)) if old else set()
        self.gone = [item for item in old if id(item) not in self._staying]
        self.come = [item for item in new if id(item) not in self._staying] if self._staying else list(new)

    def keeps_order(self) -> bool:
        """Tell whether the items that are in both lists are in the same order."""
        if not self._staying:
            return True
        stays = self._staying.__contains__
        order_before = list(filter(stays, map(id, self._old)))
        order_after = list(filter(stays, map(id, self._new)))
        return order_before == order_after


def _count_same(one: Sequence[T], other: Sequence[T]) -> int:
    """Count the objects with which two lists both begin."""
    differing_places = compress(count(), map(is_not, one, other))
    return next(differing_places, min(len(one), len(other)))


class LastSeen(Generic[T]):
    """A shared list as it was last seen. Such a list is replaced, never changed in place."""

    def __init__(self) -> None:
        self._items: Sequence[T] = ()

    def take(self, items: Sequence[T]) -> tuple[list[T], list[T]]:
        """Give what has gone and what has come since the last call."""
        if items is self._items:
            return [], []
        difference = Difference(self._items, items)
        self._items = items
        return difference.gone, difference.come
