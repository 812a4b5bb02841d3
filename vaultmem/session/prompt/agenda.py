"""What the day brings. It is given at the start of a session, and when an old session goes into a new day.

Nothing is kept for it: all of it follows from the memories' dates and from when the two last spoke.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from vaultmem.companion import moods, topics
from vaultmem.memory import scopes
from vaultmem.notes import transcripts
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.search.dates import period_in
from vaultmem.search.terms import search_form
from vaultmem.session.conversation import Conversation
from vaultmem.session.state import Given
from vaultmem.storage.catalog import NoteInfo

AHEAD = timedelta(days=14)
BEHIND = timedelta(days=14)
MAX_LINES = 5
GROUPS = ("due", "coming", "passed")
_WRITTEN_AHEAD = timedelta(days=270)  # a date with no year is more often to come than long past
_NAMED_DAYS = {-1: "yesterday", 0: "same_day", 1: "tomorrow"}


class _Item(NamedTuple):
    group: str
    day: date
    memory: Memory


def give(conversation: Conversation, given: Given, *, is_new_session: bool) -> list[str]:
    """List the agenda's lines under their heading, and note that the model has them."""
    store = conversation.store
    scope = conversation.scope
    words = store.words["agenda"]
    today = store.now().date()
    given.agenda_day = today.isoformat()
    spoke = _last_spoke(store, lambda other: other == scope)
    if spoke == today and not is_new_session:
        return []

    lines = []
    is_personal = scopes.is_personal(store.settings, scope)
    if spoke and spoke < today and (is_new_session or is_personal):
        lines.append(words["last_spoke"].format(when=_when(store, spoke)))
    if is_personal and store.settings.tact:
        lines += _check_in(store, scope, spoke)
    for item in _items(conversation, spoke):
        lines.append(words[item.group].format(when=_when(store, item.day), line=item.memory.line))
        given.add(item.memory)
    if not lines:
        return []
    return [words["today"].format(day=today, weekday=words["weekdays"][today.weekday()]), *lines]


def _check_in(store: NoteStore, scope: str, spoke: date | None) -> list[str]:
    """Ask for a check-in after words of despair, unless the two have spoken on a later day than the next."""
    now = store.now()
    despair = moods.last_despair(store, scope, now, BEHIND)
    if not despair:
        return []
    next_day = despair.time.astimezone(now.tzinfo).date() + timedelta(days=1)
    if (spoke or now.date()) > next_day:
        return []
    when = _when(store, despair.time.date())
    return [store.words["agenda"]["check_in"].format(when=when, id=despair.message)]


def _items(conversation: Conversation, spoke: date | None) -> list[_Item]:
    """List the dated memories that matter today: the nearest few of each group."""
    store = conversation.store
    scope = conversation.scope
    today = store.now().date()
    # Work sessions share one asking, so that five projects do not each ask how it went.
    spoke_anywhere = spoke if scope == COMPANION else _last_spoke(store, lambda _other: True)
    dropped = topics.still_open(store, scope) if scopes.is_personal(store.settings, scope) else []

    found = []
    for memory in conversation.in_scope.believed.memories:
        day = memory.note.view(_day_in)
        if not day or any(topics.is_about(topic, memory.text) for topic in dropped):
            continue
        last_asked = spoke_anywhere if memory.scope == GLOBAL else spoke
        group = _group_of(memory, day, today, last_asked or date.min)
        if group:
            found.append(_Item(group, day, memory))
    found.sort(key=lambda item: abs(item.day - today))

    chosen = []
    for group in GROUPS:
        chosen += [item for item in found if item.group == group][:MAX_LINES]
    return chosen


def _group_of(memory: Memory, day: date, today: date, last_asked: date) -> str | None:
    if memory.is_pending and day <= today:
        return "due"
    # What the user said on the day itself, they most likely said afterwards.
    was_ahead = memory.created.date() < day
    if day == today or (was_ahead and today < day <= today + AHEAD):
        return "coming"
    if memory.kind == "event" and was_ahead and max(last_asked, today - BEHIND) <= day < today:
        return "passed"
    return None


def _day_in(note: NoteInfo) -> date | None:
    """Give a memory's `date`, or else the day that an event, a promise or a to-do names in its text."""
    memory = note.view(memory_in)
    if memory.day or not (memory.is_pending or memory.kind in ("event", "promise")):
        return memory.day
    latest = memory.created + _WRITTEN_AHEAD
    period = period_in(search_form(memory.text), latest)
    if period and memory.is_pending:
        period = period_in(period.words, latest)  # "before 20 March" is due on that day
    if not period or period.is_relative or period.end - period.start != timedelta(days=1):
        return None
    if not any(character.isdigit() for character in period.words):
        return None
    day = period.start.date()
    # In a to-do, a day that had already come is when the matter arose.
    if memory.kind == "open" and day <= memory.created.date():
        return None
    return day


def _last_spoke(store: NoteStore, wants_scope: Callable[[str], bool]) -> date | None:
    talk = transcripts.recent_talk(store, wants_scope, 1)
    return store.local(talk[-1].time).date() if talk else None


def _when(store: NoteStore, day: date) -> str:
    """Name a day as seen from today."""
    days = (day - store.now().date()).days
    wording = _NAMED_DAYS.get(days) or ("in_days" if days > 0 else "days_ago")
    return str(store.words["agenda"][wording].format(days=abs(days)))
