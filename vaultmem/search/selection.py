"""From ranked passages to the few that are shown."""

import itertools
from collections.abc import Iterable, Iterator

from vaultmem.search.passage import Category, Passage

LOOK_AHEAD = 20


def distinct(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Keep the first passage of each hit. A long message is several passages, but one hit."""
    seen: set[str] = set()
    for passage in passages:
        identity = passage.id if passage.block else passage.path
        if identity not in seen:
            seen.add(identity)
            yield passage


def best(passages: Iterable[Passage], count: int) -> list[Passage]:
    """Choose the hits of `recall`: each text once, superseded after current, and tool output last."""
    ranked = _without_copies(distinct(passages))
    drawn = list(itertools.islice(ranked, count))
    if any(passage.category == Category.OUTDATED for passage in drawn):  # its successor may be just below
        below = itertools.islice(ranked, LOOK_AHEAD)
        beliefs = [passage for passage in below if passage.category == Category.BELIEF]
        drawn += beliefs[:1]
    current = [index for index, passage in enumerate(drawn) if passage.category == Category.BELIEF]
    last_current = max(current, default=0)

    def place(index: int) -> float:
        return max(index, last_current + 0.5) if drawn[index].category == Category.OUTDATED else index

    chosen = [drawn[index] for index in sorted(range(len(drawn)), key=place)][:count]
    return sorted(chosen, key=lambda passage: passage.category == Category.TOOL)


def _without_copies(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Drop the passages that repeat an earlier one, as an original repeats messages of its transcript.

    They are known by key or by text, since imported ones share no key. Two messages are never copies.
    """
    types_by_mark: dict[str, str] = {}
    for passage in passages:
        if passage.type not in ("message", "original"):
            yield passage
            continue
        marks = [passage.key or passage.id, passage.text]
        shown_as = {types_by_mark[mark] for mark in marks if mark in types_by_mark}
        is_copy = bool(shown_as) and "original" in (passage.type, *shown_as)
        if not is_copy:
            types_by_mark.update(dict.fromkeys(marks, passage.type))
            yield passage
