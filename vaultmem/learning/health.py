"""How the background calls have been going. Kept per user, so that every process of a vault shares one budget."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import msgspec
from filelock import FileLock

from vaultmem.storage import files
from vaultmem.storage.root import Root

RECENT_CALLS = 50


class Figures(msgspec.Struct):
    recent: list[str] = []
    """The failure of each recent call; empty for a success."""
    last_success: datetime | None = None
    last_failure: str = ""
    day: str = ""
    tokens_that_day: int = 0
    tokens: int = 0
    dropped: int = 0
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
    def __init__(self, root: Root) -> None:
        self._file = root.state / "health.json"

    def read(self) -> Figures:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._file.read_bytes(), type=Figures)
        return Figures()

    @contextmanager
    def changing(self) -> Iterator[Figures]:
        with FileLock(self._file.with_suffix(".lock")):
            figures = self.read()
            yield figures
            files.replace_file(self._file, msgspec.json.encode(figures))

    def note_call(self, now: datetime, tokens: int, failure: str = "", description: str = "") -> None:
        with self.changing() as figures:
            figures.recent = [*figures.recent, failure][-RECENT_CALLS:]
            figures.day, figures.tokens_that_day = now.date().isoformat(), figures.spent_on(now) + tokens
            figures.tokens += tokens
            if failure:
                figures.last_failure = f"{now:%Y-%m-%d %H:%M} {description}"
            else:
                figures.last_success = now

    def note_dropped(self, count: int) -> None:
        if count:
            with self.changing() as figures:
                figures.dropped += count
