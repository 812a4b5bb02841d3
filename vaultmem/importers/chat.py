"""Chat logs in JSON Lines: one message to a line."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.reading import read_text
from vaultmem.records import transcripts
from vaultmem.records.messages import ASSISTANT, USER, Message
from vaultmem.records.store import Store
from vaultmem.records.times import parse_time
from vaultmem.text import digest, shorten

MAX_SESSION_NAME = 200

Chat = dict[str, list[Message]]
"""Messages by the name of their session."""


@dataclass(frozen=True, slots=True)
class ChatReport:
    sessions: int
    added: int
    already_there: int


def read_chat(file: Path) -> Chat:
    chat: Chat = defaultdict(list)
    repeats: Counter[tuple[str, ...]] = Counter()
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            session, message = _message_in(line, repeats)
        except InputError as error:
            raise InputError(f"Nothing was imported: line {number} of {file.name}: {error}") from error
        chat[session].append(message)
    return chat


def _message_in(line: str, repeats: Counter[tuple[str, ...]]) -> tuple[str, Message]:
    try:
        parsed = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError("it is not JSON; each line must be one whole object.") from error
    if not isinstance(parsed, dict):
        raise InputError("it must be one JSON object, with session, role, text and time.")
    given = {key.strip().lower(): value for key, value in parsed.items()}
    session, role = _field(given, "session").strip(), _field(given, "role").strip().lower()
    if role not in (USER, ASSISTANT):
        raise InputError(f"role must be user or assistant, not “{shorten(role, 40)}”.")
    if not 0 < len(session) <= MAX_SESSION_NAME:
        raise InputError(f"session must have 1 to {MAX_SESSION_NAME} characters.")
    text, time = _field(given, "text"), parse_time(_field(given, "time"))
    name = "" if given.get("name") is None else _field(given, "name")
    # The same words at the same time can be two messages, so repeats within a file are counted.
    identity = (session, role, str(time.timestamp()), digest(text))
    repeats[identity] += 1
    return session, Message(role, text, time, digest(*identity, str(repeats[identity])), name)


def _field(given: Mapping[str, object], name: str) -> str:
    value = given.get(name)
    if value is None:
        raise InputError(f"it has no “{name}”.")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"“{name}” must be text.")
    return str(value)


def import_chat(store: Store, chat: Chat, advance: Callable[[int], None] = lambda _done: None) -> ChatReport:
    """One change set. Messages that an earlier import brought are left out."""
    added = 0
    with store.change("import chat"):
        for session, messages in chat.items():
            source = f"chat:{session}" if store.clean(session) == session else f"chat:{digest(session)}"
            if fresh := _not_yet_imported(store, source, messages):
                transcripts.append(store, transcripts.Origin(source), fresh)
            added += len(fresh)
            advance(1)
    return ChatReport(len(chat), added, sum(map(len, chat.values())) - added)


def _not_yet_imported(store: Store, source: str, messages: list[Message]) -> list[Message]:
    if not (session := transcripts.session_from(store, source)):
        return messages
    known = transcripts.recorded_keys(store, source)
    has_gaps = len(transcripts.read(store, session.id)) < transcripts.last_number(store, session.id)
    return (
        transcripts.after_last_known(messages, known)
        if has_gaps
        else [m for m in messages if m.key not in known]
    )
