"""What tidying has done, kept as marks in a property of the memories.

Marks are written before a review's results, in a change set of their own, so an undo leaves them.
"""

from collections.abc import Iterable

from vaultmem.notes import memories
from vaultmem.notes.memories import IMPORTANCES, Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import digest
from vaultmem.translation import marked

PROPERTY = "tidying"
REPLACED = "replaced"

MERGED = marked("another memory says the same")
OVERTAKEN = marked("overtaken by a later memory")
"""The two reasons for which tidying supersedes a memory."""


def of(memory: Memory) -> list[str]:
    return memory.note.items(PROPERTY)


def add(store: NoteStore, memory: Memory, added: Iterable[str]) -> None:
    present = of(memories.get(store, memory.id))
    memories.update(store, memory, {PROPERTY: list(dict.fromkeys([*present, *added]))})


def for_review(subject_mark: str, memory: Memory) -> str:
    """Make the mark which says that a memory has been reviewed under one subject, in its present scope."""
    return "r" + digest(subject_mark, memory.scope, memory.id, length=5)


def for_importance(earlier: str) -> str:
    return f"was {earlier}"


def earlier_importance(memory: Memory) -> str:
    """Give the importance that a memory had before tidying changed it, which happens only once."""
    return next((level for level in IMPORTANCES if for_importance(level) in of(memory)), "")


def was_brought_back(memory: Memory) -> bool:
    """Tell whether tidying replaced a memory, and someone has undone that."""
    return memory.is_believed and REPLACED in of(memory)


def is_left_alone(memory: Memory) -> bool:
    """Tell whether the person has made a memory their own. Tidying then writes nothing to its note."""
    is_anchor = memory.pinned or memory.pin_proposed
    return memory.is_written_by_the_person or is_anchor or memory.kept or memory.is_importance_chosen
