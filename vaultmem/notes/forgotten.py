"""The notes that list what was forgotten, by id and by key. They hold none of its text."""

from collections.abc import Sequence
from datetime import datetime

from vaultmem.notes import fingerprints, numbering
from vaultmem.notes.rules import TemplateRules
from vaultmem.notes.store import NoteStore
from vaultmem.storage.changes import ChangeSet
from vaultmem.text import digest

TYPE = "forgotten"
RULES = TemplateRules(TYPE)
MAX_KEYS = 5000


def note(
    store: NoteStore,
    change: ChangeSet,
    *,
    ids: Sequence[str],
    sources: Sequence[str],
    keys: Sequence[str],
    marks: Sequence[str],
    whole: Sequence[str] = (),
    spared: Sequence[str] = (),
) -> None:
    """Add one forgetting to this machine's list."""
    entry = numbering.own_note(store, change, TYPE)
    imports = [f"i{digest(source)}" for source in sources]
    stored_keys = [f"k{key}" for key in keys]
    properties = {
        "ids": [*entry.items("ids"), *ids],
        "records": [*entry.items("records"), *marks],
        "changes": [f"{store.machine} {store.writer.clock().isoformat()}"],  # tells other machines to look
        "imports": [*entry.items("imports"), *imports],
        "keys": [*entry.items("keys"), *stored_keys][-MAX_KEYS:],
        "whole": [*entry.items("whole"), *whole] or None,
        "spared": list(dict.fromkeys([*entry.items("spared"), *spared])) or None,
    }
    line = f"{store.now():%Y-%m-%d %H:%M} {' '.join(ids)}".rstrip()
    change.edit(entry.path, properties, lambda body: f"{body.rstrip()}\n\n{line}\n")


def message_keys(store: NoteStore) -> set[str]:
    """List the keys of the forgotten messages. They outlive the transcript that holds the markers."""
    return {key[1:] for note in store.catalog.of_type(TYPE) for key in note.items("keys")}


def whole(store: NoteStore) -> set[str]:
    """List the memories that went with all their versions. One that was made of them offline goes too."""
    return {name for note in store.catalog.of_type(TYPE) for name in note.items("whole")}


def spared(store: NoteStore) -> list[str]:
    """List the memories that were kept without their evidence. A sync may bring back their links to it."""
    return [name for note in store.catalog.of_type(TYPE) for name in note.items("spared")]


def has_import(store: NoteStore, source: str) -> bool:
    """Tell whether something that was imported from this source has been forgotten."""
    return any(f"i{digest(source)}" in note.items("imports") for note in store.catalog.of_type(TYPE))


def scrub(store: NoteStore, text: str, written: datetime) -> str:
    """Take out what has been forgotten since a text was written."""
    if not store.catalog.of_type(TYPE):
        return text
    phrases = fingerprints.recognised_in(store, text, since=written)
    return phrases.replaced_in(text, store.words["forgotten"])
