"""Finding where in a text the sought words stand, and cutting a snippet around them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from vaultmem.search.chinese import simplified
from vaultmem.search.terms import RUN, WORD, is_letter, pairs, pattern_for, search_form, stem
from vaultmem.text import one_line

SNIPPET_CHARACTERS = 200
_MAX_PLACES = 8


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


def _spans(folded: str, needle: str) -> Iterator[tuple[int, int]]:
    """Find where a run, a word or a phrase stands."""
    if RUN.fullmatch(needle):
        return _run_spans(folded, needle)
    if WORD.fullmatch(needle):
        return _word_spans(folded, needle)
    return (found.span() for found in pattern_for(needle).finditer(folded))


def _run_spans(folded: str, run: str) -> Iterator[tuple[int, int]]:
    """Find a run without a pattern. It is the commonest needle, and compiling would take most of the time."""
    start = folded.find(run)
    while start >= 0:
        yield start, start + len(run)
        start = folded.find(run, start + len(run))


def _word_spans(folded: str, needle: str) -> Iterator[tuple[int, int]]:
    """Find the words with the same stem, with or without a number at the end."""
    root = stem(needle)
    opening = root[:-1] if len(root) > 2 else root  # a stem's last letter may not be in the word: `happi`
    start = folded.find(opening)
    while start >= 0:
        word = None if is_letter(folded[start - 1 : start]) else WORD.match(folded, start)
        if word and root in (stem(word[0]), stem(word[0].rstrip("0123456789"))):
            yield word.span()
        start = folded.find(opening, start + 1)


def _places_of(folded: str, needle: str) -> list[tuple[int, int]]:
    """Find the first few places of a needle: as a word, or else inside longer ones."""
    in_every_form = needle if RUN.fullmatch(needle) else needle[0]
    if in_every_form not in folded:
        return []
    spans = list(islice(_spans(folded, needle), _MAX_PLACES))
    if not spans and len(needle) > 1 and needle in folded:
        spans = [found.span() for found in islice(re.finditer(re.escape(needle), folded), _MAX_PLACES)]
    return spans


def places(text: str, needles: Sequence[str]) -> list[tuple[int, int, str]]:
    """List (start, end, needle) in order, a few for each needle. A word is found in any of its forms."""
    folded = text.lower() if text.isascii() else text.translate(_ALIGNED)
    found = ((*span, needle) for needle in needles for span in _places_of(folded, needle))
    return sorted(found)


def snippet(text: str, needles: Sequence[str], width: int = SNIPPET_CHARACTERS) -> str:
    """Cut out the stretch that holds the most of the needles, as one line and at blanks if it can."""
    if len(text) <= width:
        return one_line(text)
    best = _densest_place(places(text, needles), width * 0.7)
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
