"""The actions on the archive, which `vault_archive`, `/vault archive` and `vaultmem archive` share."""

from vaultmem.memory.caller import Caller
from vaultmem.operations import archive
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Batch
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
    asked = vault, caller, record_id
    match action:
        case "batches":
            return "\n".join(map(_batch_line, archive.batches(vault, caller))) or tr("The archive is empty.")
        case "cards":
            cards = archive.cards(*asked)
            return "\n".join(f"{card.id} {card.title} [{', '.join(card.keywords)}]" for card in cards)
        case "files":
            return "\n".join(archive.files(*asked))
        case "entries":
            return "\n".join(map(_entry_line, archive.original(*asked)))
        case "original":
            said = archive.original(*asked)
            return "\n\n".join(f"[{m.id} {m.speaker} {minute(m.time)}]\n{m.text}" for m in said)
        case "rollback":
            return tr("{id} is in the trash folder; restore brings it back.", id=archive.roll_back(*asked).id)
        case "restore":
            return tr("{id} is restored.", id=archive.restore(*asked).id)
    record = archive.read(*asked)
    return record.uri if action == "open" else "\n".join(filter(None, [record.text, record.remark]))


def _batch_line(batch: Batch) -> str:
    contents = tr("rolled back") if batch.rolled_back else ", ".join(batch.cards)
    return f"{batch.id} {minute(batch.time)} {batch.session}: {contents}"


def _entry_line(message: Record) -> str:
    return f"{message.id} {message.speaker} ({counted(len(message.text), 'character')}): {shorten(message.text, 60)}"
