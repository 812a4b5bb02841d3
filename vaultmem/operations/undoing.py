"""Taking back exactly what one request wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.forgetting import execution
from vaultmem.maintenance import undo_log
from vaultmem.memory.caller import Caller
from vaultmem.memory.reversal import ChangedSinceError
from vaultmem.notes import memories
from vaultmem.notes.store import NoteStore
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import causes
from vaultmem.translation import tr


@dataclass(slots=True)
class Written:
    change: int | None = None
    """The number of the change in the journal. None if nothing was written that can be undone."""


class Undone(NamedTuple):
    change: int | None
    """The undo's own number, by which it is undone in turn."""
    removed: list[str]
    """The texts of the memories that are no longer believed."""
    restored: list[str]
    """The texts of those that are believed again."""


@contextmanager
def noting_change(vault: OpenVault) -> Iterator[Written]:
    """Note the change that the block writes. Upkeep, and what other threads or processes write, do not count."""
    written = Written()
    vault.store.merge_conflicts()  # or a merge could pass for the block's own change
    with vault.store.writer.collecting_commits() as records:
        yield written
    own = [record.number for record in records if record.code not in causes.UPKEEP]
    written.change = own[-1] if own else None


def undo(vault: OpenVault, caller: Caller, change: int, memory_id: str = "") -> Undone:
    """Undo a change, or only what it did to one memory. Refuse if a note has changed since."""
    caller.require_person()
    store = vault.store
    execution.follow_other_machines(store, vault.index)  # or this could bring back what they forgot
    with store.writer.locked():
        before = _believed_texts(store)
        with noting_change(vault) as written:
            try:
                undo_log.undo(store, _target(store, change, memory_id))
            except ChangedSinceError as error:  # its advice is for the command line, which lists every change
                raise ChangedSinceError(
                    tr(
                        "Nothing was undone: this has been changed again since, and that change would be lost."
                    )
                ) from error
        after = _believed_texts(store)
    removed = [text for text in before if text not in after]
    restored = [text for text in after if text not in before]
    return Undone(written.change, removed, restored)


def _target(store: NoteStore, change: int, memory_id: str) -> str:
    """Name what is to be undone, as `undo_log` takes it. An undo is only ever taken back whole."""
    record, _ = undo_log.find(store, f"#{change}")
    if not memory_id or record.code in causes.UNDOS:
        return f"#{change}"
    name = memories.get(store, memory_id).id
    last, _ = undo_log.find(store, name)
    if last.number != change:
        raise InputError(tr("{id} has changed since, so nothing was undone.", id=name))
    return name


def _believed_texts(store: NoteStore) -> dict[str, None]:
    return dict.fromkeys(memory.text for memory in memories.everything(store) if memory.is_believed)
