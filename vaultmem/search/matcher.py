"""`search`: every term required. Whole words come before parts of words, then titles first, then by BM25.

The index has no positions. It gives the passages that may match, and anything but a single word is then
confirmed against their text, best first, until there are enough.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from vaultmem.search import checking
from vaultmem.search.filters import Filters
from vaultmem.search.passage import NAMES, TEXT, Category, Passage, facet, property_facet
from vaultmem.search.query import (
    All,
    AnyOf,
    HasProperty,
    Node,
    Not,
    Regex,
    Term,
    Within,
    wanted_terms,
    with_whole_words,
)
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.terms import RUN, WORD, required_terms, search_form, stem, words_in

K1, B = 1.2, 0.75
MAX_WORDS_LOOKED_UP = 400  # with more words that hold a part, reading the passages is quicker
TITLE_TIER = 1000.0  # more than BM25 can give
_DISCOUNTS: dict[int, float] = {Category.OUTDATED: 0.5, Category.TOOL: 0.5, Category.BOOKKEEPING: 0.3}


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


def passages(snapshot: Snapshot, query: Node, filters: Filters) -> Iterator[Passage]:
    """Parts of words are looked for only once the whole words have run out."""
    seen: set[int] = set()
    has_parts = any(map(checking.may_be_part, wanted_terms(query)))
    for node in (with_whole_words(query), query) if has_parts else (query,):
        for document, passage in Matcher(snapshot, node).matches(filters, seen):
            seen.add(document)
            yield passage


class Matcher:
    """One query against one snapshot."""

    def __init__(self, snapshot: Snapshot, query: Node) -> None:
        self._snapshot = snapshot
        self._query = query
        self._counts = lru_cache(maxsize=None)(snapshot.counts)
        self._candidates_by_node: dict[int, Candidates] = {}

    def matches(self, filters: Filters, seen: set[int]) -> Iterator[tuple[int, Passage]]:
        possible, allowed = self._candidates(self._query).possible, filters.allowed(self._snapshot)
        scores = self._scores((possible if allowed is None else possible & allowed) - seen)
        times = self._snapshot.numbers("time")
        for document in sorted(scores, key=lambda d: (scores[d], times[d]), reverse=True):
            passage = self._snapshot.passage(document)
            if self._confirm(self._query, document, passage):
                yield document, passage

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
        if isinstance(node, Regex):
            return self._regex_candidates(node)
        if isinstance(node, Within):
            return Candidates(self._possible_within(node.operand), set())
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
            is_special = not term.quoted and (term.text == "null" or checking.COMPARISON.match(term.text))
            wanted = [""] if is_special or not needed else needed
            found = [self._snapshot.having(property_facet(term.field[1:], word)) for word in wanted]
            is_one_term = is_one_term and not is_special
        else:
            found = [self._having(word, term.field) for word in needed] or [self._everything]
        possible = set.intersection(*found)
        certain = possible if is_one_term and not (term.quoted or term.cased) else set()
        if checking.may_be_part(term):
            possible = possible | self._holding(term.text, term.field)
        return Candidates(possible, certain)

    def _regex_candidates(self, node: Regex) -> Candidates:
        if node.field in ("path", "file"):
            return _exactly(self._in_paths(node))
        literals = node.pattern.literals if node.field in ("", "content") else ()
        # The index knows only words with their accents and symbols folded, so other literals narrow nothing.
        plain = re.findall(f"[A-Za-z0-9]+|{RUN.pattern}", " ".join(literals))
        return Candidates(self._holding(search_form(" ".join(plain)), node.field), set())

    def _possible_within(self, node: Node | None) -> set[int]:
        """One line can lack a word that its note has."""
        if node is None or isinstance(node, Not):
            return self._everything
        if isinstance(node, All | AnyOf):
            combine = set.intersection if isinstance(node, All) else set.union
            return combine(*map(self._possible_within, node.operands))
        return self._candidates(node).possible

    def _holding(self, folded: str, field: str) -> set[int]:
        """The documents that may hold each word of a text, if only as part of a longer one."""
        found = [self._having(term, field) for run in RUN.findall(folded) for term in required_terms(run)]
        for part in words_in(folded):
            terms = set(map(stem, self._snapshot.words_holding(part))) if part.isalnum() else None
            if terms is not None and len(terms) <= MAX_WORDS_LOOKED_UP:
                found.append(set().union(*(self._having(term, field) for term in terms)))
        return set.intersection(*found) if found else self._everything

    def _having(self, word: str, field: str) -> set[int]:
        return self._counts(TEXT, word).keys() | (() if field == "content" else self._counts(NAMES, word))

    def _in_paths(self, term: Term | Regex) -> set[int]:
        paths = self._snapshot.paths
        matching = {path for path in set(paths) if checking.is_in_path(term, path)}
        return {document for document in self._everything if paths[document] in matching}

    def _confirm(self, node: Node, document: int, passage: Passage, unit: str | None = None) -> bool:
        """In the passage, or only in one `unit` of its text."""
        if isinstance(node, Not):
            return not self._confirm(node.operand, document, passage, unit)
        if isinstance(node, All | AnyOf):
            combine = all if isinstance(node, All) else any
            return combine(self._confirm(operand, document, passage, unit) for operand in node.operands)
        possible, certain = self._candidates(node)
        if document not in possible or isinstance(node, HasProperty):
            return document in possible
        if isinstance(node, Within):
            from vaultmem.search.units import units_of

            units = units_of(passage.text if unit is None else unit, node.unit)
            return any(
                not node.operand or self._confirm(node.operand, document, passage, each) for each in units
            )
        if unit is not None and node.field in ("", "content"):
            return checking.is_in_text(node, unit)
        return document in certain or checking.is_in_passage(node, passage)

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
        if parts := [term.text for term in terms if term.field == "" and checking.may_be_part(term)]:
            for document in documents:
                name = search_form(self._snapshot.paths[document].rpartition("/")[2])
                is_named = categories[document] == Category.NOTE and any(part in name for part in parts)
                scores[document] += TITLE_TIER * is_named
        for term in terms:
            if term.field != "content" and (needed := required_terms(term.text)):
                for document in documents.intersection(*(self._counts(NAMES, word) for word in needed)):
                    name = self._snapshot.paths[document].rpartition("/")[2]
                    scores[document] += TITLE_TIER * (1 + (search_form(name) == f"{term.text}.md"))
        return scores


def _exactly(documents: set[int]) -> Candidates:
    return Candidates(documents, documents)
