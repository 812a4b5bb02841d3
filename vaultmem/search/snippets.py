"""Finding where in a text the sought words stand, and cutting a snippet around them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

from vaultmem.search.chinese import simplified
from vaultmem.search.terms import RUN, WORD, is_letter, pairs, pattern_for, search_form, stem
from vaultmem.text import one_line

SNIPPET_CHARACTERS = 200
_MAX_PLACES = 8

Spans = list[tuple[int, int]]


def needles_in(folded: str) -> list[str]:
    """List the words and pairs of characters of a question, any of which may be in a hit."""
    runs = [pair for run in RUN.findall(folded) for pair in pairs(run) or [run]]
    return list(dict.fromkeys([*runs, *WORD.findall(folded)]))


class _Aligned(dict[int, str]):
    """Each character's search form, cut or padded to one character."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        form = simplified(character) if "\u4e00" <= character <= "\u9fff" else search_form(character)
        self[code] = (form + " ")[0]
        return self[code]


_ALIGNED = _Aligned()


def _inner_spans(folded: str, needle: str) -> Spans:
    """Find a needle wherever it stands. It needs no pattern, and compiling would take most of the time."""
    spans: Spans = []
    start = folded.find(needle)
    while start >= 0 and len(spans) < _MAX_PLACES:
        spans.append((start, start + len(needle)))
        start = folded.find(needle, start + len(needle))
    return spans


def _word_spans(folded: str, needle: str) -> Spans:
    """Find the words with the same stem, with or without a number at the end."""
    spans: Spans = []
    root = stem(needle)
    opening = root[:-1] if len(root) > 2 else root  # a stem's last letter may not be in the word: `happi`
    start = folded.find(opening)
    while start >= 0 and len(spans) < _MAX_PLACES:
        word = None if is_letter(folded[start - 1 : start]) else WORD.match(folded, start)
        if word and (stem(word[0]) == root or stem(word[0].rstrip("0123456789")) == root):
            spans.append(word.span())
        start = folded.find(opening, start + 1)
    return spans


def _phrase_spans(folded: str, needle: str) -> Spans:
    if needle[0] not in folded:
        return []
    return [found.span() for found in islice(pattern_for(needle).finditer(folded), _MAX_PLACES)]


@lru_cache(maxsize=1000)
def _finder_for(needle: str) -> Callable[[str, str], Spans]:
    """Choose how to find the first few places of a run, a word or a phrase."""
    if RUN.fullmatch(needle):
        return _inner_spans
    return _word_spans if WORD.fullmatch(needle) else _phrase_spans


def places(text: str, needles: Sequence[str]) -> list[tuple[int, int, str]]:
    """List (start, end, needle) in order, a few for each needle. A word is found in any of its forms."""
    folded = text.lower() if text.isascii() else text.translate(_ALIGNED)
    found = []
    for needle in needles:
        spans = _finder_for(needle)(folded, needle)
        if not spans and len(needle) > 1 and needle in folded:  # only inside longer words
            spans = _inner_spans(folded, needle)
        for start, end in spans:
            found.append((start, end, needle))
    return sorted(found)


def snippet(text: str, needles: Sequence[str], width: int = SNIPPET_CHARACTERS) -> str:
    """Cut out the stretch that holds the most of the needles, as one line and at blanks if it can."""
    if len(text) <= width:
        return one_line(text)
    best = _densest_place(places(text, needles), width * 0.7) if needles else 0
    start = max(min(best - width // 5, len(text) - width), 0)
    if start:
        space = text.find(" ", start, min(best, start + 15))
        if space >= 0:
            start = space + 1
    end = start + width
    if end < len(text):
        space = text.rfind(" ", end - 15, end)
        if space >= 0:
            end = space
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    return opening + one_line(text[start:end]) + closing


def _densest_place(found: list[tuple[int, int, str]], reach: float) -> int:
    """Find the first place that has the most different needles within `reach` after it."""
    best = 0
    most = 0
    ahead = 0
    for index, (start, _, _) in enumerate(found):
        while ahead < len(found) and found[ahead][0] < start + reach:
            ahead += 1
        if ahead - index <= most:
            continue
        distinct = len({needle for _, _, needle in found[index:ahead]})
        if distinct > most:
            best = start
            most = distinct
    return best
