"""When a job is due."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from vaultmem.learning.batches import Backlog
from vaultmem.settings import Settings

AHEAD_FACTOR = 4  # how much sooner messages are observed when a compaction is near
MAX_BACKOFF = timedelta(hours=1)


@dataclass(slots=True)
class Backoff:
    tolerated: int = 0
    """Failures in a row that bring no pause."""
    failures: int = 0
    until: datetime | None = None

    def allows(self, now: datetime) -> bool:
        return self.until is None or now >= self.until

    def fail(self, now: datetime, settings: Settings) -> None:
        self.failures += 1
        if (doublings := self.failures - self.tolerated - 1) >= 0:
            self.until = now + min(
                timedelta(seconds=settings.retry_seconds * 2 ** min(doublings, 20)), MAX_BACKOFF
            )

    def succeed(self) -> None:
        self.failures, self.until = 0, None


@dataclass(slots=True)
class Activity:
    """What the queue knows about one session."""

    last_heard: datetime
    is_mid_turn: bool = False
    is_wanted: bool = False
    """All of it is to be learned now: it was left from an earlier run, or a compaction is waiting."""
    is_under_pressure: bool = False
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
