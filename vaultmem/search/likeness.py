"""Finding passages that say nearly what a text says. It reads only a few lists of the index, and needs no numpy."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from vaultmem.search.forms import forms_of
from vaultmem.search.matcher import rarity
from vaultmem.search.passage import TEXT, Category, Passage, number_for
from vaultmem.search.segments.reading import Segment, Snapshot

MAX_TERMS = 40
CANDIDATES = 40
MIN_SHARED = {"observation": 2, "reflection": 2, "message": 4}
MIN_SHARE = {"observation": 0.45, "reflection": 0.45, "message": 0.6}
UNKNOWN_WEIGHT = 0.5  # a term that the vault lacks is often just another way to put it

Forms = tuple[str, ...]
"""The terms that count as one word."""


def alike(
    snapshot: Snapshot, terms: Sequence[str], own_threads: Iterable[str], is_wanted: Callable[[Passage], bool]
) -> list[Passage]:
    """Find the observations and messages that hold most of the terms, by rarity. Best first, then newest."""
    # A running session leaves many small segments, and each would cost a lookup for every term.
    own = set(map(number_for, own_threads))
    segments = [each for each in snapshot.segments if _may_hold(each, own)]
    weights, total = _weights(snapshot, segments, terms[:MAX_TERMS])
    scores, shared = _scores(snapshot, segments, weights, min(MIN_SHARE.values()) * total)
    candidates = [(score, document) for document, score in scores.items() if shared[document] > 1]
    found = []
    for score, document in heapq.nlargest(CANDIDATES, candidates):
        passage = snapshot.passage(document)
        is_clear = (
            shared[document] >= MIN_SHARED.get(passage.type, math.inf)
            and score >= MIN_SHARE[passage.type] * total
        )
        if is_clear and passage.role != "tool" and is_wanted(passage):
            found.append((score, passage.time, passage))
    return [passage for _, _, passage in sorted(found, reverse=True)]


def _weights(
    snapshot: Snapshot, segments: list[Segment], terms: Sequence[str]
) -> tuple[dict[Forms, float], float]:
    """Weigh the words that the segments have, and give the total weight of all that were asked for."""
    population = max(snapshot.size, CANDIDATES)
    weights = {}
    total = 0.0
    for forms in dict.fromkeys(map(forms_of, terms)):
        frequency = sum(segment.frequency(form) for segment in segments for form in forms)
        if frequency:
            weights[forms] = rarity(min(frequency, population), population)
            total += weights[forms]
        else:
            total += rarity(1, population) * UNKNOWN_WEIGHT
    return weights, total


def _scores(
    snapshot: Snapshot, segments: list[Segment], weights: dict[Forms, float], least: float
) -> tuple[dict[int, float], Counter[int]]:
    """Score the documents that reach `least`, and count the words that each holds.

    Rare words go first, so the long lists are seldom read.
    """
    scores: dict[int, float] = {}
    shared: Counter[int] = Counter()
    left = sum(weights.values())
    for forms in sorted(weights, key=lambda forms: -weights[forms]):
        if left < least and not scores:
            break
        gaining: set[int] = set()
        for form in forms:
            gaining.update(snapshot.counts(TEXT, form, segments))
        if left < least:  # too late for a document that has no score yet
            gaining.intersection_update(scores)
        shared.update(gaining)
        scores |= {document: scores.get(document, 0) + weights[forms] for document in gaining}
        left -= weights[forms]
        scores = {document: score for document, score in scores.items() if score + left >= least}
    return scores, shared


def _may_hold(segment: Segment, own_threads: set[int]) -> bool:
    """Tell whether a segment has a belief, or a message from another thread than these."""
    return any(
        category == Category.BELIEF or (category == Category.MESSAGE and thread not in own_threads)
        for category, thread in segment.kinds
    )
