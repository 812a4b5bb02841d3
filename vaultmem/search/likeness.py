"""Finding passages that say nearly what a text says. It reads only a few lists of the index, and needs no numpy."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from vaultmem.search.matcher import rarity
from vaultmem.search.passage import TEXT, Category, Passage, number_for
from vaultmem.search.segments.reading import Segment, Snapshot

MAX_TERMS = 40
CANDIDATES = 40
MIN_SHARED = {"observation": 2, "reflection": 2, "message": 4}
MIN_SHARE = {"observation": 0.45, "reflection": 0.45, "message": 0.6}
UNKNOWN_WEIGHT = 0.5  # a term that the vault lacks is often just another way to put it


def alike(
    snapshot: Snapshot, terms: Sequence[str], own_threads: Iterable[str], is_wanted: Callable[[Passage], bool]
) -> list[Passage]:
    """Observations and messages that hold most of the terms, by rarity. Best first, and then newest."""
    # A running session leaves many small segments, and each would cost a lookup for every term.
    own = set(map(number_for, own_threads))
    segments = [each for each in snapshot.segments if _may_hold(each, own)]
    weights: dict[str, float] = {}
    total = 0.0
    for term in terms[:MAX_TERMS]:
        frequency = sum(segment.frequency(term) for segment in segments)
        weight = rarity(frequency or 1, max(snapshot.size, CANDIDATES))
        weights |= {term: weight} if frequency else {}
        total += weight if frequency else weight * UNKNOWN_WEIGHT
    scores, shared = _scores(snapshot, segments, weights, min(MIN_SHARE.values()) * total)
    best = heapq.nlargest(CANDIDATES, ((score, d) for d, score in scores.items() if shared[d] > 1))
    found = []
    for score, document in best:
        passage = snapshot.passage(document)
        is_clear = (
            shared[document] >= MIN_SHARED.get(passage.type, math.inf)
            and score >= MIN_SHARE[passage.type] * total
        )
        if is_clear and passage.role != "tool" and is_wanted(passage):
            found.append((score, passage.time, passage))
    return [passage for _, _, passage in sorted(found, reverse=True)]


def _scores(
    snapshot: Snapshot, segments: list[Segment], weights: dict[str, float], least: float
) -> tuple[dict[int, float], Counter[int]]:
    """Of the documents that reach `least`. Rare terms go first, so the long lists are seldom read."""
    scores: dict[int, float] = {}
    shared: Counter[int] = Counter()
    left = sum(weights.values())
    for term in sorted(weights, key=lambda term: -weights[term]):
        if left < least and not scores:
            break
        having = snapshot.counts(TEXT, term, segments).keys()
        gaining = having if left >= least else having & scores.keys()
        shared.update(gaining)
        scores |= {document: scores.get(document, 0) + weights[term] for document in gaining}
        left -= weights[term]
        scores = {document: score for document, score in scores.items() if score + left >= least}
    return scores, shared


def _may_hold(segment: Segment, own_threads: set[int]) -> bool:
    return any(
        category == Category.BELIEF or (category == Category.MESSAGE and thread not in own_threads)
        for category, thread in segment.kinds
    )
