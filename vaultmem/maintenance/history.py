"""The journal as a history, and undoing from it."""

import re
from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.notes import memories
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.journal import ChangeRecord, Edit, checksum

RECORDING = "record"
_FINAL_CAUSES = {"init": "setting the vault up", RECORDING: "recording (only `forget` removes evidence)"}
_LEARNING_CAUSES = ("learn from", "consolidate")
_UNDO = re.compile(r"undo (\d+)(?: for (\S+))?")


@dataclass(frozen=True, slots=True)
class Change:
    number: int
    time: datetime
    cause: str
    notes: list[str]
    """The id of each, or its path if it has none."""


def _notes_in(record: ChangeRecord) -> list[str]:
    return list(dict.fromkeys(edit.id or edit.path for edit in record.edits if edit.type != "counters"))


def changes(store: NoteStore, record_id: str | None = None, *, with_recording: bool = False) -> list[Change]:
    """Newest first."""
    journal = store.writer.journal
    records = journal.changes_to(_note_id(store, record_id)) if record_id else journal.changes()
    shown = [record for record in records if with_recording or record_id or record.cause != RECORDING]
    return [Change(record.number, record.time, record.cause, _notes_in(record)) for record in reversed(shown)]


def _note_id(store: NoteStore, record_id: str) -> str:
    wanted = ids.numbered(store.local_id(record_id))
    if not wanted:
        raise InputError(f"{ids.canonical(record_id)} has no note of its own; give its session's id.")
    return wanted.note


def find(store: NoteStore, target: str | None) -> tuple[ChangeRecord, str]:
    """The change with a number; or the last one to a note, with that note's id; or else the last of all."""
    records = store.writer.journal.changes()
    if target and target.lstrip("#").isdecimal():
        if found := [record for record in records if record.number == int(target.lstrip("#"))]:
            return found[0], ""
        raise NotFoundError(
            f"The journal has no change {target}; it keeps only the latest, and only this machine's."
        )
    note = _note_id(store, target) if target else ""
    undone: set[int] = set()
    for record in reversed(records):
        if (match := _UNDO.match(record.cause)) and match[2] in (None, note) and record.number not in undone:
            undone.add(int(match[1]))
        is_candidate = (
            record.number not in undone
            and not _UNDO.match(record.cause)
            and record.cause not in _FINAL_CAUSES
        )
        if is_candidate and (not note or any(edit.id == note for edit in record.edits)):
            return record, note
    raise NotFoundError(f"The journal has nothing to undo{f' for {note}' if note else ''}.")


def undo(store: NoteStore, target: str | None = None) -> Change:
    """All of it or none, as a change set that can itself be undone. Ids are not given back."""
    with store.writer.locked():
        record, note = find(store, target)
        if not record.edits or record.cause in _FINAL_CAUSES:
            raise InputError(
                f"Change {record.number} cannot be undone: it is {_FINAL_CAUSES.get(record.cause, 'forgotten')}."
            )
        # How far a session was read stays, or the same would be learned again.
        spared = ("counters", "session") if record.cause.startswith(_LEARNING_CAUSES) else ("counters",)
        edits = [edit for edit in record.edits if edit.type not in spared and (not note or edit.id == note)]
        if not edits:
            raise InputError(f"Change {record.number} wrote nothing that can be undone.")
        with store.change(f"undo {record.number}" + (f" for {note}" if note else "")) as change:
            for edit in edits:
                change.put(edit.path, _earlier(store, change, record, edit))
    return Change(
        record.number, record.time, record.cause, list(dict.fromkeys(edit.id or edit.path for edit in edits))
    )


def undo_for_model(store: NoteStore, memory_id: str) -> None:
    """The last change to one memory. Only the person deletes, and an anchor goes only with a reason."""
    with store.writer.locked():
        record, _ = find(store, memory_id)
        if any(edit.id == memory_id and not (edit.before and edit.after) for edit in record.edits):
            raise InputError(
                f"Undoing that would delete {memory_id}, which only the user can do. Close or correct it."
            )
        if memories.get(store, memory_id).pinned:
            raise InputError(f"{memory_id} is an anchor; unpin it, with a reason.")
        undo(store, memory_id)


def _earlier(store: NoteStore, change: ChangeSet, record: ChangeRecord, edit: Edit) -> bytes | None:
    content = change.content(edit.path)
    if checksum(content) == edit.after:
        return edit.reverse(content)
    if content and edit.type == "observations" and checksum(then := content[: edit.size]) == edit.after:
        heading = then[: then.find(b"> [!")]  # later runs have added to the note, and theirs stays
        return (edit.reverse(then) or heading) + content[edit.size :]
    later = [
        other.number
        for other in store.writer.journal.changes()
        if other.number > record.number
        and any(e.path == edit.path and e.after == checksum(content) for e in other.edits)
    ]
    if checksum(content) == edit.before:
        raise StorageError(
            f"Nothing was undone: {edit.path} is as it was before change {record.number} already."
        )
    since = (
        f"change {later[-1]} came after it; undo that first"
        if later
        else "you have edited, moved or deleted it since"
    )
    raise StorageError(f"Nothing was undone, because of {edit.path}: {since}.")
