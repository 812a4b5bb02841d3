"""Taking in what a sync or the person has left in the memory folder, before a model is shown any of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vaultmem.errors import VaultmemError
from vaultmem.memory import adoption
from vaultmem.notes.store import NoteStore
from vaultmem.sync import merging


def accept(store: NoteStore) -> None:
    """Merge a sync's conflicts, and then give an id to each memory that the person has written."""
    with suppress(VaultmemError):  # a vault that cannot be written can still be read
        store.merge_conflicts()
        adoption.adopt(store)


@contextmanager
def as_if_accepted(store: NoteStore) -> Iterator[None]:
    """Show the vault as `accept` would leave it, and write nothing."""
    if not adoption.waiting(store) and not merging.is_needed(store):
        yield
        return
    with store.dry_run():
        merging.merge(store)  # inside a change, nothing merges by itself
        accept(store)
        yield
