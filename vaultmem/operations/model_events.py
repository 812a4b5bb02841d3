"""What a model has lately done to memories, found without looking at those that it did nothing to since."""

import heapq
from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple

from vaultmem.learning.tidying import marks
from vaultmem.memory import memory_groups
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.operations.last_changes import LastChange, LastChanges
from vaultmem.storage import causes

What = Literal["new", "corrected", "closed", "merged", "overtaken", "importance"]
TIDIED: dict[str, What] = {marks.MERGED: "merged", marks.OVERTAKEN: "overtaken"}


class Event(NamedTuple):
    what: What
    time: datetime
    change: int | None


def latest(store: NoteStore, shown: frozenset[str], limit: int) -> dict[str, Event]:
    """Give the latest events in some scopes by their memories' ids, newest first."""
    last_changes = LastChanges.of(store)
    events = _latest_events(store, shown, limit, last_changes)
    numbers = {event.change for event in events.values() if event.change}
    if last_changes.check(store.writer.journal, numbers):
        return events
    return _latest_events(store, shown, limit, last_changes)


def _latest_events(
    store: NoteStore, shown: frozenset[str], limit: int, last_changes: LastChanges
) -> dict[str, Event]:
    events = {}
    for memory in _may_have_a_late_event(store, shown, limit):
        if event := _last_event(store, memory, last_changes.to(store.writer.journal, memory.id)):
            events[memory.id] = event
    newest_first = sorted(events, key=lambda memory_id: events[memory_id].time)
    newest_first.reverse()  # so that, of two with one time, the later note is first
    return {memory_id: events[memory_id] for memory_id in newest_first[:limit]}


def _may_have_a_late_event(store: NoteStore, shown: frozenset[str], limit: int) -> list[Memory]:
    """List the newest that a model wrote, those that have ended since, and all whose importance it changed."""
    with memory_groups.held(store) as grouped:

        def having(what: What) -> list[list[Memory]]:
            return [grouped.by(_possible_event).get((scope, what), []) for scope in shown]

        written = grouped.in_order(_newest(group, limit) for group in having("new"))
        newest = _newest(written, limit)
        ended = grouped.in_order(having("closed"))
        if newest and len(newest) == limit:
            ended = [each for each in ended if (each.status_changed or each.created) >= newest[-1].created]
        return grouped.in_order([newest, ended, *having("importance")])


def _newest(found: list[Memory], limit: int) -> list[Memory]:
    return heapq.nlargest(limit, reversed(found), key=attrgetter("created"))


def _possible_event(memory: Memory) -> list[tuple[str, What]]:
    """Give its scope and the event that its note allows. "closed" stands for every ending."""
    if not memory.is_believed:
        may_be_by_a_model = memory.status == memories.DONE or memory.status_reason in TIDIED
        return [(memory.scope, "closed")] if may_be_by_a_model else []
    if marks.earlier_importance(memory) not in ("", memory.importance):
        return [(memory.scope, "importance")]
    return [(memory.scope, "new")] if _was_written_by_a_model(memory) else []


def _last_event(store: NoteStore, memory: Memory, change: LastChange | None) -> Event | None:
    """Say what a model last did to a memory, if anything."""
    ended = memory.status_changed or memory.created
    tidying = change if change and change.code == causes.TIDYING else None
    if memory.status == memories.SUPERSEDED and memory.status_reason in TIDIED:
        return Event(TIDIED[memory.status_reason], ended, tidying.number if tidying else None)
    if memory.status == memories.DONE and change and change.code in causes.LEARNING:
        return Event("closed", ended, change.number)
    if not memory.is_believed:
        return None
    if tidying and marks.earlier_importance(memory) not in ("", memory.importance):
        return Event("importance", store.local(tidying.time), tidying.number)
    if _was_written_by_a_model(memory):
        return Event("new", memory.created, change.number if change and change.made_the_note else None)
    return None


def _was_written_by_a_model(memory: Memory) -> bool:
    """Tell whether a memory was learned, or written with the model's tool."""
    return memory.is_written_by_tool or memory.origin in (memories.LEARNED, memories.AUTOMATIC)
