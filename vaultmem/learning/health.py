"""How the background calls have been going. Kept per user, so that every process of a vault shares one budget."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

import msgspec
from filelock import FileLock

from vaultmem.errors import StorageError
from vaultmem.reports import Dropped
from vaultmem.storage import files
from vaultmem.storage.root import VaultFolder

RECENT_CALLS = 50
RECENT_DROPS = 200


class UsageStats(msgspec.Struct):
    recent: list[str] = []
    """The failure of each recent call; empty for a success."""
    last_success: datetime | None = None
    last_failure: str = ""
    day: str = ""
    tokens_that_day: int = 0
    tokens: int = 0
    dropped: int = 0
    last_dropped: list[Dropped] = []
    refused: dict[str, str] = {}
    """The version of each line that the provider will not take, by id."""
    waiting_for: str = ""
    attempts: dict[str, int] = {}
    """Failures in a row, by piece of work."""
    prompt: str = ""
    """How the prompt last reached a model."""

    def spent_on(self, now: datetime) -> int:
        return self.tokens_that_day if self.day == now.date().isoformat() else 0

    @property
    def commonest_failure(self) -> str:
        return next((failure for failure, _ in Counter(self.recent).most_common() if failure), "")


class Health:
    def __init__(self, root: VaultFolder) -> None:
        self.file = root.state / "health.json"

    def read(self) -> UsageStats:
        with suppress(StorageError):  # a turn can do without
            return self.stored()
        return UsageStats()

    def stored(self) -> UsageStats:
        """Unlike `read`, it fails if the file cannot be read."""
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(files.read_or_empty(self.file), type=UsageStats)
        return UsageStats()

    @contextmanager
    def changing(self) -> Iterator[UsageStats]:
        with FileLock(self.file.with_suffix(".lock")):
            stats = self.stored()
            yield stats
            files.replace_file(self.file, msgspec.json.encode(stats))

    def note_call(
        self, now: datetime, tokens: int, failure: str = "", description: str = "", waiting_for: str = ""
    ) -> None:
        with self.changing() as stats:
            stats.recent = [*stats.recent, failure][-RECENT_CALLS:]
            stats.day, stats.tokens_that_day = now.date().isoformat(), stats.spent_on(now) + tokens
            stats.tokens += tokens
            stats.waiting_for = waiting_for
            if failure:
                stats.last_failure = f"{now:%Y-%m-%d %H:%M} {description}"
            else:
                stats.last_success = now

    def note_dropped(self, dropped: Sequence[Dropped]) -> None:
        if dropped:
            with self.changing() as stats:
                stats.dropped += len(dropped)
                stats.last_dropped = [*stats.last_dropped, *dropped][-RECENT_DROPS:]
