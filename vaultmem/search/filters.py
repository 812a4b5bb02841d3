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
    """Exclusive."""
    scopes: frozenset[str] | None = None
    is_shared: Callable[[str], bool] | None = None
    """With `scopes`: which of the person's own notes pass too, by path."""

    def __post_init__(self) -> None:
        roles = [self.role] if self.role else []
        for what, given, known in ((tr("type"), self.types, TYPES), (tr("role"), roles, ROLES)):
            if unknown := [value for value in given if value not in known]:
                raise InputError(
                    tr(
                        "A {what} is one of {known}, not “{unknown}”.",
                        what=what,
                        known=listed(known),
                        unknown=shorten(unknown[0], 40),
                    )
                )

    def allowed(self, snapshot: Snapshot) -> set[int] | None:
        """The documents that pass, or None if all do."""
        passing: list[set[int]] = []
        if self.types:
            passing.append(_having_any(snapshot, "type", self.types))
        if self.role:
            passing.append(snapshot.having(facet("role", self.role)))
        if self.scopes is not None:
            passing.append(_having_any(snapshot, "scope", self.scopes))
            if self.is_shared:
                notes = snapshot.having(facet("type", "note"))
                passing[-1].update(document for document in notes if self.is_shared(snapshot.paths[document]))
        if self.since or self.until:
            start = self.since.timestamp() if self.since else float("-inf")
            end = self.until.timestamp() if self.until else float("inf")
            passing.append({d for d, time in enumerate(snapshot.numbers("time")) if start <= time < end})
        return set.intersection(*passing) - snapshot.deleted if passing else None


def _having_any(snapshot: Snapshot, name: str, values: Iterable[str]) -> set[int]:
    return set().union(*(snapshot.having(facet(name, value)) for value in values))
