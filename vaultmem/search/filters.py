"""Limits on a search that are not part of the query."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from vaultmem.errors import InputError
from vaultmem.search.passage import facet
from vaultmem.search.segments.reading import Snapshot
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

if TYPE_CHECKING:
    from vaultmem.search.dates import Period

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
KINDS = ("fact", "preference", "event", "open", "promise", "lesson")
STATUSES = ("open", "active", "dormant", "done", "superseded")
"""A memory is `open` while it is a to-do or a promise that stands."""


class Condition(NamedTuple):
    """A document meets it if it has one of the facets, or is one of the documents."""

    facets: Sequence[str] = ()
    documents: Collection[int] = ()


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
    period: "Period | None" = None
    """Unlike `since` and `until`, it also passes a memory that happens then."""
    kind: str | None = None
    status: str | None = None
    memories: frozenset[str] | None = None
    """The paths of the memories with that kind and status. The notes tell these, not the index."""
    happening: frozenset[str] = frozenset()
    """The paths of the memories that happen in the period."""

    def __post_init__(self) -> None:
        for note_type in self.types:
            _require_one_of(TYPES, note_type, tr("type"))
        if self.role:
            _require_one_of(ROLES, self.role, tr("role"))
        if self.kind:
            _require_one_of(KINDS, self.kind, tr("kind"))
        if self.status:
            _require_one_of(STATUSES, self.status, tr("status"))

    @property
    def chooses_records(self) -> bool:
        """Whether it asks for some sort of record, and not only for a time."""
        return bool(self.types or self.role or self.kind or self.status)

    def conditions(self, snapshot: Snapshot) -> Iterator[Condition]:
        """List the conditions that a document must meet, all of them."""
        if self.types:
            yield Condition([facet("type", name) for name in self.types])
        if self.role:
            yield Condition([facet("role", self.role)])
        if self.scopes is not None:
            yield Condition([facet("scope", scope) for scope in self.scopes], self._shared_notes(snapshot))
        if self.since or self.until:
            yield Condition(documents=_dated(snapshot, self.since, self.until))
        if self.memories is not None:
            yield Condition(documents=memories_at(snapshot, self.memories))
        if self.period:
            yield Condition(documents=self._of_period(snapshot, self.period))

    def allowed(self, snapshot: Snapshot) -> set[int] | None:
        """Find the documents that pass. None means that all do."""
        passing = [
            set(condition.documents).union(*map(snapshot.having, condition.facets))
            for condition in self.conditions(snapshot)
        ]
        if not passing:
            return None
        return set.intersection(*passing) - snapshot.deleted

    def _of_period(self, snapshot: Snapshot, period: "Period") -> set[int]:
        """Find what was said in a period or happens in it, and the sessions in which it was said."""
        found = _dated(snapshot, period.start, period.end)
        said = found & snapshot.having(facet("type", "message"))
        if self.scopes is not None:
            said &= _having_any(snapshot, "scope", self.scopes)
        threads = snapshot.numbers("thread")
        active = {threads[message] for message in said}
        sessions = {head for head in snapshot.having(facet("type", "session")) if threads[head] in active}
        return found | sessions | memories_at(snapshot, self.happening)

    def _shared_notes(self, snapshot: Snapshot) -> set[int]:
        if not self.is_shared:
            return set()
        notes = snapshot.having(facet("type", "note"))
        return {document for document in notes if self.is_shared(snapshot.paths[document])}


def _dated(snapshot: Snapshot, since: datetime | None, until: datetime | None) -> set[int]:
    start = since.timestamp() if since else float("-inf")
    end = until.timestamp() if until else float("inf")
    return snapshot.dated(start, end)


def memories_at(snapshot: Snapshot, paths: frozenset[str]) -> set[int]:
    """Find the documents of the memories with these paths."""
    if not paths:
        return set()
    return {each for each in snapshot.having(facet("type", "memory")) if snapshot.paths[each] in paths}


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
