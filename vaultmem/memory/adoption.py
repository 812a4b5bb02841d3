"""A note that the person writes in the memories folder becomes a memory."""

from vaultmem.errors import StorageError
from vaultmem.notes import given_time, memories, numbering, text_time, times
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, id_in_link, identity
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem
from vaultmem.storage.names import comparable
from vaultmem.storage.parsing import Note, Values, list_of, parse_note
from vaultmem.text import digest

ADOPTED_AT_ONCE = 20  # this is on a turn's path
MARK = "adopted"
"""The property that two machines write alike when both adopt one note."""


def waiting(store: NoteStore) -> dict[str, Note]:
    """Find the notes that are ready to be adopted, by path."""
    if not store.single("settings"):
        return {}
    unclaimed = store.catalog.others_in(store.folder("memories"))
    without_id = store.catalog.derived("memory", _paths_without_id)
    found = {}
    for path in [*unclaimed, *without_id]:
        if id_in_link(path):
            continue  # a sync has yet to finish writing it
        try:
            note = parse_note(store.writer.read(path))
        except StorageError:
            continue
        is_still_being_typed = not note.body.strip()
        if not (is_still_being_typed or note.problem or note.properties.get("id")):
            found[path] = note
    return found


def _paths_without_id(notes: list[NoteInfo]) -> list[str]:
    return [note.path for note in notes if not (note.id or note.problem or note.text("id"))]


def adopt(store: NoteStore) -> None:
    """Make memories of the waiting notes. Names, texts and properties stay; what is missing is added."""
    if not waiting(store):
        return
    with store.change("adopt") as change:
        for path, note in list(waiting(store).items())[:ADOPTED_AT_ONCE]:
            _adopt_note(store, change, path, note)


def _adopt_note(store: NoteStore, change: ChangeSet, path: str, note: Note) -> None:
    memory_id = numbering.issue(store, change, "M")
    defaults: Values = {
        "kind": "fact",
        "status": memories.ACTIVE,
        "scope": GLOBAL,
        "pinned": False,
        **times.creation(store.now()),
        "origin": memories.WRITTEN,
        MARK: mark_for(path),
    }
    missing = {name: value for name, value in defaults.items() if not note.properties.get(name)}
    aliases = [*list_of(note.properties.get("aliases")), memory_id]
    change.edit(path, {**identity("memory", memory_id), "aliases": aliases, **missing})
    change.edit(
        path, _time_to_keep(store, memories.memory_in(NoteInfo.read(path, note.properties, note.body, "")))
    )


def _time_to_keep(store: NoteStore, memory: memories.Memory) -> Values:
    """Make the properties that fix a note's time. One that the person has given stays as they wrote it."""
    said = memory.created if memory.said else store.now()
    if any(memory.note.text(name) for name in given_time.FIELDS):
        return {times.SAID: said}
    read = text_time.read(memory.text, memory.kind, said.date()).as_properties()
    return {times.SAID: said, **{name: value for name, value in read.items() if value}}


def mark_for(path: str) -> str:
    """Make the mark of a note that is adopted under this name."""
    return "a" + digest(comparable(stem(path)), length=8)  # the letter keeps it from being read as a number
