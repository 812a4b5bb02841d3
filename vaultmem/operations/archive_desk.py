"""Looking into the archive, as text. `vault_archive`, `/vault archive` and `vaultmem archive` all come here."""

from collections.abc import Callable

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes import archive, records, times
from vaultmem.notes.scopes import note_scope
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import counted, shorten

SEARCHED_TYPES = ("card", "batch", "original")


class ArchiveDesk:
    def __init__(self, store: NoteStore, scopes: tuple[str, ...] | None = None) -> None:
        """With `scopes`, nothing of any other is shown or changed."""
        self._store = store
        self._scopes = scopes

    def _is_visible(self, entry: NoteInfo) -> bool:
        return self._scopes is None or note_scope(entry) in self._scopes

    def _entry(self, record_id: str) -> NoteInfo:
        if not record_id:
            raise InputError("That needs the id of a batch (B003) or a card (C032).")
        wanted = ids.numbered(self._store.local_id(record_id))
        entry = self._store.find(wanted.note if wanted else record_id)
        if entry.type not in ("batch", "card"):
            raise InputError(f"{entry.id} is neither a batch nor a card.")
        if not self._is_visible(entry):
            raise NotFoundError(f"{entry.id} belongs to another scope, so this session cannot read it.")
        return entry

    def _cards(self, record_id: str) -> list[archive.Card]:
        entry = self._entry(record_id)
        archive.get(self._store, entry.id, entry.type)
        return [card for card in archive.cards(self._store) if entry.id in (card.id, card.batch)]

    def batches(self, _record_id: str = "") -> str:
        """List the batches, newest first."""
        lines = []
        for batch in filter(self._is_visible, reversed(archive.batches(self._store))):
            held = [card.id for card in archive.cards(self._store) if card.batch == batch.id]
            contents = "rolled back" if archive.is_rolled_back(batch) else ", ".join(held)
            lines.append(
                f"{batch.id} {records.minute(times.created(batch))} {batch.text('session')}: {contents}"
            )
        return "\n".join(lines) or "The archive is empty."

    def cards(self, record_id: str) -> str:
        """List a batch's cards."""
        return "\n".join(
            f"{card.id} {card.title} [{', '.join(card.keywords)}]" for card in self._cards(record_id)
        )

    def files(self, record_id: str) -> str:
        """List the notes of a batch or a card."""
        return "\n".join(entry.path for entry in archive.notes_of(self._store, self._entry(record_id)))

    def entries(self, record_id: str) -> str:
        """List the messages in the originals of a batch or a card."""
        return "\n".join(
            f"{m.id} {m.role} {m.name} ({counted(len(m.text), 'character')}): {shorten(m.text, 60)}".replace(
                "  ", " "
            )
            for card in self._cards(record_id)
            for m in archive.original(self._store, card.id)
        )

    def read(self, record_id: str) -> str:
        """Read a card, a batch's summary or one entry."""
        self._entry(record_id)
        record = records.read(self._store, record_id, with_sources=False)
        return "\n".join(filter(None, [record.text, record.remark]))

    def original(self, record_id: str) -> str:
        """Read the original of a card, or of a whole batch."""
        return records.as_text(
            [m for card in self._cards(record_id) for m in archive.original(self._store, card.id)]
        )

    def open(self, record_id: str) -> str:
        """Give the deep link."""
        self._entry(record_id)
        return records.read(self._store, record_id, with_sources=False).uri

    def rollback(self, record_id: str) -> str:
        """Move a batch to the trash folder."""
        batch = archive.roll_back(self._store, self._entry(record_id).id)
        return f"{batch.id} is in the trash folder; restore brings it back."

    def restore(self, record_id: str) -> str:
        """Bring a rolled-back batch back."""
        return f"{archive.restore(self._store, self._entry(record_id).id).id} is restored."


ACTIONS: dict[str, Callable[[ArchiveDesk, str], str]] = {
    action.__name__: action
    for action in (
        ArchiveDesk.batches,
        ArchiveDesk.cards,
        ArchiveDesk.files,
        ArchiveDesk.entries,
        ArchiveDesk.read,
        ArchiveDesk.original,
        ArchiveDesk.open,
        ArchiveDesk.rollback,
        ArchiveDesk.restore,
    )
}
