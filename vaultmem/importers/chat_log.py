"""Reading a chat log: the role, text, time and session of each of its messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.conversation import Conversation
from vaultmem.importers.log_entries import ABSENT, Entry, entries_in, member
from vaultmem.importers.text_file import read_text
from vaultmem.naming import fields_of
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.times import parse_time
from vaultmem.text import digest, shorten
from vaultmem.translation import listed, tr

MAX_SESSION_NAME = 200
FIELDS = ("session", "role", "text", "time", "name")
_ROLES = {
    **dict.fromkeys(("user", "human", "用户"), USER),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "助手"), ASSISTANT),
}
_UNSPOKEN_ROLES = ("system", "developer", "tool", "function", "系统", "工具")
_TEXT_PARTS = (None, "text", "input_text", "output_text")
_TWELVE_DIGITS = re.compile(r"[0-9]{12}(\.0*)?")


class ChatLog:
    """The conversations of a chat log.

    It is read whole, and refused whole if a message is malformed: its owner can mend it, unlike an export.
    """

    def __init__(self, file: Path, names: Mapping[str, str] | None = None, *, by_day: bool = False) -> None:
        """Read the file. `names` has its own name for any of our fields, where a dot reaches into an object."""
        self._file = file
        self._by_day = by_day
        self._names = _field_names(names or {})
        self._repeats: Counter[tuple[str, ...]] = Counter()
        self._former_keys: dict[str, str] = {}
        self.conversations: dict[str, Conversation] = {}
        self.left_out = 0

        text = read_text(file)
        for entry in entries_in(file, text, self._names["role"]):
            try:
                self._take(entry)
            except InputError as error:
                raise entry.refusal(file, error) from error
        if not self.conversations and text.strip():
            raise InputError(
                tr("Nothing was imported: {name} has no text from you or the assistant.", name=file.name)
            )

    def _take(self, entry: Entry) -> None:
        """Add an entry to its conversation, or count it as left out."""
        if not isinstance(entry.value, dict):
            raise InputError(tr("it must be one JSON object, with session, role, text and time."))
        speaker = self._field(entry.value, "role").strip().lower()
        if speaker in _UNSPOKEN_ROLES:
            self.left_out += 1
            return
        if speaker not in _ROLES:
            raise InputError(
                tr("role must be user or assistant, not “{speaker}”.", speaker=shorten(speaker, 40))
            )
        text = self._text(entry.value)
        if text is None:
            self.left_out += 1
        else:
            self._add(entry, _ROLES[speaker], text)

    def _add(self, entry: Entry, role: str, text: str) -> None:
        written_time = self._field(entry.value, "time").strip()
        time = parse_time(written_time)
        session = self._session(entry, time)
        key = self._key(session, role, time, text)

        former_time = _as_first_release_read(written_time) or time
        if former_time != time:
            former_session = self._session(entry, former_time)
            self._former_keys[key] = self._key(former_session, role, former_time, text)

        if session not in self.conversations:
            self.conversations[session] = Conversation(session, [], former_keys=self._former_keys)
        name = self._field(entry.value, "name") if self._has(entry.value, "name") else ""
        self.conversations[session].messages.append(Message(role, text, time, key, name))

    def _key(self, session: str, role: str, time: datetime, text: str) -> str:
        """Make a message's key. The same words at the same time can be two messages, so repeats are counted."""
        identity = (session, role, str(time.timestamp()), digest(text))
        self._repeats[identity] += 1
        return digest(*identity, str(self._repeats[identity]))

    def _session(self, entry: Entry, time: datetime) -> str:
        """Name a message's session. The object around a list may name it for all of its messages."""
        if self._by_day:
            name = f"{self._file.stem} {time:%Y-%m-%d}"
        elif self._has(entry.wrapper, "session") and not self._has(entry.value, "session"):
            name = self._field(entry.wrapper, "session").strip()
        else:
            name = self._field(entry.value, "session").strip()
        name = unicodedata.normalize("NFKC", name).casefold()
        if not 0 < len(name) <= MAX_SESSION_NAME:
            raise InputError(tr("session must have 1 to {limit} characters.", limit=MAX_SESSION_NAME))
        return name

    def _text(self, message: object) -> str | None:
        """Give a message's text, or None where nothing was said: a tool call, a picture, or a null."""
        value = self._written_text(message)
        tool_calls = member(message, "tool_calls")
        if value is None:
            return None
        if value is ABSENT and tool_calls is not ABSENT:
            return None
        if value == "" and _is_given(tool_calls):
            return None
        if isinstance(value, list):
            texts = [_text_of_part(part) for part in value]
            return "\n\n".join(filter(None, texts)) or None
        return _as_text(value, self._names["text"], message)

    def _written_text(self, message: object) -> object:
        """Give the value of the text field. Unless the person has named that, `content` may stand for it."""
        name = self._names["text"]
        value = member(message, name)
        if _is_given(value) or name != "text":
            return value
        content = member(message, "content")
        return value if content is ABSENT else content

    def _has(self, message: object, field: str) -> bool:
        return _is_given(member(message, self._names[field]))

    def _field(self, message: object, field: str) -> str:
        name = self._names[field]
        return _as_text(member(message, name), name, message)


def _field_names(renamed: Mapping[str, str]) -> dict[str, str]:
    """Give the file's name for each of our fields."""
    for field in renamed:
        if field not in FIELDS:
            raise InputError(
                tr(
                    "The fields are {fields}; not “{unknown}”.",
                    fields=listed(FIELDS),
                    unknown=shorten(field, 40),
                )
            )
    return {field: renamed.get(field, field) for field in FIELDS}


def _as_first_release_read(written_time: str) -> datetime | None:
    """Give the time that the first release made of twelve digits, which it took for milliseconds."""
    if not _TWELVE_DIGITS.fullmatch(written_time):
        return None
    return datetime.fromtimestamp(float(written_time) // 1000).astimezone()


def _is_given(value: object) -> bool:
    return value is not None and value is not ABSENT


def _text_of_part(part: object) -> str:
    if isinstance(part, dict) and part.get("type") in _TEXT_PARTS and not part.get("thought"):
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _as_text(value: object, name: str, message: object) -> str:
    if not _is_given(value):
        raise InputError(
            tr(
                "it has no “{name}”; if that has another name, give it with --field. Its fields are {fields}.",
                name=name,
                fields=fields_of(message),
            )
        )
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(tr("“{name}” must be text.", name=name))
    return str(value)
