"""The labels that a model gives a memory: how much it matters, and whom or what it is about."""

from collections.abc import Mapping, Sequence
from typing import Any

from vaultmem.learning.evidence import Claim, claims_in
from vaultmem.learning.model import Line
from vaultmem.memory import importance, subjects, word_lists
from vaultmem.memory.caller import leaves_companion
from vaultmem.memory.subjects import Subject
from vaultmem.notes.memories import CORE, LEARNED, Memory, importance_named
from vaultmem.notes.store import NoteStore
from vaultmem.storage.parsing import Values
from vaultmem.text import digest, one_line

KEY = "subjects"
"""Under which an answer gives the other names of subjects."""

SUBJECTS_SHOWN = 80
SUBJECTS_WITH_ALIASES = 12
FIRST_ALIASES = 2
"""Shown of every subject. A bare name does not tell a model that this is the user's mother."""


def subject_lines(store: NoteStore, text: str, scope: str) -> list[Line]:
    """List the known subjects, so that a model reuses them. Those that the text names have all their aliases."""
    known = [each for each in subjects.seen_from(store, scope) if each.is_believed]
    named = list(subjects.named_in(text, known))[:SUBJECTS_WITH_ALIASES]
    others = [subject for subject in known if subject not in named]
    others.sort(key=lambda subject: subject.memories[-1].created, reverse=True)
    lines = [_line(subject, subject.aliases) for subject in named]
    lines += [_line(subject, subject.aliases[:FIRST_ALIASES]) for subject in others[:SUBJECTS_SHOWN]]
    return lines[:SUBJECTS_SHOWN]


def _line(subject: Subject, aliases: list[str]) -> Line:
    text = f"{subject.name}: {', '.join(aliases)}" if aliases else subject.name
    # The id may be saved as refused by a provider, and that file holds no names.
    return Line(f"subject {digest(subject.name, length=8)}", one_line(text))


def properties_for(store: NoteStore, claim: Claim, scope: str, *, said_in: str, is_stated: bool) -> Values:
    """Make the properties for a claim's labels, and write the pages of new subjects.

    `scope` is the memory's. `is_stated` tells that it rests on the person's own words.
    """
    properties = importance.as_judged(claim.importance, may_be_core=is_stated)
    if claim.about and not leaves_companion(said_in, scope):
        about = subjects.file_under(store, _names(claim.about), scope, claim.text)
        if about:
            properties = {**properties, "about": about}
    return properties


def _names(given: Sequence[str]) -> list[str]:
    """Leave out the user and pronouns, which nearly any message would name."""
    return [name for name in given if not word_lists.is_wholly("no_name", name)]


def are_lacking(memory: Memory) -> bool:
    """Tell whether a memory has yet to be given its importance or its subjects."""
    if memory.is_dropped_topic:
        return False
    # Learning asks for both, so what it judged and filed nowhere has no subject.
    was_asked = memory.origin == LEARNED and bool(memory.note.text("model_importance"))
    return _lacks_importance(memory) or (_lacks_subjects(memory) and not was_asked)


def _lacks_importance(memory: Memory) -> bool:
    return not memory.note.text("importance")


def _lacks_subjects(memory: Memory) -> bool:
    return "about" not in memory.note.properties  # an empty list says that it has none


def missing_properties(store: NoteStore, memory: Memory, claim: Claim) -> Values:
    """Make the properties for the labels that a memory lacks, and write the pages of new subjects."""
    level = importance_named(claim.importance)
    properties: Values = {}
    if _lacks_importance(memory):
        may_be_core = level == CORE and importance.rests_on_the_person(store, memory)
        properties = importance.as_judged(level, may_be_core=may_be_core)
    if _lacks_subjects(memory) and (level or claim.about):
        about = subjects.file_under(store, _names(claim.about), memory.scope, memory.text)
        properties = {**properties, "about": about}
    return properties


def save_aliases(store: NoteStore, answer: Mapping[str, Any], scope: str) -> None:
    """Write the other names that an answer gives to subjects. Call it after the memories are filed."""
    for claim in claims_in(answer, KEY):
        if claim.name and claim.aliases:
            subjects.add_aliases(store, claim.name, _names(claim.aliases), scope)
