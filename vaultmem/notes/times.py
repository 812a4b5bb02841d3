"""Times in notes are local, which is all Obsidian can edit, with the offset in a property of its own."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime

from vaultmem.errors import InputError
from vaultmem.storage.note_info import NoteInfo, saved_view
from vaultmem.storage.parsing import Values
from vaultmem.text import shorten
from vaultmem.translation import tr

UNKNOWN = datetime(2000, 1, 1, tzinfo=UTC)
SAID = "said"
"""A memory's own copy of `created`, which is a property that Obsidian's plugins rewrite."""

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[./-](\d{1,2})[./-]\d{4}")
_NUMBER = re.compile(r"([0-9]+)(?:\.[0-9]*)?")
_COMPACT = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_POWERSHELL = re.compile(r"/DATE\(([0-9]{13})\)/")
# JavaScript adds the zone's name after the offset, and Chinese dates often have the weekday.
_REDUNDANT = re.compile(
    r"(?:UTC|GMT)(?=[+-]\d)|(?<=[+-]\d{4}) \(.*\)$|\(?(?:星期|周|週)[一二三四五六日天]\)?"
)
_CHINESE_CLOCK = re.compile(r"(\d{1,2}) ?[点點时時] ?(?:(半)|(\d{1,2})分?(?: ?(\d{1,2})秒)?|整)?")
_PART_OF_DAY = re.compile(r"(凌晨|早上|早晨|上午|中午|下午|傍晚|晚上) ?(\d{1,2})(?=:)")
# As moment.js writes Chinese for Obsidian's plugins: "三月 9日 2026, 2:05:00 下午".
_CHINESE_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_MONTH_FIRST = re.compile(rf"^[, ]*({'|'.join(_CHINESE_MONTHS)})月 ?(\d{{1,2}})日?,? (\d{{4}}),?")
_PART_OF_DAY_LAST = re.compile(r"(\d{1,2}:[\d:]+) ?(凌晨|早上|上午|中午|下午|晚上)$")
_HOURS = {
    **dict.fromkeys(("凌晨", "早上", "早晨", "上午"), range(12)),
    **dict.fromkeys(("傍晚", "晚上"), range(16, 24)),
    "中午": range(10, 15),
    "下午": range(12, 24),
}


def parse_time(text: str) -> datetime:
    """Parse ISO 8601, epoch seconds or milliseconds, or another unambiguous spelling.

    Without an offset it is this machine's local time.
    """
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
    """Parse a time, or only a day if the text names no time of day."""
    time = parse_time(text)
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    has_clock = time.hour or time.minute or re.search(r"\d{9}|:|\dT\d|\d ?[AP]M|\d[点點时時]", plain)
    return time if has_clock else time.date()


def _parse(text: str) -> datetime:
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    if number := _NUMBER.fullmatch(plain) or _POWERSHELL.fullmatch(plain):
        return _parse_number(number[1])
    try:
        return datetime.fromisoformat(plain)
    except ValueError:
        return _parse_spelling(plain)


def _parse_number(digits: str) -> datetime:
    """Parse a date without separators, or seconds or milliseconds since 1970."""
    if len(digits) in (9, 10, 12, 13):
        time = datetime.fromtimestamp(int(digits[:-3] if len(digits) > 10 else digits)).astimezone()
        # Counted from 1970, digits that begin like a year land in the 1970s or after 2033.
        is_far_off = time.year < 1980 or time.year > datetime.now(UTC).year + 1
        if not (is_far_off and digits.startswith(("19", "2"))):
            return time
    if len(digits) in _COMPACT and digits.startswith(("19", "20")):
        with suppress(ValueError):
            time = datetime.strptime(digits, _COMPACT[len(digits)])  # noqa: DTZ007
            if time.strftime(_COMPACT[len(digits)]) == digits:
                return time
    raise _not_a_time(digits)


def _not_a_time(text: str) -> InputError:
    return InputError(
        tr("“{shown}” is not a time; write it like 2026-03-09T14:05:00+08:00.", shown=shorten(text, 40))
    )


def _western(text: str) -> str:
    def clock(found: re.Match[str]) -> str:
        return f"{found[1]}:{30 if found[2] else int(found[3] or 0):02}:{int(found[4] or 0):02}"

    def hour(found: re.Match[str]) -> str:
        stated = int(found[2])
        readings = (stated % 12, stated % 12 + 12) if 1 <= stated <= 12 else (stated,)
        (meant,) = (each for each in readings if each in _HOURS[found[1]])  # 晚上12点 could be either day's
        return f" {meant}"

    def year_first(found: re.Match[str]) -> str:
        return f"{found[3]}-{_CHINESE_MONTHS.index(found[1]) + 1}-{found[2]}"

    text = _PART_OF_DAY_LAST.sub(r"\2\1", _MONTH_FIRST.sub(year_first, text))
    text = _PART_OF_DAY.sub(hour, _CHINESE_CLOCK.sub(clock, text))
    return re.sub("[日号號]", " ", re.sub(" ?[年月] ?", "-", text))


def _parse_spelling(text: str) -> datetime:
    from dateutil import parser

    shown = shorten(text, 40)
    numbers = _YEAR_LAST.search(text)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(map(int, numbers.groups())) <= 12:
        raise InputError(
            tr("“{shown}” could have the day or the month first; write it as YYYY-MM-DD.", shown=shown)
        )
    try:
        if len(text) > 100:
            raise ValueError("too long")
        western = _western(_REDUNDANT.sub("", text))
        # Two different defaults give the same date only if the text names all of it.
        one, other = (
            parser.parse(western, default=datetime(year, year - 2000, year - 2000), tzinfos=_known_zone)  # noqa: DTZ001
            for year in (2001, 2002)
        )
        if one != other or f"{one.year:04}" not in text:  # a year of two digits could be the day
            raise ValueError("incomplete")
    except (ValueError, ArithmeticError) as error:
        raise _not_a_time(text) from error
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


@saved_view
def created(note: NoteInfo) -> datetime:
    """Give the time of a note's making. A sync can only make `created` later, so an earlier day is meant."""
    said = time_of(note, SAID)
    if said and note.text(SAID) == note.text("created"):
        return said
    written = time_of(note)
    if said and not (written and written.date() < said.date()):
        return said
    return written or UNKNOWN


def creation(time: datetime) -> Values:
    offset = time.strftime("%z")
    return {"created": time, "utc_offset": f"{offset[:3]}:{offset[3:5]}"}


def in_zone_of(note: NoteInfo, time: datetime) -> datetime:
    """Give a time in a note's zone, since a note has only one offset."""
    began = time_of(note, SAID) or time_of(note)
    return time.astimezone(began.tzinfo if began else None)


def day_of(note: NoteInfo, key: str) -> date | None:
    return time.date() if (time := time_of(note, key)) else None
