"""Reading records by id."""

from dataclasses import replace
from typing import TYPE_CHECKING

from vaultmem.errors import InputError, VaultmemError
from vaultmem.memory import strength, subjects
from vaultmem.memory.caller import MODEL, PERSON, Caller
from vaultmem.notes import ledger, memories, observations, records, transcripts
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import ids
from vaultmem.text import shorten
from vaultmem.translation import sentences, tr, tr_stored
from vaultmem.values import Hit, Record, Source

if TYPE_CHECKING:
    from vaultmem.reports import Explanation

_LOOK_BACK = 500
_TOOL_MESSAGES_SKIPPED = 40


def read(vault: OpenVault, caller: Caller, record_id: str, *, with_sources: bool = True) -> Record:
    """Read a record by its id, without what the caller may not see of it or of its sources."""
    store = vault.store
    if caller.reads_any_record:
        record = records.read(store, record_id, with_sources=with_sources)
        if with_sources and caller.role == PERSON:
            record = _with_earlier_sources(store, record)
        return _with_ending(store, _with_labels(store, record))
    try:
        record = records.read(store, record_id, with_sources=with_sources)
    except VaultmemError:
        # Why a record cannot be read may name its file, and a file is named for its text.
        for scope in _scopes_holding(store, record_id):
            caller.require_access(shorten(record_id, 40), scope)
        raise
    caller.require_access(record.id, record.scope)
    if record.type == "session":  # it may have changed mode on the way
        said = [message for message in transcripts.read(store, record.id) if caller.sees(message.scope)]
        return replace(record, text=records.as_text(said))
    sources = tuple(_if_quotable(store, caller, source) for source in record.sources)
    return _with_ending(store, _with_labels(store, replace(record, sources=sources)))


def _with_earlier_sources(store: NoteStore, record: Record) -> Record:
    """Give a correction that cites nothing the sources of the version that it corrected.

    That is for the person only, since a model might take the old words for what holds.
    """
    note = store.catalog.at(record.path) if record.type == "memory" else None
    passed = set()
    while note and not record.sources and note.items("supersedes") and note.path not in passed:
        passed.add(note.path)
        note = store.follow(note.items("supersedes")[0], note.path)
        if note:
            record = replace(record, sources=records.sources_behind(store, note.items("sources"), note.path))
    return record


def _with_ending(store: NoteStore, record: Record) -> Record:
    """Say of an observation or a message that what it tells has since ended. A message stays `recorded`."""
    if record.type not in ("message", "observation", observations.REFLECTION):
        return record
    from vaultmem.memory.endings import RUN_OUT, Endings  # slow to import

    ending = None
    if record.type == "message" and record.time:
        ending = Endings(store).of_message(record.id, record.text, record.time, record.scope)
    elif record.type != "message":
        noted = observations.in_note(store, record.path, record.id)
        ending = Endings(store).of_observation(noted) if noted else None
    if not ending or ending.status == RUN_OUT:
        return record
    if ending.successor:
        remark = tr(
            "What {id} kept of this has been replaced by {newer}.", id=ending.id, newer=ending.successor
        )
    elif ending.status == memories.DONE:
        remark = tr("What {id} kept of this has since been done or called off.", id=ending.id)
    else:
        remark = tr("What {id} kept of this no longer holds.", id=ending.id)
    if ending.id != record.id:
        record = replace(record, remark=sentences([record.remark or "", remark]))
    if record.type == "message":
        return record
    is_finished = record.kind == observations.UNFINISHED and ending.status == memories.DONE
    return replace(record, status=ending.status, kind=observations.FINISHED if is_finished else record.kind)


def _with_labels(store: NoteStore, record: Record) -> Record:
    """Add a memory's importance and time, and the names that its subjects have now."""
    note = store.catalog.at(record.path) if record.type == "memory" else None
    if not note:
        return record
    memory = note.view(memories.memory_in)
    about = tuple(subject.name for subject in subjects.of(store, [memory]))
    time = memory.schedule
    lunar = str(time.lunar) if time.lunar else None
    labelled = replace(record, importance=memory.importance, about=about)
    return replace(labelled, date=time.day, repeat=time.repeat or None, lunar=lunar, until=time.until)


