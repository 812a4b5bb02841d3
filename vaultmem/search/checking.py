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
    """Tell whether a term also matches inside longer words. A single letter does not."""
    if term.field not in ("", "content") or term.whole or term.quoted:
        return False
    return any(len(word) > 1 for word in words_in(term.text))


def _holds(text: str, typed: str, *, as_part: bool = False) -> bool:
    """Tell whether a text holds what was typed, as whole words unless `as_part`.

    Even as a part, an id or a version is not found in one with a longer number: `M-003` is not `M-0031`.
    """
    pattern = pattern_for(typed)
    found = pattern.search(text)
    if as_part and typed.isalnum():
        return found is not None
    joins = str.isdigit if as_part else is_letter
    while found:
        start, end = found.span()
        is_joined_before = joins(text[start - 1 : start]) and joins(typed[0])
        is_joined_after = joins(text[end : end + 1]) and joins(typed[-1])
        if not is_joined_before and not is_joined_after:
            return True
        found = pattern.search(text, start + 1)
    return False


def is_in_text(term: Term | Regex, text: str) -> bool:
    """Tell whether a text matches a term. An unquoted word matches in any form with the same stem."""
    if isinstance(term, Regex):
        return term.pattern.first_in(text) is not None
    if term.cased:
        return _holds(unicodedata.normalize("NFKC", text), term.cased, as_part=may_be_part(term))
    folded = search_form(text)
    if _holds(folded, term.text, as_part=may_be_part(term)):
        return True
    if term.quoted or not WORD.fullmatch(term.text):
        return False
    return stem(term.text) in index_terms(folded)


def is_in_path(term: Term | Regex, path: str) -> bool:
    """Tell whether a path matches a `path:` term, or its last part a `file:` term."""
    name = path if term.field == "path" else path.rpartition("/")[2]
    if isinstance(term, Regex):
        return is_in_text(term, name)
    if term.cased:
        return term.cased.replace("\\", "/") in name
    return term.text.replace("\\", "/") in search_form(name)


def is_in_passage(term: Term | Regex, passage: Passage) -> bool:
    """Tell whether a term matches the part of a passage that its field names."""
    if term.field == "tag":
        return any(is_in_text(term, f"#{tag}") or is_in_text(term, tag) for tag in passage.tags)
    if term.field.startswith("["):
        return _is_in_values(term, dict(passage.properties).get(term.field[1:], ()))
    texts = [passage.text, passage.keywords]
    if term.field != "content":
        texts.extend(passage.names)
    return any(is_in_text(term, text) for text in texts if text)


def _is_in_values(term: Term | Regex, given: Sequence[str]) -> bool:
    """Tell whether one of a property's values matches a term, which may be `null` or a comparison."""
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
