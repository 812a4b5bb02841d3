"""The repairs that lose nothing. Each works inside the caller's change set."""

from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.relinking import redirect_links


def drop_copy(store: NoteStore, kept: NoteInfo, copy: NoteInfo, change: ChangeSet) -> None:
    change.put(copy.path, None)
    redirect_links(store.catalog, change, {copy.path: kept.path})
