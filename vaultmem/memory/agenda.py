"""The agenda: which memories are due, coming up or just past on a day. It follows from their schedules alone."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from vaultmem.notes.memories import DORMANT, Memory
from vaultmem.notes.schedule import MONTHLY, WEEKLY

DUE = "due"
COMING = "coming"
PASSED = "passed"

NOTICE = timedelta(days=14)
SHORTER_NOTICE = {WEEKLY: timedelta(days=1), MONTHLY: timedelta(days=7)}
"""For what comes so often that it would otherwise never leave the agenda."""
BEHIND = timedelta(days=14)


class Item(NamedTuple):
    group: str
    day: date
    memory: Memory


def dated(found: Iterable[Memory]) -> list[Memory]:
    """Pick the memories that have a day, and have not been ended."""
    return [memory for memory in found if (memory.day or memory.schedule.lunar) and _stands(memory)]


def _stands(memory: Memory) -> bool:
    has_only_faded = memory.status == DORMANT and bool(memory.status_reason)
    return (memory.is_current or has_only_faded) and not memory.is_dropped_topic


def repeat_of(memory: Memory) -> str:
    """Say how a memory repeats by the ordinary calendar. A lunar day overrides that."""
    return "" if memory.schedule.lunar else memory.schedule.repeat


def upcoming(found: Iterable[Memory], today: date, last: date) -> list[Item]:
    """List what is overdue, under way, or next happens by the last day. Each memory stands once, by its day."""
    items = [item for memory in dated(found) if (item := _next_of(memory, today)) and item.day <= last]
    return sorted(items, key=lambda item: item.day)


def _next_of(memory: Memory, today: date) -> Item | None:
    schedule = memory.schedule
    if schedule.has_run_out(today):
        return None
    day = schedule.next_day(today) if schedule.repeats else schedule.day
    if not day:
        return None
    if memory.is_pending and day <= today:
        return Item(DUE, day, memory)
    is_under_way = memory.kind == "event" and schedule.until is not None
    return Item(COMING, day, memory) if day >= today or is_under_way else None


def to_bring_up(memory: Memory, today: date, last_spoke: date | None) -> Item | None:
    """Decide what the agent is told of a dated memory today, if anything."""
    item = _next_of(memory, today)
    if item and (item.group == DUE or _is_within_notice(item, today)):
        return item
    return _since_last_talk(memory, today, last_spoke)


def _is_within_notice(item: Item, today: date) -> bool:
    notice = SHORTER_NOTICE.get(repeat_of(item.memory), NOTICE)
    return item.day == today or (_was_ahead(item.memory, item.day) and today < item.day <= today + notice)


def _was_ahead(memory: Memory, day: date) -> bool:
    """Tell whether it was known before its day. What was said on the day was most likely said afterwards."""
    return memory.created.date() < day


def _since_last_talk(memory: Memory, today: date, last_spoke: date | None) -> Item | None:
    """Find an event to ask about, or a turn of a repeating task that came and went without a talk."""
    schedule = memory.schedule
    first = max(last_spoke or date.min, today - BEHIND)
    if not schedule.repeats:
        was_planned = memory.kind == "event" and schedule.day and _was_ahead(memory, schedule.day)
        end = schedule.until or schedule.day
        return Item(PASSED, end, memory) if was_planned and end and first <= end < today else None

    days = [day for day in schedule.days_between(first, today) if day < today and _was_ahead(memory, day)]
    if not days or repeat_of(memory) == WEEKLY or schedule.has_run_out(today):
        return None
    if memory.is_pending:
        return Item(DUE, days[-1], memory) if days[-1] != last_spoke else None
    is_worth_asking = memory.kind == "event" and repeat_of(memory) != MONTHLY
    return Item(PASSED, days[-1], memory) if is_worth_asking else None
