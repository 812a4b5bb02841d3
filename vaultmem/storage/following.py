"""Keeping a computed value up to date by what has changed, instead of computing it again."""

from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from vaultmem.storage.note_info import NoteInfo

T = TypeVar("T")


class Following(Protocol):
    """A value that `Catalog.following` keeps up to date. It starts empty."""

    def update(self, gone: list[NoteInfo], come: list[NoteInfo]) -> None:
        """Take out the entries that have gone, and then add those that have come. An edit is one of each."""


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
