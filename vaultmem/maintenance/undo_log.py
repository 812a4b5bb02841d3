"""Listing the journal's changes, and undoing the one that the person or the model names."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager

import msgspec

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.memory import lifecycle
from vaultmem.memory.endings import Endings
from vaultmem.memory.reversal import Reversal, undoable_edits
from vaultmem.notes import ledger, memories, page_upkeep, subject_upkeep
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Change
from vaultmem.storage import causes, ids
from vaultmem.storage.changes import Stamp
from vaultmem.storage.edits import Edit
from vaultmem.storage.journal import ChangeRecord
from vaultmem.translation import marked, tr, tr_stored

CHANGE_SET_BYTES = 10_000_000
"""How much of a stamped change is undone in one change set, which is held in memory."""

_FINAL = {
    causes.SETUP: marked("setting the vault up"),
    causes.RECORDING: marked("recording (only `forget` removes evidence)"),
    causes.PAGES: marked("keeping pages and links current"),
    causes.TIDYING_MARKS: marked("noting what tidying has reviewed"),
}
"""The causes of changes that cannot be undone, and how a refusal names each."""
_NEVER_THE_LAST = (*_FINAL, causes.KEYWORDS, *causes.UNDOS)
_ROUTINE = (causes.RECORDING, causes.PAGES, causes.TIDYING_MARKS)

OpenChange = Callable[[str], AbstractContextManager[object]]
"""Opens a change set with a cause."""


def changes(store: NoteStore, record_id: str | None = None, *, with_recording: bool = False) -> list[Change]:
    """List the changes to one note, or all of them, newest first."""
    journal = store.writer.journal
    if record_id:
        records = journal.changes_to(_note_id(store, record_id))
    else:
        records = _joined(journal.changes())
        if not with_recording:
            records = [record for record in records if record.code not in _ROUTINE]
    return [_summary(store, record, record.edits) for record in reversed(records)]


def _summary(store: NoteStore, record: ChangeRecord, edits: list[Edit]) -> Change:
    notes = dict.fromkeys(edit.id or edit.path for edit in edits if edit.type != "counters")
    return Change(record.number, store.local(record.time), record.marked_cause, tuple(notes))


def _is_part(record: ChangeRecord) -> bool:
    """Tell whether a change set is listed and undone as one with the others of its stamp."""
    return bool(record.stamp) and not record.is_lasting


def _joined(records: list[ChangeRecord]) -> list[ChangeRecord]:
    """Join the parts of each stamped change into one record, with the number and the place of the last."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    last_numbers = {record.stamp: record.number for record in records}
    joined = []
    for record in records:
        if not _is_part(record):
            joined.append(record)
            continue
        edits[record.stamp] += record.edits
        if record.number == last_numbers[record.stamp]:
            joined.append(msgspec.structs.replace(record, edits=edits[record.stamp]))
    return joined


def _note_id(store: NoteStore, record_id: str) -> str:
    wanted = ids.numbered(store.local_id(record_id))
    if not wanted:
        raise InputError(
            tr(
                "{record_id} has no note of its own; give its session's id.",
                record_id=ids.canonical(record_id),
            )
        )
    return wanted.note


def find(store: NoteStore, target: str | None) -> tuple[ChangeRecord, str]:
    """Find the change with a number, or the last one to a note, or else the last of all.

    Returns it with the id of the note, if one was named.
    """
    records = store.writer.journal.changes()
    if target and target.lstrip("#").isdecimal():
        return _numbered(records, target), ""
    if target:
        note_id = _note_id(store, target)
        record = _last_in_force(records, note_id)
        if not record:
            raise NotFoundError(tr("The journal has nothing to undo for {id}.", id=note_id))
        return record, note_id
    record = _last_in_force(_joined(records))
    if not record:
        raise NotFoundError(tr("The journal has nothing to undo."))
    return record, ""


def _numbered(records: list[ChangeRecord], target: str) -> ChangeRecord:
    for record in records:
        if record.number == int(target.lstrip("#")):
            return record
    raise NotFoundError(
        tr(
            "The journal has no change {target}; it keeps only the latest, and only this machine's.",
            target=target,
        )
    )


def _last_in_force(records: list[ChangeRecord], note_id: str = "") -> ChangeRecord | None:
    """Find the last change that is not undone. Undos are passed, so that each undo goes a step further back."""
    undone: set[int] = set()
    for record in reversed(records):
        if record.number in undone:
            continue
        is_about_note = bool(note_id) and record.touches(note_id)
        if record.code == causes.UNDO or (record.code == causes.UNDO_FOR_NOTE and is_about_note):
            undone.add(int(record.values["number"]))
        if record.code not in _NEVER_THE_LAST and (is_about_note or not note_id):
            return record
    return None


def undo(store: NoteStore, target: str | None = None) -> Change:
    """Undo the change that `find` finds, in a change that can itself be undone.

    Every note is checked before the first is changed. If it is cut short, undoing again finishes it.
    """
    with store.writer.locked():
        record, note_id = find(store, target)
        return _undo(store, record, note_id, store.change)


