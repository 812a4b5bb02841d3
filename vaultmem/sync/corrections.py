"""What becomes of a memory's corrections when two machines' versions of it are merged."""

from collections.abc import Sequence

from vaultmem.memory import lifecycle, session_scope
from vaultmem.memory.endings import Endings
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import marked


def settle(store: NoteStore, kept: NoteInfo, copy: NoteInfo) -> None:
    """Bring the corrections of a memory in line, given its two notes as they were before the merge."""
    if [note_scope(kept), note_scope(copy)].count(COMPANION) == 1:
        # One machine made it private, and the other may have corrected it meanwhile.
        session_scope.make_private(store, memory_in(store.catalog.at(kept.path) or kept))
    _keep_the_later(store, (kept, copy))


def _keep_the_later(store: NoteStore, versions: Sequence[NoteInfo]) -> None:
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
