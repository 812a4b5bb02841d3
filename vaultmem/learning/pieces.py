"""What of a session is still to be learned from, and the next piece of it. Progress is kept in the transcript."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vaultmem.learning.excerpts import excerpt
from vaultmem.learning.model import Line
from vaultmem.notes import transcripts
from vaultmem.notes.messages import ASSISTANT, FORGOTTEN, USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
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
    def tokens(self) -> int:
        return sum(estimate_tokens(message.text) for message in self.messages)

    @property
    def span(self) -> str:
        return f"{self.start.done + 1}-{self.end.done + bool(self.end.offset)}"


@dataclass(frozen=True, slots=True)
class Backlog:
    messages: int = 0
    spoken_characters: int = 0
    tokens: int = 0
    has_both_sides: bool = False


def cursor_of(session: NoteInfo) -> Cursor:
    return Cursor(session.number("learned_to"), session.number("learned_offset"))


def progress(cursor: Cursor) -> Values:
    return {"learned_to": cursor.done, "learned_offset": cursor.offset or None}


def set_aside(session: NoteInfo, key: str = "set_aside") -> list[tuple[int, int]]:
    """The first and last numbers of each piece that kept failing, or (under `refused`) was refused."""
    spans = (re.fullmatch(r"(\d+)-(\d+)", span) for span in session.items(key))
    return [(int(span[1]), int(span[2])) for span in spans if span]


def is_learned_unasked(session: NoteInfo) -> bool:
    """Learning costs tokens, so it is not started on imported sessions until the person asks."""
    return session.flag("learn")


def is_learned(session: NoteInfo, number: int) -> bool:
    skipped = [*set_aside(session), *set_aside(session, "refused")]
    return number <= cursor_of(session).done and not any(first <= number <= last for first, last in skipped)


def unread_count(store: NoteStore, session: NoteInfo) -> int:
    return max(transcripts.last_number(store, session.id) - cursor_of(session).done, 0)


def is_learnable(message: Message) -> bool:
    return message.role != FORGOTTEN and not message.is_own_output and bool(message.text.strip())


def backlog_of(store: NoteStore, session: NoteInfo) -> Backlog:
    count, done = unread_count(store, session), cursor_of(session).done
    recorded = transcripts.read(store, session.id, done + 1, done + _MESSAGES_AT_ONCE) if count else []
    unread = [message for message in recorded if is_learnable(message)]
    return Backlog(
        count,
        sum(len(message.text) for message in unread if message.is_spoken),
        sum(estimate_tokens(message.text) for message in unread),
        {USER, ASSISTANT} <= {message.role for message in unread},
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
        text, room = message.text[offset:], max(characters - FRAME_CHARACTERS, 0)
        if taken and (len(text) > room or message.scope != taken[0].scope):
            return Piece(start, Cursor(message.number - 1), taken, excerpted)
        taken.append(replace(message, text=text[:room]))
        if not offset and message.text != recorded.text:
            excerpted.append(recorded)
        if len(text) > room:
            return Piece(start, Cursor(message.number - 1, offset + room), taken, excerpted)
        characters -= len(text) + FRAME_CHARACTERS
    return Piece(start, Cursor(last), taken, excerpted)


def messages_before(store: NoteStore, piece: Piece) -> list[Message]:
    first, count = piece.messages[0], store.settings.earlier_messages
    nearby = (
        transcripts.read(store, first.owner, max(first.number - _MESSAGES_AT_ONCE, 1), first.number - 1)
        if count
        else []
    )
    spoken = [message for message in nearby if message.is_spoken and message.scope == first.scope]
    excerpts = [excerpt(store, message) for message in spoken[-count:]]
    return [replace(message, text=message.text[-EARLIER_CHARACTERS:]) for message in excerpts]


def still_there(store: NoteStore, shown: Sequence[Message]) -> list[Message]:
    """The person may have forgotten or deleted a message while the model was reading it, or its note been renamed."""
    store.catalog.refresh({message.path for message in shown})
    return [
        replace(m, path=now.path)
        for m in shown
        for now in transcripts.read(store, m.owner, m.number, m.number)
        if m.text in now.text or m.text in excerpt(store, now).text
    ]


def as_lines(messages: Sequence[Message]) -> list[Line]:
    """One JSON object each, so that no text can pass itself off as another message."""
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
