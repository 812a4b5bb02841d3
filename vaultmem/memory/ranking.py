"""Which memories a text is about. It works on the memories alone, so a turn never waits for the index."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vaultmem.notes.memories import Memory, memory_in
from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, WORD, pairs, stem
from vaultmem.storage.catalog import NoteInfo

CHARACTER_WEIGHT = 0.35
GOOD_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Match:
    memory: Memory
    score: float
    is_good: bool
    """A whole word is shared, and it is a fair share of either the memory or the text."""


def _terms(text: str) -> dict[str, float]:
    topical = topic_words(text)
    terms = dict.fromkeys(map(stem, WORD.findall(topical)), 1.0)
    for run in RUN.findall(topical):
        terms |= dict.fromkeys(run, CHARACTER_WEIGHT) | dict.fromkeys(pairs(run) or [run], 1.0)
    return terms


def _terms_of(note: NoteInfo) -> dict[str, float]:
    return _terms(note.view(memory_in).text)


def matches(text: str, memories: Sequence[Memory]) -> list[Match]:
    """Those that share any term with the text, best first."""
    asked = _terms(text)
    sharing = [
        (memory, own, shared)
        for memory in memories
        if (shared := asked.keys() & (own := memory.note.view(_terms_of)).keys())
    ]
    spread = Counter(term for _, _, shared in sharing for term in shared)
    # A term in many memories tells little about any one of them.
    telling = {term: 1 / max(math.log2(count) - 1, 1) for term, count in spread.items()}
    asked_weight, found = sum(asked.values()), []
    for memory, own, shared in sharing:
        score = sum(max(own[term], asked[term]) * telling[term] for term in shared)
        found.append(Match(memory, score, score >= max(1, GOOD_SHARE * min(sum(own.values()), asked_weight))))
    return sorted(found, key=lambda match: (match.score, match.memory.created), reverse=True)


def related(text: str, memories: Sequence[Memory], count: int) -> list[Memory]:
    """What a model should see before it writes memories: the matches, what is still open, then the newest."""
    matching = [match.memory for match in matches(text, memories)]
    still_open = [
        memory for memory in reversed(memories) if memory.is_current and memory.kind in ("open", "promise")
    ]
    ordered = [*matching[: count * 2 // 3], *still_open, *matching, *reversed(memories)]
    return list({memory.id: memory for memory in ordered}.values())[:count]
