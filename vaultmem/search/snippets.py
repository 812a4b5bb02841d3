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
    """For a question, of which any word or pair of characters may be there."""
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
    if RUN.fullmatch(
        needle
    ):  # the commonest needle, and compiling a pattern for each would take most of the time
        start = folded.find(needle)
        while start >= 0:
            yield start, start + len(needle)
            start = folded.find(needle, start + len(needle))
        return
    if not WORD.fullmatch(needle):
        yield from (found.span() for found in pattern_for(needle).finditer(folded))
        return
    root = stem(needle)
    opening = root[:-1] if len(root) > 2 else root  # a stem's last letter may not be in the word: `happi`
    start = folded.find(opening)
    while start >= 0:
        word = None if is_letter(folded[start - 1 : start]) else WORD.match(folded, start)
        if word and root in (stem(word[0]), stem(word[0].rstrip("0123456789"))):
            yield word.span()
        start = folded.find(opening, start + 1)


def _places_of(folded: str, needle: str) -> list[tuple[int, int]]:
    """As a word, or else inside longer ones."""
    if (needle if RUN.fullmatch(needle) else needle[0]) not in folded:
        return []
    spans = list(islice(_spans(folded, needle), _MAX_PLACES))
    if not spans and len(needle) > 1 and needle in folded:
        spans = [found.span() for found in islice(re.finditer(re.escape(needle), folded), _MAX_PLACES)]
    return spans


def places(text: str, needles: Sequence[str]) -> list[tuple[int, int, str]]:
    """(start, end, needle) in order, a few for each needle. A word is found in any of its forms."""
    folded = text.lower() if text.isascii() else text.translate(_ALIGNED)
    found = ((*span, needle) for needle in needles for span in _places_of(folded, needle))
    return sorted(found)


def snippet(text: str, needles: Sequence[str], width: int = SNIPPET_CHARACTERS) -> str:
    """One line: the stretch that holds the most of the needles."""
    if len(text) <= width:
        return one_line(text)
    found = places(text, needles)
    best, most, ahead = 0, 0, 0
    for index, (start, _, _) in enumerate(found):
        while ahead < len(found) and found[ahead][0] < start + width * 0.7:
            ahead += 1
        if ahead - index > most and (distinct := len({place[2] for place in found[index:ahead]})) > most:
            best, most = start, distinct
    start = max(min(best - width // 5, len(text) - width), 0)
    if start and (space := text.find(" ", start, min(best, start + 15))) >= 0:
        start = space + 1
    end = start + width
    if end < len(text) and (space := text.rfind(" ", end - 15, end)) >= 0:
        end = space
    return ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
