"""Reading records by id."""

from dataclasses import replace

from vaultmem.errors import InputError, VaultmemError
from vaultmem.memory import strength
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import ledger, memories, records, transcripts
from vaultmem.notes.messages import USER
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Explanation
from vaultmem.storage import ids
from vaultmem.text import shorten
from vaultmem.translation import tr, tr_stored
from vaultmem.values import Hit, Record, Source

_LOOK_BACK = 500
_TOOL_MESSAGES_SKIPPED = 40


def read(vault: OpenVault, caller: Caller, record_id: str, *, with_sources: bool = True) -> Record:
    store = vault.store
    if caller.reads_any_record:
        return records.read(store, record_id, with_sources=with_sources)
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
    return replace(record, sources=tuple(_if_quotable(store, caller, each) for each in record.sources))


def _scopes_holding(store: NoteStore, record_id: str) -> set[str]:
    return {note_scope(note) for note in records.holders(store, record_id)}


def _if_quotable(store: NoteStore, caller: Caller, source: Source) -> Source:
    """A name can go global, but not the message that it was told in, nor a link with that session's title."""
    scopes = (
        {records.read(store, source.id, with_sources=False).scope}
        if source.uri
        else _scopes_holding(store, source.id)
    )
    if all(map(caller.may_quote, scopes)):
        return source
    where = tr("(Said in a companion session.)") if COMPANION in scopes else tr("(Said in another project.)")
    return Source(id=source.id, text=where, uri="")


def read_note(vault: OpenVault, caller: Caller, path: str) -> Source:
    """One of the person's own notes. They have no id, so a hit names them by path."""
    store = vault.store
    if not caller.sees_note(path) or store.catalog.at(path) or path not in store.catalog.paths():
        raise InputError(tr("{path} is not a note in one of the shared folders.", path=path))
    return Source(id=path, text=store.writer.read(path), uri=store.root.uri(path))


def neighbours(vault: OpenVault, caller: Caller, hit: Hit, count: int) -> tuple[list[Record], list[Record]]:
    """The spoken messages before and after a hit."""
    found = ids.numbered(hit.id or "")
    if not (count and found and found.message and hit.type == "message"):
        return [], []
    number, span = found.message, count + _TOOL_MESSAGES_SKIPPED
    nearby = transcripts.read(vault.store, found.note, max(number - span, 1), number + span)
    spoken = [message for message in nearby if message.is_spoken and caller.sees(message.scope)]
    before = [records.message_record(vault.store, m) for m in spoken if m.number < number]
    after = [records.message_record(vault.store, m) for m in spoken if m.number > number]
    return before[-count:], after[:count]


def evidence_for_a_write(vault: OpenVault, caller: Caller) -> list[str]:
    """Checks that the caller may write. What the model writes cites the message that prompted it."""
    caller.require_writing()
    vault.store.merge_conflicts()  # before anything is read that a conflict copy would hide
    recent = transcripts.latest(vault.store, caller.session, _LOOK_BACK) if caller.role == MODEL else []
    return [message.link for message in recent if message.role == USER][-1:]


def explain(vault: OpenVault, caller: Caller, record_id: str) -> Explanation:
    """Why a record is there: its evidence, its history and, for a memory, its strength."""
    caller.require_person()
    store, record = vault.store, read(vault, caller, record_id)
    changes = store.writer.journal.changes_to(record.id)
    events = [(store.local(change.time), tr_stored(change.cause)) for change in changes]
    logged = (entry for entry in ledger.everything(store) if ledger.subject_id(store, entry) == record.id)
    events += [(entry.created, f"{entry.id} {shorten(entry.text, 160)}") for entry in logged]
    history = tuple(sorted(events, key=lambda event: event[0]))
    if record.type != "memory":
        return Explanation(record, None, "", history)
    memory, days = memories.get(store, record.id), strength.session_days(store)
    rated = round(strength.strength(memory, days, store.settings), 3)
    return Explanation(record, rated, strength.grounds(memory, days), history)
