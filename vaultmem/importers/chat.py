"""Chat logs in JSON Lines: one message to a line."""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.messages import listed, marked, tr
from vaultmem.notes import forgotten, transcripts
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.notes.times import parse_time
from vaultmem.reports import ChatImport
from vaultmem.text import digest, shorten

MAX_SESSION_NAME = 200
FIELDS = ("session", "role", "text", "time", "name")
_ROLES = {
    **dict.fromkeys(("user", "human", "用户"), USER),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "助手"), ASSISTANT),
}

Chat = dict[str, list[Message]]
"""Messages by the name of their session."""


def read_chat(file: Path, names: Mapping[str, str] | None = None, *, by_day: bool = False) -> Chat:
    """`names` has the file's own name for any of our fields. A dot reaches into an object."""
    if unknown := [name for name in names or () if name not in FIELDS]:
        raise InputError(
            tr(
                "The fields are {fields}; not “{unknown}”.",
                fields=listed(FIELDS),
                unknown=shorten(unknown[0], 40),
            )
        )
    names = {name: (names or {}).get(name, name) for name in FIELDS}
    chat: Chat = defaultdict(list)
    repeats: Counter[tuple[str, ...]] = Counter()
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            session, message = _message_in(line, names, file.stem if by_day else "", repeats)
        except InputError as error:
            raise InputError(
                tr(
                    "Nothing was imported: line {number} of {name}: {error}",
                    number=number,
                    name=file.name,
                    error=error,
                )
            ) from error
        chat[session].append(message)
    return chat


def _message_in(
    line: str, names: Mapping[str, str], daily: str, repeats: Counter[tuple[str, ...]]
) -> tuple[str, Message]:
    try:
        parsed = json.loads(line)
    except (ValueError, RecursionError) as error:
        advice = tr("JSON Lines has one whole object to a line, with no commas between.")
        raise InputError(tr("it is not JSON; {advice}", advice=advice)) from error
    if not isinstance(parsed, dict):
        raise InputError(tr("it must be one JSON object, with session, role, text and time."))
    speaker = _field(parsed, names["role"]).strip().lower()
    if not (role := _ROLES.get(speaker)):
        raise InputError(tr("role must be user or assistant, not “{speaker}”.", speaker=shorten(speaker, 40)))
    text, time = _field(parsed, names["text"]), parse_time(_field(parsed, names["time"]))
    session = f"{daily} {time:%Y-%m-%d}" if daily else _field(parsed, names["session"]).strip()
    session = unicodedata.normalize("NFKC", session).casefold()
    if not 0 < len(session) <= MAX_SESSION_NAME:
        raise InputError(tr("session must have 1 to {limit} characters.", limit=MAX_SESSION_NAME))
    name = _field(parsed, names["name"], default="")
    # The same words at the same time can be two messages, so repeats within a file are counted.
    identity = (session, role, str(time.timestamp()), digest(text))
    repeats[identity] += 1
    return session, Message(role, text, time, digest(*identity, str(repeats[identity])), name)


def _field(line: object, name: str, default: str | None = None) -> str:
    value = line
    for step in name.lower().split("."):
        members = value.items() if isinstance(value, dict) else ()
        value = {key.strip().lower(): each for key, each in members}.get(step)
    if value is None and default is None:
        raise InputError(tr("it has no “{name}”; if that has another name, give it with --field.", name=name))
    value = default if value is None else value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(tr("“{name}” must be text.", name=name))
    return str(value)


def import_chat(
    store: NoteStore, chat: Chat, advance: Callable[[int], None] = lambda _done: None, scope: str = GLOBAL
) -> ChatImport:
    """One change set. Messages that an earlier import brought are left out."""
    added = 0
    with store.change(marked("import chat")):
        for session, messages in chat.items():
            source = f"chat:{session}" if store.clean(session) == session else f"chat:{digest(session)}"
            if fresh := _not_yet_imported(store, source, messages):
                transcripts.append(store, transcripts.Origin(source, scope), fresh)
            added += len(fresh)
            advance(1)
    return ChatImport(len(chat), added, sum(map(len, chat.values())) - added)


def _not_yet_imported(store: NoteStore, source: str, messages: list[Message]) -> list[Message]:
    gone = forgotten.message_keys(store)
    messages = [message for message in messages if message.key not in gone]
    if not (session := transcripts.session_from(store, source)):
        return messages
    known = transcripts.recorded_keys(store, source)
    if len(transcripts.read(store, session.id)) < transcripts.last_number(store, session.id):  # it has gaps
        return transcripts.after_last_known(messages, known)
    return [message for message in messages if message.key not in known]
