"""Choosing the memories for a prompt. It works on the memories alone, so a turn never waits for the index."""

import itertools
import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

from vaultmem.memory.relevance import Match
from vaultmem.notes.memories import LASTING, Memory
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens
from vaultmem.translation import marked

GROUPS = ("anchors", "lasting", "promised", "unfinished", "avoided", "lessons", "remembered")


@dataclass(frozen=True, slots=True)
class Choice:
    memory: Memory
    reason: str


def choose(
    matches: Sequence[Match] = (),
    *,
    fill: Sequence[Memory] = (),
    tokens: float = math.inf,
    count: float = math.inf,
    skip: Container[str] = (),
) -> list[Choice]:
    """The matches, and then `fill`, as far as the budget goes.

    Anchors in `fill` are outside the budget of tokens.
    """
    chosen: dict[NoteInfo, Choice] = {}
    matching = (Choice(m.memory, marked("matches {words}", words=", ".join(m.words))) for m in matches)
    for choice in itertools.chain(matching, (Choice(memory, group_of(memory)) for memory in fill)):
        if len(chosen) >= count:
            break
        memory = choice.memory
        cost = 0 if choice.reason == "anchors" else estimate_tokens(memory.line)
        if memory.id not in skip and memory.note not in chosen and cost <= tokens:
            chosen[memory.note] = choice
            tokens -= cost
    return list(chosen.values())


def group_of(memory: Memory) -> str:
    if memory.pinned or memory.status == LASTING:
        return "anchors" if memory.pinned else "lasting"
    if memory.is_dropped_topic:
        return "avoided"
    return {"promise": "promised", "open": "unfinished", "lesson": "lessons"}.get(memory.kind, "remembered")


def by_turns(ranked: Sequence[Memory], ordinary: int) -> list[Memory]:
    """One of each group at a time, so that a long group cannot crowd the others out."""
    groups = [[memory for memory in ranked if group_of(memory) == group] for group in GROUPS]
    return list(filter(None, itertools.chain(*itertools.zip_longest(*groups[:-1], groups[-1][:ordinary]))))
