"""Mending a word that the vault does not have."""

import re
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from vaultmem.search.passage import NAMES, PARTS, TEXT
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.terms import stem, words_in

SHORTEST_WORD = 4
SHORTEST_TYPO = 5  # to be mended unasked; most shorter words are one letter from another
SHORTEST_FOR_TWO_SLIPS = 9
MAX_WORDS = 6
_QUERY_WORD = re.compile(r"(?<![\w:#\[/\\-])[A-Za-z]{4,30}(?![\w:/-])")


def _is_slip(typed: str, known: str) -> bool:
    """People seldom get the first letter wrong, and `paint` is no slip for `faint`."""
    return known.isalpha() and (typed[0] == known[0] or typed[:2] == known[1::-1])


class Speller:
    """It knows only the documents in `allowed`, so that it gives away no word from another scope."""

    def __init__(self, snapshot: Snapshot, allowed: set[int] | None) -> None:
        self._snapshot = snapshot
        self._allowed = allowed

    def _uses(self, word: str) -> int:
        sees_all = self._allowed is None and not self._snapshot.deleted  # then no postings need be read
        if sees_all and (count := sum(each.frequency(stem(word)) for each in self._snapshot.segments)):
            return count
        documents = set[int]().union(
            *(self._snapshot.counts(field, stem(word)) for field in (TEXT, NAMES, PARTS))
        )
        return len(documents if self._allowed is None else documents & self._allowed)

    def mended(self, word: str) -> str | None:
        """The closest word that is there, and of several the commonest. None if the word itself is there."""
        if not (SHORTEST_WORD <= len(word) <= 30 and word.isascii() and word.isalpha()) or self._uses(word):
            return None
        slips = 1 if len(word) < SHORTEST_FOR_TWO_SLIPS else 2
        close = process.extract(word, self._snapshot.words, scorer=OSA.distance, score_cutoff=slips, limit=20)
        ranked = sorted(
            (distance, -self._uses(known), known) for known, distance, _ in close if _is_slip(word, known)
        )
        return next((known for _, uses, known in ranked if uses), None)

    def typos_in(self, folded: str) -> dict[str, str]:
        found = (
            (word, self.mended(word))
            for word in dict.fromkeys(words_in(folded))
            if len(word) >= SHORTEST_TYPO
        )
        return dict(islice(((word, known) for word, known in found if known), MAX_WORDS))

    def respelled(self, query: str) -> str:
        return _QUERY_WORD.sub(lambda word: self.mended(word[0].lower()) or word[0], query, count=MAX_WORDS)
