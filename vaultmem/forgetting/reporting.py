"""Describing a plan to the person."""

from collections.abc import Iterable

from vaultmem.forgetting.plan import Plan
from vaultmem.notes import fields, memories
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Forgetting, Leftover
from vaultmem.storage.links import stem
from vaultmem.text import shorten
from vaultmem.translation import labelled, term

_SHOWN_CHARACTERS = 60
_TEXT_CHARACTERS = 240


def report(store: NoteStore, plan: Plan, leftovers: Iterable[Leftover]) -> Forgetting:
    removed = []
    cut = []
    for message in plan.messages:
        role = term(message.role)
        if plan.removes_whole(message):
            removed.append((message.id, labelled(role, _opening(message.text))))
        else:
            cut.append((message.id, labelled(role, " … ".join(plan.phrases.excerpts(message.text)))))
    texts = {note.id: fields.read_text(note.body) for note in plan.notes.values()} | plan.blocks
    emptied = {path for path, note in plan.summaries.items() if rules_for(note).body_is_summary}
    return Forgetting(
        found=not plan.is_empty or bool(plan.deleted_before),
        deleted=tuple(plan.notes),
        observations=tuple((name, _opening(text)) for name, text in plan.blocks.items()),
        messages_removed=tuple(removed),
        messages_cut=tuple(cut),
        summaries=tuple(note.id for note in plan.summaries.values()),
        scrubbed=tuple(path for path in plan.scrubbed if path not in emptied),
        renamed=tuple(plan.renamed),
        kept=tuple(plan.citing),
        remaining=(),
        besides=tuple((name, _opening(texts.get(name, "")), why) for name, why in plan.reasons.items()),
        thinned=tuple(note.id for note in plan.losing_sources.values() if note.id),
        leftovers=tuple(leftovers),
        versions=tuple(plan.versions),
        others=tuple((name, shorten(text, _TEXT_CHARACTERS)) for name, text in plan.others.items()),
        spared=tuple(sorted(plan.spared)),
        texts=tuple((name, shorten(text, _TEXT_CHARACTERS)) for name, text in _texts(store, plan).items()),
    )


def _texts(store: NoteStore, plan: Plan) -> dict[str, str]:
    """Give the words of what the plan touches. Tools' messages and our log of a memory's changes are left out."""
    texts = {message.id: message.text for message in plan.messages if message.is_spoken}
    citing = [note for name in plan.citing for note in store.catalog.holding(name)]
    for note in (*plan.notes.values(), *plan.losing_sources.values(), *citing):
        if note.type == "memory":
            texts[note.id] = note.view(memories.memory_in).text
        elif note.type == "ledger" and not note.items("about"):
            texts[note.id] = fields.read_fields(note.body)[fields.LEAD]
        elif note.path in plan.notes and not (note.id or note.of):
            texts[note.path] = stem(note.path)
    return texts


def _opening(text: str) -> str:
    return shorten(text, _SHOWN_CHARACTERS)
