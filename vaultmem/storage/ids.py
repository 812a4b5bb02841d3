"""Ids: one canonical spelling, read leniently."""

import re
import unicodedata
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.text import shorten
from vaultmem.translation import tr

IMPORTED_PREFIX = "wp"
FIRST_BLOCK = 100_000  # the first machine issues the numbers below this
BLOCK = 10_000  # each other machine has a block of this many
BLOCKS = 990
SERIES = {"M": "memory", "L": "ledger", "C": "card", "B": "batch", "S": "session"}

_NUMBERED = re.compile(r"([MLCBS])[-_ \u2010-\u2015]?0*([0-9]{1,9})(?:[.。]0*([0-9]{1,9}))?", re.IGNORECASE)
_OBSERVATION = re.compile(r"[a-z][a-z0-9]{11}", re.IGNORECASE | re.ASCII)
_LONGEST = 24
# "M-2O6" and "M-3.5" must not be taken for M-002 and M-003.
_MISTYPED_END = re.compile(r"[-.]?\d|[a-z]{1,2}(?![a-z])", re.IGNORECASE)
_SEPARATOR = re.compile(r"\A(?:[,:;!?]|\.(?!\S))?[\s，。、：；！？…—]*")
_IN_BRACKETS = re.compile(r"[\[(（【「“\"`]{1,2}([^\])）】」”\"`]{2,24})[\])）】」”\"`]{1,2}")


@dataclass(frozen=True, slots=True)
class NumberedId:
    series: str
    number: int
    message: int | None = None

    @property
    def note(self) -> str:
        """Spell the id without its message number."""
        dash = "" if self.series in "CB" else "-"
        return f"{self.series}{dash}{self.number:03d}"

    def __str__(self) -> str:
        return self.note if self.message is None else f"{self.note}.{self.message}"


def numbered(text: str) -> NumberedId | None:
    """Read an id such as `M-003` or `S-014.12`, in any case or width. Give None for anything else."""
    match = _NUMBERED.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not match:
        return None
    series = match[1].upper()
    number = int(match[2])
    if not match[3]:
        return NumberedId(series, number)
    has_messages = series in "SC"
    return NumberedId(series, number, int(match[3])) if has_messages else None


def canonical(text: str) -> str:
    """Give the one spelling of an id. Raise an InputError if the text is no id."""
    if parsed := numbered(text):
        return str(parsed)
    plain = unicodedata.normalize("NFKC", text).strip()
    if _OBSERVATION.fullmatch(plain):
        return plain.lower()
    raise InputError(
        tr("“{text}” is not an id; ids look like M-003, L-012, C032 or S-014.12.", text=shorten(text, 40))
    )


def split_leading(text: str) -> tuple[str, str]:
    """Split off the id that a text starts with, as it was typed. It is empty if there is none.

    Chinese has no spaces, so punctuation or the next word may follow at once. The punctuation is dropped,
    and so are brackets or quotes that were copied with the id.
    """
    if (wrapped := _IN_BRACKETS.match(text)) and numbered(wrapped[1]):
        return wrapped[1], _SEPARATOR.sub("", text[wrapped.end() :])
    end = _end_of_leading(text)
    rest = text[end:]
    if not end or _MISTYPED_END.match(rest):
        return "", text
    return text[:end], _SEPARATOR.sub("", rest)


def _end_of_leading(text: str) -> int:
    if observation := _OBSERVATION.match(text):
        following = text[observation.end() :][:1]
        if not (following.isascii() and following.isalnum()):
            return observation.end()
    for end in range(min(len(text), _LONGEST), 0, -1):
        if text[end - 1].isdecimal() and numbered(text[:end]):
            return end
    return 0


def number_of(record_id: str) -> int:
    """Give an id's number, or 0. Sorted by it, M-1000 comes after M-999."""
    parsed = numbered(record_id)
    return parsed.number if parsed else 0


def block_of(number: int) -> int:
    """Give the start of the block of numbers that this one is in. The first machine's starts at 0."""
    return 0 if number < FIRST_BLOCK else number - number % BLOCK


def block_end(block: int) -> int:
    """Give the first number after a block."""
    return block + BLOCK if block else FIRST_BLOCK
