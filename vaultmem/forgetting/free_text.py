"""Working out which notes stay, but hold a phrase in their body or their properties."""

from collections.abc import Container

from vaultmem.forgetting.plan import Plan
from vaultmem.notes import subjects
from vaultmem.notes.registry import rules_for
from vaultmem.notes.schema import OUR_PROPERTIES, is_project_link
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import label_of

STRUCTURE = OUR_PROPERTIES - {"title", "keywords", "status_reason", "directory", "aliases"}
"""Properties that are never scrubbed, since the vault would stop making sense."""


def find_free_text(store: NoteStore, plan: Plan, suspect_runs: Container[str]) -> None:
    """Enter in the plan the notes to scrub. Of transcripts and originals, only the suspects are parsed."""
    for note in store.catalog.entries():
        if note.path in plan.notes:
            continue
        text = _free_text(store, plan, note, suspect_runs)
        if plan.phrases.are_in(text) or names_to_drop(store, plan, note):
            plan.scrubbed[note.path] = note


def free_properties(note: NoteInfo) -> list[str]:
    """List the properties that someone's words can be in."""
    return [
        key for key in note.properties if key not in STRUCTURE and not is_project_link(key, note.text(key))
    ]


def names_to_drop(store: NoteStore, plan: Plan, note: NoteInfo) -> set[str]:
    """List the items of a note's naming properties that hold a phrase, or came from or link to what goes."""
    dropped = set(plan.aliases.get(note.path, ()))
    for key in rules_for(note).naming_properties:
        for item in note.items(key):
            page = subjects.page_behind(store, item, note_scope(note)) if key == "about" else None
            linked = page.note if page else store.follow(item, note.path)
            # The folders in a link to a subject's page are our words, and do not count.
            words = f"{subjects.name_in(item)}\n{label_of(item)}" if page else item
            if plan.phrases.are_in(words) or (linked and linked.path in plan.notes):
                dropped.add(item)
    return dropped


def _free_text(store: NoteStore, plan: Plan, note: NoteInfo, suspect_runs: Container[str]) -> str:
    """Give what someone wrote in a note, as against its structure and our own wording."""
    if note.problem:
        return store.writer.read(note.path)
    rules = rules_for(note)
    texts = []
    if not rules.holds_messages or (note.id or note.of) in suspect_runs:
        texts += rules.free_text(store, note)
    if plan.only_cuts:
        texts += [statement.text for statement in rules.statements(note)]
    for key in free_properties(note):
        texts += [value for value in note.items(key) if value != note.id]
    return "\n".join(texts)
