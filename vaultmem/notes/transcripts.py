"""Session transcripts: every message verbatim, appended once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes import forgotten, groups, numbering, projects, session_header, times, versions
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.parts import PART_MESSAGES, PartRules, PartWriter, cleaned, fragments_in, messages_in
from vaultmem.notes.rules import Contents, Loss
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, identity, note_scope
from vaultmem.notes.versions import Merged
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.names import note_name
from vaultmem.storage.note_info import saved_view
from vaultmem.storage.parsing import Properties, Values
from vaultmem.translation import tr

ZONES_APART = timedelta(days=1)
"""A time that is further ahead than this comes from a wrong clock."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a session took place."""

    source: str
    """Its identity outside the vault, such as `dsh:<session id>`."""
    scope: str = GLOBAL
    directory: str = ""
    title: str = ""
    properties: Values = field(default_factory=dict)
    """Kept current on the session's first note, such as the model that it uses."""


def session_from(store: NoteStore, source: str) -> NoteInfo | None:
    sessions = [note for note in store.catalog.from_source(source) if note.type == "session" and note.id]
    return min(sessions, key=lambda note: (len(note.path), note.path), default=None)


def host_of(session: NoteInfo) -> str:
    return session.source.partition(":")[0]


def sessions(store: NoteStore, host: str | None = None) -> list[NoteInfo]:
    return [note for note in store.readable("session") if note.id and (host is None or host_of(note) == host)]


def get(store: NoteStore, session_id: str) -> NoteInfo:
    note = store.find(session_id)
    if note.type != "session":
        raise InputError(tr("{id} is not a session.", id=note.id))
    return note


def newest_parts(
    store: NoteStore, wants_scope: Callable[[str], bool], host: str | None = None
) -> list[NoteInfo]:
    """List the parts of sessions, last written first. One dated in the future stands where its id puts it."""
    with store.catalog.mutex:
        grouped = groups.of_list(store, "session", store.readable("session"))
        wanted = grouped.in_order(
            group for scope, group in grouped.by(groups.scope_key).items() if wants_scope(scope)
        )
        owners = {session.id for session in sessions(store, host)}
    horizon = (store.now() + ZONES_APART).timestamp()
    latest = times.UNKNOWN.timestamp()
    written = {}
    for part in wanted:
        if (part.id or part.of) in owners:
            time = part.view(_timestamp_of)
            if latest < time <= horizon:
                latest = time
            written[part] = time if time <= horizon else latest
    return sorted(written, key=written.__getitem__)[::-1]


def _timestamp_of(part: NoteInfo) -> float:
    return part.view(last_written).timestamp()  # far quicker to compare than a time with a zone


def recent_talk(
    store: NoteStore, wants_scope: Callable[[str], bool], count: int, host: str | None = None
) -> list[Message]:
    """List the last spoken messages across sessions, oldest first."""
    horizon = store.now() + ZONES_APART
    found: list[Message] = []
    for part in newest_parts(store, wants_scope, host):
        if len(found) >= count:
            break
        spoken = [piece for piece in fragments_in(store, part) if piece.is_spoken and piece.piece == 1]
        found[:0] = [message for message in spoken if message.time <= horizon]
    return sorted(found, key=lambda message: message.time)[-count:]


@saved_view
def last_written(part: NoteInfo) -> datetime:
    return times.time_of(part, "updated") or times.created(part)


def parts_of(store: NoteStore, session_id: str) -> list[NoteInfo]:
    continuations = [note for note in store.catalog.belonging_to(session_id) if note.type == "session"]
    return sorted(store.catalog.holding(session_id), key=lambda note: len(note.path))[:1] + continuations


def last_number(store: NoteStore, session_id: str) -> int:
    return max((part.number("last") for part in parts_of(store, session_id)), default=0)


def last_scope(store: NoteStore, session_id: str) -> str:
    return note_scope(parts_of(store, session_id)[-1])


def read(store: NoteStore, session_id: str, first: int = 1, last: int | None = None) -> list[Message]:
    return messages_in(store, parts_of(store, session_id), first, last)


def latest(store: NoteStore, session_id: str, count: int) -> list[Message]:
    return read(store, session_id, max(last_number(store, session_id) - count + 1, 1))


def message(store: NoteStore, message_id: ids.NumberedId) -> Message:
    store.catalog.refresh([part.path for part in parts_of(store, message_id.note)])
    number = message_id.message or 0
    is_headless = not store.catalog.holding(message_id.note)  # the person deleted only the first part
    if is_headless and (found := read(store, message_id.note, number, number)):
        return found[0]
    head = store.find(message_id.note)
    if found := read(store, head.id, number, number):
        return found[0]
    if 0 < number <= _highest_issued(head, parts_of(store, head.id)):
        raise NotFoundError(tr("{message_id} was deleted from its transcript.", message_id=message_id))
    raise NotFoundError(
        tr(
            "{message_id} was never issued: {id} ends at {last}.",
            message_id=message_id,
            id=head.id,
            last=last_number(store, head.id),
        )
    )


def recorded_keys(store: NoteStore, source: str) -> set[str]:
    head = session_from(store, source)
    parts = parts_of(store, head.id) if head else []
    keys = set()
    for part in parts:
        keys.add(part.text("last_key"))
        keys.update(piece.key for piece in fragments_in(store, part))
    return keys


