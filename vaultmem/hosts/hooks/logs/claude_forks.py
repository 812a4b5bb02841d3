"""Telling which lines of a Claude Code transcript were copied from the session that it was forked from.

A copy keeps its `uuid` and time. `--fork-session` gives it the new session's id, and no mark.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultmem.hosts.hooks.logs.lines import Json, lines_of

_NEVER = "9999"


class _Opening(NamedTuple):
    """How a transcript begins."""

    uuid: str = ""
    """Of the conversation's first line."""
    position: int = 0
    queued: str = ""
    """When the session's own first message was queued, if that is noted before the conversation."""


def _opening_of(transcript: Path) -> _Opening:
    queued = ""
    for line in lines_of(transcript):
        if uuid := line.data.get("uuid"):
            return _Opening(str(uuid), line.start, queued)
        if line.data.get("type") == "queue-operation":
            queued = queued or str(line.data.get("timestamp", ""))
    return _Opening()


def _age_of(transcript: Path) -> tuple[str, str]:
    """Give what orders transcripts from old to new: the time of the first bookkeeping line, which is never copied."""
    for line in lines_of(transcript):
        if "timestamp" in line.data and "uuid" not in line.data:
            return str(line.data["timestamp"]), transcript.name
    return _NEVER, transcript.name


class Copies:
    def __init__(self, transcript: Path, start: int) -> None:
        self._transcript = transcript
        self._opening = _opening_of(transcript)
        # The copies are written together, at the top, so a reading that starts later need not look at other files.
        self._reads_top = start <= self._opening.position

    def has(self, data: Json) -> bool:
        """Tell whether a message's line is a copy."""
        if data.get("forkedFrom") or data["timestamp"] < self._opening.queued:
            return True
        return self._reads_top and data["uuid"] in self._in_older_relatives

    @cached_property
    def _in_older_relatives(self) -> set[str]:
        """Collect the lines of the project's older transcripts that begin as this one does."""
        uuids: set[str] = set()
        for other in self._transcript.parent.glob("*.jsonl"):
            with suppress(OSError):
                if self._is_older_relative(other):
                    uuids.update(str(line.data.get("uuid")) for line in lines_of(other))
        return uuids

    def _is_older_relative(self, other: Path) -> bool:
        if other == self._transcript or _opening_of(other).uuid != self._opening.uuid:
            return False
        return _age_of(other) < _age_of(self._transcript)
