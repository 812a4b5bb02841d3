"""A memory's time as people and models give it: in properties, options and arguments."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from vaultmem.errors import InputError
from vaultmem.notes import day_words, text_time, times
from vaultmem.notes.schedule import MONTHLY, REPEATS, WEEKLY, YEARLY, LunarDay, Schedule
from vaultmem.notes.text_time import NO_TIME
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

FIELDS = ("date", "repeat", "lunar", "until")

_NOTHING = ("", "none", "no", "never", "null", "false", "once", "无", "没有", "不重复")
_REPEATS = {
    WEEKLY: r"weekly|(?:every |each )?week|每个?(?:周|週|星期|礼拜)",
    MONTHLY: r"monthly|(?:every |each )?month|每个?月",
    YEARLY: r"yearly|annual(?:ly)?|(?:every |each )?year|每一?年",
}
_NUMBERS = r"(?:([0-9]{4})[-/.])?([0-9]{1,2})[-/.]([0-9]{1,2})(?:t[0-9:]+)?"
_YEARS = range(1900, 2200)


@dataclass(frozen=True, slots=True)
class GivenTime:
    """Each field as it was written. None leaves that part as it is, and "" or "none" takes it off."""

    date: str | None = None
    repeat: str | None = None
    lunar: str | None = None
    until: str | None = None


NOT_GIVEN = GivenTime()


def given_in_words(words: str, today: date) -> GivenTime:
    """Read a whole time, such as "every Saturday until 30 June" or "none"."""
    found = text_time.read(words, "event", today)
    if found == NO_TIME or text_time.is_lunar(words):
        return GivenTime(date=words, repeat="", until="")
    return GivenTime(*(str(value or "") for value in found.as_properties().values()))


def applied(given: GivenTime, base: Schedule, today: date) -> Schedule:
    """Change a time as asked. Raises `InputError` for what cannot be read, or makes no sense."""
    schedule, problems = _applied(given, base, today, allows_relative=True)
    if problems:
        raise InputError(problems[0])
    return schedule


def applied_where_readable(given: GivenTime, base: Schedule, today: date) -> Schedule:
    return _applied(given, base, today, allows_relative=True)[0]


def in_properties(note: NoteInfo, base: Schedule, said: date | None) -> tuple[Schedule, list[str]]:
    """Read a note's time, with what is wrong in it. Nobody knows when a "tomorrow" was typed there."""
    given = GivenTime(*(note.text(name) or None for name in FIELDS))
    return _applied(given, base, said, allows_relative=False)


def _applied(
    given: GivenTime, base: Schedule, today: date | None, *, allows_relative: bool
) -> tuple[Schedule, list[str]]:
    schedule = base
    problems = []
    for name in FIELDS:
        written = getattr(given, name)
        if written is None:
            continue
        text = unicodedata.normalize("NFKC", written).strip()
        if text.lower() in _NOTHING:
            schedule = _without(schedule, name, given)
        elif changed := _with(schedule, name, text, today, allows_relative=allows_relative):
            schedule = changed
        else:
            problems.append(_unreadable(name, shorten(written, 40)))
    if schedule.lunar:
        schedule = replace(schedule, repeat="", day=schedule.day if given.date else None)
    if schedule.repeat and not schedule.day:
        problems.append(tr("`repeat` needs a `date` to count from."))
        schedule = replace(schedule, repeat="")
    if schedule.day and schedule.until and schedule.until < schedule.day:
        if given.until:
            problems.append(tr("`until` is before `date`."))
        schedule = replace(schedule, until=None)
    return schedule, problems


def _without(schedule: Schedule, name: str, given: GivenTime) -> Schedule:
    if name == "date":
        return replace(schedule, day=None, repeat="", lunar=None if given.lunar is None else schedule.lunar)
    if name == "repeat":
        return replace(schedule, repeat="")
    return replace(schedule, lunar=None) if name == "lunar" else replace(schedule, until=None)


def _with(
    schedule: Schedule, name: str, text: str, today: date | None, *, allows_relative: bool
) -> Schedule | None:
    """Set one part. Gives None if the text cannot be read."""
    if name == "lunar":
        lunar = _lunar_day(text)
        return replace(schedule, lunar=lunar) if lunar else None
    if name == "repeat":
        for repeat, pattern in _REPEATS.items():
            if re.fullmatch(pattern, text, re.IGNORECASE):
                return replace(schedule, repeat=repeat)
    phrase = NO_TIME if text.isascii() and " " not in text else text_time.read(text, "event", today)
    if name != "until" and text_time.is_lunar(text):
        lunar = _lunar_day(text)
        return replace(schedule, lunar=lunar, day=None) if lunar else None
    if name != "until" and phrase.repeats:
        day = schedule.day if name == "repeat" and _falls_on(phrase, schedule.day) else phrase.day
        return replace(schedule, day=day, repeat=phrase.repeat, lunar=None)
    if name == "repeat":
        return None
    day = _day(text, today, allows_relative=allows_relative)
    if name == "until":
        day = day or (phrase.until if allows_relative else None)
        return replace(schedule, until=day) if day else None
    return replace(schedule, day=day, lunar=None) if day else None


def _falls_on(schedule: Schedule, day: date | None) -> bool:
    """Tell whether a day is in step with something that repeats, even if it is before the first time."""
    if not day or not schedule.day:
        return False
    first, last = sorted((day, schedule.day))
    return replace(schedule, day=first, until=None).next_day(last) == last


def _day(text: str, today: date | None, *, allows_relative: bool) -> date | None:
    if numbers := re.fullmatch(_NUMBERS, text, re.IGNORECASE):
        year, month, day = numbers.groups()
        text = f"{year}-{month}-{day}" if year else f"{month}月{day}日"
    elif not text_time.is_lunar(text):
        with suppress(InputError):
            return times.parse_time(text).date()
    if text_time.is_lunar(text):
        lunar = _lunar_day(text)
        return text_time.next_lunar(lunar, today) if lunar and today else None
    named = day_words.named_days(f"on {text}", today)
    if len(named) != 1 or named[0].day.year not in _YEARS:
        return None
    is_fixed = named[0].certainty is day_words.Certainty.CALENDAR
    return named[0].day if is_fixed or allows_relative else None


def _lunar_day(text: str) -> LunarDay | None:
    """Read a lunar day. Of a whole date, as Obsidian's date picker writes, the year is passed over."""
    numbers = re.fullmatch(_NUMBERS, text, re.IGNORECASE)
    found = day_words.lunar_days(f"lunar {numbers[2]}-{numbers[3]}" if numbers else f"lunar {text}")
    return found.pop() if len(found) == 1 else None


def _unreadable(name: str, written: str) -> str:
    examples = {"repeat": listed(REPEATS), "lunar": "09-12, 九月十二"}
    return tr(
        "“{written}” cannot be read as `{name}`. Write it like this: {example}.",
        written=written,
        name=name,
        example=examples.get(name, "2026-03-12"),
    )


def completed(schedule: Schedule, read: Schedule) -> Schedule:
    """Add to a single day the repeat that the text states. A lunar day overrules a model's conversion of it."""
    if read.lunar and not schedule.lunar:
        return Schedule(lunar=read.lunar, until=schedule.until)
    if read.repeat and not schedule.repeats and _falls_on(read, schedule.day):
        return replace(schedule, repeat=read.repeat)
    return schedule
