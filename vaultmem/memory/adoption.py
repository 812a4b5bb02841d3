"""A note that the person writes in the memories folder becomes a memory."""

from vaultmem.errors import StorageError
from vaultmem.notes import memories, numbering, times
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, id_in_link, identity
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Note, Values, list_of, parse_note

ADOPTED_AT_ONCE = 20  # this is on a turn's path


def _without_id(notes: list[NoteInfo]) -> list[str]:
    return [note.path for note in notes if not note.problem and not note.text("id")]


def waiting(store: NoteStore) -> dict[str, Note]:
    """Not an empty one, which is still being typed, nor one named by an id, which a sync has yet to finish."""
    if not store.single("settings"):
        return {}
    unclaimed = store.catalog.others_in(store.folder("memories"))
    unclaimed += store.catalog.derived("memory", _without_id)
    found = {}
    for path in (path for path in unclaimed if not id_in_link(path)):
        try:
            note = parse_note(store.writer.read(path))
        except StorageError:
            continue
        if note.body.strip() and not note.problem and not note.properties.get("id"):
            found[path] = note
    return found


def adopt(store: NoteStore) -> None:
    """Its name, text and properties stay; only what is missing is added."""
    if not waiting(store):
        return
    with store.change("adopt") as change:
        for path, note in list(waiting(store).items())[:ADOPTED_AT_ONCE]:
            memory_id = numbering.issue(store, change, "M")
            usual: Values = {"kind": "fact", "status": memories.ACTIVE, "scope": GLOBAL, "pinned": False}
            usual = {**usual, **times.creation(store.now()), "origin": memories.WRITTEN}
            missing = {name: value for name, value in usual.items() if not note.properties.get(name)}
            aliases = [*list_of(note.properties.get("aliases")), memory_id]
            change.edit(path, {**identity("memory", memory_id), "aliases": aliases, **missing})
