"""The archive: a batch for each compaction, its cards, and beside each card the original that it stands for."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes import fields, numbering, times, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import PartRules, PartWriter, cleaned, fragments_in, messages_in
from vaultmem.notes.rules import Contents, Loss, NoteRules
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, identity, note_scope
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.inert import to_label
from vaultmem.storage.links import stem, wikilink
from vaultmem.storage.names import note_name
from vaultmem.storage.parsing import Values
from vaultmem.storage.relinking import move_notes
from vaultmem.text import shorten
from vaultmem.translation import marked, term, tr

MAX_SUMMARY_CHARACTERS = 30_000
ROLLED_BACK = "rolled-back"


@dataclass(frozen=True, slots=True)
class CardDraft:
    title: str
    summary: str
    original: Sequence[Message]
    keywords: Sequence[str] = ()
    unfinished: Sequence[str] = ()
    sources: Sequence[str] = ()
    """Links to the transcript: the first and last message of the span."""
    is_by_host: bool = False
    """Whether the summary is the host's."""
    source: str = ""
    was: str = ""
    """Its id where it was imported from."""


@dataclass(frozen=True, slots=True)
class Card:
    id: str
    title: str
    summary: str
    unfinished: str
    keywords: list[str]
    batch: str
    session: str
    scope: str
    created: datetime
    note: NoteInfo

    @property
    def full_text(self) -> str:
        extras = {"unfinished": self.unfinished, "keywords": ", ".join(self.keywords)}
        return "\n".join([self.summary, *(f"{name}: {text}" for name, text in extras.items() if text)])


def card_in(note: NoteInfo) -> Card:
    found = fields.read_fields(note.body)
    return Card(
        id=note.id,
        title=note.text("title") or stem(note.path),
        summary=found[fields.LEAD],
        unfinished=found.get("unfinished", ""),
        keywords=note.items("keywords"),
        batch=note.text("batch"),
        session=note.text("session"),
        scope=note_scope(note),
        created=times.created(note),
        note=note,
    )


def is_rolled_back(note: NoteInfo) -> bool:
    return note.text("status").lower() == ROLLED_BACK


def batches(store: NoteStore) -> list[NoteInfo]:
    return [note for note in store.readable("batch") if note.id]


def cards(store: NoteStore) -> list[Card]:
    return [note.view(card_in) for note in store.readable("card") if note.id and not is_rolled_back(note)]


def cards_of(store: NoteStore, session_ids: Sequence[str]) -> list[Card]:
    return [card for card in cards(store) if card.session in session_ids]


def notes_of(store: NoteStore, entry: NoteInfo) -> list[NoteInfo]:
    """List a batch or a card, and all below it."""
    held = [card for card in store.readable("card") if entry.id in (card.id, card.text("batch"))]
    below = [note for card in held for note in (card, *store.catalog.belonging_to(card.id))]
    return [entry, *below] if entry.type == "batch" else below


def roll_back(store: NoteStore, batch_id: str) -> NoteInfo:
    with store.change(marked("roll back {id}", id=batch_id)) as change:
        return _refile(store, change, get(store, batch_id, "batch"), "trash", ROLLED_BACK)


def restore(store: NoteStore, batch_id: str) -> NoteInfo:
    with store.change(marked("restore {id}", id=batch_id)) as change:
        batch = store.find(batch_id)
        if batch.type != "batch" or not is_rolled_back(batch):
            raise InputError(tr("{id} is not a batch that was rolled back.", id=batch.id))
        return _refile(store, change, batch, "archive", None)


def _refile(store: NoteStore, change: ChangeSet, batch: NoteInfo, kind: str, status: str | None) -> NoteInfo:
    notes = notes_of(store, batch)
    for note in notes:
        change.edit(note.path, {"status": status})
    folder = _folder(store, batch.id, kind)
    moves = {note.path: change.free_path(folder, stem(note.path)) for note in notes}
    move_notes(store.catalog, change, moves)
    return store.find(batch.id)


def get(store: NoteStore, record_id: str, note_type: str) -> NoteInfo:
    note = store.find(record_id)
    if note.type != note_type:
        raise InputError(tr("{id} is not a {note_type}.", id=note.id, note_type=term(note_type)))
    if is_rolled_back(note):
        batch = note.text("batch") or note.id
        raise NotFoundError(
            tr(
                "{id} was rolled back; `vaultmem archive restore {batch}` brings it back.",
                id=note.id,
                batch=batch,
            )
        )
    return note


def original(store: NoteStore, card_id: str, first: int = 1, last: int | None = None) -> list[Message]:
    card = get(store, card_id, "card")
    store.catalog.refresh([part.path for part in store.catalog.belonging_to(card.id)])
    return messages_in(store, store.catalog.belonging_to(card.id), first, last)


def original_message(store: NoteStore, message_id: ids.NumberedId) -> Message:
    number = message_id.message or 0
    if found := original(store, message_id.note, number, number):
        return found[0]
    raise NotFoundError(
        tr("The original of {note} has no entry {number}.", note=message_id.note, number=number)
    )


