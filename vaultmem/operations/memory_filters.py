"""The part of a search that the memories' notes answer: their kinds, statuses and the days on which they happen."""

from dataclasses import replace
from datetime import date, timedelta

from vaultmem.memory.caller import Caller
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.operations.vault import OpenVault
from vaultmem.search.dates import Period
from vaultmem.search.filters import Filters
from vaultmem.translation import listed, tr

DAYS_NAMED = 5
LONGEST_REPEATED = timedelta(days=3 * 366)
"""Repeats are counted only in this much of a period, at its end."""


def with_memories(vault: OpenVault, caller: Caller, filters: Filters) -> Filters:
    """Tell filters which memories have their kind and status, and which happen in their period."""
    visible = [memory for memory in memories.everything(vault.store) if caller.sees(memory.scope)]
    if filters.kind or filters.status:
        chosen = frozenset(memory.note.path for memory in visible if _is_chosen(memory, filters))
        filters = replace(filters, memories=chosen)
    if period := filters.period:
        happening = frozenset(memory.note.path for memory in visible if _days_in(memory, period))
        filters = replace(filters, happening=happening)
    return filters


def _is_chosen(memory: Memory, filters: Filters) -> bool:
    if filters.kind and memory.kind != filters.kind:
        return False
    if filters.status == "open":
        return memory.is_pending
    if filters.status == memories.ACTIVE:
        return memory.is_current
    return filters.status in (None, memory.status)


def _days_in(memory: Memory, period: Period) -> list[date]:
    """List the days of a period on which a memory happens. Of one that lasts for days, give the first."""
    schedule = memory.schedule
    if not (schedule.day or schedule.lunar or schedule.until):
        return []
    if memory.status == memories.SUPERSEDED or memory.is_dropped_topic:
        return []
    first, last = period.first_day, period.last_day
    if memory.status == memories.DONE:  # what was closed before its day did not happen on it
        last = min(last, (memory.status_changed or memory.created).date())
    if schedule.repeats:
        return schedule.days_between(max(first, last - LONGEST_REPEATED), last)
    if schedule.until:
        start = max(first, schedule.day or memory.created.date())
        return [start] if start <= min(last, schedule.until) else []
    return schedule.days_between(first, last)


def when_it_happens(vault: OpenVault, path: str, period: Period | None) -> str:
    """Name a memory's days: those in a period, or else its next or only one. It may have none."""
    note = vault.store.catalog.at(path)
    if not note or note.type != "memory":
        return ""
    memory = note.view(memories.memory_in)
    schedule = memory.schedule
    if not schedule.repeats:
        if schedule.until and schedule.until != schedule.day:
            return f"{schedule.day or memory.created.date()} – {schedule.until}"
        return str(schedule.day or "")
    days = _days_in(memory, period) if period else []
    if not days and memory.is_believed and (coming := schedule.next_day(vault.clock().date())):
        days = [coming]
    if len(days) > DAYS_NAMED:
        return tr("{count} times from {first} to {last}", count=len(days), first=days[0], last=days[-1])
    return listed(map(str, days))
