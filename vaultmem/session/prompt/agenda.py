"""What the day brings. It is told at the start of a session, and when an old session goes into a new day."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Any

from vaultmem.companion import moods, topics
from vaultmem.memory import scopes
from vaultmem.notes import transcripts
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.search.dates import period_in
from vaultmem.search.terms import search_form
from vaultmem.session.conversation import Conversation
from vaultmem.storage.catalog import NoteInfo

AHEAD, BEHIND = timedelta(days=14), timedelta(days=14)
MAX_LINES = 5
_WRITTEN_AHEAD = timedelta(days=270)  # a date with no year is more often to come than long past


def _day_in(note: NoteInfo) -> date | None:
    """Its `date`, or else the day that an event, a promise or a to-do names in its text."""
    memory = note.view(memory_in)
    if memory.day or not (memory.is_pending or memory.kind in ("event", "promise")):
        return memory.day
    latest = memory.created + _WRITTEN_AHEAD
    period = period_in(search_form(memory.text), latest)
    if period and memory.is_pending:
        period = period_in(period.words, latest)  # "before 20 March" is due on that day
    if not period or period.is_relative or period.end - period.start != timedelta(days=1):
        return None
    # In a to-do, a day that had already come is when the matter arose.
    is_origin = memory.kind == "open" and period.start.date() <= memory.created.date()
    return period.start.date() if any(map(str.isdigit, period.words)) and not is_origin else None


def lines(
    conversation: Conversation, believed: Sequence[Memory], *, is_new_session: bool
) -> tuple[list[str], list[Memory]]:
    """With the memories that they name. Nothing is kept for this: it follows from when they last spoke."""
    store, scope, words = conversation.store, conversation.scope, conversation.store.words["agenda"]
    now, is_personal = store.now(), scopes.is_personal(store.settings, scope)
    today, spoke = now.date(), _last_spoke(store, lambda other: other == scope)
    if spoke == today and not is_new_session:
        return [], []
    # Work sessions share one asking, so that five projects do not each ask how it went.
    asked = spoke if scope == COMPANION else _last_spoke(store, lambda _other: True)
    dropped = topics.still_open(store, scope) if is_personal else []
    groups: dict[str, list[tuple[date, Memory]]] = {"due": [], "coming": [], "passed": []}
    for memory in believed:
        if not (day := memory.note.view(_day_in)) or any(
            topics.is_about(item, memory.text) for item in dropped
        ):
            continue
        since = max(
            (asked if memory.scope == GLOBAL else spoke) or date.min, today - BEHIND, memory.created.date()
        )
        if memory.is_pending and day <= today:
            groups["due"].append((day, memory))
        elif today <= day <= today + AHEAD and (day > memory.created.date() or day == today):
            groups["coming"].append((day, memory))
        elif memory.kind == "event" and since <= day < today and _was_ahead(memory, day):
            groups["passed"].append((day, memory))
    chosen = [(name, *each) for name, found in groups.items() for each in _nearest(found, today)]
    told = [
        words[name].format(when=_when(words, day, today), line=memory.line) for name, day, memory in chosen
    ]

    despair = moods.last_despair(store, scope, now, BEHIND) if is_personal and store.settings.tact else None
    if despair and (spoke or today) <= despair.time.astimezone(now.tzinfo).date() + timedelta(days=1):
        told.insert(
            0, words["check_in"].format(when=_when(words, despair.time.date(), today), id=despair.message)
        )
    if spoke and spoke < today and (is_new_session or is_personal):
        told.insert(0, words["last_spoke"].format(when=_when(words, spoke, today)))
    heading = words["today"].format(day=today, weekday=words["weekdays"][today.weekday()])
    return [heading, *told] if told else [], [memory for _, _, memory in chosen]


def _was_ahead(memory: Memory, day: date) -> bool:
    """What the user told on the day itself, they most likely told afterwards."""
    return memory.created.date() < day


def _nearest(found: list[tuple[date, Memory]], today: date) -> list[tuple[date, Memory]]:
    return sorted(found, key=lambda each: abs(each[0] - today))[:MAX_LINES]


def _last_spoke(store: NoteStore, wants_scope: Callable[[str], bool]) -> date | None:
    talk = transcripts.recent_talk(store, wants_scope, 1)
    return talk[-1].time.astimezone(store.now().tzinfo).date() if talk else None


def _when(words: dict[str, Any], day: date, today: date) -> str:
    days = (day - today).days
    named = {-1: "yesterday", 0: "same_day", 1: "tomorrow"}.get(days, "in_days" if days > 0 else "days_ago")
    return str(words[named].format(days=abs(days)))