def write_batch(
    store: NoteStore,
    drafts: Sequence[CardDraft],
    *,
    source: str,
    time: datetime,
    summary: str = "",
    session: str = "",
    scope: str = GLOBAL,
    earlier: Sequence[Card] = (),
    was: str = "",
) -> NoteInfo:
    """Write a batch with its cards and their originals, all or none. A `source` gets only one batch."""
    with store.change("archive") as change:
        if written := [note for note in store.catalog.from_source(source) if note.type == "batch"]:
            return written[0]
        batch_id = numbering.issue(store, change, "B", ids.number_of(was))
        shared: Values = {"session": session or None, "scope": scope, **times.creation(time)}
        paths = [_write_card(store, change, draft, batch_id, scope, shared) for draft in drafts]
        body = store.render(
            "notes/batch.md",
            summary=_clipped(store, summary),
            cards=[wikilink(path, label=stem(path)) for path in paths],
            earlier=[wikilink(card.note.path, label=card.id) for card in earlier],
        )
        name = note_name(batch_id, store.clean(drafts[0].title) if drafts else "")
        properties = {**identity("batch", batch_id, was), "source": source, **shared}
        store.create(change, _folder(store, batch_id), name, properties, body)
        return store.find(batch_id)


def _clipped(store: NoteStore, text: str) -> str:
    text = store.clean(text).strip()
    left = len(text) - MAX_SUMMARY_CHARACTERS
    if left <= 0:
        return text
    notice = store.words["clipped"].format(kept=MAX_SUMMARY_CHARACTERS, left=left)
    return f"{text[:MAX_SUMMARY_CHARACTERS]}\n{notice}"


def _folder(store: NoteStore, batch_id: str, kind: str = "archive") -> str:
    return f"{store.folder(kind)}/{batch_id}"


def _write_card(
    store: NoteStore, change: ChangeSet, draft: CardDraft, batch_id: str, scope: str, shared: Values
) -> str:
    card_id = numbering.issue(store, change, "C", ids.number_of(draft.was))
    folder = _folder(store, batch_id)
    part_numbers = itertools.count(1)

    def describe(_first: Message) -> tuple[str, Values]:
        part = next(part_numbers)
        name = f"{card_id} {store.words['original']}" + (f" {part}" if part > 1 else "")
        return f"{folder}/{name}", {"vaultmem": "original", "of": card_id, "part": part, "batch": batch_id}

    kept = [replace(cleaned(store, m), number=n) for n, m in enumerate(draft.original, 1)]
    PartWriter(store, change, None, describe).write(kept, scope)
    keywords = [to_label(store.clean(word)) for word in draft.keywords]
    title = shorten(to_label(store.clean(draft.title)), 80)
    properties: Values = {
        **identity("card", card_id, draft.was),
        "source": draft.source or None,
        "by": "host" if draft.is_by_host else None,
        "title": title,
        "batch": batch_id,
        **shared,
        "keywords": [keyword for keyword in keywords if keyword],
        "sources": list(draft.sources),
    }
    parts = store.catalog.belonging_to(card_id)
    body = store.render(
        "notes/card.md",
        summary=_clipped(store, draft.summary),
        unfinished=store.clean("\n".join(f"- {item}" for item in draft.unfinished))[:10_000],
        original=[wikilink(part.path, label=stem(part.path)) for part in parts[:1]],
        sources=draft.sources,
    )
    return store.create(change, folder, note_name(card_id, title), properties, body)


class _SummaryRules(NoteRules):
    """A card or a batch loses its whole summary, which may say the forgotten thing in other words."""

    body_is_summary = True

    def contents(self, store: NoteStore, note: NoteInfo) -> Contents:
        """List all that is below it, and the messages of the transcript that its originals copy."""
        notes = notes_of(store, note)
        keys: set[str] = set()
        for part in notes:
            if part.type == "original":
                keys.update(piece.key for piece in fragments_in(store, part))
        copied = [message for message in transcripts.read(store, note.text("session")) if message.key in keys]
        return Contents(notes, copied, sorted(keys))

    def without_summary(self) -> Values:
        return {"title": None, "keywords": None, "by": None}

    def stale_summaries(self, store: NoteStore, loss: Loss) -> list[NoteInfo]:
        if loss.only_cuts:
            return []
        return [note for note in _stale_cards_and_batches(store, loss) if note.type == self.name]


def _stale_cards_and_batches(store: NoteStore, loss: Loss) -> list[NoteInfo]:
    """List the touched cards, and the later summaries of the host's, which carry on what those held."""
    stale = []
    first_touched: dict[str, int] = {}  # the number of a batch, by session
    for card in store.readable("card"):
        batch_number = ids.number_of(card.text("batch"))
        summary = f"{card.text('title')}\n{fields.without_links(card.body)}"
        if card.id in loss.touched or loss.phrases.are_in(summary):
            first_touched.setdefault(card.text("session") or card.text("batch"), batch_number)
            stale.append(card)
        elif card.text("by") == "host" and first_touched.get(card.text("session"), math.inf) <= batch_number:
            stale.append(card)
    for batch in store.readable("batch"):
        if first_touched.get(batch.text("session") or batch.id, math.inf) <= ids.number_of(batch.id):
            stale.append(batch)
    return stale


class _OriginalRules(PartRules):
    copies_messages = True


CARD_RULES = _SummaryRules("card")
BATCH_RULES = _SummaryRules("batch")
ORIGINAL_RULES = _OriginalRules("original")
