"""Mending a word that the vault does not have."""

import re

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
    """Tell whether a word may be a typo for another.

    People seldom get the first letter wrong, and `paint` is no slip for `faint`.
    """
    begins_alike = typed[0] == known[0]
    begins_swapped = typed[:2] == known[:2][::-1]
    return known.isalpha() and (begins_alike or begins_swapped)


class Speller:
    """Corrects words from the `allowed` documents alone, so that it gives away none from another scope."""

    def __init__(self, snapshot: Snapshot, allowed: set[int] | None) -> None:
        self._snapshot = snapshot
        self._allowed = allowed

    def _uses(self, word: str) -> int:
        """Count the allowed documents that have a word."""
        term = stem(word)
        if self._allowed is None and not self._snapshot.deleted:  # then no postings need be read
            count = sum(segment.frequency(term) for segment in self._snapshot.segments)
            if count:
                return count
        documents: set[int] = set()
        for field in (TEXT, NAMES, PARTS):
            documents.update(self._snapshot.counts(field, term))
        if self._allowed is not None:
            documents &= self._allowed
        return len(documents)

    def mended(self, word: str) -> str | None:
        """Find the closest word that is there, and of several the commonest. None if this one is there."""
        is_plain_word = SHORTEST_WORD <= len(word) <= 30 and word.isascii() and word.isalpha()
        if not is_plain_word or self._uses(word):
            return None
        slips = 1 if len(word) < SHORTEST_FOR_TWO_SLIPS else 2
        close = process.extract(word, self._snapshot.words, scorer=OSA.distance, score_cutoff=slips, limit=20)
        ranked = []
        for known, distance, _ in close:
            uses = self._uses(known) if _is_slip(word, known) else 0
            if uses:
                ranked.append((distance, -uses, known))
        return min(ranked)[-1] if ranked else None

    def typos_in(self, folded: str) -> dict[str, str]:
        """Find the first few misspelled words of a text, each with its correction."""
        typos = {}
        for word in dict.fromkeys(words_in(folded)):
            known = self.mended(word) if len(word) >= SHORTEST_TYPO else None
            if known:
                typos[word] = known
            if len(typos) == MAX_WORDS:
                break
        return typos

    def respelled(self, query: str) -> str:
        """Correct the first few plain words of a query, and leave its syntax as it is."""
        return _QUERY_WORD.sub(lambda word: self.mended(word[0].lower()) or word[0], query, count=MAX_WORDS)
