"""The actions on the archive, which `vault_archive`, `/vault archive` and `vaultmem archive` share."""

from vaultmem.memory.caller import Caller
from vaultmem.operations import archive
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Batch, Card
from vaultmem.text import minute, shorten
from vaultmem.translation import counted, marked, tr
from vaultmem.values import Record

ACTIONS = {
    "batches": marked("List the batches, newest first."),
    "cards": marked("List a batch's cards."),
    "files": marked("List the notes of a batch or a card."),
    "entries": marked("List the messages in the originals of a batch or a card."),
    "read": marked("Read a card, a batch's summary or one entry."),
    "original": marked("Read the original of a card, or of a whole batch."),
    "open": marked("Give the deep link."),
    "rollback": marked("Move a batch to the trash folder."),
    "restore": marked("Bring a rolled-back batch back."),
}


def run(vault: OpenVault, caller: Caller, action: str, record_id: str) -> str:
    """Carry out one of the actions, and give its result as text."""
    match action:
        case "batches":
            lines = [_batch_line(batch) for batch in archive.batches(vault, caller)]
            return "\n".join(lines) or tr("The archive is empty.")
        case "cards":
            return "\n".join(_card_line(card) for card in archive.cards(vault, caller, record_id))
        case "files":
            return "\n".join(archive.files(vault, caller, record_id))
        case "entries":
            return "\n".join(_entry_line(message) for message in archive.original(vault, caller, record_id))
        case "original":
            return "\n\n".join(_entry(message) for message in archive.original(vault, caller, record_id))
        case "rollback":
            batch = archive.roll_back(vault, caller, record_id)
            return tr("{id} is in the trash folder; restore brings it back.", id=batch.id)
        case "restore":
            batch = archive.restore(vault, caller, record_id)
            return tr("{id} is restored.", id=batch.id)
        case "open":
            return archive.read(vault, caller, record_id).uri
        case _:
            record = archive.read(vault, caller, record_id)
            return "\n".join(part for part in (record.text, record.remark) if part)


def _batch_line(batch: Batch) -> str:
    contents = tr("rolled back") if batch.rolled_back else ", ".join(batch.cards)
    return f"{batch.id} {minute(batch.time)} {batch.session}: {contents}"


def _card_line(card: Card) -> str:
    return f"{card.id} {card.title} [{', '.join(card.keywords)}]"


def _entry_line(message: Record) -> str:
    length = counted(len(message.text), "character")
    return f"{message.id} {message.speaker} ({length}): {shorten(message.text, 60)}"


def _entry(message: Record) -> str:
    return f"[{message.id} {message.speaker} {minute(message.time)}]\n{message.text}"
