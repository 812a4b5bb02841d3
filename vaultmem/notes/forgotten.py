"""What was forgotten: a note with the ids, and enough to recognise the text if an old copy of it arrives.

A phrase is recognised by its length and a 32-bit checksum. A short one could be guessed from those, so they
are kept per user and never in the vault, which is synced and shared.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec

from vaultmem.notes import numbering
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.saved import Saved
from vaultmem.text import digest

TYPE = "forgotten"
MAX_FINGERPRINTS = 300
MAX_KEYS = 5000


class _Fingerprints(msgspec.Struct):
    phrases: list[list[int]] = []


_SAVED = Saved(state.FINGERPRINTS, _Fingerprints)


def _comparable(text: str) -> bytes:
    """Four bytes to a character, so that a place in it is a place in the text."""
    text = re.sub(r"\s", " ", text)
    lowered = text.lower()
    return (lowered if len(lowered) == len(text) else text).encode("utf-32-le", "surrogatepass")


def _fingerprints(store: NoteStore) -> list[list[int]]:
    """The time, length and checksum of each."""
    return _SAVED.read(store.root).phrases if store.catalog.of_type(TYPE) else []


def note(
    store: NoteStore,
    change: ChangeSet,
    ids: Sequence[str],
    phrases: Sequence[str],
    sources: Sequence[str],
    keys: Sequence[str],
    marks: Sequence[str],
) -> None:
    entry, now = numbering.own_note(store, change, TYPE), store.now()
    fresh = [[int(now.timestamp()), len(p), zlib.crc32(_comparable(p))] for p in dict.fromkeys(phrases)]
    kept = [*_fingerprints(store), *fresh][-MAX_FINGERPRINTS:]
    _SAVED.write(store.root, _Fingerprints(kept))
    properties = {
        "ids": [*entry.items("ids"), *ids],
        "records": [*entry.items("records"), *marks],
        "changes": [f"{store.machine} {store.writer.clock().isoformat()}"],  # tells other machines to look
        "imports": [*entry.items("imports"), *(f"i{digest(source)}" for source in sources)],
        "keys": [*entry.items("keys"), *(f"k{key}" for key in keys)][-MAX_KEYS:],
    }
    line = f"{now:%Y-%m-%d %H:%M} {' '.join(ids)}".rstrip()
    change.edit(entry.path, properties, lambda body: f"{body.rstrip()}\n\n{line}\n")


def message_keys(store: NoteStore) -> set[str]:
    """They outlive the transcript that holds the markers."""
    return {key[1:] for note in store.catalog.of_type(TYPE) for key in note.items("keys")}


def has_import(store: NoteStore, source: str) -> bool:
    return any(f"i{digest(source)}" in note.items("imports") for note in store.catalog.of_type(TYPE))


def scrub(store: NoteStore, text: str, written: datetime) -> str:
    """Take out what has been forgotten since a text was written."""
    wanted: defaultdict[int, set[int]] = defaultdict(set)
    for time, length, checksum in _fingerprints(store):
        if time >= int(written.timestamp()):
            wanted[length].add(checksum)
    for length, checksums in sorted(wanted.items(), reverse=True):
        content = memoryview(_comparable(text))
        places = range(len(text) - length + 1)
        starts = [n for n in places if zlib.crc32(content[4 * n : 4 * (n + length)]) in checksums]
        free_from = len(text)
        for start in reversed(starts):
            if start + length <= free_from:
                text, free_from = text[:start] + store.words["forgotten"] + text[start + length :], start
    return text
