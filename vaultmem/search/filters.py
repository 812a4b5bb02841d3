"""Limits on a search that are not part of the query."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.search.passage import facet
from vaultmem.search.segments.reading import Snapshot
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

TYPES = (
    "note",
    "memory",
    "message",
    "observation",
    "reflection",
    "ledger",
    "card",
    "batch",
    "original",
    "session",
)
ROLES = ("user", "assistant", "tool")


@dataclass(frozen=True, slots=True)
class Filters:
    types: tuple[str, ...] = ()
    role: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    """The first moment that no longer passes."""
    scopes: frozenset[str] | None = None
    is_shared: Callable[[str], bool] | None = None
    """With `scopes`: which of the person's own notes pass too, by path."""

    def __post_init__(self) -> None:
        for note_type in self.types:
            _require_one_of(TYPES, note_type, tr("type"))
        if self.role:
            _require_one_of(ROLES, self.role, tr("role"))

    def allowed(self, snapshot: Snapshot) -> set[int] | None:
        """Find the documents that pass. None means that all do."""
        passing: list[set[int]] = []
        if self.types:
            passing.append(_having_any(snapshot, "type", self.types))
        if self.role:
            passing.append(snapshot.having(facet("role", self.role)))
        if self.scopes is not None:
            passing.append(_having_any(snapshot, "scope", self.scopes) | self._shared_notes(snapshot))
        if self.since or self.until:
            passing.append(self._in_period(snapshot))
        if not passing:
            return None
        return set.intersection(*passing) - snapshot.deleted

    def _shared_notes(self, snapshot: Snapshot) -> set[int]:
        if not self.is_shared:
            return set()
        notes = snapshot.having(facet("type", "note"))
        return {document for document in notes if self.is_shared(snapshot.paths[document])}

    def _in_period(self, snapshot: Snapshot) -> set[int]:
        start = self.since.timestamp() if self.since else float("-inf")
        end = self.until.timestamp() if self.until else float("inf")
        return {document for document, time in enumerate(snapshot.numbers("time")) if start <= time < end}


def _require_one_of(known: tuple[str, ...], value: str, what: str) -> None:
    if value not in known:
        raise InputError(
            tr(
                "A {what} is one of {known}, not “{unknown}”.",
                what=what,
                known=listed(known),
                unknown=shorten(value, 40),
            )
        )


def _having_any(snapshot: Snapshot, name: str, values: Iterable[str]) -> set[int]:
    return set().union(*(snapshot.having(facet(name, value)) for value in values))
