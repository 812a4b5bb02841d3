"""Judging by their words and their messages whether a text retells a belief that has ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from vaultmem.memory.lookup import Words, session_of, words_of

COMPARED_CHARACTERS = 2000

# Shares of words. The closer a text is to a belief's evidence, the fewer show that it retells the belief.
ALIKE_FROM_ONE_MESSAGE = 0.5
ALIKE_IN_ONE_SESSION = 0.7
DROPPED_IN_ONE_SESSION = 0.5
DROPPED_ELSEWHERE = 0.75
WHOLE_ELSEWHERE = 0.4


def share(of: Words, within: Words) -> float:
    return len(of & within) / max(len(of), 1)


def likeness(one: Words, other: Words) -> float:
    """Measure how much of the shorter of two texts is in the longer."""
    return max(share(one, other), share(other, one))


class Telling(NamedTuple):
    """A text that may retell a belief."""

    text: str
    time: datetime
    scope: str
    sources: Sequence[str] = ()
    """The ids of the messages that it is or rests on. For a summary, the session's id."""


@dataclass(frozen=True, slots=True, eq=False)
class Ending:
    """A belief that no longer holds."""

    id: str
    status: str
    scope: str
    words: Words
    sources: Sequence[str]
    """The messages that stated it."""
    is_task: bool = False
    time: datetime | None = None
    ended_by: str = ""
    """The message that ended it, if one did."""
    successor: str = ""
    new_words: Words = frozenset()
    replaced_phrase: str = ""
    """What its correction took out, if that is one run of several words."""
    last_day: date | None = None

    @property
    def dropped_words(self) -> Words:
        return self.words - self.new_words or self.words


def _is_at_or_after(message_id: str, other_id: str) -> bool:
    """Tell whether two messages are of one session, and the first is not the earlier."""
    session, _, number = message_id.partition(".")
    other_session, _, other_number = other_id.partition(".")
    return bool(number and other_number) and session == other_session and int(number) >= int(other_number)


def states_or_answers(message_id: str, text: str, ending: Ending) -> bool:
    """Tell whether a message is the one that a belief quotes, or the next one and on the same subject."""
    if message_id in ending.sources[:1]:
        return True
    session, _, number = message_id.partition(".")
    is_next = number.isdigit() and f"{session}.{int(number) - 1}" in ending.sources[:1]
    if not is_next or ending.is_task or message_id == ending.ended_by:
        return False
    return bool(words_of(text[:COMPARED_CHARACTERS]) & ending.words)


def is_before(telling: Telling, ending: Ending) -> bool:
    """Tell whether a text is from before an ending. Within a session, message numbers give the order."""
    if any(_is_at_or_after(name, ending.ended_by) for name in telling.sources):
        return False
    return ending.time is None or telling.time <= ending.time


def retells(telling: Telling, words: Words, ending: Ending) -> bool:
    """Tell whether a text says what a belief did, above all by the words that its correction took out."""
    shared_count = len(words & ending.words)
    dropped = share(ending.dropped_words, words)
    alike = likeness(words, ending.words) if shared_count > 1 else 0
    if not set(telling.sources).isdisjoint(ending.sources):
        return alike >= ALIKE_FROM_ONE_MESSAGE or dropped >= DROPPED_IN_ONE_SESSION
    tells_of_the_change = share(ending.new_words - ending.words, words) > DROPPED_IN_ONE_SESSION
    if tells_of_the_change:
        return False
    if (
        ending.replaced_phrase
        and f" {ending.replaced_phrase} " in f" {' '.join(_spaced_words(telling.text))} "
    ):
        return True
    if shared_count < 2:
        return False
    has_own_words = ending.dropped_words != ending.words
    if set(map(session_of, telling.sources)).intersection(map(session_of, ending.sources)):
        return alike >= ALIKE_IN_ONE_SESSION or (has_own_words and dropped >= DROPPED_IN_ONE_SESSION)
    if dropped == 1 and len(ending.dropped_words) > 1:
        return True
    return dropped >= DROPPED_ELSEWHERE and share(ending.words, words) >= WHOLE_ELSEWHERE


def _spaced_words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text[:COMPARED_CHARACTERS].lower())


def replaced_phrase(old: str, new: str) -> str:
    """Find what a correction took out, such as a command. Its words may each be too common to go by."""
    kept = set(_spaced_words(new))
    runs = [list(run) for is_kept, run in groupby(_spaced_words(old), kept.__contains__) if not is_kept]
    return " ".join(runs[0]) if len(runs) == 1 and len(runs[0]) > 1 else ""


def is_beside(message_id: str, first_id: str) -> bool:
    """Tell whether a message is before another of its session, or directly after it."""
    session, _, number = first_id.partition(".")
    return number.isdigit() and _is_at_or_after(f"{session}.{int(number) + 1}", message_id)
