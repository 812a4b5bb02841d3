"""Limits on a search that are not part of the query."""

from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.search.facets import facet
from vaultmem.search.segments import Snapshot
from vaultmem.storage.names import comparable
from vaultmem.storage.root import within
from vaultmem.text import shorten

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
class Reach:
    """What a session's model may see: our notes of these scopes, and the person's in these folders."""

    scopes: tuple[str, ...]
    shared_folders: tuple[str, ...] = ()

    def shares(self, path: str) -> bool:
        folders = (comparable(folder.replace("\\", "/")).strip("/") for folder in self.shared_folders)
        return any(within(comparable(path), "" if folder == "." else folder) for folder in folders)


@dataclass(frozen=True, slots=True)
class Filters:
    types: tuple[str, ...] = ()
    role: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Exclusive."""
    reach: Reach | None = None

    def __post_init__(self) -> None:
        for what, given, known in (
            ("type", self.types, TYPES),
            ("role", [self.role] if self.role else [], ROLES),
        ):
            if unknown := [value for value in given if value not in known]:
                raise InputError(f"A {what} is one of {', '.join(known)}, not “{shorten(unknown[0], 40)}”.")

    def allowed(self, snapshot: Snapshot) -> set[int] | None:
        """The documents that pass, or None if all do."""
        passing: list[set[int]] = []
        if self.types:
            passing.append(_having_any(snapshot, "type", self.types))
        if self.role:
            passing.append(snapshot.having(facet("role", self.role)))
        if self.reach:
            notes = snapshot.having(facet("type", "note")) if self.reach.shared_folders else ()
            shared = {document for document in notes if self.reach.shares(snapshot.paths[document])}
            passing.append(_having_any(snapshot, "scope", self.reach.scopes) | shared)
        if self.since or self.until:
            start = self.since.timestamp() if self.since else float("-inf")
            end = self.until.timestamp() if self.until else float("inf")
            passing.append({d for d, time in enumerate(snapshot.numbers("time")) if start <= time < end})
        return set.intersection(*passing) - snapshot.deleted if passing else None


def _having_any(snapshot: Snapshot, name: str, values: tuple[str, ...]) -> set[int]:
    return set().union(*(snapshot.having(facet(name, value)) for value in values))
