"""Ids: one canonical spelling, read leniently."""

import re
import unicodedata
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.text import shorten
from vaultmem.translation import tr

IMPORTED_PREFIX = "wp"
FIRST_BLOCK, BLOCK, BLOCKS = 100_000, 10_000, 990
SERIES = {"M": "memory", "L": "ledger", "C": "card", "B": "batch", "S": "session"}

_NUMBERED = re.compile(r"([MLCBS])[-_ \u2010-\u2015]?0*([0-9]{1,9})(?:[.。]0*([0-9]{1,9}))?", re.IGNORECASE)
_OBSERVATION = re.compile(r"[a-z][a-z0-9]{11}", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True)
class NumberedId:
    series: str
    number: int
    message: int | None = None

    @property
    def note(self) -> str:
        """The id without its message number."""
        return f"{self.series}{'' if self.series in 'CB' else '-'}{self.number:03d}"

    def __str__(self) -> str:
        return self.note if self.message is None else f"{self.note}.{self.message}"


def numbered(text: str) -> NumberedId | None:
    match = _NUMBERED.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not match or (match[3] and match[1].upper() not in "SC"):
        return None
    return NumberedId(match[1].upper(), int(match[2]), int(match[3]) if match[3] else None)


def canonical(text: str) -> str:
    if parsed := numbered(text):
        return str(parsed)
    plain = unicodedata.normalize("NFKC", text).strip()
    if _OBSERVATION.fullmatch(plain):
        return plain.lower()
    raise InputError(
        tr("“{text}” is not an id; ids look like M-003, L-012, C032 or S-014.12.", text=shorten(text, 40))
    )


def number_of(record_id: str) -> int:
    """For sorting: M-1000 comes after M-999."""
    parsed = numbered(record_id)
    return parsed.number if parsed else 0


def block_of(number: int) -> int:
    """Where the numbers of the machine that issued this one start. The first machine's start at 0."""
    return 0 if number < FIRST_BLOCK else number - number % BLOCK


def block_end(block: int) -> int:
    return block + BLOCK if block else FIRST_BLOCK
