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
from typing import Any, Generic, TypeVar

from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.following import Difference

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Groups(Generic[T]):
    """The groupings of one list. Each group keeps the list's order. Use it under the catalog's mutex."""

    def __init__(self) -> None:
        self._items: Sequence[T] = ()
        self._places: dict[int, int] = {}
        self._groupings: dict[Callable[[T], Iterable[Any]], dict[Any, list[T]]] = {}

    def update(self, items: Sequence[T]) -> None:
        """Bring the groupings up to date with the list as it is now."""
        if items is self._items:
            return
        difference = Difference(self._items, items)
        # Where two machines' notes are merged by time, one edit can change the order of others.
        earlier = self._groupings if difference.keeps_order() else {}
        self._groupings = {}  # so that a failure below leaves none that is out of date
        self._items = items
        self._renumber(difference)
        for keys_of, grouping in earlier.items():
            self._groupings[keys_of] = self._refiled(grouping, keys_of, difference)

    def _renumber(self, difference: Difference[T]) -> None:
        for item in difference.gone:
            del self._places[id(item)]
        moved = self._items[difference.start : difference.end]
        self._places.update(zip(map(id, moved), count(difference.start)))

    def _refiled(
        self, grouping: dict[K, list[T]], keys_of: Callable[[T], Iterable[K]], difference: Difference[T]
    ) -> dict[K, list[T]]:
        """Make a new grouping, since another thread may be reading the earlier one."""
        left = _grouped(difference.gone, keys_of)
        joined = _grouped(difference.come, keys_of)
        refiled = dict(grouping)
        for key in left.keys() | joined.keys():
            earlier = refiled.pop(key, [])
            members = self._still_listed(earlier) if key in left else list(earlier)
            for item in joined.get(key, ()):
                insort(members, item, key=self.place_of)
            if members:
                refiled[key] = members
        return refiled

    def _still_listed(self, items: list[T]) -> list[T]:
        are_listed = map(self._places.__contains__, map(id, items))
        return list(compress(items, are_listed))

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
        identities = map(id, chain.from_iterable(groups))
        places = set(map(self._places.__getitem__, identities))
        return [self._items[place] for place in sorted(places)]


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


class _GroupsByName(dict[str, Groups[Any]]):
    """The groups of an open vault, by the name of their list."""


def of_list(store: NoteStore, name: str, items: Sequence[T]) -> Groups[T]:
    """Give the groups that are kept under a name, for a shared list. Hold the catalog's mutex."""
    by_name = store.catalog.kept(_GroupsByName)
    if name not in by_name:
        by_name[name] = Groups()
    by_name[name].update(items)
    return by_name[name]


def notes_by(
    store: NoteStore, note_type: str, keys_of: Callable[[NoteInfo], Iterable[K]]
) -> Mapping[K, list[NoteInfo]]:
    """Group the readable notes of a type."""
    with store.catalog.mutex:
        return of_list(store, note_type, store.readable(note_type)).by(keys_of)


def notes_where(store: NoteStore, note_type: str, test: Callable[[NoteInfo], object]) -> list[NoteInfo]:
    return notes_by(store, note_type, _as_keys(test)).get(True, [])


def scope_key(note: NoteInfo) -> list[str]:
    """Give the key for grouping notes by their scope."""
    return [note_scope(note)]


def by_session(store: NoteStore, build: Callable[[list[NoteInfo]], V]) -> dict[str, V]:
    """Give `build` of each session's parts by the session's id, unless that is empty."""
    with store.catalog.mutex:
        built = store.catalog.following("session", _maker_for(build))
        return dict(built.values)


class ByKey:
    """The notes of a type by one key each, in no order, for `Catalog.following`.

    Unlike `Groups` it changes in place, so a change costs nothing for the other keys, however many they are.
    """

    def __init__(self, key_of: Callable[[NoteInfo], str]) -> None:
        self._key_of = key_of
        self._notes: dict[str, list[NoteInfo]] = {}

    def get(self, key: str) -> list[NoteInfo]:
        return self._notes.get(key, [])

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        for note in gone:
            key = self._key_of(note)
            self._notes[key].remove(note)
            if not self._notes[key]:
                del self._notes[key]
        for note in come:
            self._notes.setdefault(self._key_of(note), []).append(note)


class _BySession:
    """A value for each session, which is built again when one of its parts changes."""

    def __init__(self, build: Callable[[list[NoteInfo]], Any]) -> None:
        self._build = build
        self._parts = ByKey(_session_of)
        self.values: dict[str, Any] = {}

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        self._parts.update(gone, come)
        changed = dict.fromkeys(map(_session_of, [*gone, *come]))
        for session_id in changed:
            self.values.pop(session_id, None)
            if value := self._build(self._parts.get(session_id)):
                self.values[session_id] = value


def _session_of(part: NoteInfo) -> str:
    return part.id or part.of


@cache  # the catalog knows a following value by the function that makes it
def _maker_for(build: Callable[[list[NoteInfo]], Any]) -> Callable[[], _BySession]:
    return partial(_BySession, build)
