"""The journal as a history, and undoing from it."""

import re
from collections import defaultdict

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.memory import lifecycle
from vaultmem.notes import ledger, memories, page_upkeep, pages
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Change
from vaultmem.storage import files, ids
from vaultmem.storage.changes import Group
from vaultmem.storage.journal import ChangeRecord, Edit, checksum
from vaultmem.translation import marked, tr, tr_stored

RECORDING = "record"
_FINAL_CAUSES = {
    "init": marked("setting the vault up"),
    RECORDING: marked("recording (only `forget` removes evidence)"),
    pages.CAUSE: marked("keeping pages and links current"),
}
LEARNING_CAUSES = ("learn from", "consolidate")
_UNDO = re.compile(r"undo (\d+)(?: for (\S+)|( in part))?")
UNDO_BATCH_BYTES = 10_000_000


def _summary(store: NoteStore, record: ChangeRecord, edits: list[Edit]) -> Change:
    notes = dict.fromkeys(edit.id or edit.path for edit in edits if edit.type != "counters")
    return Change(record.number, store.local(record.time), record.cause, tuple(notes))


def _joined(records: list[ChangeRecord]) -> list[ChangeRecord]:
    """Each group of change sets as one change, with the number and the place of its last."""
    edits: defaultdict[int, list[Edit]] = defaultdict(list)
    last = {record.group: record for record in records}
    for record in records:
        edits[record.group] += record.edits
    return [
        ChangeRecord(each.time, each.cause, edits[each.group], each.number, each.group)
        if each.group
        else each
        for each in records
        if not each.group or each is last[each.group]
    ]


def changes(store: NoteStore, record_id: str | None = None, *, with_recording: bool = False) -> list[Change]:
    """Newest first."""
    journal = store.writer.journal
    records = journal.changes_to(_note_id(store, record_id)) if record_id else _joined(journal.changes())
    shown = [
        record
        for record in records
        if with_recording or record_id or record.cause not in (RECORDING, pages.CAUSE)
    ]
    return [_summary(store, record, record.edits) for record in reversed(shown)]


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
    """The change with a number; or the last one to a note, with that note's id; or else the last of all."""
    records = store.writer.journal.changes()
    if target and target.lstrip("#").isdecimal():
        if found := [record for record in records if record.number == int(target.lstrip("#"))]:
            return found[0], ""
        raise NotFoundError(
            tr(
                "The journal has no change {target}; it keeps only the latest, and only this machine's.",
                target=target,
            )
        )
    note = _note_id(store, target) if target else ""
    undone: set[int] = set()
    for record in reversed(records if note else _joined(records)):
        match, touches_note = _UNDO.match(record.cause), any(edit.id == note for edit in record.edits)
        if match and not match[3] and (touches_note or not match[2]) and record.number not in undone:
            undone.add(int(match[1]))
        is_candidate = not (
            match or record.number in undone or record.cause in (*_FINAL_CAUSES, memories.KEYWORDS_CAUSE)
        )
        if is_candidate and (touches_note or not note):
            return record, note
    raise NotFoundError(
        tr("The journal has nothing to undo for {id}.", id=note)
        if note
        else tr("The journal has nothing to undo.")
    )


def undo(store: NoteStore, target: str | None = None) -> Change:
    """All of it or none, as a change set that can itself be undone. Ids are not given back."""
    with store.writer.locked():
        record, note = find(store, target)
        if record.group and not note:
            return _undo_group(store, record.group)
        if not record.edits or record.cause in _FINAL_CAUSES:
            raise _cannot_undo(record, _FINAL_CAUSES.get(record.cause, "forgotten"))
        # How far a session was read stays, or the same would be learned again.
        spared = ("counters", "session") if record.cause.startswith(LEARNING_CAUSES) else ("counters",)
        whole = [edit for edit in record.edits if edit.type not in spared]
        edits = _inseparable(store, whole, note) if note else whole
        if not edits:
            raise InputError(tr("Change {number} wrote nothing that can be undone.", number=record.number))
        with store.change(
            marked("undo {number}", number=record.number)
            if edits == whole and not record.group
            else marked("undo {number} for {id}", number=record.number, id=note)
        ) as change:
            for edit in edits:
                change.put(edit.path, _earlier(store, change.content(edit.path), record, edit))
        if not store.writer.is_changing:
            page_upkeep.mend_links(store)
    return _summary(store, record, edits)


