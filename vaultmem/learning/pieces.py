"""What of a session is still to be learned from, and the next piece of it. Progress is kept in the transcript."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vaultmem.learning.excerpts import excerpt
from vaultmem.learning.model import Line
from vaultmem.notes import groups, transcripts
from vaultmem.notes.messages import ASSISTANT, FORGOTTEN, USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.note_info import saved_view
from vaultmem.storage.parsing import Values
from vaultmem.text import estimate_tokens

FRAME_CHARACTERS = 90  # what a message's id, role and time add to it
EARLIER_CHARACTERS = 1200
_MESSAGES_AT_ONCE = 200


class Cursor(NamedTuple):
    done: int
    """Every message up to this number has been read."""
    offset: int = 0
    """And so many characters of the next, if that is longer than a piece."""


@dataclass(frozen=True, slots=True)
class Piece:
    start: Cursor
    end: Cursor
    messages: list[Message]
    """All of one scope. A long one may be only a stretch of its text."""
    excerpted: list[Message]
    """Those, as recorded, of which only an excerpt is read."""

    @property
    def scope(self) -> str:
        return self.messages[0].scope

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(message.text) for message in self.messages)

    @property
    def span(self) -> str:
        """The numbers of its first and last message, as `set_aside` lists them."""
        last = self.end.done + 1 if self.end.offset else self.end.done
        return f"{self.start.done + 1}-{last}"


@dataclass(frozen=True, slots=True)
class Backlog:
    """The size of what is unread in a session."""

    spoken_characters: int
    tokens: int
    has_both_sides: bool
    ends_with_reply: bool


def cursor_of(session: NoteInfo) -> Cursor:
    return Cursor(session.number("learned_to"), session.number("learned_offset"))


def progress(cursor: Cursor) -> Values:
    """Make the properties that keep a cursor in a session's note."""
    return {"learned_to": cursor.done, "learned_offset": cursor.offset or None}


def set_aside(session: NoteInfo, key: str = "set_aside") -> list[tuple[int, int]]:
    """List the first and last numbers of each span that kept failing, or (under `refused`) was refused."""
    spans = []
    for written in session.items(key):
        match = re.fullmatch(r"(\d+)-(\d+)", written)
        if match and 0 < int(match[1]) <= int(match[2]):
            spans.append((int(match[1]), int(match[2])))
    return spans


def is_learned_unasked(session: NoteInfo) -> bool:
    """Tell whether a session was recorded live. History costs tokens only when the person asks."""
    return session.flag("learn")


def is_learned(session: NoteInfo, number: int) -> bool:
    """Tell whether a message has been read, and neither set aside nor refused."""
    skipped = [*set_aside(session), *set_aside(session, "refused")]
    return number <= cursor_of(session).done and not any(first <= number <= last for first, last in skipped)


def unread_count(store: NoteStore, session: NoteInfo) -> int:
    return max(transcripts.last_number(store, session.id) - cursor_of(session).done, 0)


def not_wholly_read(store: NoteStore) -> list[NoteInfo]:
    """List the sessions that have something unread or set aside."""
    found = groups.by_session(store, _not_wholly_read).values()
    return sorted((note for notes in found for note in notes), key=lambda note: note.id_number)


def _not_wholly_read(parts: list[NoteInfo]) -> list[NoteInfo]:
    last = max((part.view(_extent_in).last for part in parts), default=0)
    found = []
    for part in parts:
        extent = part.view(_extent_in)
        is_sound_session = part.id and not part.problem
        if is_sound_session and (extent.done < last or extent.has_set_aside):
            found.append(part)
    return found


def with_refusals(store: NoteStore) -> list[NoteInfo]:
    """List the sessions of which a provider has refused a piece."""
    return groups.notes_where(store, "session", _has_refusals)


def _has_refusals(part: NoteInfo) -> bool:
    return bool(part.id) and part.view(_extent_in).has_refusals


class _Extent(NamedTuple):
    """How far a part of a session goes, and how much of the session has been read."""

    last: int
    done: int
    has_set_aside: bool
    has_refusals: bool


