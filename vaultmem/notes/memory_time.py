"""A memory's time in its note, and in the words that a model or a person is shown."""

import re
from dataclasses import replace
from datetime import date

from vaultmem.notes import given_time, text_time, times
from vaultmem.notes.schedule import MONTHLY, WEEKLY, Schedule
from vaultmem.notes.text_time import NO_TIME
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo

_CHINESE = re.compile("[\u4e00-\u9fff]")


def day_said(note: NoteInfo) -> date | None:
    time = times.created(note)
    return None if time == times.UNKNOWN else time.date()


def schedule_in(note: NoteInfo, text: str, kind: str, *, is_reworded: bool, may_end: bool) -> Schedule:
    """Give a note's time. A note with `said` had its text read when it was written, and any other has it now."""
    is_fixed = bool(note.text(times.SAID))
    if not any(name in note.properties for name in given_time.FIELDS):
        if is_fixed and not is_reworded:
            return NO_TIME
        read = text_time.read(text, kind, day_said(note))
        return read if may_end else replace(read, until=None)
    if not is_fixed and text_time.is_called_off(text):
        return NO_TIME  # earlier releases left a cancelled plan its date
    schedule, _ = read_properties(note, text, kind)
    return (
        schedule if is_fixed else given_time.completed(schedule, text_time.read(text, kind, day_said(note)))
    )


def read_properties(note: NoteInfo, text: str, kind: str) -> tuple[Schedule, list[str]]:
    """Read the properties, with what is wrong in them. A `repeat` alone counts from the day in the text."""
    said = day_said(note)
    lacks_day = note.text("repeat") and not note.text("date")
    base = Schedule(text_time.read(text, "event", said).day) if lacks_day else NO_TIME
    return given_time.in_properties(note, base, said)


def language_of(text: str) -> str:
    return "zh" if _CHINESE.search(text) else "en"


def in_words(schedule: Schedule, language: str, *, is_task: bool = False, said: date | None = None) -> str:
    """Say in a few words when a thing was said, when it happens, and when it ends."""
    words = templates.data(language, "times")
    parts = [words["said"].format(day=said)] if said else []
    day = schedule.day
    if schedule.lunar:
        parts.append(words["lunar"].format(day=schedule.lunar))
    elif day and schedule.repeat == WEEKLY:
        parts.append(words["weekly"].format(weekday=words["weekdays"][day.weekday()]))
    elif day and schedule.repeat:
        parts.append(words["monthly" if schedule.repeat == MONTHLY else "yearly"].format(day=day))
    elif day:
        parts.append(words["due" if is_task else "on"].format(day=day))
    if schedule.until:
        parts.append(words["until"].format(day=schedule.until))
    return str(words["separator"].join(parts))
