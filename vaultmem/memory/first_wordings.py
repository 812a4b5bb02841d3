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
from vaultmem.storage.links import stem
from vaultmem.storage.saved import Saved


class FirstWording(msgspec.Struct, frozen=True, array_like=True):
    text: str = ""
    messages: tuple[str, ...] = ()


SAVED = Saved(state.FIRST_WORDINGS, dict[str, FirstWording])


def read(store: NoteStore) -> dict[str, FirstWording]:
    """By the memory's id."""
    return SAVED.read(store.root)


def _update(store: NoteStore, changes: Callable[[dict[str, FirstWording]], dict[str, FirstWording]]) -> None:
    with store.writer.locked():
        known = read(store)
        if (updated := known | changes(known)) != known:
            SAVED.write(store.root, updated)


def note(store: NoteStore, changed: Iterable[memories.Memory]) -> None:
    cited = {memory: source_ids(store, memory) for memory in changed}  # slow, so before the lock is taken

    def merged(known: dict[str, FirstWording]) -> dict[str, FirstWording]:
        found = {}
        for memory, messages in cited.items():
            if not store.was_forgotten(memory.id) and store.catalog.at(memory.note.path) is memory.note:
                old = known.get(memory.id, FirstWording())
                found[memory.id] = FirstWording(
                    old.text or memory.text, tuple(dict.fromkeys([*old.messages, *messages]))
                )
        return found

    if cited:
        _update(store, merged)


def note_from_journal(store: NoteStore) -> None:
    """Of a memory that came and went while no plugin ran, only the note's name is left."""
    edits = (edit for record in store.writer.journal.changes() for edit in record.edits)
    names = {edit.id: stem(edit.path).removeprefix(edit.id) for edit in edits if edit.type == "memory"}
    gone = {name: FirstWording(title) for name, title in names.items() if not store.catalog.holding(name)}
    _update(store, lambda known: gone | known)


def clear(store: NoteStore, memory_ids: Iterable[str]) -> None:
    """These were not taken out for what they said, so they may be learned again."""
    _update(store, lambda _known: dict.fromkeys(memory_ids, FirstWording()))


def purge(store: NoteStore, holds_secret: Callable[[str], bool]) -> None:
    _update(
        store,
        lambda known: {
            name: FirstWording("", trace.messages)
            for name, trace in known.items()
            if store.was_forgotten(name) or holds_secret(trace.text)
        },
    )


class WordingTracker:
    """Notes the memories that have changed since it last looked."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._seen: list[memories.Memory] = []

    def catch_up(self) -> None:
        if (found := memories.everything(self._store)) is not self._seen:
            seen, self._seen = {memory.note for memory in self._seen}, found
            with suppress(VaultmemError):  # a vault that cannot be written is not learned from either
                note(self._store, [memory for memory in found if memory.note not in seen])
