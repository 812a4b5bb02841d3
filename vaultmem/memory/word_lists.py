"""Recognising the phrases in `templates/*/word_lists.toml`. The lists of all languages apply at once."""

import re
from functools import cache

from vaultmem.search.terms import search_form
from vaultmem.storage import templates
from vaultmem.translation import LANGUAGES as LANGUAGES

LOOKED_AT_CHARACTERS = 4000

MAX_CLAUSE_CHARACTERS = 100
_QUOTED = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_REPORTED = re.compile(
    r'[“「"][^”」"\n]*[”」"]|[他她]们?(?:[跟对和]我)?[说讲][:,][^.。!?\n]*|\b(?:s?he|they) (?:said|says)[:,][^.!?\n]*'
)
_CLAUSE = re.compile(r"\w(?:[\w'-]|(?<=[a-z']) (?=\w)| (?=[a-z]))*")
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))+[.!?。！？]?")


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Compile a list. An English phrase matches only whole words."""
    choices = []
    for language in LANGUAGES:
        for phrase in templates.data(language, "word_lists")[name]:
            choices.append(rf"(?<![a-z])(?:{phrase})(?![a-z])" if phrase.isascii() else f"(?:{phrase})")
    return re.compile("|".join(choices))


def has(name: str, text: str) -> bool:
    return bool(pattern(name).search(search_form(text[:LOOKED_AT_CHARACTERS]).strip()))


def is_wholly(name: str, text: str) -> bool:
    return bool(pattern(name).fullmatch(search_form(text).strip().rstrip(".。")))


def sentences(text: str) -> list[str]:
    """List a text's own sentences, without what it quotes or shows as code."""
    return [found.strip() for found in _SENTENCE.findall(_QUOTED.sub("", text[:LOOKED_AT_CHARACTERS]))]


def sentence_with(name: str, text: str) -> str:
    return next((sentence for sentence in sentences(text) if has(name, sentence)), "")


def is_question(text: str) -> bool:
    return "?" in search_form(text) or has("question", text)


def clauses(text: str) -> list[str]:
    """List a text's folded clauses, without what it reports others as saying. In Chinese, a space also ends one."""
    own = search_form(_QUOTED.sub("", text[:LOOKED_AT_CHARACTERS]))
    return _CLAUSE.findall(_REPORTED.sub(",", own))


@cache
def _clause_pattern(name: str) -> re.Pattern[str]:
    openers, core, closers = (pattern(each).pattern for each in ("openers", name, "closers"))
    return re.compile(f"(?:(?:{openers}) ?){{0,6}}(?:{core})(?: ?(?:{closers})){{0,4}}")


def clause_is(name: str, clause: str) -> re.Match[str] | None:
    """Match a phrase that is what the clause says, and not merely in it."""
    return _clause_pattern(name).fullmatch(clause) if len(clause) <= MAX_CLAUSE_CHARACTERS else None
