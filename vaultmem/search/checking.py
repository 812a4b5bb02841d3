"""Checking one term of a query against the text itself."""

import operator
import re
import unicodedata
from collections.abc import Sequence

from vaultmem.search.passage import Passage
from vaultmem.search.query import Regex, Term
from vaultmem.search.terms import WORD, index_terms, is_letter, pattern_for, search_form, stem, words_in

COMPARISON = re.compile(r"([<>]=?|(?=-?[0-9.]+$)) ?(.+)")  # a bare number is compared too
_COMPARE = {"": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}


def may_be_part(term: Term) -> bool:
    """Of a longer word. A single letter is in nearly every note."""
    is_prose = term.field in ("", "content")
    return is_prose and not (term.whole or term.quoted) and any(len(word) > 1 for word in words_in(term.text))


def _holds(text: str, typed: str, *, as_part: bool = False) -> bool:
    """Even as a part, an id or a version is not found in one with a longer number: `M-003` is not `M-0031`."""
    joins = is_letter if not as_part else str.isdigit if not typed.isalnum() else None
    pattern = pattern_for(typed)
    found = pattern.search(text)
    while found:
        start, end = found.span()
        edges = ((text[start - 1 : start], typed[0]), (text[end : end + 1], typed[-1]))
        if not joins or not any(joins(outer) and joins(inner) for outer, inner in edges):
            return True
        found = pattern.search(text, start + 1)
    return False


def is_in_text(term: Term | Regex, text: str) -> bool:
    if isinstance(term, Regex):
        return term.pattern.first_in(text) is not None
    if term.cased:
        return _holds(unicodedata.normalize("NFKC", text), term.cased, as_part=may_be_part(term))
    folded = search_form(text)
    if _holds(folded, term.text, as_part=may_be_part(term)):
        return True
    return not term.quoted and bool(WORD.fullmatch(term.text)) and stem(term.text) in index_terms(folded)


def is_in_path(term: Term | Regex, path: str) -> bool:
    name = path if term.field == "path" else path.rpartition("/")[2]
    if isinstance(term, Regex):
        return is_in_text(term, name)
    return (term.cased or term.text).replace("\\", "/") in (name if term.cased else search_form(name))


def is_in_passage(term: Term | Regex, passage: Passage) -> bool:
    if term.field == "tag":
        return any(is_in_text(term, f"#{tag}") or is_in_text(term, tag) for tag in passage.tags)
    if term.field.startswith("["):
        return _is_in_values(term, dict(passage.properties).get(term.field[1:], ()))
    texts = (passage.text, passage.keywords, *(() if term.field == "content" else passage.names))
    return any(is_in_text(term, text) for text in texts if text)


def _is_in_values(term: Term | Regex, given: Sequence[str]) -> bool:
    if isinstance(term, Regex) or term.cased:
        return any(is_in_text(term, value) for value in given)
    values = [search_form(value).strip() for value in given]
    if term.quoted:
        return term.text in values
    if term.text == "null":
        return not values
    if comparison := COMPARISON.match(term.text):
        return any(_compares(value, *comparison.groups()) for value in values)
    return any(_holds(value, term.text) for value in values)


def _compares(value: str, sign: str, limit: str) -> bool:
    try:
        return bool(_COMPARE[sign](float(value), float(limit)))
    except ValueError:  # text, or an ISO date, which compares as text
        if not sign:
            return _holds(value, limit)
        return bool(re.match(r"\d{4}-", value) and _COMPARE[sign](value[: len(limit)], limit))
