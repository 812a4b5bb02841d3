"""Turning text into terms, for the index and for every kind of matching.

Words are stemmed. Unspaced scripts give every character and every pair of neighbours, so that any run of
them can be found without a dictionary.
"""

import operator
import re
from collections import Counter
from functools import lru_cache

from whoosh.lang.porter2 import stem as porter_stem

from vaultmem.text import UNSPACED

MAX_TERM_CHARACTERS = 64

# `C++` and `C#` are not `C`. A symbol such as an emoji is a word by itself.
_LANGUAGE_NAME = r"[a-z](?:\+\+|#(?![a-z0-9]))"
WORD = re.compile(rf"{_LANGUAGE_NAME}|[^\W_{UNSPACED}]+|[\u2600-\u27bf\U0001f000-\U0001faff]")
RUN = re.compile(f"[{UNSPACED}]+")
_ASCII_WORD = re.compile(rf"{_LANGUAGE_NAME}|[a-z0-9]+")
_PLURAL_ACRONYM = re.compile(r"[b-df-hj-np-tv-xz]{2,3}u?(?<!s)s")  # LLMs, GPUs
_NUMBERED_NAME = re.compile(r"(?<![a-z0-9])([a-z]{3,})[0-9]+(?![a-z0-9])")  # iPhone15 is an iPhone


def is_letter(character: str) -> bool:
    """Of a spaced script, or a digit. A function, since each pattern with that class takes 4 ms to compile."""
    return character.isalnum() and not RUN.match(character)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    if len(word) > MAX_TERM_CHARACTERS:
        return word[:MAX_TERM_CHARACTERS]
    if _PLURAL_ACRONYM.fullmatch(word):
        return word[:-1]
    return str(porter_stem(word)) if word.isascii() and word.isalpha() else word


def pairs(run: str) -> list[str]:
    return list(map(operator.add, run, run[1:]))


def terms_of(folded: str, *, characters: bool = True) -> list[str]:
    """The one way to turn text into terms. Without `characters`, a run that has pairs gives only those."""
    if folded.isascii():
        return list(map(stem, _ASCII_WORD.findall(folded)))
    terms = list(map(stem, WORD.findall(folded)))
    for run in RUN.findall(folded):
        terms += run if characters or len(run) == 1 else ()
        terms += map(operator.add, run, run[1:])
    return terms


def is_pair(term: str) -> bool:
    return len(term) == 2 and bool(RUN.match(term))


def count_terms(folded: str) -> Counter[str]:
    """For the index."""
    return Counter([*terms_of(folded), *map(stem, _NUMBERED_NAME.findall(folded))])


def required_terms(folded: str) -> list[str]:
    """The terms that any text holding this one must have."""
    return list(dict.fromkeys(terms_of(folded, characters=False)))


@lru_cache(maxsize=1000)
def pattern_for(typed: str) -> re.Pattern[str]:
    """Any blanks stand for a space. Between Chinese and a Latin word, people type one or not."""
    pattern, last, is_spaced = "", "", False
    for character in typed:
        if character.isspace():
            is_spaced = True
            continue
        changes_script = last.isalnum() and character.isalnum() and is_letter(last) != is_letter(character)
        pattern += (r"\s*" if changes_script else r"\s+" if is_spaced else "") + re.escape(character)
        last, is_spaced = character, False
    return re.compile(pattern)
