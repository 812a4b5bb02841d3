"""Working out which summaries and file names would give away what is forgotten."""

import re

from vaultmem.forgetting.plan import Plan
from vaultmem.notes.messages import Message
from vaultmem.notes.phrases import Phrases
from vaultmem.notes.registry import NOTE_TYPES, rules_for
from vaultmem.notes.rules import Loss
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import stem
from vaultmem.storage.names import MAX_TITLE_WIDTH, title_from

_MIN_OPENING_CHARACTERS = 6


def find_summaries(store: NoteStore, plan: Plan) -> None:
    """Enter in the plan the summaries that each type of note takes to be stale."""
    touched = set(plan.ids)
    if not plan.only_cuts:
        touched.update(message.owner for message in plan.messages if not message.is_own_output)
    loss = Loss(touched, plan.phrases, _title_phrases(plan), plan.only_cuts)
    for rules in NOTE_TYPES.values():
        for note in rules.stale_summaries(store, loss):
            if note.path not in plan.notes:
                plan.summaries[note.path] = note


def find_names(store: NoteStore, plan: Plan) -> None:
    """Enter in the plan the notes that are to be named by their ids alone."""
    title_phrases = _title_phrases(plan)
    summarised = {note.id: note for note in plan.summaries.values()}
    lost_openings = set()
    for message in plan.messages:
        if message.is_spoken and _loses_its_opening(plan, message):
            lost_openings.add((message.owner, title_from(message.text)))

    for note in store.catalog.entries():
        owner = note.id or note.of
        if not owner or note.path in plan.notes or stem(note.path) == note.id:
            continue
        title = re.sub(rf"^{note.id} | \({note.of}\).*", "", stem(note.path))
        has_phrase = plan.phrases.are_in(title) or title_phrases.are_in(title)
        if has_phrase or (owner, title) in lost_openings or _retells(plan, note, summarised.get(owner)):
            plan.renamed[note.path] = note


def _retells(plan: Plan, note: NoteInfo, summarised: NoteInfo | None) -> bool:
    """Tell whether a note's name was made from a text or a summary that changes."""
    if note.path in plan.scrubbed and rules_for(note).is_named_after_its_text:
        return True
    return summarised is not None and rules_for(summarised).is_named_after_summary(note, summarised)


def _title_phrases(plan: Plan) -> Phrases:
    """Give the phrases as a title has them, which is a cut and cleaned copy of some text."""
    return Phrases(form for text in plan.phrases.texts for form in _forms_in_a_title(text))


def _forms_in_a_title(text: str) -> list[str]:
    """List a text whole, and as a title ends that was cut in the middle of it."""
    words = title_from(text).rstrip("…").split()
    forms = []
    for count in range(1, len(words) + 1):
        opening = " ".join(words[:count])
        if len(opening) >= _MIN_OPENING_CHARACTERS:
            forms.append(opening if count == len(words) else f"{opening}…")
    return forms


def _loses_its_opening(plan: Plan, message: Message) -> bool:
    spans = plan.cuts.get((message.path, message.block), [])
    return plan.removes_whole(message) or any(start <= 2 * MAX_TITLE_WIDTH for start, _ in spans)
