"""A memory's strength, and the caps on memories. Strength is computed, never written."""

import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from vaultmem.notes import groups, memories, times, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.settings import Settings
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import counted, term, tr

STARTING_STRENGTH = {
    "promise": 0.8,
    "preference": 0.7,
    "lesson": 0.7,
    "fact": 0.6,
    "event": 0.5,
    "open": 0.45,
}
PER_REPEAT = 0.08

Rank = tuple[bool, float, float]
SessionDays = Mapping[str, Sequence[date]]
"""For each scope, the days on which a session began, in order. Every session counts as a global one."""


def session_days(store: NoteStore) -> SessionDays:
    """List the days with a session. A day that has not come yet is from a wrong clock, and is left out."""
    last_day = store.now().date() + transcripts.ZONES_APART
    days: defaultdict[str, set[date]] = defaultdict(set)
    for scope, day in groups.notes_by(store, "session", _beginning):
        if day <= last_day:
            days[scope].add(day)
            days[GLOBAL].add(day)
    return {scope: sorted(found) for scope, found in days.items()}


def _beginning(part: NoteInfo) -> list[tuple[str, date]]:
    return [(note_scope(part), part.view(times.created).date())] if part.id else []


def is_kept(memory: Memory) -> bool:
    """Tell whether the person asked for it, wrote it, edited it or pinned it."""
    is_theirs = memory.origin in (memories.ASKED, memories.WRITTEN) or memory.reworded
    return is_theirs or memory.pinned or memory.kept


def quiet_sessions(memory: Memory, days: SessionDays) -> int:
    """Count the days with a session of its scope since it was last mentioned."""
    listed = days.get(memory.scope, ())
    since = max(memory.last_mentioned.date(), memory.learned or date.min)
    return len(listed) - bisect.bisect_right(listed, since)


def strength(memory: Memory, days: SessionDays, settings: Settings) -> float:
    """Compute a memory's strength, from 0 to 1."""
    if is_kept(memory):
        return 1.0
    fresh = min(STARTING_STRENGTH[memory.public_kind] + PER_REPEAT * (memory.mentions - 1), 1.0)
    if memory.status == memories.LASTING or memory.is_core:
        return fresh
    return fresh * (1 - settings.fade_per_session) ** quiet_sessions(memory, days)


def grounds(memory: Memory, days: SessionDays) -> str:
    """Explain a memory's strength to the person."""
    if is_kept(memory):
        return tr("it does not fade, since it was asked for, edited or pinned")
    fresh = tr(
        "{kind} starts at {starting_strength}; {mentions}",
        kind=term(memory.public_kind),
        starting_strength=STARTING_STRENGTH[memory.public_kind],
        mentions=counted(memory.mentions, "mention"),
    )
    if memory.is_core:
        return tr("{fresh}; core, so it does not fade", fresh=fresh)
    if memory.status == memories.LASTING:
        return tr("{fresh}; lasting, so it does not fade", fresh=fresh)
    return tr(
        "{fresh}; {sessions} since the last",
        fresh=fresh,
        sessions=counted(quiet_sessions(memory, days), "session"),
    )


def strongest_first(found: Sequence[Memory], days: SessionDays, settings: Settings) -> list[Memory]:
    """Sort by strength. What was learned from history comes last, so that it displaces nothing.

    Among equals the one mentioned last comes first, and then the one that is later in `found`.
    """
    weakest_first = sorted(found, key=lambda memory: _rank(memory, days, settings))
    return weakest_first[::-1]


def _rank(memory: Memory, days: SessionDays, settings: Settings) -> Rank:
    return not memory.is_from_history, strength(memory, days, settings), memory.last_mentioned.timestamp()


def strongest_now(store: NoteStore, found: Sequence[Memory]) -> list[Memory]:
    """Sort as `strongest_first` does, and work out only the strengths that may have changed."""
    with store.catalog.mutex:
        ranks = store.catalog.following("memory", _Ranks)
        ranks.count_by(session_days(store), store.settings)
        return sorted(found, key=ranks.of)[::-1]


class _Ranks:
    """The ranks that were worked out. They hold until there is another day with a session."""

    def __init__(self) -> None:
        self._days: SessionDays = {}
        self._settings = Settings()
        self._known: dict[NoteInfo, tuple[Memory, Rank]] = {}

    def update(self, gone: list[NoteInfo], _come: list[NoteInfo], /) -> None:
        for note in gone:
            self._known.pop(note, None)

    def count_by(self, days: SessionDays, settings: Settings) -> None:
        if (days, settings) != (self._days, self._settings):
            self._days = days
            self._settings = settings
            self._known = {}

    def of(self, memory: Memory) -> Rank:
        known = self._known.get(memory.note)
        if not known or known[0] is not memory:  # a mention on another machine leaves the note as it is
            known = self._known[memory.note] = memory, _rank(memory, self._days, self._settings)
        return known[1]


def caps(settings: Settings) -> dict[str, int]:
    """Give the cap of each kind, and of the lasting memories."""
    return {
        "fact": settings.max_facts,
        "preference": settings.max_preferences,
        "event": settings.max_events,
        "open": settings.max_open,
        "promise": settings.max_promises,
        "lesson": settings.max_lessons,
        memories.LASTING: settings.max_lasting,
    }


def by_cap(found: Sequence[Memory]) -> dict[tuple[str, str], list[Memory]]:
    """Group the current memories by scope and by the cap that they count against.

    Anchors and core memories count against none.
    """
    found_by_cap: defaultdict[tuple[str, str], list[Memory]] = defaultdict(list)
    for memory in found:
        if memory.is_current and not (memory.pinned or memory.is_core):
            group = memories.LASTING if memory.status == memories.LASTING else memory.public_kind
            found_by_cap[memory.scope, group].append(memory)
    return found_by_cap
