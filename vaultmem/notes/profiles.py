"""How the persona and the portrait are forgotten and merged. Each has a section for every field."""

import math

from vaultmem.notes import fields, ledger
from vaultmem.notes.rules import TemplateRules
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.notes.versions import Merged
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import tidied


class _ProfileRules(TemplateRules):
    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged:
        """Take for each field the fuller text, else the person's words, else the model's latest."""
        newer_fields = fields.read_fields(newer.body)
        by_model = _written_by_the_model(store)
        taken = {}
        is_disputed = False
        for name, older_text in fields.read_fields(older.body).items():
            newer_text = newer_fields.get(name, "")
            if name == fields.LEAD or tidied(older_text) in tidied(newer_text):
                continue
            older_rank = by_model.get((name, older_text), math.inf)
            newer_rank = by_model.get((name, newer_text), math.inf)
            if tidied(newer_text) in tidied(older_text) or older_rank > newer_rank:
                taken[name] = older_text
            elif (name, older_text) not in by_model:  # else the ledger keeps it
                is_disputed = True
        body = fields.replace_fields(newer.body, taken, store.words["fields"])
        return Merged(self.merge_properties(newer, older), body, older.body if is_disputed else "")


class _PortraitRules(_ProfileRules):
    def scope_of_wording(self, note: NoteInfo) -> str:
        return COMPANION  # some of its fields are private


def _written_by_the_model(store: NoteStore) -> dict[tuple[str, str], int]:
    """Give the order in which the model wrote each text into the portrait, by field and text."""
    written = {}
    for order, entry in enumerate(ledger.of_kind(store, ledger.PORTRAIT)):
        if entry.note.text("by") == "model":
            written[entry.note.text("field"), entry.fields.get("after", "")] = order
    return written


PERSONA_RULES = _ProfileRules("persona")
PORTRAIT_RULES = _PortraitRules("portrait")
