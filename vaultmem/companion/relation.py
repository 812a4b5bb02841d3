"""The agent's stances and weighty remarks, how each was answered, and three numbers computed from those."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from vaultmem.companion import moods, signals, topics
from vaultmem.memory import scopes, word_lists
from vaultmem.notes import ledger, times
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import ASSISTANT, CALL, USER, Message
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens, shorten

STANCE = "stance"
REMARK = "remark"
REACTION = "reaction"

ENGAGED = "engaged"
DISMISSED = "dismissed"
ACKNOWLEDGED = "acknowledged"
MANNERS = (ENGAGED, DISMISSED, ACKNOWLEDGED)

TENSION_HALF_LIFE_DAYS = 3
_TENSION = {DISMISSED: 0.35, ACKNOWLEDGED: 0.0, ENGAGED: -0.25}
_DROPPED_TOPIC_TENSION = 0.3
_WELCOME = {DISMISSED: 0.0, ACKNOWLEDGED: 0.5, ENGAGED: 1.0}
_RECENT_REACTIONS = 20
_LONG_REPLY_TOKENS = 20
_QUOTED_CHARACTERS = 200
_ANSWERABLE_REMARKS = 20
_REACTIONS_READ = 200
_STANCES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Reaction:
    remark: str
    manner: str
    time: datetime
    id: str


@dataclass(frozen=True, slots=True)
class Relation:
    familiarity: float
    tension: float
    tolerance: float
    reactions: list[Reaction]
    dropped: list[Memory]
    stances: list[LedgerEntry]


def manner_of(reply: str) -> str:
    """Guess by the word lists how a reply took a remark. It holds until the model has judged it."""
    if signals.is_despair(reply):
        return ACKNOWLEDGED
    if signals.drops_a_topic(reply) or word_lists.has("brushing_off", reply):
        return DISMISSED
    is_curious = word_lists.is_question(reply) or word_lists.has("asking_more", reply)
    return ENGAGED if is_curious or estimate_tokens(reply) > _LONG_REPLY_TOKENS else ACKNOWLEDGED


def _manner_in(note: NoteInfo) -> str:
    judged = note.text("manner").lower()
    return judged if judged in MANNERS else manner_of(note.view(ledger.ledger_entry_in).text)


def _last_turn(talk: Sequence[Message]) -> Sequence[Message]:
    """Give the user's last message and what followed it."""
    starts = [index for index, message in enumerate(talk) if message.role == USER]
    return talk[starts[-1] :] if starts else talk


def _was_checked_as_weighty(before: Sequence[Message]) -> bool:
    """Tell whether the agent has just asked `vault_check` about something weighty."""
    call_and_result = _last_turn(before)[-2:]
    checks = [
        message for message in call_and_result if message.role == CALL and message.name == "vault_check"
    ]
    return any(word_lists.has("weighty_intent", check.text) for check in checks)


def notice_reply(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Keep a stance or a weighty remark in the assistant's message."""
    kind = STANCE
    said = word_lists.sentence_with("stance", message.text)
    if not said:
        kind = REMARK
        said = word_lists.sentence_with("weighty", message.text)
    if not said and _was_checked_as_weighty(before):
        said = message.text.strip()
    if said:
        text = shorten(said, _QUOTED_CHARACTERS)
        ledger.write(store, text, kind, scope=message.scope, sources=[message.link], time=message.time)


def notice_answer(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Keep the user's message if it follows a stance or a weighty remark."""
    replies = {earlier.link for earlier in _last_turn(before) if earlier.role == ASSISTANT}
    remarks = ledger.of_kind(store, STANCE, REMARK)[-_ANSWERABLE_REMARKS:]
    answered = [entry for entry in remarks if replies.intersection(entry.note.items("sources"))]
    if not answered or not message.text.strip():
        return
    # Someone in despair who has few words is brushing nothing off.
    if moods.last_despair(store, message.scope, message.time):
        return
    ledger.write(
        store,
        shorten(message.text, _QUOTED_CHARACTERS),
        REACTION,
        {"remark": answered[-1].text},
        follows=answered[-1],
        scope=message.scope,
        sources=[message.link],
        time=message.time,
    )


def numbers(
    messages: int, days: int, reactions: Sequence[Reaction], dropped: Sequence[datetime], now: datetime
) -> tuple[float, float, float]:
    """Compute familiarity, tension and tolerance, each from 0 to 1."""
    familiarity = 1 - math.exp(-messages / 800 - days / 40)
    tension = _tension(reactions, dropped, now)
    tolerance = 0.25 + 0.3 * familiarity + 0.5 * _welcome(reactions) - 0.5 * tension
    return familiarity, tension, min(max(tolerance, 0), 1)


def _tension(reactions: Sequence[Reaction], dropped: Sequence[datetime], now: datetime) -> float:
    from_reactions = sum(_TENSION[each.manner] * _weight(each.time, now) for each in reactions)
    from_topics = sum(_DROPPED_TOPIC_TENSION * _weight(time, now) for time in dropped)
    strain = max(from_reactions + from_topics, 0)
    return 1 - math.exp(-strain)


def _weight(time: datetime, now: datetime) -> float:
    """Give the share of its tension that an event still has."""
    age_in_days = max((now - time) / timedelta(days=1), 0)
    return math.pow(0.5, age_in_days / TENSION_HALF_LIFE_DAYS)


def _welcome(reactions: Sequence[Reaction]) -> float:
    """Estimate how well remarks are taken. With few reactions, it stays near one half."""
    recent = reactions[-_RECENT_REACTIONS:]
    welcomed = sum(_WELCOME[each.manner] for each in recent)
    return (welcomed + 1) / (len(recent) + 2)


def as_seen_in(store: NoteStore, scope: str) -> Relation:
    """Compute the relation from the sessions and ledger entries that a scope draws on."""
    is_drawn_on = partial(scopes.drawn_on, store.settings, scope)
    parts = [part for part in store.readable("session") if is_drawn_on(note_scope(part))]
    messages = sum(part.number("last") - part.number("first") + 1 for part in parts)

    answers = ledger.of_kind(store, REACTION)[-_REACTIONS_READ:]
    reactions = [_reaction_in(entry) for entry in answers if is_drawn_on(entry.scope)]
    stances = [entry for entry in ledger.of_kind(store, STANCE) if is_drawn_on(entry.scope)]
    dropped = topics.still_open(store, scope)
    dropped_at = [topic.created for topic in dropped if not topic.awaits_rewording]

    familiarity, tension, tolerance = numbers(
        messages, _count_days(parts), reactions, dropped_at, store.now()
    )
    return Relation(familiarity, tension, tolerance, reactions, dropped, stances[-_STANCES_SHOWN:])


def _reaction_in(entry: LedgerEntry) -> Reaction:
    return Reaction(entry.fields.get("remark", ""), entry.note.view(_manner_in), entry.created, entry.id)


def _count_days(parts: Sequence[NoteInfo]) -> int:
    """Count the days on which a part of a transcript was begun or last written."""
    days = set()
    for part in parts:
        for key in ("created", "updated"):
            time = times.time_of(part, key)
            if time:
                days.add(time.date())
    return len(days)
