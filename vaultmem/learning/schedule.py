"""When a job is due."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from vaultmem.learning.pieces import Backlog
from vaultmem.notes import times
from vaultmem.notes.observations import Observation
from vaultmem.settings import Settings

AHEAD_FACTOR = 4  # how much sooner messages are observed when a compaction is near
MAX_BACKOFF = timedelta(hours=1)
MAX_PROVIDER_BACKOFF = timedelta(minutes=5)  # a refused request costs nothing, and a top-up should show soon
MAX_GONE_MODEL_BACKOFF = timedelta(days=1)
NEW_OBSERVATIONS_TO_REFLECT_AGAIN = 3


@dataclass(slots=True)
class Backoff:
    tolerated: int = 0
    """Failures in a row that bring no pause."""
    failures: int = 0
    until: datetime | None = None

    def allows(self, now: datetime) -> bool:
        return self.until is None or now >= self.until

    def fail(self, now: datetime, settings: Settings, longest: timedelta = MAX_BACKOFF) -> None:
        self.failures += 1
        if (doublings := self.failures - self.tolerated - 1) >= 0:
            self.until = now + min(
                timedelta(seconds=settings.retry_seconds * 2 ** min(doublings, 20)), longest
            )

    def succeed(self) -> None:
        self.failures, self.until = 0, None


@dataclass(slots=True)
class Activity:
    """What the queue knows about one session."""

    last_heard: datetime
    next_look: datetime = times.UNKNOWN
    """At whether the portrait is due, which means reading transcripts."""
    is_mid_turn: bool = False
    is_wanted: bool = False
    """All of it is to be learned now: it was left from an earlier run, or a compaction is waiting."""
    is_under_pressure: bool = False
    is_cap_checked: bool = False
    """Since it was last heard from, the queue has looked whether the daily cap keeps it waiting."""
    extracting: Backoff = field(default_factory=Backoff)
    consolidating: Backoff = field(default_factory=Backoff)
    """Apart, so that a model which fails at one job still does the other."""


def extraction_is_due(backlog: Backlog, activity: Activity, settings: Settings, now: datetime) -> bool:
    if not backlog.messages or settings.extraction == "off":
        return False
    quiet = (now - activity.last_heard).total_seconds()
    enough = settings.observe_tokens / (AHEAD_FACTOR if activity.is_under_pressure else 1)
    if activity.is_wanted or backlog.tokens >= enough or quiet >= settings.idle_minutes * 60:
        return True
    if activity.is_mid_turn or quiet < settings.debounce_seconds:
        return False
    is_important = backlog.has_both_sides and backlog.spoken_characters >= settings.min_characters
    return is_important or settings.extraction == "every-turn"


def has_more_to_reflect_on(found: Sequence[Observation]) -> bool:
    """So that not every pause in a session costs a call."""
    last = max((index for index, each in enumerate(found) if each.is_reflection), default=-1)
    return len(found) - 1 - last >= (NEW_OBSERVATIONS_TO_REFLECT_AGAIN if last >= 0 else 1)
