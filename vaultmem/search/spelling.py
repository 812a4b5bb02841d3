"""Mending a word that the vault does not have."""

import re
from collections.abc import Callable, Iterator

from vaultmem.search.passage import NAMES, PARTS, TEXT
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.terms import stem, words_in

SHORTEST_WORD = 4
SHORTEST_TYPO = 5  # to be mended unasked; most shorter words are one letter from another
SHORTEST_FOR_TWO_SLIPS = 9
MAX_WORDS = 6
_QUERY_WORD = re.compile(r"(?<![\w:#\[/\\-])[A-Za-z]{4,30}(?![\w:/-])")


class Speller:
    """Corrects words from the allowed documents alone, so that it gives away none from another scope."""

    def __init__(self, snapshot: Snapshot, is_allowed: Callable[[int], object] | None) -> None:
        self._snapshot = snapshot
        self._is_allowed = is_allowed or (lambda _document: True)

    def _uses(self, word: str) -> Iterator[int]:
        """List the allowed documents that have a word. One may come more than once."""
        for field in (TEXT, NAMES, PARTS):
            yield from filter(self._is_allowed, self._snapshot.holders(field, stem(word)))

    def _slips_for(self, typed: str) -> list[str]:
        """List the words that a typed one could be a slip for, by how they begin.

        People seldom get the first letter wrong, and `paint` is no slip for `faint`.
        """
        swapped = typed[1] + typed[0]
        return list(self._snapshot.words_beginning(typed[0]) | self._snapshot.words_beginning(swapped))

    def mended(self, word: str) -> str | None:
        """Find the closest word that is there, and of several the commonest. None if this one is there."""
        is_plain_word = SHORTEST_WORD <= len(word) <= 30 and word.isascii() and word.isalpha()
        if not is_plain_word or next(self._uses(word), None) is not None:
            return None
        from rapidfuzz import process  # slow to import, and most questions have no unknown word
        from rapidfuzz.distance import OSA

        slips = 1 if len(word) < SHORTEST_FOR_TWO_SLIPS else 2
        close = process.extract(
            word, self._slips_for(word), scorer=OSA.distance, score_cutoff=slips, limit=None
        )
        ranked = []
        for known, distance, _ in close:
            uses = len(set(self._uses(known))) if known.isalpha() else 0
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
