"""Reading a plain question: the terms to look for, whose words are meant, and when."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from vaultmem.search.dates import Period, period_in
from vaultmem.search.forms import forms_of
from vaultmem.search.names import Named
from vaultmem.search.terms import identifier_words, is_pair, search_form, stem, terms_of
from vaultmem.storage import templates
from vaultmem.translation import LANGUAGES as LANGUAGES

INNER_WEIGHT = 0.4  # a word inside an identifier of the question
MENDED_WEIGHT = 0.6  # it may have been no typo
PAIR_WEIGHT = 0.6  # a pair's characters count as well

_ACRONYM = re.compile(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])")  # IT and US are no filler


@dataclass(frozen=True, slots=True)
class Sought:
    """One word to look for, and how much it counts."""

    forms: tuple[str, ...]
    """Index terms that count as the same word."""
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Question:
    wording: str
    """Folded, and without the words that only make it a question."""
    terms: tuple[Sought, ...]
    role: str = ""
    period: Period | None = None
    subjects: tuple[Named, ...] = ()


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """Compile one list of `questions.toml`, from every language. English entries match only whole words."""
    listed = [entry for language in LANGUAGES for entry in templates.data(language, "questions")[name]]
    words = "|".join(sorted((entry for entry in listed if entry.isascii()), key=len, reverse=True))
    runs = "|".join(entry for entry in listed if not entry.isascii())
    return re.compile(rf"(?<![a-z0-9_])(?:{words})(?![a-z0-9_]|\+\+|#|-\d)|{runs}")


def terms_in(folded: str) -> tuple[Sought, ...]:
    """List what to look for, each word once."""
    sought = []
    for term in terms_of(folded):
        weight = PAIR_WEIGHT if is_pair(term) else 1.0
        sought.append(Sought(forms_of(term), weight))
    return tuple(dict.fromkeys(sought))


def without_filler(folded: str) -> str:
    """Blank out the words that only make a text a question."""
    return _pattern("filler").sub(" ", folded)


def topic_words(text: str) -> str:
    """Fold a text, and blank out the words that do not say what it is about."""
    return without_filler(_pattern("commonplace").sub(" ", search_form(text)))


def read_question(text: str, now: datetime) -> Question:
    """Work out what a plain question looks for, whose words it means, and when."""
    asked = search_form(text)
    folded = _pattern("preambles").sub(" ", asked)
    role = _first_role(folded)
    period = period_in(folded, now)
    if period:
        # "Yesterday" in an old message is another day, but a date written out may well be in the text.
        if period.is_relative:
            folded = folded.replace(period.words, " ")
        folded = _pattern("talking").sub(" ", folded)
    acronyms = [] if text.isupper() else _ACRONYM.findall(text)
    wording = " ".join([without_filler(folded), *map(search_form, acronyms)])
    if not period and not terms_in(wording):
        wording = asked
    terms = terms_in(wording)
    inner = terms_in(without_filler(identifier_words(text)))
    terms += tuple(Sought(term.forms, INNER_WEIGHT) for term in inner if term not in terms)
    return Question(wording, terms, role, period)


def _first_role(folded: str) -> str:
    """Tell whom a question's first pronoun means: the user, the assistant, or nobody."""
    pronouns = []
    for role in ("user", "assistant"):
        if match := _pattern(role).search(folded):
            pronouns.append((match.start(), role))
    return min(pronouns)[1] if pronouns else ""


def with_words(question: Question, mended: Collection[str]) -> Question:
    """Add the corrected spellings of a question's typos to what it looks for."""
    terms = (Sought((stem(word),), MENDED_WEIGHT) for word in mended)
    return replace(question, wording=" ".join([question.wording, *mended]), terms=(*question.terms, *terms))