@saved_view
def _extent_in(part: NoteInfo) -> _Extent:
    return _Extent(
        last=part.number("last"),
        done=cursor_of(part).done,
        has_set_aside=bool(set_aside(part)),
        has_refusals=bool(set_aside(part, "refused")),
    )


def is_learnable(message: Message) -> bool:
    return message.role != FORGOTTEN and not message.is_own_output and bool(message.text.strip())


def backlog_of(store: NoteStore, session: NoteInfo) -> Backlog:
    done = cursor_of(session).done
    recorded = transcripts.read(store, session.id, done + 1, done + _MESSAGES_AT_ONCE)
    unread = [message for message in recorded if is_learnable(message)]
    roles = [message.role for message in unread]
    return Backlog(
        spoken_characters=sum(len(message.text) for message in unread if message.is_spoken),
        tokens=sum(estimate_tokens(message.text) for message in unread),
        has_both_sides=USER in roles and ASSISTANT in roles,
        ends_with_reply=roles[-1:] == [ASSISTANT],
    )


def next_piece(store: NoteStore, session_id: str, start: Cursor, last: int, characters: int) -> Piece:
    """Take messages from `start` towards message `last`, with none skipped."""
    last = min(last, start.done + _MESSAGES_AT_ONCE)
    taken: list[Message] = []
    excerpted: list[Message] = []
    for recorded in filter(is_learnable, transcripts.read(store, session_id, start.done + 1, last)):
        message = excerpt(store, recorded)
        # A release that read messages whole may have stopped past the excerpt's end.
        is_begun = message.number == start.done + 1 and start.offset < len(message.text)
        offset = start.offset if is_begun else 0
        text = message.text[offset:]
        room = max(characters - FRAME_CHARACTERS, 0)
        if taken and (len(text) > room or message.scope != taken[0].scope):
            return Piece(start, Cursor(message.number - 1), taken, excerpted)
        taken.append(replace(message, text=text[:room]))
        if not offset and message.text != recorded.text:
            excerpted.append(recorded)
        if len(text) > room:
            return Piece(start, Cursor(message.number - 1, offset + room), taken, excerpted)
        characters -= len(text) + FRAME_CHARACTERS
    return Piece(start, Cursor(last), taken, excerpted)


def covering(store: NoteStore, session_id: str, first: int, last: int) -> list[Piece]:
    """Cut the messages from `first` to `last` into pieces."""
    found = []
    cursor = Cursor(first - 1)
    while cursor.done < last:
        piece = next_piece(store, session_id, cursor, last, store.settings.piece_characters)
        found.append(piece)
        cursor = piece.end
    return found


def messages_before(store: NoteStore, piece: Piece) -> list[Message]:
    """Give the ends of the last few messages that were spoken before a piece, in its scope."""
    count = store.settings.earlier_messages
    if not count:
        return []
    first = piece.messages[0]
    nearby = transcripts.read(store, first.owner, max(first.number - _MESSAGES_AT_ONCE, 1), first.number - 1)
    spoken = [message for message in nearby if message.is_spoken and message.scope == first.scope]
    excerpts = [excerpt(store, message) for message in spoken[-count:]]
    return [replace(message, text=message.text[-EARLIER_CHARACTERS:]) for message in excerpts]


def still_there(store: NoteStore, shown: Sequence[Message]) -> list[Message]:
    """Keep the messages that the vault still holds, with their present paths.

    While the model was reading, the person may have forgotten or deleted one, or renamed its note.
    """
    store.catalog.refresh({message.path for message in shown})
    found = []
    for message in shown:
        for current in transcripts.read(store, message.owner, message.number, message.number):
            if message.text in current.text or message.text in excerpt(store, current).text:
                found.append(replace(message, path=current.path))
    return found


def as_lines(messages: Sequence[Message]) -> list[Line]:
    """Write each message as one JSON object, so that no text can pass itself off as another message."""
    lines = []
    for message in messages:
        speaker = message.role if message.is_spoken else f"tool {message.role} ({message.name})"
        shown = {
            "id": message.id,
            "from": speaker,
            "time": f"{message.time:%Y-%m-%d %a %H:%M}",
            "text": message.text,
        }
        lines.append(Line(message.id, json.dumps(shown, ensure_ascii=False)))
    return lines