def _undo(store: NoteStore, record: ChangeRecord, note_id: str, open_change: OpenChange) -> Change:
    records = [record]
    if _is_part(record) and not note_id:
        records = [each for each in store.writer.journal.changes() if each.stamp == record.stamp]
        _require_all_parts(records)
    _require_undoable(records)
    last = records[-1]

    everything = [edit for each in records for edit in undoable_edits(each)]
    edits = _inseparable(store, everything, note_id) if note_id else everything
    if not edits:
        raise InputError(tr("Change {number} wrote nothing that can be undone.", number=last.number))
    paths = {edit.path for edit in edits}
    reversal = Reversal(store, records, only=lambda edit: edit.path in paths)
    sizes = reversal.sizes()
    if not sizes:
        raise StorageError(
            tr(
                "Nothing was undone: {path} is as it was before change {number} already.",
                path=edits[0].path,
                number=last.number,
            )
        )

    if note_id and (edits != everything or _is_part(record)):
        cause = marked(causes.UNDO_FOR_NOTE, number=last.number, id=note_id)
    else:
        cause = marked(causes.UNDO, number=last.number)
    portions = _in_portions(sizes) if _is_part(record) else [list(sizes)]
    if len(portions) == 1:
        with open_change(cause), store.change(cause) as change, subject_upkeep.following_memories(store):
            reversal.stage(change, portions[0])
    else:
        with subject_upkeep.following_memories(store):
            _undo_in_portions(store, reversal, portions, last.number)
    if not store.writer.is_changing:
        page_upkeep.mend_links(store, Endings(store))
    return _summary(store, last, edits)


def _require_all_parts(parts: list[ChangeRecord]) -> None:
    if parts[-1].code in causes.UNDOS:
        raise _cannot_undo(parts[-1], marked("the undoing of a large import (import the file again instead)"))
    if parts[0].continues:
        raise _cannot_undo(parts[-1], marked("no longer whole in the journal"))


def _require_undoable(records: list[ChangeRecord]) -> None:
    last = records[-1]
    if last.code in _FINAL:
        raise _cannot_undo(last, _FINAL[last.code])
    if not all(record.is_whole for record in records):
        raise _cannot_undo(last, "forgotten")


def _cannot_undo(record: ChangeRecord, what: str) -> InputError:
    return InputError(
        tr("Change {number} cannot be undone: it is {what}.", number=record.number, what=tr_stored(what))
    )


def _in_portions(sizes: dict[str, int]) -> list[list[str]]:
    """Divide the paths of notes among change sets."""
    portions: list[list[str]] = [[]]
    filled = 0
    for path, size in sizes.items():
        if filled >= CHANGE_SET_BYTES:
            portions.append([])
            filled = 0
        portions[-1].append(path)
        filled += size
    return portions


def _undo_in_portions(store: NoteStore, reversal: Reversal, portions: list[list[str]], number: int) -> None:
    stamp = Stamp()
    for portion in portions:
        code = causes.UNDO if portion is portions[-1] else causes.UNDO_IN_PART
        with store.change(marked(code, number=number)) as change:
            change.stamp = stamp
            change.is_private = True  # a copy of so much text would push all else out of the journal
            reversal.stage(change, portion)


def _inseparable(store: NoteStore, edits: list[Edit], record_id: str) -> list[Edit]:
    """Pick the edits to one note. A correction's two versions and its ledger entry only make sense together."""
    about = {entry.id: ledger.subject_id(store, entry) for entry in ledger.everything(store)}
    subject = about.get(record_id) or record_id
    present = {memory.id: memory for memory in memories.everything(store)}
    together = lifecycle.versions(store, present[subject]) if subject in present else {record_id}
    for edit in edits:  # tidying may have put one memory in the place of several
        if edit.id in together and edit.id in present and edit.before:
            replaced = present[edit.id].supersedes
            together |= {store.id_behind(link, present[edit.id].note.path) for link in replaced}
    return [edit for edit in edits if edit.id in together or about.get(edit.id) in together]


def undo_without_deleting(store: NoteStore, memory: Memory, open_change: OpenChange) -> None:
    """Undo the last change to one memory, as far as a model may. An anchor goes only with a reason."""
    with store.writer.locked():
        record, _ = find(store, memory.id)
        edits = [edit for edit in _inseparable(store, record.edits, memory.id) if edit.type == "memory"]
        created = [edit.id for edit in edits if not edit.before]
        changed = [edit.id for edit in edits if edit.before]
        if created and changed:
            old = memories.get(store, changed[0])
            new = memories.get(store, created[0])
            with open_change(marked("revert {id}", id=new.id)):
                lifecycle.revert_correction(store, old, new)
        elif created:
            raise InputError(
                tr(
                    "Undoing that would delete {id}, which only the user can do. Close or correct it.",
                    id=memory.id,
                )
            )
        elif memory.pinned:
            raise InputError(tr("{id} is an anchor; unpin it, with a reason.", id=memory.id))
        else:
            _undo(store, record, memory.id, open_change)
