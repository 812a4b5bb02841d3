"""Suggesting a spelling for a query that found nothing."""

import difflib
import re
from itertools import islice

from vaultmem.search.passage import TEXT
from vaultmem.search.segments import Snapshot
from vaultmem.search.terms import WORD, stem
from vaultmem.text import fold


def respelled(snapshot: Snapshot, query: str) -> str:
    """The query with each unknown English word replaced by the closest one in the vault."""

    def closest(match: re.Match[str]) -> str:
        word = match[0].lower()
        if snapshot.counts(TEXT, stem(word)):
            return match[0]
        known = snapshot.words_starting(word[0])
        close = difflib.get_close_matches(stem(word), known, 3, 0.75)
        close += difflib.get_close_matches(word, known)
        for term in close:
            # A stem is no word, so take one that a note spells out.
            for document in islice(snapshot.counts(TEXT, term), 1):
                words = WORD.findall(fold(snapshot.passage(document).text))
                written = next(found for found in words if stem(found) == term)
                if difflib.SequenceMatcher(None, word, written).ratio() >= 0.75:
                    return str(written)
        return match[0]

    return re.sub(r"(?<![\w:#\[/])[A-Za-z]{4,30}(?![\w:])", closest, query, count=6)
