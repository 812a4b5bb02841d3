"""Reading a plain question: the terms to look for, whose words are meant, and when."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

from vaultmem.search.dates import Period, Tense
from vaultmem.search.forms import forms_of
from vaultmem.search.names import Named
from vaultmem.search.periods import days_coming, period_asked, period_hinted
from vaultmem.search.terms import identifier_words, is_pair, search_form, stem, terms_of
from vaultmem.storage import templates
from vaultmem.translation import LANGUAGES as LANGUAGES

INNER_WEIGHT = 0.4  # a word inside an identifier of the question
MENDED_WEIGHT = 0.6  # it may have been no typo
PAIR_WEIGHT = 0.6  # a pair's characters count as well

_NEVER = "(?!)"
_ACRONYM = re.compile(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])")  # IT and US are no filler


class Sought(NamedTuple):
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
    topic: tuple[Sought, ...] = ()
    """The terms that say what it is about. "What did I do last week?" has none."""
    wants_latest: bool = False
    wants_unfinished: bool = False
    wants_beginning: bool = False
    """It asks how long the two have known each other."""


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """Compile one list of `questions.toml`, from every language. English entries match only whole words."""
    listed = [entry for language in LANGUAGES for entry in templates.data(language, "questions")[name]]
    words = "|".join(sorted((entry for entry in listed if entry.isascii()), key=len, reverse=True))
    runs = "|".join(entry for entry in listed if not entry.isascii())
    return re.compile(rf"(?<![a-z0-9_])(?:{words or _NEVER})(?![a-z0-9_]|\+\+|#|-\d)|{runs or _NEVER}")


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
    tense = _tense_of(folded)
    period = period_asked(folded, now, tense) or _period_alone(folded, now, tense)
    undated = folded.replace(period.words, " ") if period else folded
    topic = _topic_in(undated) + terms_in(search_form(" ".join(_acronyms_in(text))))
    wants_unfinished = _is_only("unfinished", undated)
    wants_beginning = _is_only("beginning", undated)
    if wants_unfinished or wants_beginning:
        topic = ()
    wants_latest = bool(topic and _pattern("latest").search(undated))
    if topic and period and _pattern("latest").fullmatch(period.words):  # "lately" sets no bounds
        period, wants_latest = None, True
    if wants_latest:
        folded = _pattern("telling").sub(" ", _pattern("latest").sub(" ", folded))
    if not (period or topic or wants_unfinished) and tense == Tense.FUTURE:
        period = days_coming(now)
    if period:
        # "Yesterday" in an old message is another day, but a date written out may well be in the text.
        if period.is_relative and period.words:
            folded = folded.replace(period.words, " ")
        folded = _pattern("talking").sub(" ", folded)
    wording = " ".join([without_filler(folded), *map(search_form, _acronyms_in(text))])
    terms = terms_in(wording)
    if not period and not terms:
        wording, terms = asked, terms_in(asked)
    if period or wants_latest:
        terms = _without_particles(terms)
    if inner_words := identifier_words(text):
        inner = terms_in(without_filler(inner_words))
        terms += tuple(Sought(term.forms, INNER_WEIGHT) for term in inner if term not in terms)
    return Question(
        wording,
        terms,
        role,
        period,
        topic=topic,
        wants_latest=wants_latest,
        wants_unfinished=wants_unfinished,
        wants_beginning=wants_beginning,
    )


def only_asks(text: str) -> bool:
    """Tell whether a message ends as a question, and so is unlikely to be news."""
    return bool(_pattern("asking").search(search_form(text).strip()))


def _period_alone(folded: str, now: datetime, tense: Tense) -> Period | None:
    """Find a loosely named period, if the question asks about nothing else."""
    period = period_hinted(folded, now, tense)
    if not period:
        return None
    rest = folded.replace(period.words, " ")
    is_a_question = tense != Tense.UNKNOWN or _pattern("talking").search(rest)  # "3.11" alone is a search
    return period if is_a_question and not _topic_in(rest) else None


def _acronyms_in(text: str) -> list[str]:
    return [] if text.isupper() else _ACRONYM.findall(text)


def _tense_of(folded: str) -> Tense:
    if _pattern("past").search(folded):
        return Tense.PAST
    return Tense.FUTURE if _pattern("future").search(folded) else Tense.UNKNOWN


def _topic_in(undated: str) -> tuple[Sought, ...]:
    """List the terms that are left without the words that any question about a time may have."""
    for name in ("latest", "talking", "general", "telling", "filler"):
        undated = _pattern(name).sub(" ", undated)
    return _without_particles(terms_in(undated))


def _without_particles(terms: tuple[Sought, ...]) -> tuple[Sought, ...]:
    """Drop the terms that are only particles. As a part of a word, such a character stays in its pairs."""
    is_particle = _pattern("particles").fullmatch
    return tuple(term for term in terms if not is_particle(term.forms[0]))


def _is_only(name: str, undated: str) -> bool:
    """Tell whether a question has a phrase of one list, and no topic besides."""
    rest, count = _pattern(name).subn(" ", undated)
    return bool(count) and not _topic_in(rest)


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
