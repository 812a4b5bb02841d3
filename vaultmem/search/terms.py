"""Turning text into terms, for the index and for every kind of matching.

Words are stemmed. Unspaced scripts give every character and every pair of neighbours, so that any run of
them can be found without a dictionary.
"""

import operator
import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from whoosh.lang.porter2 import stem as porter_stem

from vaultmem.search.chinese import simplified
from vaultmem.text import UNSPACED, fold

MAX_TERM_CHARACTERS = 64

# `C++` and `C#` are not `C`. A symbol such as an emoji is a word by itself.
_LANGUAGE_NAME = r"[a-z](?:\+\+|#(?![a-z0-9]))"
WORD = re.compile(rf"{_LANGUAGE_NAME}|[^\W_{UNSPACED}]+|[\u2600-\u27bf\U0001f000-\U0001faff]")
RUN = re.compile(f"[{UNSPACED}]+")
_ASCII_WORD = re.compile(rf"{_LANGUAGE_NAME}|[a-z0-9]+")
_PLURAL_ACRONYM = re.compile(r"[b-df-hj-np-tv-xz]{2,3}u?(?<!s)s")  # LLMs, GPUs
_NUMBERED_NAME = re.compile(r"([a-z]{3,})[0-9]+")  # iPhone15 is an iPhone
_INNER_CAPITAL = re.compile(r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{2})(?=[a-z]{2}))")
_FULL_WIDTH_LETTER = re.compile("[Ａ-Ｚａ-ｚ]")
_IDENTIFIER = re.compile(r"[A-Za-z0-9]+")
_IDENTIFIER_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z]{2})")
MAX_IDENTIFIER_CHARACTERS = 50  # longer ones are keys and encoded data


def search_form(text: str) -> str:
    """Remove the differences that searching ignores. What this package calls `folded` has this form."""
    return simplified(fold(text))


def identifier_words(text: str) -> str:
    """Give the words inside camelCase names: `use invoice exporter` for `useInvoiceExporter`."""
    if not text.isascii() and _FULL_WIDTH_LETTER.search(text):
        text = unicodedata.normalize("NFKC", text)
    if not _INNER_CAPITAL.search(text):
        return ""
    names = (name for name in _IDENTIFIER.findall(text) if len(name) <= MAX_IDENTIFIER_CHARACTERS)
    camel_case = " ".join(filter(_INNER_CAPITAL.search, names))
    return " ".join(_IDENTIFIER_PART.findall(camel_case)).lower()


def is_letter(character: str) -> bool:
    """Tell whether a character is a digit, or a letter of a spaced script.

    It is a function, since each pattern with that class takes 4 ms to compile.
    """
    return character.isalnum() and not RUN.match(character)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Reduce an English word to its stem. Any other word is only cut to length."""
    if len(word) > MAX_TERM_CHARACTERS:
        return word[:MAX_TERM_CHARACTERS]
    if _PLURAL_ACRONYM.fullmatch(word):
        return word[:-1]
    return str(porter_stem(word)) if word.isascii() and word.isalpha() else word


def pairs(run: str) -> list[str]:
    """List each two neighbouring characters of a run."""
    return list(map(operator.add, run, run[1:]))


def words_in(folded: str) -> list[str]:
    """List the words of spaced scripts, as they are spelled."""
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    return WORD.findall(RUN.sub(" ", folded))  # it is slow to fail at each character of a run


def _terms(words: list[str], folded: str, *, characters: bool) -> list[str]:
    """List the stems of a text's words, and then the terms of its unspaced runs."""
    terms = list(map(stem, words))
    if folded.isascii():
        return terms
    for run in RUN.findall(folded):
        if characters or len(run) == 1:
            terms.extend(run)
        terms.extend(map(operator.add, run, run[1:]))
    return terms


def terms_of(folded: str, *, characters: bool = True) -> list[str]:
    """List the terms that a text asks for. Without `characters`, a run that has pairs gives only those."""
    return _terms(words_in(folded), folded, characters=characters)


def is_pair(term: str) -> bool:
    """Tell whether a term is two characters of an unspaced script."""
    return len(term) == 2 and bool(RUN.match(term))


def index_terms(text: str, vocabulary: set[str] | None = None, *, characters: bool = True) -> list[str]:
    """List the terms by which a text is found, one for each occurrence.

    They are those of `terms_of`, and each numbered name without its number. The words, as they are
    spelled, are added to `vocabulary`.
    """
    folded = search_form(text)
    words = words_in(folded)
    if vocabulary is not None:
        vocabulary.update(words)
    terms = _terms(words, folded, characters=characters)
    for word in filterfalse(str.isalpha, words):
        if numbered := _NUMBERED_NAME.fullmatch(word):
            terms.append(stem(numbered[1]))
    return terms


def required_terms(folded: str) -> list[str]:
    """List the terms that any text holding this one must have."""
    return list(dict.fromkeys(terms_of(folded, characters=False)))


@lru_cache(maxsize=1000)
def pattern_for(typed: str) -> re.Pattern[str]:
    """Compile a pattern that finds typed text, with any blanks for a space.

    Between Chinese and a Latin word the space is optional, since people type one or not.
    """
    pattern = ""
    last = ""
    is_spaced = False
    for character in typed:
        if character.isspace():
            is_spaced = True
            continue
        changes_script = last.isalnum() and character.isalnum() and is_letter(last) != is_letter(character)
        if changes_script:
            pattern += r"\s*"
        elif is_spaced:
            pattern += r"\s+"
        pattern += re.escape(character)
        last = character
        is_spaced = False
    return re.compile(pattern)
