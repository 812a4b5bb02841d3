"""Reading any id as a `Record`: that record exactly, or the reason why not."""

from collections.abc import Sequence
from functools import partial

from vaultmem.errors import InputError, NotFoundError, VaultmemError
from vaultmem.notes import archive, fields, ledger, memories, observations, times, transcripts
from vaultmem.notes.messages import FORGOTTEN, Message, number_in, public_role
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import Link
from vaultmem.text import minute
from vaultmem.translation import labelled, listed, sentences, term, tr, tr_stored
from vaultmem.values import Record, Source

RECORDED = "recorded"
"""The status of evidence, which has no life of its own."""


def read(store: NoteStore, record_id: str, *, with_sources: bool = True) -> Record:
    wanted = ids.numbered(store.local_id(record_id))
    if wanted is None:
        return _observation_record(store, observations.get(store, ids.canonical(record_id)), with_sources)
    if wanted.message is not None:
        return message_record(store, read_message(store, wanted))
    return note_record(store, store.find(wanted.note), with_sources=with_sources)


def holders(store: NoteStore, record_id: str) -> list[NoteInfo]:
    """List the notes that hold a record or a part of it, whether or not they can be read."""
    try:
        wanted = ids.numbered(store.local_id(record_id))
        block = f"^{ids.canonical(record_id)}"
    except VaultmemError:
        return []
    if wanted:
        return [*store.catalog.holding(wanted.note), *store.catalog.belonging_to(wanted.note)]
    return [note for note in store.catalog.of_type("observations") if block in note.body]


def read_message(store: NoteStore, message_id: ids.NumberedId) -> Message:
    find = transcripts.message if message_id.series == "S" else archive.original_message
    message = find(store, message_id)
    if message.role == FORGOTTEN:
        raise NotFoundError(tr("{message_id} was forgotten.", message_id=message_id))
    return message


def message_record(store: NoteStore, message: Message) -> Record:
    return Record(
        id=message.id,
        type="message",
        status=RECORDED,
        text=message.text,
        path=message.path,
        uri=store.root.uri(message.path, message.block),
        time=message.time,
        kind=public_role(message.role),
        scope=message.scope,
        speaker=_speaker(message),
        remark=tr("Edited in the vault after it was recorded.") if message.is_edited else None,
    )


def _observation_record(store: NoteStore, found: observations.Observation, with_sources: bool) -> Record:
    """Make the record of an observation. A reflection's sources are the messages behind what it cites."""
    cited = [cited_id(store, link, found.path) for link in found.sources] if with_sources else []
    messages = []
    for name in cited:
        try:
            below = observations.get(store, name) if found.is_reflection else None
        except VaultmemError:
            below = None
        messages += [cited_id(store, link, below.path) for link in below.sources] if below else [name]
    return Record(
        id=found.id,
        type=found.type,
        status=RECORDED,
        text=found.text,
        path=found.path,
        uri=store.root.uri(found.path, found.id),
        sources=tuple(source(store, name) for name in dict.fromkeys(messages)),
        time=found.time,
        kind=None if found.is_reflection else found.kind,
        scope=found.scope,
        remark=tr("Drawn from {cited}.", cited=listed(cited)) if found.is_reflection and cited else None,
    )


