"""What the translators of both programs share."""

import json
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from vaultmem.hosts.hooks.logs.lines import Json, Line
from vaultmem.session import host
from vaultmem.session.host import CALL, RESULT, USER, Message
from vaultmem.text import digest

_SWITCH = re.compile(r"/?vault(?:\s+|(?=[^\x00-\x7f]))(\w+)[.。!]?", re.IGNORECASE)
# Codex in an editor puts the open files and the selection before the person's words.
_EDITOR_CONTEXT = re.compile(
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user):.*\n## My request(?: for Codex)?:\s*",
    re.DOTALL,
)
_OWN_TOOL = re.compile(r"mcp__[\w-]*vaultmem[\w-]*__")
_ATTACHED = {"image": "(image)", "local_image": "(image)", "input_image": "(image)", "document": "(file)"}


def switch_in(text: str) -> bool | None:
    """Give True for a message that is just `vault on`, False for `vault off`, and None for any other."""
    typed = unicodedata.normalize("NFKC", _EDITOR_CONTEXT.sub("", text))  # an input method may be full-width
    found = _SWITCH.fullmatch(typed.strip())
    switch = host.switch_in(found[1]) if found else None
    return switch.is_on if switch else None


def text_of(content: Any) -> str:
    """Give the text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = content or []
    if texts := [block["text"] for block in blocks if isinstance(block.get("text"), str)]:
        return "\n".join(texts)
    return " ".join(_ATTACHED[block["type"]] for block in blocks if block.get("type") in _ATTACHED)


def time_of(data: Json) -> datetime:
    return datetime.fromisoformat(data["timestamp"]).astimezone().replace(microsecond=0)


class Translator(ABC):
    """Turns one transcript's lines into events, from any line on. A position is a line's first byte."""

    def __init__(self, transcript: Path, start: int) -> None:
        self._transcript = transcript
        self.lacks_earlier_lines = False
        """A line has referred to something before `start`."""
        self._knows_context = start == 0
        self._context: list[int] = []
        self._tool_names: dict[str, str] = {}
        self._directory = ""

    @staticmethod
    @abstractmethod
    def home() -> Path:
        """Give the program's own folder on this machine."""

    @staticmethod
    @abstractmethod
    def stored_in(home: Path) -> list[Path]:
        """List the transcripts in the program's folder, or in a copy of it."""

    @staticmethod
    @abstractmethod
    def session_of(transcript: Path) -> host.Session | None:
        """Tell whose transcript a file is, if it says."""

    @abstractmethod
    def _events_in(self, line: Line) -> Iterator[host.Event]: ...

    def translate(self, line: Line) -> list[host.Event]:
        """Translate the next line. What precedes an unknown shape in it still counts, as a move must."""
        events: list[host.Event] = []
        with suppress(LookupError, TypeError, AttributeError, ValueError, OverflowError, OSError):
            events.extend(self._events_in(line))
        if any(isinstance(event, host.Said | host.Checkpoint) for event in events):
            self._context.append(line.start)
        return events

    def begin_page(self) -> None:
        """Note that the lines so far were read only for what later ones refer to."""
        self.lacks_earlier_lines = False
        self._directory = ""

    def _move(self, directory: object) -> Iterator[host.Event]:
        if directory and isinstance(directory, str) and directory != self._directory:
            self._directory = directory
            yield host.Moved(directory)

    def _typed(self, line: Line, key: str, text: str) -> Iterator[host.Event]:
        """Translate what the person typed."""
        text = _EDITOR_CONTEXT.sub("", text)
        is_on = switch_in(text)
        if is_on is not None:
            yield host.Switched(is_on)
        elif text.strip():
            yield host.Said(line.start, key, (Message(USER, text, time_of(line.data), key),))

    def _call(self, call_id: str, name: str, arguments: object, time: datetime, key: str) -> Message:
        self._tool_names[call_id] = name
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        return Message(CALL, text, time, digest(key, call_id, CALL), name)

    def _result(self, call_id: str, text: str, time: datetime, key: str) -> Message:
        name = self._tool_names.get(call_id, "")
        self.lacks_earlier_lines |= not name
        return Message(RESULT, text, time, digest(key, call_id, RESULT), name, bool(_OWN_TOOL.match(name)))

    def _compaction(
        self, line: Line, key: str, summary: str, *, is_inherited: bool = False
    ) -> Iterator[host.Event]:
        """Replace the whole context by a summary."""
        time = time_of(line.data)
        positions = tuple(self._context)
        self.lacks_earlier_lines |= not self._knows_context
        self._knows_context = True
        self._context = []
        yield host.Compacted(key, summary, positions, time, is_inherited)
        yield host.Checkpoint(line.start, key, summary)
