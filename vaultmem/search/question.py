"""Reading a plain question: the terms to look for, whose words are meant, and when."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from vaultmem.search.dates import Period, period_in
from vaultmem.search.forms import forms_of
from vaultmem.search.terms import identifier_words, is_pair, search_form, stem, terms_of
from vaultmem.storage import templates
from vaultmem.translation import LANGUAGES as LANGUAGES

INNER_WEIGHT = 0.4  # a word inside an identifier of the question
MENDED_WEIGHT = 0.6  # it may have been no typo
PAIR_WEIGHT = 0.6  # a pair's characters count as well


@dataclass(frozen=True, slots=True)
class Sought:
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


@cache
def _pattern(name: str) -> re.Pattern[str]:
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
    return _pattern("filler").sub(" ", folded)


def topic_words(text: str) -> str:
    return without_filler(_pattern("commonplace").sub(" ", search_form(text)))


def read_question(text: str, now: datetime) -> Question:
    asked = search_form(text)
    folded = _pattern("preambles").sub(" ", asked)
    pronouns = [
        (match.start(), role) for role in ("user", "assistant") if (match := _pattern(role).search(folded))
    ]
    if period := period_in(folded, now):
        # "Yesterday" in an old message is another day, but a date written out may well be in the text.
        folded = _pattern("talking").sub(
            " ", folded.replace(period.words, " ") if period.is_relative else folded
        )
    acronyms = [] if text.isupper() else re.findall(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])", text)  # IT, US
    wording = " ".join([without_filler(folded), *map(search_form, acronyms)])
    if not period and not terms_in(wording):
        wording = asked
    terms = terms_in(wording)
    inner = (term for term in terms_in(without_filler(identifier_words(text))) if term not in terms)
    terms += tuple(Sought(term.forms, INNER_WEIGHT) for term in inner)
    return Question(wording, terms, min(pronouns)[1] if pronouns else "", period)


def with_words(question: Question, mended: Collection[str]) -> Question:
    terms = (Sought((stem(word),), MENDED_WEIGHT) for word in mended)
    return replace(question, wording=" ".join([question.wording, *mended]), terms=(*question.terms, *terms))
