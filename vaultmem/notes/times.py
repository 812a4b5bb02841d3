"""Times in notes are local, which is all Obsidian can edit, with the offset in a property of its own."""

import re
import unicodedata
from datetime import UTC, date, datetime

from vaultmem.errors import InputError
from vaultmem.messages import tr
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.text import shorten

UNKNOWN = datetime(2000, 1, 1, tzinfo=UTC)

_YEAR_LAST = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{4}")
_EPOCH = re.compile(r"(?:[0-9]{9,10}|[0-9]{12,13})(?:\.[0-9]*)?")
_UTC_OFFSET = re.compile(r"(?:UTC|GMT)(?=[+-]\d)")


def parse_time(text: str) -> datetime:
    """ISO 8601, epoch seconds or milliseconds, or another unambiguous spelling.

    Without an offset it is this machine's local time."""
    time = _parse(text)
    try:
        if not 1971 <= time.year < 3000:
            raise ValueError("out of range")
        time.utcoffset()
        return time if time.tzinfo else time.astimezone()
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(
            tr("“{text}” is not a time between 1971 and 2999.", text=shorten(text, 40))
        ) from error


def parse_day_or_time(text: str) -> date:
    """A `datetime`, unless the text names no time of day."""
    time, plain = parse_time(text), unicodedata.normalize("NFKC", text).strip().upper()
    has_clock = time.hour or time.minute or _EPOCH.fullmatch(plain) or re.search(r":|\dT\d|\d ?[AP]M", plain)
    return time if has_clock else time.date()


def _parse(text: str) -> datetime:
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    if _EPOCH.fullmatch(plain):
        seconds = float(plain) / (1000 if float(plain) > 1e11 else 1)
        return datetime.fromtimestamp(int(seconds)).astimezone()
    try:
        return datetime.fromisoformat(plain)
    except ValueError:
        return _parse_spelling(plain)


def _parse_spelling(text: str) -> datetime:
    from dateutil import parser

    shown = shorten(text, 40)
    numbers = _YEAR_LAST.match(text)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(map(int, numbers.groups())) <= 12:
        raise InputError(
            tr("“{shown}” could have the day or the month first; write it as YYYY-MM-DD.", shown=shown)
        )
    western = re.sub("[年月]", "-", _UTC_OFFSET.sub("", text)).replace("日", " ")
    try:
        if len(text) > 60 or not re.search(r"\d{4}", text):
            raise ValueError("no year")
        # Two different defaults give the same date only if the text names all of it.
        one, other = (
            parser.parse(western, default=datetime(year, year - 2000, year - 2000), tzinfos=_known_zone)  # noqa: DTZ001
            for year in (2001, 2002)
        )
        if one != other:
            raise ValueError("incomplete")
    except (ValueError, ArithmeticError) as error:
        raise InputError(
            tr("“{shown}” is not a time; write it like 2026-03-09T14:05:00+08:00.", shown=shown)
        ) from error
    return one


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation is ambiguous")
    return offset


def time_of(note: NoteInfo, key: str = "created") -> datetime | None:
    try:
        time = _parse(note.text(key)) if note.text(key) else None
        if time is None:
            return None
        offset = note.text("utc_offset")
        is_usable = not time.tzinfo and re.fullmatch(r"[+-]\d\d:\d\d", offset)
        return parse_time(time.isoformat() + (offset if is_usable else ""))
    except InputError:
        return None


def created(note: NoteInfo) -> datetime:
    return time_of(note) or UNKNOWN


def creation(time: datetime) -> Values:
    offset = time.strftime("%z")
    return {"created": time, "utc_offset": f"{offset[:3]}:{offset[3:5]}"}


def in_zone_of(note: NoteInfo, time: datetime) -> datetime:
    """A note has one offset, so later times in it are given in that one."""
    began = time_of(note)
    return time.astimezone(began.tzinfo if began else None)


def day_of(note: NoteInfo, key: str) -> date | None:
    return time.date() if (time := time_of(note, key)) else None
