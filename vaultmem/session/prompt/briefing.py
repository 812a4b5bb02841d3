"""Choosing what the system section says, by whole entries within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmem.memory import ranking, strength
from vaultmem.memory.ranking import GROUPS
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import inline, shorten
from vaultmem.translation import marked

CATALOGUE_CHARACTERS = 40
WINDOW_SHARE = 0.04


@dataclass(slots=True)
class Briefing:
    groups: dict[str, list[str]] = field(
        default_factory=lambda: {group: [] for group in (*GROUPS, "catalogue")}
    )
    shown: set[str] = field(default_factory=set)
    """The memories that are there in full."""
    mentioned: set[str] = field(default_factory=set)
    left_out: int = 0
    reasons: dict[str, str] = field(default_factory=dict)


def brief(store: NoteStore, in_scope: Sequence[Memory], tokens: int) -> Briefing:
    settings, briefing = store.settings, Briefing()
    current = [m for m in in_scope if m.is_current or (m.pinned and m.status == memories.DORMANT)]
    ranked = strength.strongest_first(current, strength.session_days(store), settings)
    for choice in ranking.choose(fill=ranking.by_turns(ranked, settings.remembered_lines), tokens=tokens):
        briefing.groups[choice.reason].append(choice.memory.line)
        briefing.shown.add(choice.memory.id)
        briefing.reasons[choice.memory.id] = marked("in the section ({reason})", reason=choice.reason)
    others = [memory for memory in ranked if memory.id not in briefing.shown]
    listed = others[: settings.catalogue_lines]
    briefing.groups["catalogue"] = [f"{m.id} {shorten(inline(m.text), CATALOGUE_CHARACTERS)}" for m in listed]
    briefing.shown |= {memory.id for memory in listed if len(memory.text) <= CATALOGUE_CHARACTERS}
    briefing.reasons |= {
        memory.id: marked("in the section (catalogue)") for memory in listed if memory.id in briefing.shown
    }
    briefing.mentioned = briefing.shown | {memory.id for memory in listed}
    briefing.left_out = len(others) - len(listed)
    return briefing


def budget(store: NoteStore, window: int) -> int:
    tokens = store.settings.prompt_tokens
    return (
        tokens if not window or store.is_set("prompt_tokens") else min(tokens, round(WINDOW_SHARE * window))
    )
