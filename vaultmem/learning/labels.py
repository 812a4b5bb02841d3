"""The labels that a model gives a memory: how much it matters, and whom or what it is about."""

from collections.abc import Mapping
from typing import Any

from vaultmem.learning.evidence import Claim, claims_in
from vaultmem.learning.model import Line
from vaultmem.memory import importance, subjects
from vaultmem.memory.caller import leaves_companion
from vaultmem.memory.subjects import Subject
from vaultmem.notes.store import NoteStore
from vaultmem.storage.parsing import Values
from vaultmem.text import digest, one_line

KEY = "subjects"
"""Under which an answer gives the other names of subjects."""

SUBJECTS_SHOWN = 80
SUBJECTS_WITH_ALIASES = 12


def subject_lines(store: NoteStore, text: str, scope: str) -> list[Line]:
    """List the known subjects, so that a model reuses them. Those that the text names come with their aliases."""
    known = [each for each in subjects.seen_from(store, scope) if each.is_believed]
    named = list(subjects.named_in(text, known))[:SUBJECTS_WITH_ALIASES]
    others = [subject for subject in known if subject not in named]
    others.sort(key=lambda subject: subject.memories[-1].created, reverse=True)
    lines = [_line(subject, f"{subject.name}: {', '.join(subject.aliases)}") for subject in named]
    lines += [_line(subject, subject.name) for subject in others]
    return lines[:SUBJECTS_SHOWN]


def _line(subject: Subject, text: str) -> Line:
    # The id may be saved as refused by a provider, and that file holds no names.
    return Line(f"subject {digest(subject.name, length=8)}", one_line(text).removesuffix(":"))


def properties_for(store: NoteStore, claim: Claim, scope: str, *, said_in: str, is_stated: bool) -> Values:
    """Make the properties for a claim's labels, and write the pages of new subjects.

    `scope` is the memory's. `is_stated` tells that it rests on the person's own words.
    """
    properties = importance.as_judged(claim.importance, may_be_core=is_stated)
    if claim.about and not leaves_companion(said_in, scope):
        about = subjects.file_under(store, claim.about, scope)
        if about:
            properties = {**properties, "about": about}
    return properties


def save_aliases(store: NoteStore, answer: Mapping[str, Any], scope: str) -> None:
    """Write the other names that an answer gives to subjects. Call it after the memories are filed."""
    for claim in claims_in(answer, KEY):
        if claim.name and claim.aliases:
            subjects.add_aliases(store, claim.name, claim.aliases, scope)
