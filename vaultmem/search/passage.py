"""The unit of search: a note, or one message or observation in it."""

from enum import IntEnum
from typing import NamedTuple

TEXT, NAMES, FACETS = FIELDS = ("text", "names", "facets")


class Category(IntEnum):
    """What ranking needs to know about a passage without reading it."""

    NOTE = 0
    MESSAGE = 1
    BELIEF = 2
    OUTDATED = 3
    ORIGINAL = 4
    TOOL = 5
    BOOKKEEPING = 6
    BLANK = 7
    """Stands for a note whose text is all in other passages."""


class Passage(NamedTuple):
    path: str
    title: str
    time: str
    """ISO 8601 with its offset."""
    text: str = ""
    names: tuple[str, ...] = ()
    """Title and aliases, which rank first."""
    type: str = "note"
    category: int = int(Category.NOTE)
    block: str = ""
    id: str = ""
    role: str = ""
    status: str = ""
    scope: str = ""
    speaker: str = ""
    key: str = ""
    """The same for a message in its transcript and in an original."""
    thread: str = ""
    position: int = 0
    """Orders the spoken messages of a thread; 0 for anything else."""
    tags: tuple[str, ...] = ()
    properties: tuple[tuple[str, tuple[str, ...]], ...] = ()
    problem: str = ""
