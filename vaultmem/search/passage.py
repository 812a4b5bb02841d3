"""The unit of search: a note, or one message or observation in it.

Its facets are exact labels, for filters and for `tag:` and `[property]`.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from vaultmem.search.terms import index_terms, search_form
from vaultmem.text import digest

TEXT, NAMES, PARTS, FACETS = FIELDS = ("text", "names", "parts", "facets")
"""PARTS has the words inside identifiers, which only `recall` counts."""
PROBLEM = "problem"
MAX_TAG_DEPTH = 20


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
    keywords: str = ""
    """A memory is found by these too, but they are no part of its snippet."""

    def value_of(self, key: str) -> str:
        """Give one of its note's properties as text."""
        return " ".join(dict(self.properties).get(key, ()))


def facet(name: str, value: str) -> str:
    return f"{name}:{value}"


def property_facet(key: str, term: str = "") -> str:
    """Make the facet for having a property, or for having this term in its value."""
    return f"[{key}]{term}"


def facets_of(passage: Passage) -> Iterator[str]:
    """List a passage's facets. A nested tag also gives each tag above it."""
    yield facet("path", passage.path)
    for name in ("type", "role", "scope", "status"):
        if value := getattr(passage, name):
            yield facet(name, value)
    if passage.speaker:
        yield from (facet("speaker", term) for term in index_terms(passage.speaker))
    for tag in passage.tags:
        levels = search_form(tag).split("/")
        for depth in range(1, min(len(levels), MAX_TAG_DEPTH) + 1):
            yield facet("tag", "/".join(levels[:depth]))
    for key, values in passage.properties:
        yield property_facet(key)
        yield from (property_facet(key, term) for term in index_terms("\n".join(values)))
    if passage.problem:
        yield PROBLEM


def subject_terms(passage: Passage) -> list[str]:
    """List the terms in the names of a page's subject, or of those that a memory is filed under."""
    if passage.type not in ("subject", "memory"):
        return []
    names = "\n".join(passage.names) if passage.type == "subject" else passage.value_of("about")
    return index_terms(names, characters=False)


def number_for(text: str) -> int:
    """Make a number that stands for a text in a column of the index."""
    return int(digest(text, length=15), 16)
