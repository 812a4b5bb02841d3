"""The memories in groups that are kept up to date. `notes/groups.py` has the rules for the functions."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from vaultmem.notes import groups, memories
from vaultmem.notes.groups import Groups
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore

K = TypeVar("K", bound=Hashable)


@contextmanager
def held(store: NoteStore) -> Iterator[Groups[Memory]]:
    """Give the groups, and keep the memories from changing during the block."""
    with store.catalog.mutex:
        yield groups.of_list(store, "memories in full", memories.everything(store))


def by(store: NoteStore, keys_of: Callable[[Memory], Iterable[K]]) -> Mapping[K, list[Memory]]:
    with held(store) as grouped:
        return grouped.by(keys_of)


def where(store: NoteStore, test: Callable[[Memory], object]) -> list[Memory]:
    with held(store) as grouped:
        return grouped.where(test)


def believed(store: NoteStore, scopes: Container[str]) -> list[Memory]:
    """List the believed memories of some scopes, for a process that asks again and again."""
    with held(store) as grouped:
        by_scope = grouped.by(_scope_if_believed)
        return grouped.in_order(group for scope, group in by_scope.items() if scope in scopes)


def _scope_if_believed(memory: Memory) -> list[str]:
    return [memory.scope] if memory.is_believed else []
