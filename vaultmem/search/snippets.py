"""Finding where in a text the sought words stand, and cutting a snippet around them."""

from collections.abc import Sequence

from vaultmem.search.tokens import RUN, WORD, is_letter, pairs, stem
from vaultmem.text import fold, one_line

SNIPPET_CHARACTERS = 200
_MAX_PLACES = 8


def needle_for(folded: str) -> str:
    """What to look for in folded text. A stem's last letter is often not in the word, as in `happi`."""
    root = stem(folded) if WORD.fullmatch(folded) else folded
    return root[:-1] if len(root) > 3 and root[-1] in "ie" and WORD.fullmatch(root) else root


def needles_in(folded: str) -> list[str]:
    """For a question, of which any word or pair of characters may be there."""
    runs = [pair for run in RUN.findall(folded) for pair in pairs(run) or [run]]
    return list(dict.fromkeys([*runs, *map(needle_for, WORD.findall(folded))]))


def _aligned_fold(text: str) -> str:
    folded = fold(text)
    if len(folded) == len(text):
        return folded
    return text.translate({ord(character): (fold(character) + " ")[0] for character in set(text)})


def places(text: str, needles: Sequence[str]) -> list[tuple[int, int, str]]:
    """(start, end, needle) in order, a few for each needle. Words are taken whole."""
    folded, found = _aligned_fold(text), []
    for needle in needles:
        start, count = folded.find(needle), 0
        while start >= 0 and count < _MAX_PLACES:
            end = start + len(needle)
            word = WORD.match(folded, start)
            is_inside_word = word and is_letter(folded[start - 1 : start]) and is_letter(needle[0])
            if not is_inside_word and not (word and len(needle) <= 2 and word.end() > end):
                found.append((start, max(end, word.end() if word else 0), needle))
                count += 1
            start = folded.find(needle, end)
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
