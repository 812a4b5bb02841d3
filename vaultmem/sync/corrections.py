"""Keeping one belief when two machines have each corrected the same memory."""

from collections.abc import Sequence

from vaultmem.memory import lifecycle
from vaultmem.memory.endings import Endings
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import marked


def settle(store: NoteStore, versions: Sequence[NoteInfo]) -> None:
    """Supersede the earlier correction by the later, given two machines' versions of the corrected note."""
    corrections = {each.id: each for note in versions if (each := _standing_correction(store, note))}
    if len(corrections) != 2:
        return
    earlier, later = sorted(corrections.values(), key=lambda memory: (memory.created, memory.id))
    if earlier.scope == later.scope:
        # Dated by the notes and not the clock, so that both machines write the same.
        lifecycle.supersede(store, earlier, later, later.created, marked("overtaken by a later memory"))


def _standing_correction(store: NoteStore, note: NoteInfo) -> Memory | None:
    """Give the present wording of a corrected memory. What tidying made of several says more, and is none."""
    links = memory_in(note).superseded_by
    successor = store.follow(links[0], note.path) if len(links) == 1 else None
    if not successor or len(successor.items("supersedes")) != 1:
        return None
    latest = Endings(store).latest_version(successor.id)
    return latest if latest and latest.is_believed and len(latest.supersedes) == 1 else None
