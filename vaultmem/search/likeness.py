"""Finding passages that say nearly what a text says. It reads only a few lists of the index, and needs no numpy."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from vaultmem.search.matcher import rarity
from vaultmem.search.passage import TEXT, Passage
from vaultmem.search.segments import Snapshot

MAX_TERMS = 40
CANDIDATES = 40
MIN_SHARED = {"observation": 2, "reflection": 2, "message": 4}
MIN_SHARE = {"observation": 0.45, "reflection": 0.45, "message": 0.6}
UNKNOWN_WEIGHT = 0.5  # a term that the vault lacks is often just another way to put it


def alike(snapshot: Snapshot, terms: Sequence[str], is_wanted: Callable[[Passage], bool]) -> list[Passage]:
    """Observations and messages that hold most of the terms, by rarity. Best first, and then newest."""
    population = snapshot.size - len(snapshot.deleted)
    scores: defaultdict[int, float] = defaultdict(float)
    shared: Counter[int] = Counter()
    total = 0.0
    for term in terms[:MAX_TERMS]:
        documents = snapshot.counts(TEXT, term)
        weight = rarity(len(documents) or 1, max(population, CANDIDATES))
        total += weight if documents else weight * UNKNOWN_WEIGHT
        shared.update(documents.keys())
        for document in documents:
            scores[document] += weight
    least = min(MIN_SHARE.values()) * total
    best = heapq.nlargest(
        CANDIDATES, ((score, d) for d, score in scores.items() if score >= least and shared[d] > 1)
    )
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