def note_record(store: NoteStore, note: NoteInfo, *, with_sources: bool = True) -> Record:
    status = RECORDED
    kind = None
    remark = None
    links = note.items("sources")
    match note.type:
        case "memory":
            memory = memories.in_full(store, note)
            links = list(memory.sources)
            text = memory.text
            status = memory.status
            kind = memory.public_kind
            remark = _fate(store, memory)
        case "ledger":
            written = note.view(ledger.ledger_entry_in)
            text = written.shown_text
            kind = written.kind
            remark = _thread(store, written)
        case "card":
            card = archive.get(store, note.id, "card").view(archive.card_in)
            text = card.full_text
            remark = tr("{title}. In batch {batch}.", title=card.title, batch=card.batch)
        case "batch":
            text = fields.read_text(archive.get(store, note.id, "batch").body)
            remark = "Cards: " + ", ".join(c.id for c in archive.cards(store) if c.batch == note.id)
        case "session":
            said = transcripts.read(store, note.id)
            if said and all(message.role == FORGOTTEN for message in said):
                raise NotFoundError(tr("{id} was forgotten.", id=note.id))
            text = as_text(said)
        case _:
            raise InputError(
                tr(
                    "{path} holds {id}, but its `vaultmem` property names no record.",
                    path=note.path,
                    id=note.id,
                )
            )
    return Record(
        id=note.id,
        type=note.type,
        status=status,
        text=text,
        path=note.path,
        uri=store.root.uri(note.path),
        sources=sources_behind(store, links, note.path) if with_sources else (),
        time=times.created(note),
        kind=kind,
        scope=note_scope(note),
        remark=sentences([remark or "", *_clients_of(note)]) or None,
        pinned=note.flag("pinned"),
        keywords=memories.split_keywords(note.items("keywords")),
    )


def _clients_of(note: NoteInfo) -> list[str]:
    remarks = []
    if writer := note.text("written_by"):
        remarks.append(tr("Written by {client}.", client=writer))
    if changer := note.text("changed_by"):
        remarks.append(tr("Changed by {client}.", client=changer))
    return remarks


def cited_id(store: NoteStore, link: str, origin: str) -> str:
    """Give the id of what a link points at: a note, or a block in it."""
    owner = store.id_behind(link, origin)
    block = Link.parse(link).block
    number = number_in(block)
    return f"{owner}.{number}" if owner and number is not None else block or owner


def first_source(store: NoteStore, observation: observations.Observation) -> str:
    """Give the id of the message that an observation quotes."""
    return cited_id(store, observation.sources[0], observation.path) if observation.sources else ""


def sources_behind(store: NoteStore, links: Sequence[str], origin: str) -> tuple[Source, ...]:
    return tuple(source(store, cited_id(store, link, origin) or Link.parse(link).target) for link in links)


def source(store: NoteStore, source_id: str) -> Source:
    try:
        record = read(store, source_id, with_sources=False)
    except InputError:
        return Source(id=source_id, text=tr("(Not one of vaultmem's notes.)"), uri="")
    except VaultmemError as error:
        return Source(id=source_id, text=f"({error})", uri="")
    return Source(id=record.id, text=record.text, uri=record.uri)


def as_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(f"[{m.id} {_speaker(m)} {minute(m.time)}]\n{m.text}" for m in messages)


def _speaker(message: Message) -> str:
    return f"{term(message.role)} {message.name}".strip()


def source_ids(store: NoteStore, memory: memories.Memory) -> list[str]:
    return [cited_id(store, link, memory.note.path) for link in memory.sources]


def _fate(store: NoteStore, memory: memories.Memory) -> str | None:
    remarks = [tr("Pinned.")] if memory.pinned else []
    if memory.is_from_a_teammate:
        remarks.append(tr("From a teammate, not the user's own words."))
    if not memory.is_current and (changed := memory.status_changed):
        status = term(memory.status).capitalize()
        reason = tr_stored(memory.status_reason)
        since = tr("{status} since {day:%Y-%m-%d}", status=status, day=changed)
        remarks.append((since if reason in ("", status) else labelled(since, reason)) + term("."))
    id_behind = partial(store.id_behind, origin=memory.note.path)
    remarks += [tr("Replaced by {id}.", id=id_behind(link)) for link in memory.superseded_by]
    remarks += [tr("Replaces {id}.", id=id_behind(link)) for link in memory.supersedes]
    return sentences(remarks) or None


def _thread(store: NoteStore, written: ledger.LedgerEntry) -> str | None:
    earlier = ledger.followed_id(store, written)
    later = ledger.followers(store, written.id)
    remarks = [
        tr("Follows {earlier}.", earlier=earlier) if earlier else "",
        tr("Followed by {later}.", later=listed(later)) if later else "",
    ]
    return sentences(remarks) or None
