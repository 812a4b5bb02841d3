"""How common a text's terms are in the language, whatever the vault holds.

The measure is the Zipf scale: 3 is once in a million words, and 6 once in a thousand.
"""

import gzip
import math
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from vaultmem.search.forms import forms_of
from vaultmem.search.terms import RUN, pairs, stem, words_in

UNLISTED = 3.0
"""Of a word that is too rare for the lists."""
SMALL_NUMBER = 5.9
"""Of a number below 100. The same one turns up in sums, dates, sizes and prices that have nothing in common."""
THREE_DIGITS = 5.0
MORE_DIGITS = 4.0
ACCIDENTAL = 5.3
"""Of Chinese characters that are only a part of a word, or the end of one and the start of the next."""
LONGEST_CHINESE_WORD = 4

_CHINESE_NUMBER = re.compile("[一二两三四五六七八九][十百]|[十百][一二三四五六七八九]")


@cache
def _listed(language: str) -> dict[str, float]:
    """Read wordfreq's list of a language: a header, and then the words of each hundredth of the scale from 9 down.

    Importing wordfreq to do so would add 0.15 s to each command that matches a message.
    """
    package = find_spec("wordfreq")
    assert package and package.origin
    file = Path(package.origin).with_name("data") / f"small_{language}.msgpack.gz"
    _, *bands = msgspec.msgpack.decode(gzip.decompress(file.read_bytes()))
    return {word: 9 - place / 100 for place, words in enumerate(bands) for word in words}


def _of_word(word: str, language: str) -> float:
    return _listed(language).get(word, UNLISTED)


def of_terms(folded: str) -> dict[str, float]:
    """Give the commonness of each term of a text, by its base form. Of two uses, the rarer counts."""
    found: dict[str, float] = {}
    for term, as_word in (*_of_spaced_words(folded), *_of_chinese(folded)):
        commonness = SMALL_NUMBER if _CHINESE_NUMBER.fullmatch(term) else as_word
        found[term] = min(commonness, found.get(term, math.inf))
    return found


def _of_spaced_words(folded: str) -> Iterator[tuple[str, float]]:
    for word in words_in(folded):
        term = forms_of(stem(word))[0]
        if word.isdigit():
            yield term, _of_number(word)
        else:
            yield term, _of_word(word, "en")


def _of_number(digits: str) -> float:
    if len(digits) < 3:
        return SMALL_NUMBER
    return THREE_DIGITS if len(digits) == 3 else MORE_DIGITS


def _of_chinese(folded: str) -> Iterator[tuple[str, float]]:
    for run in RUN.findall(folded):
        previous = ""
        for word in _chinese_words(run):
            commonness = _of_word(word, "zh")
            if len(word) == 1:
                yield word, commonness
            else:
                # A text that has only the 世界 of 世界大战 shares a common word, and not a rare one.
                yield from ((pair, max(commonness, _listed("zh").get(pair, 0))) for pair in pairs(word))
                yield from ((character, max(commonness, ACCIDENTAL)) for character in word)
            if previous:
                yield previous[-1] + word[0], _of_joint(previous, word)
            previous = word


def _of_joint(first: str, second: str) -> float:
    """Judge the pair where two words meet. Two single characters are often a name, or a word that is not listed."""
    if len(first) == len(second) == 1:
        rarer = min(_of_word(first, "zh"), _of_word(second, "zh"))
        return max(rarer - 1, UNLISTED)
    return max(_of_word(first[-1] + second[0], "zh"), ACCIDENTAL)


def _chinese_words(run: str) -> Iterator[str]:
    """Split a run into words, taking the longest that is listed each time."""
    listed = _listed("zh")
    start = 0
    while start < len(run):
        candidates = (run[start : start + length] for length in range(LONGEST_CHINESE_WORD, 1, -1))
        word = next((each for each in candidates if each in listed), run[start])
        yield word
        start += len(word)
