"""A `/regex/` in a query, read as Obsidian's JavaScript reads it, and run within a time limit."""

import re
import time
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex

from vaultmem.errors import InputError
from vaultmem.translation import tr

MAX_SECONDS = 2.0
"""Beyond what reading the text takes at `SLOWEST_CHARACTERS_PER_SECOND`, so that a large vault is no fault."""
SLOWEST_CHARACTERS_PER_SECOND = 5_000_000
MAX_REPEATS = 20_000  # the library writes a counted repeat out in memory, which no time limit stops

_PIECE = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\k<\w+>|\\.|\(\?<(?=\w)", re.DOTALL)
_ASCII_CLASSES = {r"\w": "A-Za-z0-9_", r"\d": "0-9"}


def _from_javascript(piece: re.Match[str]) -> str:
    r"""Rewrite one piece of a JavaScript regex for the `regex` library.

    In JavaScript `\w` and `\b` know only ASCII, so `\bv2\b` is found in the middle of Chinese.
    """
    text = piece[0]
    if text == "[^]":
        return r"[\s\S]"
    if text[0] == "[":
        return re.sub(r"\\.", lambda escape: _ASCII_CLASSES.get(escape[0], escape[0]), text)
    if text.startswith(r"\k<"):
        return f"(?P={text[3:-1]})"
    if text == "(?<":
        return "(?P<"
    return f"(?a:{text})" if text[1] in "bBdDwW" else text


def _subpatterns(value: Any) -> Iterator[Any]:
    if isinstance(value, _parser.SubPattern):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _subpatterns(each)


def _size(parsed: Any) -> int:
    """Count the parts of a parsed regex, with its counted repeats written out."""
    size = 0
    for operation, value in parsed:
        times = max(value[0], 1) if str(operation).endswith("REPEAT") else 1
        size += times * max(sum(map(_size, _subpatterns(value))), 1)
    return size


def _literals(parsed: Any) -> list[str]:
    """List the runs of plain characters at the top level of a parsed regex."""
    runs = "".join(chr(value) if operation is _parser.LITERAL else "\0" for operation, value in parsed)
    return list(filter(None, runs.split("\0")))


class Pattern:
    """A compiled regex with a budget of time. It serves one query, since the budget is used up."""

    def __init__(self, written: str, *, matches_case: bool) -> None:
        self._written = written
        self._seconds_left = MAX_SECONDS
        source = _PIECE.sub(_from_javascript, written)
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = _parser.parse(re.sub(r"\\[pP]\{[^}]*\}", ".", source))
            if _size(parsed) > MAX_REPEATS:
                raise OverflowError
            self._compiled = regex.compile(
                source, regex.MULTILINE | (0 if matches_case else regex.IGNORECASE)
            )
        except (OverflowError, RecursionError) as error:
            raise InputError(tr("The regex /{regex}/ repeats or nests too much.", regex=written)) from error
        except (re.error, regex.error, ValueError) as error:
            raise InputError(
                tr(
                    "/{regex}/ is not a valid regex ({reason}); put it in quotes to search for that text.",
                    regex=written,
                    reason=error,
                )
            ) from error
        self.literals = _literals(parsed)
        """Text that every match holds."""

    def first_in(self, text: str) -> str | None:
        """Find the first match in a text. Raise an InputError once the budget has run out."""
        self._seconds_left += len(text) / SLOWEST_CHARACTERS_PER_SECOND
        began = time.perf_counter()
        try:
            found = self._compiled.search(text, timeout=min(max(self._seconds_left, 0), MAX_SECONDS))
        except TimeoutError as error:
            raise InputError(
                tr(
                    "The regex /{regex}/ takes too long. Make it more exact, and avoid a repeat inside a repeat.",
                    regex=self._written,
                )
            ) from error
        self._seconds_left -= time.perf_counter() - began
        return found[0] if found else None
