"""The list of the types of note."""

from vaultmem.notes import (
    archive,
    forgotten,
    ledger,
    memories,
    numbering,
    observations,
    pages,
    profiles,
    projects,
    settings_note,
    subjects,
    transcripts,
    wordings,
)
from vaultmem.notes.rules import NoteRules
from vaultmem.storage.catalog import NoteInfo

_ALL: list[NoteRules] = [
    memories.RULES,
    ledger.RULES,
    observations.RULES,
    archive.CARD_RULES,
    archive.BATCH_RULES,
    transcripts.RULES,
    archive.ORIGINAL_RULES,
    projects.RULES,
    subjects.RULES,
    wordings.RULES,
    settings_note.RULES,
    numbering.RULES,
    forgotten.RULES,
    pages.HOME_RULES,
    pages.COMPANION_RULES,
    profiles.PERSONA_RULES,
    profiles.PORTRAIT_RULES,
]
NOTE_TYPES = {rules.name: rules for rules in _ALL}
_UNKNOWN = NoteRules("")


def rules_for(note: NoteInfo) -> NoteRules:
    """Give the rules of a note's type. A type that only a later release knows has the plain ones."""
    return NOTE_TYPES.get(note.type, _UNKNOWN)
