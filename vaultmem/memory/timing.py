"""Which time a memory gets when it is written, said again or corrected."""

from dataclasses import replace
from datetime import date

from vaultmem.notes import day_words, given_time, text_time, times
from vaultmem.notes.given_time import NOT_GIVEN, GivenTime
from vaultmem.notes.memories import Memory
from vaultmem.notes.schedule import YEARLY, Schedule
from vaultmem.notes.text_time import NO_TIME
from vaultmem.storage.parsing import Values


def claimed(given: GivenTime, text: str, kind: str, said: date) -> Schedule:
    """Give a learned memory's time. What the model claims and cannot be read is no reason to lose it."""
    if text_time.is_called_off(text) and not given.until:
        return NO_TIME
    return _with_claim(text_time.read(text, kind, said), given, text, said)


def claimed_for_correction(old: Memory, given: GivenTime, text: str, said: date) -> Schedule:
    schedule = _with_claim(after_correction(old, text, said), given, text, said)
    return unless_called_off(old, text, schedule)


def _with_claim(base: Schedule, given: GivenTime, text: str, said: date) -> Schedule:
    if text_time.is_lunar(text) and (base.day or base.lunar):
        given = GivenTime(lunar=given.lunar, until=given.until)  # a model's conversion is a guess
    return given_time.applied_where_readable(given, base, said)


def unless_called_off(old: Memory, text: str, schedule: Schedule) -> Schedule:
    """Take away the old day, which models give again even as they say that the plan is off."""
    return NO_TIME if calls_off(old, text) and schedule.day == old.day else schedule


def after_correction(old: Memory, text: str, said: date) -> Schedule:
    """Give a new version's time: the old one's, unless its text gives another or calls the thing off."""
    before = old.schedule
    if old.is_dropped_topic or calls_off(old, text):
        return NO_TIME
    if before.has_run_out(said) and not before.day:
        before = NO_TIME  # or the new version would be over before it was written
    if old.day and day_words.has_day_without_month(text) and len(day_words.named_days(text, said)) == 1:
        # "Moved to the 25th" means the one nearest to the old day.
        said = max(said, old.day - day_words.HALF_A_MONTH)
    read = text_time.read(text, old.kind, said)
    if read == NO_TIME and before.repeats and text_time.puts_off(text, old.text):
        read = text_time.read(text, "event", said)  # "the class has moved to Sunday"
    if _repeats_the_time(old, text):
        return given_time.completed(before, read)
    if read == NO_TIME:
        return NO_TIME if text_time.puts_off(text, old.text) and not before.repeats else before
    if not (read.day or read.lunar):
        is_in_order = before.day and read.until and before.day <= read.until
        return replace(before, until=read.until) if is_in_order or before.lunar else read
    if read.day and not read.repeat and before.repeats and before.next_day(read.day) == read.day:
        return before
    until = read.until or before.until
    if until and until < (read.day or said):
        until = None
    return replace(read, repeat="" if read.lunar else read.repeat or before.repeat, until=until)


def calls_off(old: Memory, text: str) -> bool:
    return text_time.is_called_off(text) and not text_time.is_called_off(old.text)


def _repeats_the_time(old: Memory, text: str) -> bool:
    """Tell whether a text names the old time again. "12 March" is not next year's for being said in July."""
    if text_time.is_relative(text) or not old.said:
        return False
    as_of_then = text_time.read(text, "event", old.said)
    if as_of_then == NO_TIME:
        return False
    return as_of_then in (old.schedule, Schedule(old.day), text_time.read(old.text, "event", old.said))


def is_another_occasion(known: Memory, given: GivenTime, said: date) -> bool:
    """Tell whether a memory's very words, said again, mean another time: "this week", a month later."""
    if known.schedule.repeats or known.schedule == NO_TIME:
        return False
    read = text_time.read(known.text, known.kind, said)
    if given == NOT_GIVEN:
        return (
            known.said != said and text_time.is_relative(known.text) and read not in (NO_TIME, known.schedule)
        )
    is_over = (known.schedule.until or known.day or said) < said
    return is_over and given_time.applied_where_readable(given, read, said) != known.schedule


def can_be_called_off(memory: Memory, words: str, said: date) -> bool:
    """Tell whether a memory is a plan or a passing state that these words can end.

    What has happened stays, and so does a birthday that has only come round.
    """
    schedule = memory.schedule
    if memory.kind not in ("event", "fact") and not schedule.until:
        return False
    if text_time.is_called_off(words):
        return True
    if schedule.lunar or schedule.repeat == YEARLY:
        return False
    return bool(schedule.until or schedule.next_day(said) or (memory.kind == "event" and not schedule.day))


def properties_for(memory: Memory, schedule: Schedule) -> Values:
    """Make the properties that give an existing memory this time, whatever its text says."""
    properties = dict(schedule.as_properties())
    if schedule == NO_TIME and (memory.reworded or not memory.said):
        properties["date"] = ""  # with no property at all, the text would be read
    if memory.said and not memory.note.text(times.SAID):
        properties[times.SAID] = memory.created
    return properties
