"""Memories and notes grouped by what they say, so that a job looks only at those that can matter to it.

A grouping is made on first use, and after that only what has changed is filed again. The function that
gives an item's keys stands for the grouping, so it is defined once, and depends on the item alone.
All that is returned is shared: do not change it.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, compress, count
from operator import is_not
from typing import Any, Generic, TypeVar

from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Groups(Generic[T]):
    """The groupings of one list. Each group keeps the list's order. Use it under the catalog's mutex."""

    def __init__(self) -> None:
        self._items: Sequence[T] = ()
        self._places: dict[int, int] = {}
        self._groupings: dict[Callable[[T], Iterable[Any]], dict[Any, list[T]]] = {}

    def follow(self, items: Sequence[T]) -> "Groups[T]":
        """Bring the groupings up to date with the list as it is now."""
        if items is self._items:
            return self
        start = _count_same(self._items, items)
        same_at_end = _count_same(self._items[start:][::-1], items[start:][::-1])
        old = self._items[start : len(self._items) - same_at_end]
        new = items[start : len(items) - same_at_end]
        staying = set(map(id, old)).intersection(map(id, new))
        gone = [item for item in old if id(item) not in staying]
        come = [item for item in new if id(item) not in staying]
        # Where two machines' notes are merged by time, one edit can change the order of others.
        order_before = list(filter(staying.__contains__, map(id, old)))
        is_order_kept = order_before == list(filter(staying.__contains__, map(id, new)))

        earlier = self._groupings if is_order_kept else {}
        self._groupings = {}  # so that a failure below leaves none that is out of date
        for item in gone:
            del self._places[id(item)]
        moved = new if len(old) == len(new) else items[start:]
        self._places.update(zip(map(id, moved), count(start)))
        self._items = items
        for keys_of, grouping in earlier.items():
            self._groupings[keys_of] = self._refiled(grouping, keys_of, gone, come)
        return self

    def _refiled(
        self, grouping: dict[K, list[T]], keys_of: Callable[[T], Iterable[K]], gone: list[T], come: list[T]
    ) -> dict[K, list[T]]:
        left = _grouped(gone, keys_of)
        joined = _grouped(come, keys_of)
        refiled = dict(grouping)
        for key in left.keys() | joined.keys():
            members = list(refiled.pop(key, ()))
            if key in left:
                members = list(compress(members, map(self._places.__contains__, map(id, members))))
            for item in joined.get(key, ()):
                insort(members, item, key=self.place_of)
            if members:
                refiled[key] = members
        return refiled

    def by(self, keys_of: Callable[[T], Iterable[K]]) -> Mapping[K, list[T]]:
        """Give the items under each of their keys. The keys are in no particular order."""
        if keys_of not in self._groupings:
            self._groupings[keys_of] = _grouped(self._items, keys_of)
        return self._groupings[keys_of]

    def where(self, test: Callable[[T], object]) -> list[T]:
        """List the items that pass a test."""
        return self.by(_as_keys(test)).get(True, [])

    def place_of(self, item: T) -> int:
        return self._places[id(item)]

    def in_order(self, groups: Iterable[Iterable[T]]) -> list[T]:
        """Unite groups, or parts of them."""
        places = set(map(self._places.__getitem__, map(id, chain.from_iterable(groups))))
        return list(map(self._items.__getitem__, sorted(places)))


def _count_same(one: Sequence[T], other: Sequence[T]) -> int:
    """Count the objects with which two lists both begin."""
    differing_places = compress(count(), map(is_not, one, other))
    return next(differing_places, min(len(one), len(other)))


def _grouped(items: Iterable[T], keys_of: Callable[[T], Iterable[K]]) -> dict[K, list[T]]:
    grouping: defaultdict[K, list[T]] = defaultdict(list)
    for item in items:
        for key in keys_of(item):
            group = grouping[key]
            if not group or group[-1] is not item:
                group.append(item)
    return dict(grouping)


@cache
def _as_keys(test: Callable[[Any], object]) -> Callable[[Any], Iterable[bool]]:
    return lambda item: (True,) if test(item) else ()


class _Kept(dict[str, Groups[Any]]):
    """The groups of an open vault, by the name of their list."""


def following(store: NoteStore, name: str, items: Sequence[T]) -> Groups[T]:
    """Give the groups that are kept under a name, for a shared list. Hold the catalog's mutex."""
    return store.catalog.kept(_Kept).setdefault(name, Groups()).follow(items)


def notes_by(
    store: NoteStore, note_type: str, keys_of: Callable[[NoteInfo], Iterable[K]]
) -> Mapping[K, list[NoteInfo]]:
    """Group the readable notes of a type."""
    with store.catalog.mutex:
        return following(store, note_type, store.readable(note_type)).by(keys_of)


def notes_where(store: NoteStore, note_type: str, test: Callable[[NoteInfo], object]) -> list[NoteInfo]:
    return notes_by(store, note_type, _as_keys(test)).get(True, [])


def by_session(store: NoteStore, build: Callable[[list[NoteInfo]], V]) -> dict[str, V]:
    """Give `build` of each session's parts by the session's id, unless that is empty."""
    with store.catalog.mutex:
        return dict(store.catalog.following("session", _by_session(build)).values)


class _BySession:
    def __init__(self, build: Callable[[list[NoteInfo]], Any]) -> None:
        self._build = build
        self._parts: defaultdict[str, list[NoteInfo]] = defaultdict(list)
        self.values: dict[str, Any] = {}

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        for part in gone:
            self._parts[part.id or part.of].remove(part)
        for part in come:
            self._parts[part.id or part.of].append(part)
        for session_id in dict.fromkeys(part.id or part.of for part in (*gone, *come)):
            self.values.pop(session_id, None)
            if value := self._build(self._parts[session_id]):
                self.values[session_id] = value


@cache
def _by_session(build: Callable[[list[NoteInfo]], Any]) -> Callable[[], _BySession]:
    return partial(_BySession, build)
