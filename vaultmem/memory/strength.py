"""A memory's strength, and which memories are to turn dormant. Computed, never written."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime

from vaultmem.notes import memories, times, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.settings import Settings
from vaultmem.storage.catalog import NoteInfo
from vaultmem.translation import counted, marked, term, tr

STARTING_STRENGTH = {
    "promise": 0.8,
    "preference": 0.7,
    "lesson": 0.7,
    "fact": 0.6,
    "event": 0.5,
    "open": 0.45,
}
PER_REPEAT = 0.08
LAPSED = "an unkept promise"  # how the reason below starts

SessionDays = Mapping[str, Sequence[date]]
"""For each scope, the days on which a session began, in order. Every session counts as a global one."""


def session_days(store: NoteStore) -> SessionDays:
    days: defaultdict[str, set[date]] = defaultdict(set)
    for session in transcripts.sessions(store):
        scope, day = session.view(_beginning)
        days[scope].add(day)
        days[GLOBAL].add(day)
    return {scope: sorted(found) for scope, found in days.items()}


def _beginning(session: NoteInfo) -> tuple[str, date]:
    return note_scope(session), times.created(session).date()


def is_kept(memory: Memory) -> bool:
    """The person asked for it, wrote it, edited it or pinned it."""
    is_theirs = memory.origin in (memories.ASKED, memories.WRITTEN) or memory.reworded
    return is_theirs or memory.pinned or memory.kept


def quiet_sessions(memory: Memory, days: SessionDays) -> int:
    listed = days.get(memory.scope, ())
    since = max(memory.last_mentioned.date(), memory.learned or date.min)
    return len(listed) - bisect.bisect_right(listed, since)


def strength(memory: Memory, days: SessionDays, settings: Settings) -> float:
    if is_kept(memory):
        return 1.0
    fresh = min(STARTING_STRENGTH[memory.public_kind] + PER_REPEAT * (memory.mentions - 1), 1.0)
    if memory.status == memories.LASTING:
        return fresh
    return fresh * (1 - settings.fade_per_session) ** quiet_sessions(memory, days)


def grounds(memory: Memory, days: SessionDays) -> str:
    if is_kept(memory):
        return tr("it does not fade, since it was asked for, edited or pinned")
    fresh = tr(
        "{kind} starts at {starting_strength}; {mentions}",
        kind=term(memory.public_kind),
        starting_strength=STARTING_STRENGTH[memory.public_kind],
        mentions=counted(memory.mentions, "mention"),
    )
    if memory.status == memories.LASTING:
        return tr("{fresh}; lasting, so it does not fade", fresh=fresh)
    return tr(
        "{fresh}; {sessions} since the last",
        fresh=fresh,
        sessions=counted(quiet_sessions(memory, days), "session"),
    )


def strongest_first(found: Sequence[Memory], days: SessionDays, settings: Settings) -> list[Memory]:
    """History comes last, so that it displaces nothing. Among equals: mentioned last, then later in `found`."""
    return sorted(
        found, key=lambda m: (not m.is_from_history, strength(m, days, settings), m.last_mentioned)
    )[::-1]


def caps(settings: Settings) -> dict[str, int]:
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
    """The current memories by scope and by the cap that they count against. Anchors count against none."""
    groups: defaultdict[tuple[str, str], list[Memory]] = defaultdict(list)
    for memory in found:
        if memory.is_current and not memory.pinned:
            groups[
                memory.scope, memory.status if memory.status == memories.LASTING else memory.public_kind
            ].append(memory)
    return groups


def due_to_fade(
    found: Sequence[Memory], days: SessionDays, settings: Settings, now: datetime
) -> Iterator[tuple[Memory, str]]:
    """Each memory that is to turn dormant, with the reason."""
    for (_, group), members in by_cap(found).items():
        room = caps(settings)[group]
        for memory in strongest_first(members, days, settings):
            since = max(memory.last_mentioned.date(), memory.day or date.min)
            if memory.day and memory.day >= now.date():
                continue  # still to come
            if memory.has_expired(now) and not (memory.awaits_rewording and memory.is_provisional):
                yield memory, marked("a dropped topic that has not come up again")
            elif memory.kind == "promise" and (now.date() - since).days >= settings.promise_days:
                yield memory, marked("an unkept promise after {days} days", days=settings.promise_days)
            elif strength(memory, days, settings) < settings.dormant_below:
                yield (
                    memory,
                    marked(
                        "faded over {count} sessions without a mention", count=quiet_sessions(memory, days)
                    ),
                )
            elif room:
                room -= 1
            else:
                yield (
                    memory,
                    marked(
                        "the weakest past the cap of {cap} ({group})",
                        cap=caps(settings)[group],
                        group=group,
                    ),
                )
