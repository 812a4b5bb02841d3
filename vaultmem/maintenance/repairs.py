"""The repairs that lose nothing. Each works inside the caller's change set."""

import posixpath
from contextlib import suppress

from vaultmem.errors import StorageError
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK, stem
from vaultmem.storage.names import comparable
from vaultmem.storage.relinking import move_notes, redirect_links


def is_linked_by_the_person(store: NoteStore, note: NoteInfo) -> bool:
    """Their notes are not ours to mend, so what they link to keeps its name."""
    name = comparable(stem(note.path))
    for path in store.catalog.others_in(""):
        with suppress(StorageError):
            targets = (link["target"].strip() for link in WIKILINK.finditer(store.writer.read(path)))
            if any(comparable(stem(target)) == name for target in targets):
                return True
    return False


def merge_counters(store: NoteStore, copy: NoteInfo, change: ChangeSet) -> None:
    counts = {name: store.highest(series) for series, name in ids.SERIES.items()}
    change.put(copy.path, None)
    store.write_counts(change, counts)


def drop_copy(store: NoteStore, kept: NoteInfo, copy: NoteInfo, change: ChangeSet) -> None:
    change.put(copy.path, None)
    redirect_links(store.catalog, change, {copy.path: kept.path})


def _links_of(store: NoteStore, note: NoteInfo) -> list[NoteInfo]:
    found = (store.follow(link[0], note.path) for link in WIKILINK.finditer(store.writer.read(note.path)))
    return [other for other in found if other]


def _dependants(store: NoteStore, note: NoteInfo) -> list[tuple[NoteInfo, str]]:
    """The notes that name this id and mean this note, with the property that names it.

    Both holders of the id have such notes, so only links, which are by path, can tell them apart.
    """
    candidates = [
        (other, key)
        for other in store.catalog.entries()
        for key in ("of", "batch", "session")
        if other.text(key) == note.id and not other.problem
    ]
    family, size = {note.path}, 0
    while size != len(family):
        size = len(family)
        members = [member for path in family if (member := store.catalog.at(path))]
        pointed_at = {linked.path for member in members for linked in _links_of(store, member)}
        for other, _ in candidates:
            if other.path in pointed_at or any(linked.path in family for linked in _links_of(store, other)):
                family.add(other.path)
    return [(other, key) for other, key in candidates if other.path in family]


def renumber(store: NoteStore, entry: NoteInfo, change: ChangeSet) -> None:
    """Give a note a new id. Links are by path, so they stay with it through the renaming."""
    new_id, dependants = store.issue(change, entry.id[0]), _dependants(store, entry)
    aliases = [new_id if alias == entry.id else alias for alias in entry.items("aliases")]
    change.edit(entry.path, {"id": new_id, "aliases": aliases})
    for other, key in dependants:
        change.edit(other.path, {key: new_id})
    for note in (entry, *(other for other, key in dependants if key == "of")):
        if entry.id in (name := stem(note.path)) and not is_linked_by_the_person(store, note):
            renamed = change.free_path(posixpath.dirname(note.path), name.replace(entry.id, new_id, 1))
            move_notes(store.catalog, change, {note.path: renamed})
