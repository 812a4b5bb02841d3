"""Taking a run back. It may span days of other changes, so it is undone by what it wrote, not from the journal."""

from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.learning import pieces
from vaultmem.learning.history import runs
from vaultmem.learning.history.runs import Run
from vaultmem.memory import first_wordings, lifecycle, strength
from vaultmem.notes import ledger, memories, observations, session_header, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore, record_mark
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked, tr


class Undone(NamedTuple):
    removed: int
    restored: int
    kept: list[str]
    """Memories of the run that have been edited, corrected or confirmed since."""


def undo(store: NoteStore) -> Undone:
    with runs.changing(store) as known:
        if not (run := known.last):
            raise InputError(tr("There is no learning from history to undo."))
        with store.change(marked("undo learning from history")) as change:
            added = [m for m in memories.everything(store) if record_mark(m.note) in run.memories]
            removed = _untouched(store, run, added)
            restored = _restore_changed(store, run, removed)
            entries = set(run.ledger)
            for entry in list(ledger.everything(store)):
                is_about_kept = ledger.subject_id(store, entry) in {m.id for m in added} - removed
                if record_mark(entry.note) in entries and not is_about_kept:
                    change.put(entry.note.path, None)
            for memory in added:
                if memory.id in removed:
                    change.put(memory.note.path, None)
            _mark_unread(store, change, run)
        first_wordings.clear(store, removed)
        known.started.pop()
        for earlier in known.started:
            earlier.is_stopped = True
    return Undone(len(removed), restored, [memory.id for memory in added if memory.id not in removed])


def _untouched(store: NoteStore, run: Run, added: list[Memory]) -> set[str]:
    """The versions of one memory go or stay together."""

    def is_as_left(memory: Memory) -> bool:
        status, mentions = run.memories[record_mark(memory.note)]
        has_faded = memory.status == memories.DORMANT and bool(memory.status_reason)
        return (
            (memory.status == status or has_faded)
            and memory.mentions == mentions
            and not strength.is_kept(memory)
        )

    staying = [memory for memory in added if not is_as_left(memory)]
    removed = {memory.id: memory for memory in added if is_as_left(memory)}
    while staying:
        staying += [removed.pop(name) for name in lifecycle.versions(store, staying.pop()) if name in removed]
    return set(removed)


def _restore_changed(store: NoteStore, run: Run, removed: set[str]) -> int:
    restored = 0
    for memory in [each for each in memories.everything(store) if each.id in run.changed]:
        earlier = run.changed[memory.id]
        successors = {store.id_behind(link, memory.note.path) for link in memory.superseded_by}
        if (memory.version, memory.mentions) == earlier.left_as and successors <= removed:
            properties: Values = {
                "status": earlier.status,
                "mentions": earlier.mentions,
                "last_mentioned": earlier.last_mentioned,
                "sources": memory.note.items("sources")[: earlier.sources],
            }
            memories.update(
                store,
                memory,
                {**properties, **dict.fromkeys(("superseded_by", "status_changed", "status_reason"))},
            )
            restored += 1
    return restored


def _mark_unread(store: NoteStore, change: ChangeSet, run: Run) -> None:
    for session in transcripts.sessions(store):
        # One that was resumed since needs its observations for compaction.
        if session.id in run.starts and not pieces.is_learned_unasked(session):
            start = run.starts[session.id]
            observations.remove(store, session.id, set(run.observations.get(session.id, ())))
            spans = [f"{first}-{last}" for first, last in pieces.set_aside(session) if last <= start.done]
            change.edit(
                session.path,
                {**pieces.progress(start), "set_aside": spans or None, "unreflected_tokens": None},
            )
            session_header.refresh(store, change, session.id)
