"""Choosing what the system section says, by whole entries within a budget."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vaultmem.memory import strength
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import estimate_tokens, one_line, shorten

CATALOGUE_CHARACTERS = 40
GROUPS = ("anchors", "lasting", "promised", "unfinished", "remembered")

_FRAME_TAG = re.compile(r"<(?=\s*/?\s*(?:vaultmem|system|compacted))", re.IGNORECASE)


def inline(text: str) -> str:
    """Stored text as one line that cannot close our frame, or open one of the host's."""
    return _FRAME_TAG.sub("‹", one_line(text))


def line_of(memory: Memory) -> str:
    dated = f" ({memory.created:%Y-%m-%d})" if memory.kind in ("event", "open", "promise") else ""
    return f"{memory.id}{dated} {inline(memory.text)}"


def within_budget(lines: Iterable[str], tokens: int) -> list[str]:
    """The first lines that fit."""
    totals = 0
    kept = []
    for line in lines:
        if (totals := totals + estimate_tokens(line)) > tokens:
            break
        kept.append(line)
    return kept


@dataclass(slots=True)
class Briefing:
    groups: dict[str, list[str]] = field(
        default_factory=lambda: {group: [] for group in (*GROUPS, "catalogue")}
    )
    shown: set[str] = field(default_factory=set)
    """The memories that are there in full."""
    mentioned: set[str] = field(default_factory=set)
    left_out: int = 0


def _group_of(memory: Memory) -> str:
    if memory.pinned:
        return "anchors"
    if memory.status == memories.LASTING:
        return "lasting"
    return {"promise": "promised", "open": "unfinished"}.get(memory.kind, "remembered")


def brief(store: NoteStore, in_reach: Sequence[Memory]) -> Briefing:
    settings, briefing = store.settings, Briefing()
    current = [m for m in in_reach if m.is_current or (m.pinned and m.status == memories.DORMANT)]
    ranked = strength.strongest_first(current, strength.session_days(store), settings)
    grouped = {group: [memory for memory in ranked if _group_of(memory) == group] for group in GROUPS}
    grouped["remembered"] = grouped["remembered"][: settings.remembered_lines]
    anchors, room = grouped.pop("anchors"), settings.prompt_tokens
    # By turns, so that one long group cannot crowd the others out. Anchors are outside the budget.
    for memory in [*anchors, *filter(None, itertools.chain(*itertools.zip_longest(*grouped.values())))]:
        cost = 0 if memory.pinned else estimate_tokens(line_of(memory))
        if cost <= room:
            room -= cost
            briefing.groups[_group_of(memory)].append(line_of(memory))
            briefing.shown.add(memory.id)
    others = [memory for memory in ranked if memory.id not in briefing.shown]
    listed = others[: settings.catalogue_lines]
    briefing.groups["catalogue"] = [f"{m.id} {shorten(inline(m.text), CATALOGUE_CHARACTERS)}" for m in listed]
    briefing.shown |= {memory.id for memory in listed if len(memory.text) <= CATALOGUE_CHARACTERS}
    briefing.mentioned = briefing.shown | {memory.id for memory in listed}
    briefing.left_out = len(others) - len(listed)
    return briefing
