"""`search`: every term required, titles first, then by BM25.

The index has no positions. It gives the passages that may match, and anything but a single word is then
confirmed against their text, best first, until there are enough.
"""

import math
import operator
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from vaultmem.search.filters import Filters
from vaultmem.search.passage import NAMES, TEXT, Category, Passage, facet, property_facet
from vaultmem.search.query import All, HasProperty, Node, Not, Term, wanted_terms
from vaultmem.search.segments import Snapshot
from vaultmem.search.terms import RUN, WORD, is_letter, pattern_for, required_terms
from vaultmem.text import fold

K1, B = 1.2, 0.75
TITLE_TIER = 1000.0  # more than BM25 can give
_DISCOUNTS: dict[int, float] = {Category.OUTDATED: 0.5, Category.TOOL: 0.5, Category.BOOKKEEPING: 0.3}
_COMPARISON = re.compile(r"([<>]=?|(?=-?[0-9.]+$)) ?(.+)")  # a bare number is compared too
_COMPARE = {"": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}


class Candidates(NamedTuple):
    possible: set[int]
    certain: set[int]


def rarity(documents_with_term: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))


def newest_first(snapshot: Snapshot, filters: Filters) -> Iterator[Passage]:
    allowed = filters.allowed(snapshot)
    times, categories = snapshot.numbers("time"), snapshot.numbers("category")
    positions = snapshot.numbers("position")
    listed = [d for d in (range(snapshot.size) if allowed is None else allowed) if d not in snapshot.deleted]
    for document in sorted(listed, key=lambda d: (times[d], positions[d], d), reverse=True):
        is_listed = categories[document] not in (Category.BLANK, Category.BOOKKEEPING)
        if is_listed or "session" in filters.types:
            yield snapshot.passage(document)