def _cannot_undo(record: ChangeRecord, what: str) -> InputError:
    return InputError(
        tr("Change {number} cannot be undone: it is {what}.", number=record.number, what=tr_stored(what))
    )


def _undo_group(store: NoteStore, group: int) -> Change:
    """Every note is checked before the first is changed. If it is cut short, undoing again finishes it."""
    members = [record for record in store.writer.journal.changes() if record.group == group]
    (whole,) = _joined(members)
    if _UNDO.match(whole.cause):
        raise _cannot_undo(whole, marked("the undoing of a large import (import the file again instead)"))
    if members[0].number != group:
        raise _cannot_undo(whole, marked("no longer whole in the journal"))
    if not all(record.edits for record in members):
        raise _cannot_undo(whole, "forgotten")
    steps: defaultdict[str, list[tuple[ChangeRecord, Edit]]] = defaultdict(list)
    for record in reversed(members):
        for edit in record.edits:
            if edit.type != "counters":
                steps[edit.path].append((record, edit))

    def at_first(path: str, content: bytes | None) -> bytes | None:
        for record, edit in steps[path]:
            if checksum(content) not in (
                each.before for other, each in steps[path] if other.number <= record.number
            ):
                content = _earlier(store, content, record, edit)
        return content

    batches: list[list[str]] = []
    size = UNDO_BATCH_BYTES
    for path in steps:
        content = files.read_if_present(store.root.disk_path / path)
        if at_first(path, content) != content:
            if size >= UNDO_BATCH_BYTES:
                batches.append([])
                size = 0
            batches[-1].append(path)
            size += len(content or b"")
    if not batches:
        raise StorageError(tr("Change {number} has been undone already.", number=whole.number))
    undoing = Group() if len(batches) > 1 else None
    for batch in batches:
        with store.change(
            marked("undo {number}", number=whole.number)
            if batch is batches[-1]
            else marked("undo {number} in part", number=whole.number)
        ) as change:
            # A copy of that much text would push all other changes out of the journal.
            change.group, change.is_private = undoing, bool(undoing)
            for path in batch:
                change.put(path, at_first(path, change.content(path)))
    page_upkeep.mend_links(store)
    return _summary(store, whole, whole.edits)


def _inseparable(store: NoteStore, edits: list[Edit], record_id: str) -> list[Edit]:
    """The edits to one note. A correction's two versions and its ledger entry only make sense together."""
    about = {entry.id: ledger.subject_id(store, entry) for entry in ledger.everything(store)}
    subject = about.get(record_id) or record_id
    memory = next((each for each in memories.everything(store) if each.id == subject), None)
    together = lifecycle.versions(store, memory) if memory else {record_id}
    return [edit for edit in edits if edit.id in together or about.get(edit.id) in together]


def undo_without_deleting(store: NoteStore, memory: Memory) -> None:
    """The last change to one memory, as the model may undo it. An anchor goes only with a reason."""
    with store.writer.locked():
        record, _ = find(store, memory.id)
        edits = [edit for edit in _inseparable(store, record.edits, memory.id) if edit.type == "memory"]
        created, changed = ([e.id for e in edits if bool(e.before) == existed] for existed in (False, True))
        if created and changed:
            old, new = memories.get(store, changed[0]), memories.get(store, created[0])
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
            undo(store, memory.id)


def _earlier(store: NoteStore, content: bytes | None, record: ChangeRecord, edit: Edit) -> bytes | None:
    if checksum(content) != edit.after:
        upkeep = [
            r for r in store.writer.journal.changes() if r.cause in (memories.KEYWORDS_CAUSE, pages.CAUSE)
        ]
        for each in (e for r in reversed(upkeep) if r.number > record.number for e in r.edits):
            if each.before and each.after and each.path == edit.path and each.after == checksum(content):
                content = each.reverse(content)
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
            tr(
                "Nothing was undone: {path} is as it was before change {number} already.",
                path=edit.path,
                number=record.number,
            )
        )
    since = tr("you have edited, moved or deleted it since")
    if later:
        since = tr("change {later} came after it; undo that first", later=later[-1])
    raise StorageError(tr("Nothing was undone, because of {path}: {since}.", path=edit.path, since=since))
