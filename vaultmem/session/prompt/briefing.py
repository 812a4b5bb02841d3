"""Choosing the memories of the system section, by whole entries within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmem.memory import priority
from vaultmem.memory.priority import GROUPS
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
    memories: list[Memory] = field(default_factory=list)
    """Those that were chosen, in full or for the catalogue."""
    shown: set[str] = field(default_factory=set)
    """The memories that are there in full."""
    mentioned: set[str] = field(default_factory=set)
    left_out: int = 0
    reasons: dict[str, str] = field(default_factory=dict)

    def take_out(self, memory: Memory) -> None:
        """Remove a memory that the section gives in another place."""
        if memory.id not in self.mentioned:
            self.left_out -= 1
        for lines in self.groups.values():
            lines[:] = [line for line in lines if not line.startswith(f"{memory.id} ")]


def brief(store: NoteStore, in_scope: Sequence[Memory], tokens: int) -> Briefing:
    """Choose the section's memories, and put them under their headings."""
    briefing = Briefing()
    selection = priority.select(store, in_scope, tokens)
    for memory in selection.chosen:
        group = priority.group_of(memory)
        briefing.groups[group].append(memory.line)
        briefing.shown.add(memory.id)
        briefing.reasons[memory.id] = marked("in the section ({reason})", reason=group)

    listed = selection.next_best
    for memory in listed:
        briefing.groups["catalogue"].append(
            f"{memory.id} {shorten(inline(memory.text), CATALOGUE_CHARACTERS)}"
        )
        if len(memory.text) <= CATALOGUE_CHARACTERS:
            briefing.shown.add(memory.id)
            briefing.reasons[memory.id] = marked("in the section (catalogue)")
    briefing.memories = selection.chosen + listed
    briefing.mentioned = briefing.shown | {memory.id for memory in listed}
    briefing.left_out = selection.left_out
    return briefing


def budget(store: NoteStore, window: int) -> int:
    """Give the tokens for the section's memories. Until the person sets them, a small window gets fewer."""
    tokens = store.settings.prompt_tokens
    if not window or store.is_set("prompt_tokens"):
        return tokens
    return min(tokens, round(WINDOW_SHARE * window))
