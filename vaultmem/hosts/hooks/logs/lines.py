"""Reading a file of JSON Lines that another program may be writing."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

MAX_LINE_BYTES = 32 * 2**20
"""Leaves room for a message with pasted pictures."""

Json = dict[str, Any]


class Line(NamedTuple):
    start: int
    end: int
    data: Json
    """Empty if the line is too long, or is no JSON object."""


def lines_of(path: Path, start: int = 0) -> Iterator[Line]:
    """Give the lines from a byte on. A last line that is still being written is left for the next reading."""
    with path.open("rb") as file:
        file.seek(start)
        while raw := file.readline(MAX_LINE_BYTES):
            data = _parsed(raw) if len(raw) < MAX_LINE_BYTES else {}
            while len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
                raw = file.readline(MAX_LINE_BYTES)
            if not data and not raw.endswith(b"\n"):
                return
            end = file.tell()
            yield Line(start, end, data)
            start = end


def _parsed(raw: bytes) -> Json:
    try:
        data = msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        data = _parsed_leniently(raw)
    return data if isinstance(data, dict) else {}


def _parsed_leniently(raw: bytes) -> object:
    """Read a line with a byte order mark, a bad byte, or half an emoji, as is left where a program cuts a text."""
    try:
        data = json.loads(raw.decode("utf-8-sig", "replace"))
        return json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None
