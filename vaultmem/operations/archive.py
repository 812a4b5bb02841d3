"""Looking into the archive, and rolling a batch back."""

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.notes import archive, records, times
from vaultmem.notes.store import note_scope
from vaultmem.operations import reading
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Batch, Card
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import tr
from vaultmem.values import Record


def _note(vault: OpenVault, caller: Caller, record_id: str) -> NoteInfo:
    """Find the batch or card that an id names, or that holds the entry that it names. Refuse any other."""
    if not record_id:
        raise InputError(tr("That needs the id of a batch (B003) or a card (C032)."))
    wanted = ids.numbered(vault.store.local_id(record_id))
    note = vault.store.find(wanted.note if wanted else record_id)
    if note.type not in ("batch", "card"):
        raise InputError(tr("{id} is neither a batch nor a card.", id=note.id))
    caller.require_access(note.id, note_scope(note))
    return note


def _batch(vault: OpenVault, note: NoteInfo) -> Batch:
    held = tuple(card.id for card in archive.cards(vault.store) if card.batch == note.id)
    return Batch(note.id, times.created(note), note.text("session"), held, archive.is_rolled_back(note))


def batches(vault: OpenVault, caller: Caller) -> list[Batch]:
    """List the batches that a caller sees, newest first."""
    seen = [note for note in archive.batches(vault.store) if caller.sees(note_scope(note))]
    return [_batch(vault, note) for note in reversed(seen)]


def cards(vault: OpenVault, caller: Caller, record_id: str) -> list[Card]:
    """List the cards of a batch, or the one card that an id names."""
    note = _note(vault, caller, record_id)
    archive.get(vault.store, note.id, note.type)  # which refuses what was rolled back
    held = [card for card in archive.cards(vault.store) if note.id in (card.id, card.batch)]
    return [Card(card.id, card.title, tuple(card.keywords)) for card in held]


def read(vault: OpenVault, caller: Caller, record_id: str) -> Record:
    """Read a batch, a card or one entry, and nothing from outside the archive."""
    _note(vault, caller, record_id)
    return reading.read(vault, caller, record_id, with_sources=False)


def files(vault: OpenVault, caller: Caller, record_id: str) -> list[str]:
    """List the paths of the notes that make up a batch or a card."""
    note = _note(vault, caller, record_id)
    return [each.path for each in archive.notes_of(vault.store, note)]


def original(vault: OpenVault, caller: Caller, record_id: str) -> list[Record]:
    """List the messages behind a card, or behind all the cards of a batch."""
    found = []
    for card in cards(vault, caller, record_id):
        for message in archive.original(vault.store, card.id):
            found.append(records.message_record(vault.store, message))
    return found


def roll_back(vault: OpenVault, caller: Caller, batch_id: str) -> Batch:
    """Move a batch to the trash."""
    caller.require_writing()
    note = _note(vault, caller, batch_id)
    return _batch(vault, archive.roll_back(vault.store, note.id))


def restore(vault: OpenVault, caller: Caller, batch_id: str) -> Batch:
    """Bring a batch back from the trash."""
    caller.require_writing()
    note = _note(vault, caller, batch_id)
    return _batch(vault, archive.restore(vault.store, note.id))
