"""Choosing the memories for a prompt. It works on the memories alone, so a turn never waits for the index."""

import itertools
import math
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass

from vaultmem.notes.memories import LASTING, Memory, memory_in
from vaultmem.search.question import topic_words
from vaultmem.search.terms import required_terms, terms_of
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens

CHARACTER_WEIGHT = 0.35
GOOD_SHARE = 0.3
GROUPS = ("anchors", "lasting", "promised", "unfinished", "remembered")


@dataclass(frozen=True, slots=True)
class Choice:
    memory: Memory
    reason: str


def choose(
    candidates: Sequence[Memory],
    cue: str = "",
    *,
    fill: Sequence[Memory] = (),
    tokens: float = math.inf,
    count: float = math.inf,
    skip: Container[str] = (),
) -> list[Choice]:
    """The candidates that bear on the cue, best first, and then `fill`, as far as the budget goes.

    Anchors in `fill` are outside the budget of tokens.
    """
    chosen: dict[str, Choice] = {}
    for choice in [*_matches(cue, candidates), *(Choice(memory, group_of(memory)) for memory in fill)]:
        memory = choice.memory
        cost = 0 if choice.reason == "anchors" else estimate_tokens(memory.line)
        if memory.id not in skip and memory.id not in chosen and cost <= tokens and len(chosen) < count:
            chosen[memory.id] = choice
            tokens -= cost
    return list(chosen.values())


def group_of(memory: Memory) -> str:
    if memory.pinned or memory.status == LASTING:
        return "anchors" if memory.pinned else "lasting"
    return {"promise": "promised", "open": "unfinished"}.get(memory.kind, "remembered")


def by_turns(ranked: Sequence[Memory], ordinary: int) -> list[Memory]:
    """One of each group at a time, so that a long group cannot crowd the others out."""
    groups = [[memory for memory in ranked if group_of(memory) == group] for group in GROUPS]
    return list(filter(None, itertools.chain(*itertools.zip_longest(*groups[:-1], groups[-1][:ordinary]))))


def _weights(text: str) -> dict[str, float]:
    topical = topic_words(text)
    return dict.fromkeys(terms_of(topical), CHARACTER_WEIGHT) | dict.fromkeys(required_terms(topical), 1.0)


def _weights_of(note: NoteInfo) -> dict[str, float]:
    return _weights(note.view(memory_in).text)


def _matches(cue: str, candidates: Sequence[Memory]) -> list[Choice]:
    """A whole word is shared, and it is a fair share of either the memory or the cue."""
    asked = _weights(cue)
    sharing = [
        (m, own, shared) for m in candidates if (shared := asked.keys() & (own := m.note.view(_weights_of)))
    ]
    spread, found = Counter(term for _, _, shared in sharing for term in shared), []
    for memory, own, shared in sharing:
        # A term in many memories tells little about any one of them.
        score = sum(max(own[term], asked[term]) / max(math.log2(spread[term]) - 1, 1) for term in shared)
        if score >= max(1, GOOD_SHARE * min(sum(own.values()), sum(asked.values()))):
            found.append((score, Choice(memory, "shares " + ", ".join(sorted(shared)))))
    return [choice for _, choice in sorted(found, key=lambda match: match[0])[::-1]]
