"""Taking the latest run back: undoing what bears its stamp, and making its sessions wait again."""

from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.learning import pieces
from vaultmem.learning.history import runs
from vaultmem.learning.history.runs import Run
from vaultmem.memory import first_wordings, session_scope
from vaultmem.memory.endings import Endings
from vaultmem.memory.reversal import Reversal
from vaultmem.notes import page_upkeep, session_header, subject_upkeep, transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import causes
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.journal import ChangeRecord
from vaultmem.translation import tr


class Undone(NamedTuple):
    removed: int
    restored: int
    kept: list[str]
    """The notes that have been edited, corrected or confirmed since."""


def undo(store: NoteStore) -> Undone:
    """Undo the latest run. It may span days, so a note that was changed since stays, and stops nothing."""
    with runs.changing(store) as known:
        if not known.last:
            raise InputError(tr("There is no learning from history to undo."))
        undone = _take_back(store, known.last)
        known.started.pop()
        for earlier in known.started:
            earlier.is_stopped = True
    page_upkeep.mend_links(store, Endings(store))
    return undone


def _take_back(store: NoteStore, run: Run) -> Undone:
    with store.change(causes.UNDO_RUN) as change, subject_upkeep.following_memories(store):
        resumed = _resumed_sessions(store, run)
        reversal = Reversal(store, _changes_of(store, run), only=lambda edit: edit.id not in resumed)
        kept = reversal.spare_changed_notes()
        paths = reversal.sizes()
        reversal.stage(change, paths)
        _mark_unread(store, change, run, resumed)
        _take_sharing_back(store, change, run)
    edits = [edit for path, edit in reversal.first_edits.items() if path in paths and edit.type == "memory"]
    removed = [edit.id for edit in edits if not edit.before]
    first_wordings.clear(store, removed)
    return Undone(removed=len(removed), restored=len(edits) - len(removed), kept=kept)


def _changes_of(store: NoteStore, run: Run) -> list[ChangeRecord]:
    if not run.is_stamped:
        raise InputError(
            tr(
                "An earlier version of vaultmem started this run, so it cannot be undone as a whole. "
                "`vaultmem history` lists its latest calls, and `vaultmem undo NUMBER` takes one back."
            )
        )
    records = [record for record in store.writer.journal.changes() if record.stamp == run.name]
    if run.added and not records:
        raise InputError(tr("The journal no longer has what this run wrote, so nothing was undone."))
    return records


def _resumed_sessions(store: NoteStore, run: Run) -> set[str]:
    """Find the run's sessions that the person has taken up since. They need their observations to compact."""
    live = {session.id for session in transcripts.sessions(store) if pieces.is_learned_unasked(session)}
    return live & run.starts.keys()


def _take_sharing_back(store: NoteStore, change: ChangeSet, run: Run) -> None:
    """Make the chats that the run shared private again, to be judged anew. Those that are private stay so."""
    judged = set(run.judged)
    shared = [
        each for each in transcripts.sessions(store) if each.id in judged and note_scope(each) == GLOBAL
    ]
    session_scope.move(store, [session.id for session in shared], COMPANION)
    for session in shared:
        change.edit(session.path, {session_scope.AWAITS_JUDGING: True})


def _mark_unread(store: NoteStore, change: ChangeSet, run: Run, resumed: set[str]) -> None:
    """Set each session back to where the run began to read it."""
    for session in transcripts.sessions(store):
        if session.id not in run.starts or session.id in resumed:
            continue
        start = run.starts[session.id]
        spans = [f"{first}-{last}" for first, last in pieces.set_aside(session) if last <= start.done]
        progress = {**pieces.progress(start), "set_aside": spans or None, "unreflected_tokens": None}
        change.edit(session.path, progress)
        session_header.refresh(store, change, session.id, Endings(store))
