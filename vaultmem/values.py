"""The values that the Python API returns and that `--json` prints."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import TypeAlias

_Day: TypeAlias = date  # `Record` has a field of that name

PARTLY_OUTDATED = "partly outdated"
"""The status of a message that stated several things, of which some have changed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """One match: a note, or one message of a transcript."""

    id: str | None
    path: str
    title: str
    snippet: str
    time: datetime
    uri: str
    type: str
    role: str | None = None
    status: str | None = None
    scope: str | None = None
    """None for the person's own notes."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """Evidence that a record cites. If it is gone, `text` says so and `uri` is empty."""

    id: str
    text: str
    uri: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """Whatever an id names, or all that is known of a subject."""

    id: str
    type: str
    status: str
    text: str
    path: str
    uri: str
    sources: tuple[Source, ...] = ()
    time: datetime
    kind: str | None = None
    scope: str = "global"
    remark: str | None = None
    pinned: bool = False
    keywords: tuple[str, ...] = ()
    speaker: str | None = None
    """For a message: its exact role, and the name of the speaker or tool."""
    importance: str | None = None
    """For a memory: `core`, `useful` or `passing`."""
    about: tuple[str, ...] = ()
    """For a memory: the names of its subjects."""
    date: _Day | None = None
    """For a memory: the day on which it happens or is due, or from which it repeats."""
    repeat: str | None = None
    """For a memory: `weekly`, `monthly` or `yearly`."""
    lunar: str | None = None
    """For a memory: its month and day in each lunar year, such as `08-15`."""
    until: _Day | None = None
    """For a memory: the last day on which it holds."""
