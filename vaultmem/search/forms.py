"""English words whose forms stemming does not bring together, such as "buy" and "bought"."""

from collections.abc import Iterable
from functools import cache

from vaultmem.search.terms import stem
from vaultmem.storage import templates


@cache
def _groups_by_form() -> dict[str, tuple[str, ...]]:
    groups = {}
    for line in templates.data("en", "questions")["irregular"]:
        group = tuple(stem(word) for word in line.split())
        for form in group:
            groups[form] = group
    return groups


def forms_of(term: str) -> tuple[str, ...]:
    """List the terms that count as the same word as this one, with the base form first."""
    return _groups_by_form().get(term, (term,))


def base_forms(terms: Iterable[str]) -> set[str]:
    """Reduce terms to their base forms, so that two sets of them can be compared without the index."""
    return {forms_of(term)[0] for term in terms}
