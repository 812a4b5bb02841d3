"""The note that keeps the older of two wordings after a merge, until the person deletes it."""

from vaultmem.notes import fields
from vaultmem.notes.rules import NoteRules, Statement
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem, wikilink

TYPE = "wording"


def add(store: NoteStore, change: ChangeSet, kept: NoteInfo, body: str, scope: str) -> None:
    name = store.words["other_wording"].format(name=kept.id or stem(kept.path))
    properties = {"vaultmem": TYPE, "about": wikilink(kept.path), "scope": scope}
    store.create(change, store.folder(), name, properties, body)


class _WordingRules(NoteRules):
    """It goes with the record whose wording it is."""

    def statements(self, note: NoteInfo) -> list[Statement]:
        return [Statement(note, "", fields.read_text(note.body), about=note.items("about"))]


RULES = _WordingRules(TYPE)