def after_last_known(messages: Sequence[Message], known: set[str]) -> list[Message]:
    """List the messages after the last known one. Any earlier one that the vault lacks, the person took out."""
    done = max((index + 1 for index, message in enumerate(messages) if message.key in known), default=0)
    return list(messages[done:])


def append(store: NoteStore, origin: Origin, messages: Sequence[Message]) -> str:
    """Add messages to a session, which is created on first use. Returns its id.

    The caller leaves out what `recorded_keys` has, inside the same change set if others may be writing it.
    """
    with store.change("record") as change:
        known = session_from(store, origin.source)
        session_id = store.find(known.id).id if known else numbering.issue(store, change, "S")
        store.catalog.refresh([part.path for part in parts_of(store, session_id)[-1:]])
        parts = parts_of(store, session_id)
        start = _highest_issued(parts[0], parts) + 1 if parts else 1
        fresh = [replace(_fit_to_keep(store, m), number=number) for number, m in enumerate(messages, start)]
        opening = next((m.text for m in fresh if m.role == USER), "")
        title = store.clean(origin.title) or opening
        writer = PartWriter(
            store,
            change,
            parts[-1] if parts else None,
            lambda first: _describe_part(store, change, session_id, origin, title, first),
        )
        writer.write(fresh, origin.scope)
        if origin.properties:
            change.edit(store.find(session_id).path, origin.properties)
    return session_id


def _highest_issued(head: NoteInfo, parts: list[NoteInfo]) -> int:
    """Give the highest message number used. If the newest part was deleted, count all it could have held."""
    newest_is_there = parts[-1].number("part", 1) >= head.number("parts", 1)
    skipped = 0 if newest_is_there else head.number("newest_part_starts") + PART_MESSAGES
    return max(skipped, *(part.number("last") for part in parts))


def _fit_to_keep(store: NoteStore, message: Message) -> Message:
    message = cleaned(store, message)  # before clipping, which could leave half a key unrecognised
    text = forgotten.scrub(store, message.text, message.time)
    limit = store.settings.tool_characters
    if not message.is_spoken and len(text) > limit:
        text = f"{text[:limit]}\n{store.words['clipped'].format(kept=limit, left=len(text) - limit)}"
    return replace(message, text=text)


def _describe_part(
    store: NoteStore, change: ChangeSet, session_id: str, origin: Origin, title: str, first: Message
) -> tuple[str, Values]:
    folder = f"{store.folder('sessions')}/{first.time:%Y-%m}"
    parts = parts_of(store, session_id)
    if not parts:
        whence = {"source": origin.source, "directory": origin.directory or None}
        properties = {"project": projects.link_for(store, origin.scope), **identity("session", session_id)}
        return f"{folder}/{note_name(session_id, title)}", {**properties, **whence}
    part = max(parts[0].number("parts", 1), parts[-1].number("part", 1)) + 1
    change.edit(parts[0].path, {"parts": part, "newest_part_starts": first.number})
    name = f"{session_id} {store.words['part'].format(part=part)}"
    return f"{folder}/{name}", {"vaultmem": "session", "of": session_id, "part": part}


class _SessionRules(PartRules):
    """A session's first note also has a title and a summary, which may retell any of its messages."""

    def contents(self, store: NoteStore, note: NoteInfo) -> Contents:
        return Contents(messages=read(store, note.id))

    def stale_summaries(self, store: NoteStore, loss: Loss) -> list[NoteInfo]:
        stale = []
        for session in sessions(store):
            title = session.text("title")
            retold = f"{title}\n{session.text('summary')}".strip()
            if not retold:
                continue
            if session.id in loss.touched or loss.phrases.are_in(retold) or loss.title_phrases.are_in(title):
                stale.append(session)
        return stale

    def without_summary(self) -> Values:
        return {"title": None, "summary": None, "has_forgotten": True}

    def is_named_after_summary(self, note: NoteInfo, summarised: NoteInfo) -> bool:
        return session_header.has_learned_name(note, summarised)

    def after_erasing(self, store: NoteStore, change: ChangeSet) -> None:
        """Renew the lists that repeat a session's observations, even in another machine's session."""
        for session in store.readable("session"):
            notes = [session, *store.catalog.belonging_to(session.id)]
            if session.text("observations") and any(note.path in change.staged for note in notes):
                session_header.refresh(store, change, session.id)

    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        """Take each mark of progress, with what belongs to it, from the version that got further."""
        both = (newer, older)
        result = super().merge_properties(newer, older)
        recorded_further = max(both, key=lambda note: note.number("last"))
        read_further = max(both, key=lambda note: (note.number("learned_to"), note.number("learned_offset")))
        learned_further = max(both, key=lambda note: note.number("learned_to"))
        result |= versions.properties_of(recorded_further, "last_key")
        result |= versions.properties_of(read_further, "learned_offset")
        result |= versions.properties_of(learned_further, *session_header.WORDS)
        if newer.flag("has_forgotten") or older.flag("has_forgotten"):
            for key in session_header.WORDS:
                if newer.items(key) != older.items(key):  # either may retell what the other forgot
                    result[key] = None
        return result

    def after_merging(
        self, store: NoteStore, change: ChangeSet, merged: Merged, both: Sequence[NoteInfo]
    ) -> None:
        if not merged.properties.get("title"):
            for version in both:
                session_header.take_names_back(store, change, version)


RULES = _SessionRules("session")
