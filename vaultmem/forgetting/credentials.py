"""Finding the stored passwords and keys that an earlier release did not recognise."""

import re
from collections.abc import Iterator

from vaultmem.notes.phrases import Phrases, Span
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.redaction.credentials import redact
from vaultmem.storage.catalog import NoteInfo

MARKER = "(redacted password)"
_MARKERS = re.compile(r"\(redacted [a-z ]+\)")
_UNMISTAKABLE = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9])\S{8,2000}")


class Credentials(Phrases):
    """Finds what redaction would hide. One that is no ordinary word is also found where nothing marks it."""

    def __init__(self, store: NoteStore) -> None:
        found: set[str] = set()
        for note in store.catalog.entries():
            for text in _texts(store, note):
                found.update(text[start:end] for start, end in _redacted_spans(text))
        super().__init__(filter(_UNMISTAKABLE.fullmatch, found))

    def may_be_in(self, content: str) -> bool:
        return True

    def _matches(self, text: str) -> Iterator[Span]:
        yield from _redacted_spans(text)
        yield from super()._matches(text)


def in_other_notes(store: NoteStore) -> list[str]:
    """List the paths of the notes that hold a credential, besides transcripts and originals."""
    paths = []
    for note in store.catalog.entries():
        if rules_for(note).holds_messages:
            continue
        if any(store.clean(text) != text for text in _texts(store, note)):
            paths.append(note.path)
    return paths


def _texts(store: NoteStore, note: NoteInfo) -> list[str]:
    if note.problem:
        return []
    texts = [each.text for each in rules_for(note).texts(store, note)]
    return [*texts, note.text("title")]


def _redacted_spans(text: str) -> Iterator[Span]:
    """Find where redacting would put its markers, which is between the stretches that it keeps."""
    cleaned = redact(text)
    if cleaned == text:
        return
    first, *kept = _MARKERS.split(cleaned)
    position = len(first)
    for number, stretch in enumerate(kept, 1):
        is_last = number == len(kept)
        end = len(text) - len(stretch) if is_last else text.find(stretch, position + 1)
        if not _MARKERS.fullmatch(text[position:end]):
            yield position, end
        position = end + len(stretch)
