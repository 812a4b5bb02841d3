"""Taking out the passwords and keys that an earlier release did not recognise."""

import re
from collections.abc import Iterator

from vaultmem.notes.phrases import Phrases, Span
from vaultmem.notes import fields, observations
from vaultmem.notes.parts import messages_in
from vaultmem.notes.store import NoteStore
from vaultmem.redaction.credentials import redact
from vaultmem.storage.catalog import BULKY_TYPES, NoteInfo

MARKER = "(redacted password)"
_MARKERS = re.compile(r"\(redacted [a-z ]+\)")
_UNMISTAKABLE = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9])\S{8,2000}")


def _texts(store: NoteStore, note: NoteInfo) -> list[str]:
    if note.type in BULKY_TYPES:
        return [message.text for message in messages_in(store, [note])]
    if note.type == "observations":
        return [each.text for each in note.view(observations.observations_in)]
    return [*fields.read_fields(note.body).values(), note.text("title")]


def in_other_notes(store: NoteStore) -> list[str]:
    """The paths of those that hold one, besides transcripts and originals."""
    notes = (note for note in store.catalog.entries() if note.type not in BULKY_TYPES and not note.problem)
    return [note.path for note in notes if any(store.clean(text) != text for text in _texts(store, note))]


def _spans_in(text: str) -> Iterator[Span]:
    """Where redacting would put its markers: between the stretches that it keeps."""
    if (cleaned := redact(text)) == text:
        return
    first, *kept = _MARKERS.split(cleaned)
    position = len(first)
    for number, stretch in enumerate(kept, 1):
        end = len(text) - len(stretch) if number == len(kept) else text.find(stretch, position + 1)
        if not _MARKERS.fullmatch(text[position:end]):
            yield position, end
        position = end + len(stretch)


class Credentials(Phrases):
    """One that is no ordinary word is also taken where nothing marks it as a password."""

    def __init__(self, store: NoteStore) -> None:
        texts = (text for note in store.catalog.entries() if not note.problem for text in _texts(store, note))
        found = {text[start:end] for text in texts for start, end in _spans_in(text)}
        super().__init__(filter(_UNMISTAKABLE.fullmatch, found))

    def may_be_in(self, content: str) -> bool:
        return True

    def _spans(self, text: str) -> Iterator[Span]:
        yield from _spans_in(text)
        yield from super()._spans(text)
