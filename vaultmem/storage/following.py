"""Keeping a computed value up to date by what has changed, instead of computing it again."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from vaultmem.storage.note_info import NoteInfo

T = TypeVar("T")


class Following(Protocol):
    """A value that `Catalog.following` keeps up to date. It starts empty."""

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        """Take out the entries that have gone, and then add those that have come. An edit is one of each."""


F = TypeVar("F", bound=Following)


class Follower(Generic[F]):
    """A followed value, with the changes that it has yet to be told."""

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

    def update(self) -> None:
        gone, self._gone = self._gone, []
        come, self._come = self._come, {}
        if gone or come:
            self.value.update(gone, list(come))


class Lookup:
    """The entries of a type by a key, for `Catalog.following`. One whose key is None is left out."""

    def __init__(self, key_of: Callable[[NoteInfo], str | None]) -> None:
        self._key_of = key_of
        self.by_key: dict[str, list[NoteInfo]] = {}

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        for note in gone:
            if (key := self._key_of(note)) is not None:
                self.by_key[key].remove(note)
                if not self.by_key[key]:
                    del self.by_key[key]
        for note in come:
            if (key := self._key_of(note)) is not None:
                self.by_key.setdefault(key, []).append(note)


class Differences(Generic[T]):
    """Tells which objects have left a list and which have joined it. They are compared by identity."""

    def __init__(self) -> None:
        self._last: Sequence[T] = ()
        self._by_identity: dict[int, T] = {}

    def take(self, items: Sequence[T]) -> tuple[list[T], list[T]]:
        """Give what has gone and what has come since the last call. A list must not be changed in place."""
        if items is self._last:
            return [], []
        before = self._by_identity
        now = dict(zip(map(id, items), items, strict=True))
        self._last = items
        self._by_identity = now
        gone = [item for key, item in before.items() if key not in now]
        come = [item for key, item in now.items() if key not in before]
        return gone, come
