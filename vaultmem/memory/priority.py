"""Which memories get the room in the system section. Importance decides, and strength only among equals."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from vaultmem.memory import strength
from vaultmem.notes.memories import CORE, DORMANT, LASTING, PASSING, Memory, memory_in
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens, one_line

GROUPS = ("anchors", "core", "lasting", "promised", "unfinished", "avoided", "lessons", "remembered")
"""The section's headings, in order."""

RECENT = timedelta(days=14)

# Of the room that is left at their turn, so that a long list or a busy fortnight leaves some for the useful.
TASKS_SHARE = 0.35
RECENT_SHARE = 0.5

_GROUP_BY_KIND = {"promise": "promised", "open": "unfinished", "dropped_topic": "avoided"}


class Selection(NamedTuple):
    chosen: list[Memory]
    next_best: list[Memory]
    """As many as the catalogue may list. Those that matter most come first."""
    left_out: int


def group_of(memory: Memory) -> str:
    """Name the heading under which a memory stands."""
    if memory.pinned:
        return "anchors"
    if memory.kind in _GROUP_BY_KIND:
        return _GROUP_BY_KIND[memory.kind]
    if memory.is_core:
        return "core"
    if memory.status == LASTING:
        return "lasting"
    return "lessons" if memory.kind == "lesson" else "remembered"


def select(store: NoteStore, in_scope: Sequence[Memory], tokens: int) -> Selection:
    """Fill a section: anchors, core memories, what is unfinished, the last fortnight, the useful, the rest.

    Anchors cost nothing. Core memories may take all of `prompt_tokens`, even where `tokens` is less.
    """
    settings = store.settings
    now = store.now()
    ranked = strength.strongest_now(store, list(filter(_is_eligible, in_scope)))
    by_priority = _by_priority(ranked)
    core = [memory for memory in by_priority if memory.importance == CORE]
    unfinished = [memory for memory in by_priority if memory.kind in _GROUP_BY_KIND]

    room = _Room(settings.remembered_lines)
    room.chosen = {memory.note: memory for memory in ranked if memory.pinned}
    room.fill(core, settings.prompt_tokens)
    room.fill([memory for memory in unfinished if memory.is_dropped_topic], tokens - room.used)
    room.fill([memory for memory in unfinished if memory.is_pending], TASKS_SHARE * (tokens - room.used))
    room.fill(_recent(ranked, now), RECENT_SHARE * (tokens - room.used))
    room.fill(by_priority, tokens - room.used)

    core_first = itertools.chain(core, (memory for memory in by_priority if not memory.is_core))
    left_out = (memory for memory in core_first if memory.note not in room.chosen)
    next_best = list(itertools.islice(left_out, settings.catalogue_lines))
    return Selection(list(room.chosen.values()), next_best, len(ranked) - len(room.chosen) - len(next_best))


def core_tokens(in_scope: Iterable[Memory]) -> int:
    """Count the tokens that the core memories need. Past `prompt_tokens`, some are left out."""
    core = [memory for memory in in_scope if memory.is_core and _is_eligible(memory) and not memory.pinned]
    return sum(estimate_tokens(memory.line) for memory in core)


def _is_eligible(memory: Memory) -> bool:
    return memory.is_current or (memory.pinned and memory.status == DORMANT)


def _recent(ranked: Sequence[Memory], now: datetime) -> list[Memory]:
    """List what was said in the last fortnight: the useful, and then the passing, each newest first."""
    since = now - RECENT
    recent = [memory for memory in ranked if since <= memory.last_mentioned]
    recent.sort(key=lambda memory: (memory.importance != PASSING, memory.last_mentioned), reverse=True)
    return recent


def _by_priority(ranked: Iterable[Memory]) -> list[Memory]:
    """Take one of each kind and scope at a time, so that many facts cannot crowd out a project's few rules.

    What was learned from history comes after those, so that it displaces nothing, and the passing come last.
    """
    groups: defaultdict[tuple[str, bool], list[Memory]] = defaultdict(list)
    from_history = []
    passing = []
    for memory in ranked:
        if memory.importance == PASSING:
            passing.append(memory)
        elif memory.is_from_history:
            from_history.append(memory)
        else:
            groups[memory.kind, memory.scope == GLOBAL].append(memory)
    turns = itertools.zip_longest(*groups.values())
    return [memory for turn in turns for memory in turn if memory] + from_history + passing


def _least_tokens(note: NoteInfo) -> int:
    """Count what a memory's line takes without its time and remarks."""
    return estimate_tokens(f"{note.id} {one_line(note.view(memory_in).text)}")


class _Room:
    """The memories that have been chosen so far, and the tokens that they take."""

    def __init__(self, ordinary_lines: int) -> None:
        self.chosen: dict[NoteInfo, Memory] = {}
        self.used = 0
        self._ordinary_lines = ordinary_lines

    def fill(self, candidates: Iterable[Memory], tokens: float) -> None:
        """Add each of the candidates that still fits in so many more tokens."""
        limit = self.used + tokens
        for memory in candidates:
            # Once the room is nearly full, this spares rendering the line of each remaining memory.
            if self.used + memory.note.view(_least_tokens) > limit or memory.note in self.chosen:
                continue
            is_ordinary = group_of(memory) == "remembered"
            if is_ordinary and not self._ordinary_lines:
                continue
            cost = estimate_tokens(memory.line)
            if self.used + cost <= limit:
                self.chosen[memory.note] = memory
                self.used += cost
                self._ordinary_lines -= is_ordinary
