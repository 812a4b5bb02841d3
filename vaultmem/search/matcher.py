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
    """The documents that may match, and those of them that match for certain."""

    possible: set[int]
    certain: set[int]


def rarity(documents_with_term: int, documents: int) -> float:
    """Weigh a term by how few documents have it: BM25's inverse document frequency."""
    return math.log(1 + (documents - documents_with_term + 0.5) / (documents_with_term + 0.5))


def newest_first(snapshot: Snapshot, filters: Filters) -> Iterator[Passage]:
    """List the passages that pass the filters, for when there is no query."""
    allowed = filters.allowed(snapshot)
    times = snapshot.numbers("time")
    categories = snapshot.numbers("category")
    positions = snapshot.numbers("position")
    documents = range(snapshot.size) if allowed is None else allowed
    live = [document for document in documents if document not in snapshot.deleted]
    for document in sorted(live, key=lambda each: (times[each], positions[each], each), reverse=True):
        is_listed = categories[document] not in (Category.BLANK, Category.BOOKKEEPING)
        if is_listed or "session" in filters.types:
            yield snapshot.passage(document)


def passages(snapshot: Snapshot, query: Node, filters: Filters) -> Iterator[Passage]:
    """List the matches, best first. Parts of words are looked for only once the whole words have run out."""
    seen: set[int] = set()
    queries = [query]
    if any(map(checking.may_be_part, wanted_terms(query))):
        queries.insert(0, with_whole_words(query))
    for node in queries:
        for document, passage in Matcher(snapshot, node).matches(filters, seen):
            seen.add(document)
            yield passage


