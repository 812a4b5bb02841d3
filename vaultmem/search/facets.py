"""Exact labels on a passage, for filters and for `tag:` and `[property]`."""

from collections.abc import Iterator

from vaultmem.search.passage import Passage
from vaultmem.search.terms import count_terms
from vaultmem.text import fold

PROBLEM = "problem"


def facet(name: str, value: str) -> str:
    return f"{name}:{value}"


def property_facet(key: str, term: str = "") -> str:
    return f"[{key}]{term}"


def facets_of(passage: Passage) -> Iterator[str]:
    yield facet("path", passage.path)
    for name in ("type", "role", "scope"):
        if value := getattr(passage, name):
            yield facet(name, value)
    if passage.speaker:
        yield from (facet("speaker", term) for term in count_terms(fold(passage.speaker)))
    for tag in passage.tags:
        levels = fold(tag).split("/")
        yield from (facet("tag", "/".join(levels[:depth])) for depth in range(1, min(len(levels), 20) + 1))
    for key, values in passage.properties:
        yield property_facet(key)
        yield from (property_facet(key, term) for term in count_terms(fold("\n".join(values))))
    if passage.problem:
        yield PROBLEM
