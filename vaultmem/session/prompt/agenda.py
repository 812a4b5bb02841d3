"""What the day brings. It is given at the start of a session, and when an old session goes into a new day.

Nothing is kept for it: all of it follows from the memories' dates and from when the two last spoke.
"""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from vaultmem.companion import moods, topics
from vaultmem.memory import agenda, scopes
from vaultmem.memory.agenda import BEHIND, Item
from vaultmem.notes import transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.schedule import WEEKLY
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import branches
from vaultmem.session.state import Given

MAX_LINES = 5
"""Of each group. Weekly items are a group of their own, so that they crowd nothing out."""
_NAMED_DAYS = {-1: "yesterday", 0: "same_day", 1: "tomorrow"}
_LAST_SPOKE = {COMPANION: "last_spoke", GLOBAL: "last_spoke_outside_projects"}


class Agenda(NamedTuple):
    lines: list[str]
    """The first is the heading."""
    memories: list[Memory]


def give(conversation: Conversation, given: Given, *, is_new_session: bool) -> Agenda:
    """Write the agenda, and note that the model has it."""
    store = conversation.store
    scope = conversation.scope
    words = store.words["agenda"]
    today = store.now().date()
    given.agenda_day = today.isoformat()
    spoke = _last_spoke(store, lambda other: other == scope)

    lines = []
    is_personal = scopes.is_personal(store.settings, scope)
    if spoke and spoke < today and (is_new_session or is_personal):
        lines.append(words[_LAST_SPOKE.get(scope, "last_spoke_in_project")].format(when=_when(store, spoke)))
    if is_personal and store.settings.tact and (is_new_session or spoke != today):
        lines += _check_in(store, scope, spoke)
    left_open = branches.take_left_open(conversation)
    for memory in left_open:
        lines.append(branches.line(conversation, memory))
        given.add(memory)
    found = [item for item in _items(conversation, spoke) if item.memory not in left_open]
    chosen = _nearest(found, today)
    for item in chosen:
        lines.append(_line(store, item))
        if not item.memory.schedule.has_run_out(today):  # or the next news would take it back
            given.add(item.memory)
    if len(found) > len(chosen):
        lines.append(store.words["prompt"]["left_out"].format(count=len(found) - len(chosen)))
    if not lines:
        return Agenda([], [])
    heading = words["today"].format(day=today, weekday=words["weekdays"][today.weekday()])
    return Agenda([heading, *lines], [*left_open, *(item.memory for item in chosen)])


def _line(store: NoteStore, item: Item) -> str:
    words = store.words["agenda"]
    when = _when(store, item.day)
    if item.memory.schedule.repeats:  # its own line cannot say which time is meant
        when = words["with_day"].format(when=when, day=item.day)
    return str(words[item.group].format(when=when, line=item.memory.line))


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


def _items(conversation: Conversation, spoke: date | None) -> list[Item]:
    """List the dated memories that matter today."""
    store = conversation.store
    in_scope = conversation.in_scope
    today = store.now().date()
    # Work sessions share one asking, so that five projects do not each ask how it went.
    spoke_anywhere = spoke if conversation.scope == COMPANION else _last_spoke(store, lambda _other: True)

    found = []
    for memory in in_scope.dated:
        item = agenda.to_bring_up(memory, today, spoke_anywhere if memory.scope == GLOBAL else spoke)
        if item and not any(topics.is_about(topic, memory.text) for topic in in_scope.dropped_topics):
            found.append(item)
    return found


def _nearest(found: Sequence[Item], today: date) -> list[Item]:
    """Choose the nearest few of each group."""
    groups: dict[str, list[Item]] = {agenda.DUE: [], agenda.COMING: [], WEEKLY: [], agenda.PASSED: []}
    for item in sorted(found, key=lambda item: abs(item.day - today)):
        is_weekly = agenda.repeat_of(item.memory) == WEEKLY
        groups[WEEKLY if is_weekly else item.group].append(item)
    return [item for group in groups.values() for item in group[:MAX_LINES]]


def _last_spoke(store: NoteStore, wants_scope: Callable[[str], bool]) -> date | None:
    talk = transcripts.recent_talk(store, wants_scope, 1)
    return store.local(talk[-1].time).date() if talk else None


def _when(store: NoteStore, day: date) -> str:
    """Name a day as seen from today."""
    days = (day - store.now().date()).days
    wording = _NAMED_DAYS.get(days) or ("in_days" if days > 0 else "days_ago")
    return str(store.words["agenda"][wording].format(days=abs(days)))
