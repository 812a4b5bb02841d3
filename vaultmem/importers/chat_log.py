"""Chat logs: JSON Lines with one message to a line, or a JSON array of messages."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.importers.conversation import Conversation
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
_ABSENT = object()


class ChatLog:
    """Read whole, and refused whole if a message is malformed: its owner can mend it, unlike an export."""

    def __init__(self, file: Path, names: Mapping[str, str] | None = None, *, by_day: bool = False) -> None:
        """`names` has the file's own name for any of our fields. A dot reaches into an object."""
        if unknown := [name for name in names or () if name not in FIELDS]:
            raise InputError(
                tr(
                    "The fields are {fields}; not “{unknown}”.",
                    fields=listed(FIELDS),
                    unknown=shorten(unknown[0], 40),
                )
            )
        self._file, self._by_day = file, by_day
        self._names = {name: name for name in FIELDS} | dict(names or {})
        self._repeats: Counter[tuple[str, ...]] = Counter()
        self._former_keys: dict[str, str] = {}
        self.conversations: dict[str, Conversation] = {}
        self.left_out = 0
        text = read_text(file)
        try:
            self._take_all(text)
        except InputError:
            _refuse_single_object(file, text, self._names["role"])
            raise
        if not self.conversations and text.strip():
            raise InputError(
                tr("Nothing was imported: {name} has no text from you or the assistant.", name=file.name)
            )

    def _take_all(self, text: str) -> None:
        for number, is_line, entry in _entries(self._file, text):
            try:
                self._take(entry)
            except InputError as error:
                raise _refusal(self._file, number, error, is_line=is_line) from error

    def _take(self, entry: object) -> None:
        if not isinstance(entry, dict):
            raise InputError(tr("it must be one JSON object, with session, role, text and time."))
        speaker = self._field(entry, "role").strip().lower()
        if speaker in _UNSPOKEN_ROLES:
            self.left_out += 1
        elif speaker not in _ROLES:
            raise InputError(
                tr("role must be user or assistant, not “{speaker}”.", speaker=shorten(speaker, 40))
            )
        elif (text := self._text(entry)) is None:
            self.left_out += 1
        else:
            self._add(entry, _ROLES[speaker], text)

    def _add(self, entry: object, role: str, text: str) -> None:
        written = self._field(entry, "time").strip()
        time = parse_time(written)
        session = self._session(entry, time)
        key = self._key(session, role, time, text)
        if re.fullmatch(r"[0-9]{12}(\.0*)?", written):  # the first release took these for milliseconds
            misread = datetime.fromtimestamp(float(written) // 1000).astimezone()
            if misread != time:
                self._former_keys[key] = self._key(self._session(entry, misread), role, misread, text)
        if session not in self.conversations:
            self.conversations[session] = Conversation(session, [], former_keys=self._former_keys)
        name = self._field(entry, "name", default="")
        self.conversations[session].messages.append(Message(role, text, time, key, name))

    def _key(self, session: str, role: str, time: datetime, text: str) -> str:
        """The same words at the same time can be two messages, so repeats within a file are counted."""
        identity = (session, role, str(time.timestamp()), digest(text))
        self._repeats[identity] += 1
        return digest(*identity, str(self._repeats[identity]))

    def _session(self, entry: object, time: datetime) -> str:
        name = f"{self._file.stem} {time:%Y-%m-%d}" if self._by_day else self._field(entry, "session").strip()
        name = unicodedata.normalize("NFKC", name).casefold()
        if not 0 < len(name) <= MAX_SESSION_NAME:
            raise InputError(tr("session must have 1 to {limit} characters.", limit=MAX_SESSION_NAME))
        return name

    def _text(self, entry: object) -> str | None:
        """None where nothing was said: a tool call, a picture, or a null."""
        name = self._names["text"]
        values = [_member(entry, each) for each in ((name, "content") if name == "text" else (name,))]
        value = next((each for each in values if each not in (None, _ABSENT)), _ABSENT)
        if value == "" and _member(entry, "tool_calls") not in (None, _ABSENT):
            return None
        if value is _ABSENT and (None in values or _member(entry, "tool_calls") is not _ABSENT):
            return None
        if isinstance(value, list):
            return "\n\n".join(filter(None, map(_text_of_part, value))) or None
        return _as_text(value, name, entry)

    def _field(self, entry: object, field: str, default: str | None = None) -> str:
        value = _member(entry, self._names[field])
        if default is not None and value in (None, _ABSENT):
            return default
        return _as_text(value, self._names[field], entry)


def _entries(file: Path, text: str) -> Iterator[tuple[int, bool, object]]:
    """Each with its number, and whether that counts lines."""
    is_array = bool(re.match(r"\s*\[", text))
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            parsed = json.loads(line)
        except (ValueError, RecursionError) as error:
            advice = (
                tr("An array has a comma between its messages, and ends with ].")
                if is_array
                else tr("JSON Lines has one whole object to a line, with no commas between.")
            )
            place = number + getattr(error, "lineno", 1) - 1
            raise _refusal(file, place, tr("it is not JSON; {advice}", advice=advice)) from error
        if is_array:
            yield from ((place, False, entry) for place, entry in enumerate(parsed, 1))
        else:
            yield number, True, parsed


def _refuse_single_object(file: Path, text: str, role_field: str) -> None:
    """Name what a file holds that is one JSON object, and not a message."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        return
    for key in ("conversations", "messages", "data"):
        if isinstance(inner := _member(whole, key), list) and inner:
            raise InputError(
                tr(
                    "Nothing was imported: {name} has its list inside “{key}”. Save that list alone, from [ to ], "
                    "and import that file.",
                    name=file.name,
                    key=key,
                )
            )
    is_on_several_lines = "\n" in text.strip()
    if is_on_several_lines and isinstance(whole, dict) and _member(whole, role_field) is _ABSENT:
        raise InputError(
            tr(
                "Nothing was imported: {name} is neither a chat log nor an export that vaultmem knows. "
                "Its fields are {fields}.",
                name=file.name,
                fields=fields_of(whole),
            )
        )


def _refusal(file: Path, number: int, error: object, *, is_line: bool = True) -> InputError:
    values = {"number": number, "name": file.name, "error": error}
    if is_line:
        return InputError(tr("Nothing was imported: line {number} of {name}: {error}", **values))
    return InputError(tr("Nothing was imported: message {number} of {name}: {error}", **values))


def _member(entry: object, name: str) -> object:
    value = entry
    for step in name.lower().split("."):
        members = value.items() if isinstance(value, dict) else ()
        value = {key.strip().lower(): each for key, each in members}.get(step, _ABSENT)
    return value


def _text_of_part(part: object) -> str:
    if isinstance(part, dict) and part.get("type") in _TEXT_PARTS and not part.get("thought"):
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _as_text(value: object, name: str, entry: object) -> str:
    if value in (None, _ABSENT):
        raise InputError(
            tr(
                "it has no “{name}”; if that has another name, give it with --field. Its fields are {fields}.",
                name=name,
                fields=fields_of(entry),
            )
        )
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(tr("“{name}” must be text.", name=name))
    return str(value)