class Matcher:
    """One query against one snapshot."""

    def __init__(self, snapshot: Snapshot, query: Node) -> None:
        self._snapshot = snapshot
        self._query = query
        self._counts = lru_cache(maxsize=None)(snapshot.counts)
        self._candidates_by_node: dict[int, Candidates] = {}

    def passages(self, filters: Filters) -> Iterator[Passage]:
        possible, allowed = self._candidates(self._query).possible, filters.allowed(self._snapshot)
        scores = self._scores(possible if allowed is None else possible & allowed)
        times = self._snapshot.numbers("time")
        for document in sorted(scores, key=lambda d: (scores[d], times[d]), reverse=True):
            passage = self._snapshot.passage(document)
            if self._confirm(self._query, document, passage):
                yield passage

    @cached_property
    def _everything(self) -> set[int]:
        categories = self._snapshot.numbers("category")
        filled = {document for document, category in enumerate(categories) if category != Category.BLANK}
        return filled - self._snapshot.deleted

    def _candidates(self, node: Node) -> Candidates:
        if id(node) not in self._candidates_by_node:
            self._candidates_by_node[id(node)] = self._find_candidates(node)
        return self._candidates_by_node[id(node)]

    def _find_candidates(self, node: Node) -> Candidates:
        if isinstance(node, Term):
            return self._term_candidates(node)
        if isinstance(node, HasProperty):
            return _exactly(self._snapshot.having(property_facet(node.key)))
        if isinstance(node, Not):
            possible, certain = self._candidates(node.operand)
            return Candidates(self._everything - certain, self._everything - possible)
        combine = set.intersection if isinstance(node, All) else set.union
        found = [self._candidates(operand) for operand in node.operands]
        return Candidates(combine(*(c.possible for c in found)), combine(*(c.certain for c in found)))

    def _term_candidates(self, term: Term) -> Candidates:
        if term.field == "tag":
            return _exactly(self._snapshot.having(facet("tag", term.text.lstrip("#").rstrip("/"))))
        if term.field in ("path", "file"):
            return _exactly(self._in_paths(term))
        needed = required_terms(term.text)
        is_one_term = bool(WORD.fullmatch(term.text) or (RUN.fullmatch(term.text) and len(term.text) <= 2))
        if term.field.startswith("["):
            is_special = not term.quoted and (term.text == "null" or _COMPARISON.match(term.text))
            wanted = [""] if is_special or not needed else needed
            found = [self._snapshot.having(property_facet(term.field[1:], word)) for word in wanted]
            is_one_term = is_one_term and not is_special
        else:
            found = [self._having(word, term.field) for word in needed] or [self._everything]
        possible = set.intersection(*found)
        return Candidates(possible, possible if is_one_term and not term.quoted else set())

    def _having(self, word: str, field: str) -> set[int]:
        return self._counts(TEXT, word).keys() | (() if field == "content" else self._counts(NAMES, word))

    def _in_paths(self, term: Term) -> set[int]:
        wanted, paths = term.text.replace("\\", "/"), self._snapshot.paths
        names = {path: path if term.field == "path" else path.rpartition("/")[2] for path in set(paths)}
        matching = {path for path, name in names.items() if wanted in fold(name)}
        return {document for document in self._everything if paths[document] in matching}

    def _confirm(self, node: Node, document: int, passage: Passage) -> bool:
        possible, certain = self._candidates(node)
        if document in certain or document not in possible:
            return document in certain
        if isinstance(node, Term):
            return _has_text(node, passage)
        if isinstance(node, Not):
            return not self._confirm(node.operand, document, passage)
        assert not isinstance(node, HasProperty)
        combine = all if isinstance(node, All) else any
        return combine(self._confirm(operand, document, passage) for operand in node.operands)

    def _scores(self, documents: set[int]) -> dict[int, float]:
        scores = dict.fromkeys(documents, 0.0)
        terms = [term for term in wanted_terms(self._query) if term.field in ("", "content", "file")]
        words = dict.fromkeys(word for term in terms for word in required_terms(term.text))
        if not (scores and words):
            return scores
        lengths, categories = self._snapshot.numbers("length"), self._snapshot.numbers("category")
        average = sum(lengths) / len(lengths) or 1
        for word in words:
            counts = self._counts(TEXT, word)
            weight = rarity(len(counts), self._snapshot.size - len(self._snapshot.deleted))
            for document in documents & counts.keys():
                damping = K1 * (1 - B + B * lengths[document] / average)
                share = counts[document] * (K1 + 1) / (counts[document] + damping)
                scores[document] += weight * share * _DISCOUNTS.get(categories[document], 1.0)
        for term in terms:
            if term.field != "content" and (needed := required_terms(term.text)):
                for document in documents.intersection(*(self._counts(NAMES, word) for word in needed)):
                    name = self._snapshot.paths[document].rpartition("/")[2]
                    scores[document] += TITLE_TIER * (1 + (fold(name) == f"{term.text}.md"))
        return scores


def _exactly(documents: set[int]) -> Candidates:
    return Candidates(documents, documents)


def _holds(folded: str, typed: str) -> bool:
    """And not as part of a longer word."""
    pattern = pattern_for(typed)
    found = pattern.search(folded)
    while found:
        start, end = found.span()
        edges = ((folded[start - 1 : start], typed[0]), (folded[end : end + 1], typed[-1]))
        if not any(is_letter(outer) and is_letter(inner) for outer, inner in edges):
            return True
        found = pattern.search(folded, start + 1)
    return False


def _has_text(term: Term, passage: Passage) -> bool:
    if not term.field.startswith("["):
        texts = (passage.text, passage.keywords, *(() if term.field == "content" else passage.names))
        return any(_holds(fold(text), term.text) for text in texts)
    values = [fold(value).strip() for value in dict(passage.properties)[term.field[1:]]]
    if term.quoted:
        return term.text in values
    if term.text == "null":
        return not values
    if comparison := _COMPARISON.match(term.text):
        return any(_compares(value, *comparison.groups()) for value in values)
    return any(_holds(value, term.text) for value in values)


def _compares(value: str, sign: str, limit: str) -> bool:
    try:
        return bool(_COMPARE[sign](float(value), float(limit)))
    except ValueError:  # text, or an ISO date, which compares as text
        if not sign:
            return _holds(value, limit)
        return bool(re.match(r"\d{4}-", value) and _COMPARE[sign](value[: len(limit)], limit))
