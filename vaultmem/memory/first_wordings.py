"""The first wording and the evidence of every memory, so that relearning can tell what the person has taken out.

A deleted note leaves nothing in the vault, so this is kept per user. Forgetting empties the wording.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.notes import memories
from vaultmem.notes.records import source_ids
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.following import LastSeen
from vaultmem.storage.links import stem
from vaultmem.storage.saved import Saved


class FirstWording(msgspec.Struct, frozen=True, array_like=True, gc=False):
    text: str = ""
    messages: tuple[str, ...] = ()


SAVED = Saved(state.FIRST_WORDINGS, dict[str, FirstWording])


def read(store: NoteStore) -> dict[str, FirstWording]:
    """Read the first wordings, by the memory's id."""
    return SAVED.read(store.root)


def _update(store: NoteStore, changes: Callable[[dict[str, FirstWording]], dict[str, FirstWording]]) -> None:
    with store.writer.locked():
        known = read(store)
        changed = changes(known)
        if not changed.items() <= known.items():
            SAVED.write(store.root, known | changed)


def note(store: NoteStore, changed: Iterable[memories.Memory]) -> None:
    """Keep the wording of each memory that is new, and the messages that each cites."""
    cited = {memory: source_ids(store, memory) for memory in changed}  # slow, so before the lock is taken

    def merged(known: dict[str, FirstWording]) -> dict[str, FirstWording]:
        found = {}
        for memory, messages in cited.items():
            has_changed_meanwhile = store.catalog.at(memory.note.path) is not memory.note
            if has_changed_meanwhile or store.was_forgotten(memory.id):
                continue
            old = known.get(memory.id, FirstWording())
            all_messages = tuple(dict.fromkeys([*old.messages, *messages]))
            found[memory.id] = FirstWording(old.text or memory.text, all_messages)
        return found

    if cited:
        _update(store, merged)


def note_from_journal(store: NoteStore) -> None:
    """Keep the title of each memory that came and went while no plugin ran. Nothing else is left of it."""
    gone = {}
    for record in store.writer.journal.changes():
        for edit in record.edits:
            if edit.type == "memory" and not store.catalog.holding(edit.id):
                gone[edit.id] = FirstWording(stem(edit.path).removeprefix(edit.id))
    _update(store, lambda known: gone | known)


def clear(store: NoteStore, memory_ids: Iterable[str]) -> None:
    """Let these memories be learned again, since they were not taken out for what they said."""
    _update(store, lambda _known: dict.fromkeys(memory_ids, FirstWording()))


def purge(store: NoteStore, holds_secret: Callable[[str], bool]) -> None:
    """Empty the wording of each memory that was forgotten, or that holds what was."""

    def emptied(known: dict[str, FirstWording]) -> dict[str, FirstWording]:
        return {
            memory_id: FirstWording("", wording.messages)
            for memory_id, wording in known.items()
            if store.was_forgotten(memory_id) or holds_secret(wording.text)
        }

    _update(store, emptied)


class WordingTracker:
    """Notes the memories that have changed since it last looked."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._last_seen = LastSeen[memories.Memory]()

    def catch_up(self) -> None:
        with self._store.catalog.mutex:
            gone, come = self._last_seen.take(memories.everything(self._store))
        seen_notes = {memory.note for memory in gone}
        with suppress(VaultmemError):  # a vault that cannot be written is not learned from either
            note(self._store, [memory for memory in come if memory.note not in seen_notes])
