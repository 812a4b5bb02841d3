"""The repairs that lose nothing. Each works inside the caller's change set."""

from contextlib import suppress

from vaultmem.errors import StorageError
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK, stem
from vaultmem.storage.names import comparable
from vaultmem.storage.relinking import redirect_links


def is_linked_by_the_person(store: NoteStore, note: NoteInfo) -> bool:
    """Their notes are not ours to mend, so what they link to keeps its name."""
    name = comparable(stem(note.path))
    for path in store.catalog.others_in(""):
        with suppress(StorageError):
            targets = (link["target"].strip() for link in WIKILINK.finditer(store.writer.read(path)))
            if any(comparable(stem(target)) == name for target in targets):
                return True
    return False


def drop_copy(store: NoteStore, kept: NoteInfo, copy: NoteInfo, change: ChangeSet) -> None:
    change.put(copy.path, None)
    redirect_links(store.catalog, change, {copy.path: kept.path})