class Matcher:
    """Runs one query against one snapshot."""

    def __init__(self, snapshot: Snapshot, query: Node) -> None:
        self._snapshot = snapshot
        self._query = query
        self._counts = lru_cache(maxsize=None)(snapshot.counts)
        self._candidates_by_node: dict[int, Candidates] = {}

    def matches(self, filters: Filters, seen: set[int]) -> Iterator[tuple[int, Passage]]:
        """List the matching documents that are not `seen`, best first, each with its passage."""
        possible = self._candidates(self._query).possible - seen
        allowed = filters.allowed(self._snapshot)
        if allowed is not None:
            possible &= allowed
        scores = self._scores(possible)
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
        possible = combine(*(each.possible for each in found))
        certain = combine(*(each.certain for each in found))
        return Candidates(possible, certain)

    def _term_candidates(self, term: Term) -> Candidates:
        if term.field == "tag":
            return _exactly(self._snapshot.having(facet("tag", term.text.lstrip("#").rstrip("/"))))
        if term.field in ("path", "file"):
            return _exactly(self._in_paths(term))
        if term.field.startswith("["):
            return self._value_candidates(term)
        found = [self._having(word, term.field) for word in required_terms(term.text)]
        possible = set.intersection(*found) if found else self._everything
        certain = possible if _is_settled_by_index(term) else set()
        if checking.may_be_part(term):
            possible = possible | self._holding(term.text, term.field)
        return Candidates(possible, certain)

    def _value_candidates(self, term: Term) -> Candidates:
        """Find the documents in which a property may have this value."""
        key = term.field[1:]
        words = required_terms(term.text)
        is_condition = not term.quoted and (term.text == "null" or checking.COMPARISON.match(term.text))
        if is_condition or not words:
            return Candidates(self._snapshot.having(property_facet(key)), set())
        possible = set.intersection(*(self._snapshot.having(property_facet(key, word)) for word in words))
        return Candidates(possible, possible if _is_settled_by_index(term) else set())

    def _regex_candidates(self, node: Regex) -> Candidates:
        if node.field in ("path", "file"):
            return _exactly(self._in_paths(node))
        literals = node.pattern.literals if node.field in ("", "content") else ()
        # The index knows only words with their accents and symbols folded, so other literals narrow nothing.
        plain = re.findall(f"[A-Za-z0-9]+|{RUN.pattern}", " ".join(literals))
        return Candidates(self._holding(search_form(" ".join(plain)), node.field), set())

    def _possible_within(self, node: Node | None) -> set[int]:
        """Find the documents in which one unit may match.

        A negation narrows nothing, since a line can lack a word that its note has.
        """
        if node is None or isinstance(node, Not):
            return self._everything
        if isinstance(node, All | AnyOf):
            combine = set.intersection if isinstance(node, All) else set.union
            return combine(*map(self._possible_within, node.operands))
        return self._candidates(node).possible

    def _holding(self, folded: str, field: str) -> set[int]:
        """Find the documents that may hold each word of a text, if only as part of a longer one."""
        found: list[set[int]] = []
        for run in RUN.findall(folded):
            found.extend(self._having(term, field) for term in required_terms(run))
        for part in filter(str.isalnum, words_in(folded)):
            terms = set(map(stem, self._snapshot.words_holding(part)))
            if len(terms) <= MAX_WORDS_LOOKED_UP:
                found.append(set().union(*(self._having(term, field) for term in terms)))
        return set.intersection(*found) if found else self._everything

    def _having(self, word: str, field: str) -> set[int]:
        """Find the documents with a term in their text, or, unless the field is `content`, in their names."""
        documents = set(self._counts(TEXT, word))
        if field != "content":
            documents.update(self._counts(NAMES, word))
        return documents

    def _in_paths(self, term: Term | Regex) -> set[int]:
        paths = self._snapshot.paths
        matching = {path for path in set(paths) if checking.is_in_path(term, path)}
        return {document for document in self._everything if paths[document] in matching}

    def _confirm(self, node: Node, document: int, passage: Passage, unit: str | None = None) -> bool:
        """Tell whether a node matches a passage, or only the given `unit` of its text."""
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
        """Score documents by BM25, lifting those whose names match into tiers above the rest."""
        scores = dict.fromkeys(documents, 0.0)
        terms = [term for term in wanted_terms(self._query) if term.field in ("", "content", "file")]
        words = dict.fromkeys(word for term in terms for word in required_terms(term.text))
        if scores and words:
            self._add_bm25(scores, documents, list(words))
            self._lift_partly_named(scores, terms)
            self._lift_named(scores, documents, terms)
        return scores

    def _add_bm25(self, scores: dict[int, float], documents: set[int], words: list[str]) -> None:
        lengths = self._snapshot.numbers("length")
        categories = self._snapshot.numbers("category")
        average = sum(lengths) / len(lengths) or 1
        population = self._snapshot.size - len(self._snapshot.deleted)
        for word in words:
            counts = self._counts(TEXT, word)
            weight = rarity(len(counts), population)
            for document in documents & counts.keys():
                damping = K1 * (1 - B + B * lengths[document] / average)
                share = counts[document] * (K1 + 1) / (counts[document] + damping)
                scores[document] += weight * share * _DISCOUNTS.get(categories[document], 1.0)

    def _lift_partly_named(self, scores: dict[int, float], terms: list[Term]) -> None:
        """Lift the notes whose file name holds a term, if only inside a longer word."""
        parts = [term.text for term in terms if term.field == "" and checking.may_be_part(term)]
        if not parts:
            return
        categories = self._snapshot.numbers("category")
        for document in scores:
            if categories[document] == Category.NOTE:
                name = self._folded_name(document)
                if any(part in name for part in parts):
                    scores[document] += TITLE_TIER

    def _lift_named(self, scores: dict[int, float], documents: set[int], terms: list[Term]) -> None:
        """Lift the documents that have a term in their names, and twice if it is the whole file name."""
        for term in terms:
            words = required_terms(term.text)
            if term.field == "content" or not words:
                continue
            for document in documents.intersection(*(self._counts(NAMES, word) for word in words)):
                tiers = 2 if self._folded_name(document) == f"{term.text}.md" else 1
                scores[document] += TITLE_TIER * tiers

    def _folded_name(self, document: int) -> str:
        return search_form(self._snapshot.paths[document].rpartition("/")[2])


def _is_settled_by_index(term: Term) -> bool:
    """Tell whether a term is one term of the index, so that no text need be read to confirm it."""
    if term.quoted or term.cased:
        return False
    is_short_run = len(term.text) <= 2 and RUN.fullmatch(term.text)
    return bool(is_short_run or WORD.fullmatch(term.text))


def _exactly(documents: set[int]) -> Candidates:
    return Candidates(documents, documents)
