"""Finding the paragraphs of the person's own notes that clearly bear on a message.

The index narrows the notes to a few. A paragraph must then hold the message's telling words by itself, helped
only by its heading and its note's title, since a long note holds most words somewhere.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from vaultmem.search import commonness
from vaultmem.search.forms import base_forms, forms_of
from vaultmem.search.matcher import rarity
from vaultmem.search.passage import NAMES, TEXT, Passage, facet
from vaultmem.search.question import topic_words
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.terms import RUN, identifier_words, index_terms, is_pair, search_form, terms_of

MOST_TERMS = 60
NOTES_READ = 6
PARAGRAPHS_READ = 40  # of each note
MOST_EXCERPTS = 2
EXCERPT_CHARACTERS = 320
MIN_POPULATION = 50  # among a few notes, no word is common

# On the Zipf scale: a word this common is no evidence, and one this rare counts in full.
COMMON_WORD = 5.8
RARE_WORD = 4.0
PAIR_SHARE = 0.7  # the pairs of a Chinese word overlap

MIN_WORDS = 2
MIN_SCORE = 1.2
MIN_SHARE = 0.45
"""Of all that the message's words weigh."""
AMPLE_SCORE = 2.2
"""Enough with a smaller share, as in a message that also speaks of other things."""
MIN_SHARE_IF_AMPLE = 0.15
RUNNER_UP_SHARE = 0.85

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
_FENCE = re.compile(r"(?:`{3,}|~{3,})[^`]*")
_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[。！？\n])|(?<=[.!?] )")


class Excerpt(NamedTuple):
    path: str
    heading: str
    text: str


def telling_terms(message: str) -> dict[str, float]:
    """Weigh a message's terms by how rare they are in the language."""
    text = f"{message}\n{identifier_words(message)}"
    zipfs = commonness.of_terms(search_form(text))
    weights = {}
    for term in sorted(base_forms(terms_of(topic_words(text)))):
        zipf = zipfs.get(term, commonness.UNLISTED)
        if len(term) > 1 and zipf < COMMON_WORD:
            evidence = min((COMMON_WORD - zipf) / (COMMON_WORD - RARE_WORD), 1)
            weights[term] = evidence * (PAIR_SHARE if is_pair(term) else 1)
    return {term: weights[term] for term in heapq.nlargest(MOST_TERMS, weights, key=weights.__getitem__)}


def bearing_on(snapshot: Snapshot, terms: dict[str, float], may_read: Callable[[str], bool]) -> list[Excerpt]:
    """Find the best excerpts for `telling_terms`, in the notes whose paths may be read."""
    notes = snapshot.having(facet("type", "note"))
    population = max(len(notes), MIN_POPULATION)
    weights = {}
    held: defaultdict[int, set[str]] = defaultdict(set)
    for term, evidence in terms.items():
        holding = notes & _documents_with(snapshot, term)
        spread = rarity(max(len(holding), 1), population) / rarity(1, population)
        weights[term] = evidence * math.sqrt(spread)
        for document in holding:
            held[document].add(term)

    scores = {document: _score(shared, weights) for document, shared in held.items()}
    readable = [
        document for document, score in scores.items() if score and may_read(snapshot.paths[document])
    ]
    found = []
    for document in heapq.nlargest(NOTES_READ, readable, key=scores.__getitem__):
        found += _scored_excerpts(snapshot.passage(document), held[document], weights)
    best = heapq.nlargest(MOST_EXCERPTS, found)
    return [excerpt for score, excerpt in best if score >= RUNNER_UP_SHARE * best[0][0]]


def excerpts_of(note: Passage) -> Iterator[Excerpt]:
    """Split a note into short pieces. A note with a problem has none: it may be a damaged private record."""
    if note.problem:
        return
    values = "\n".join(value for _, values in note.properties for value in values)
    body = _COMMENT.sub("", note.text.removesuffix(values))
    for heading, paragraph in _paragraphs(body):
        for piece in _pieces(paragraph):
            yield Excerpt(note.path, heading, piece)


def _documents_with(snapshot: Snapshot, term: str) -> set[int]:
    found: set[int] = set()
    for form in forms_of(term):
        found.update(snapshot.counts(TEXT, form), snapshot.counts(NAMES, form))
    return found


def _score(shared: set[str], weights: dict[str, float]) -> float:
    """Add up what the shared terms weigh. It is 0 unless they make a clear match."""
    score = math.fsum(weights[term] for term in shared)
    if score < MIN_SCORE or _count_words(shared) < MIN_WORDS:
        return 0
    least_share = MIN_SHARE_IF_AMPLE if score >= AMPLE_SCORE else MIN_SHARE
    return score if score >= least_share * sum(weights.values()) else 0


def _count_words(terms: set[str]) -> int:
    """Count words, taking two Chinese characters as one, so that overlapping pairs do not count twice."""
    paired = set(filter(is_pair, terms))
    return len(terms - paired) + len(set("".join(paired))) // 2


def _scored_excerpts(note: Passage, held: set[str], weights: dict[str, float]) -> list[tuple[float, Excerpt]]:
    """Score those of a note's excerpts that match clearly."""
    spellings = [form if RUN.match(form) else form[: max(len(form) - 2, 3)] for form in _all_forms(held)]

    def rough_count(excerpt: Excerpt) -> int:
        text = f"{excerpt.heading} {excerpt.text}".lower()
        return sum(spelling in text for spelling in spellings)

    # Splitting all of a long note into terms would take longer than a turn waits.
    likely = heapq.nlargest(PARAGRAPHS_READ, excerpts_of(note), key=rough_count)
    scored = []
    for excerpt in likely:
        own = held & _terms_in(excerpt.text)
        around = held & _terms_in("\n".join([*note.names, excerpt.heading]))
        if own and (score := _score(own | around, weights)):
            scored.append((score, excerpt))
    return scored


def _all_forms(terms: set[str]) -> set[str]:
    return {form for term in terms for form in forms_of(term)}


@lru_cache(maxsize=1024)
def _terms_in(text: str) -> frozenset[str]:
    return frozenset(base_forms(index_terms(f"{text}\n{identifier_words(text)}", characters=False)))


def _paragraphs(body: str) -> Iterator[tuple[str, str]]:
    """List each paragraph after the heading that it stands under."""
    heading = ""
    lines: list[str] = []
    is_outside = True
    for line in body.split("\n"):
        if _FENCE.fullmatch(line.strip()):  # in a block of code, # starts a comment
            is_outside = not is_outside
        found = _HEADING.match(line) if is_outside else None
        if found or (is_outside and not line.strip()):
            yield heading, "\n".join(lines)
            lines = []
        else:
            lines.append(line.rstrip())
        if found:
            heading = found[1].strip()
    yield heading, "\n".join(lines)


def _pieces(paragraph: str) -> Iterator[str]:
    """Cut a long paragraph between sentences, and a sentence only if it is too long by itself."""
    piece = ""
    for sentence in _SENTENCE_END.split(paragraph):
        for start in range(0, len(sentence), EXCERPT_CHARACTERS):
            part = sentence[start : start + EXCERPT_CHARACTERS]
            if len(piece) + len(part) > EXCERPT_CHARACTERS:
                yield piece.strip()
                piece = ""
            piece += part
    if piece.strip():
        yield piece.strip()