def _scopes_holding(store: NoteStore, record_id: str) -> set[str]:
    return {note_scope(note) for note in records.holders(store, record_id)}


def _if_quotable(store: NoteStore, caller: Caller, source: Source) -> Source:
    """Give a source, or only where it was said if the caller may not quote it.

    A name can go global, but not the message that it was said in, nor a link with that session's title.
    """
    if source.uri:
        scopes = {records.read(store, source.id, with_sources=False).scope}
    else:
        scopes = _scopes_holding(store, source.id)
    if all(map(caller.may_quote, scopes)):
        return source
    where = tr("(Said in a companion session.)") if COMPANION in scopes else tr("(Said in another project.)")
    return Source(id=source.id, text=where, uri="")


def read_note(vault: OpenVault, caller: Caller, path: str) -> Source:
    """Read one of the person's own notes. They have no id, so a hit names them by path."""
    store = vault.store
    is_the_persons = path in store.catalog.paths() and not store.catalog.at(path)
    if not is_the_persons or not caller.sees_note(path):
        raise InputError(tr("{path} is not a note in one of the shared folders.", path=path))
    return Source(id=path, text=store.writer.read(path), uri=store.root.uri(path))


def neighbours(vault: OpenVault, caller: Caller, hit: Hit, count: int) -> tuple[list[Record], list[Record]]:
    """List up to `count` spoken messages before a hit, and as many after it."""
    found = ids.numbered(hit.id or "")
    if not count or hit.type != "message" or not found or not found.message:
        return [], []
    store = vault.store
    number = found.message
    span = count + _TOOL_MESSAGES_SKIPPED
    nearby = transcripts.read(store, found.note, max(number - span, 1), number + span)
    spoken = [message for message in nearby if message.is_spoken and caller.sees(message.scope)]
    before = [records.message_record(store, message) for message in spoken if message.number < number]
    after = [records.message_record(store, message) for message in spoken if message.number > number]
    return before[-count:], after[:count]


def evidence_for_a_write(vault: OpenVault, caller: Caller) -> list[str]:
    """Check that a caller may write, and give the links to cite: for the model, the user's last message."""
    caller.require_writing()
    vault.store.merge_conflicts()  # before anything is read that a conflict copy would hide
    message = last_user_message(vault, caller) if caller.role == MODEL else None
    return [message.link] if message else []


def last_user_message(vault: OpenVault, caller: Caller) -> Message | None:
    """Give what the user last said in the caller's session, if that is recorded."""
    for message in reversed(transcripts.latest(vault.store, caller.session, _LOOK_BACK)):
        if message.role == USER:
            return message
    return None


def explain(vault: OpenVault, caller: Caller, record_id: str) -> "Explanation":
    """Explain why a record is there: its evidence, its changes and, for a memory, its strength."""
    from vaultmem.reports import Explanation  # slow to import, and `read` does without

    caller.require_person()
    store = vault.store
    record = read(vault, caller, record_id)
    changes = store.writer.journal.changes_to(record.id)
    events = [(store.local(change.time), tr_stored(change.marked_cause)) for change in changes]
    for entry in ledger.everything(store):
        if ledger.subject_id(store, entry) == record.id:
            events.append((entry.created, f"{entry.id} {shorten(entry.text, 160)}"))
    timeline = tuple(sorted(events, key=lambda event: event[0]))
    if record.type != "memory":
        return Explanation(record, None, "", timeline)

    memory = memories.get(store, record.id)
    days = strength.session_days(store)
    rated = round(strength.strength(memory, days, store.settings), 3)
    return Explanation(record, rated, strength.grounds(memory, days), timeline)
