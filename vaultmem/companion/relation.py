"""The agent's stances and weighty remarks, how each was answered, and three numbers computed from those."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vaultmem.companion import moods, signals, topics
from vaultmem.memory import scopes, word_lists
from vaultmem.notes import ledger, times
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import ASSISTANT, CALL, USER, Message
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens, shorten

STANCE, REMARK, REACTION = "stance", "remark", "reaction"
ENGAGED, DISMISSED, ACKNOWLEDGED = MANNERS = "engaged", "dismissed", "acknowledged"

TENSION_HALF_LIFE_DAYS = 3
_TENSION = {DISMISSED: 0.35, ACKNOWLEDGED: 0.0, ENGAGED: -0.25}
_DROPPED_TOPIC_TENSION = 0.3
_WELCOME = {DISMISSED: 0.0, ACKNOWLEDGED: 0.5, ENGAGED: 1.0}
_RECENT_REACTIONS = 20
_LONG_REPLY_TOKENS = 20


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
    """By the word lists, until the model has judged it."""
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
    return talk[max((i for i, message in enumerate(talk) if message.role == USER), default=0) :]


def notice_reply(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Keep a stance or a weighty remark in the assistant's message."""
    checks = [m for m in _last_turn(before)[-2:] if m.role == CALL and m.name == "vault_check"]
    was_checked = any(word_lists.has("weighty_intent", check.text) for check in checks)
    stance = word_lists.sentence_with("stance", message.text)
    remark = word_lists.sentence_with("weighty", message.text) or (
        message.text.strip() if was_checked else ""
    )
    if stance or remark:
        said, kind = shorten(stance or remark, 200), STANCE if stance else REMARK
        ledger.write(store, said, kind, scope=message.scope, sources=[message.link], time=message.time)


def notice_answer(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Keep the user's next message after such a remark."""
    replies = {earlier.link for earlier in _last_turn(before) if earlier.role == ASSISTANT}
    remarks = ledger.of_kind(store, STANCE, REMARK)[-20:]
    answered = [entry for entry in remarks if replies & set(entry.note.items("sources"))]
    # Someone in despair who has few words is brushing nothing off.
    if answered and message.text.strip() and not moods.last_despair(store, message.scope, message.time):
        ledger.write(
            store,
            shorten(message.text, 200),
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
    """Familiarity, tension and tolerance, each from 0 to 1."""

    def weight(time: datetime) -> float:
        return math.pow(0.5, max((now - time).total_seconds(), 0) / 86_400 / TENSION_HALF_LIFE_DAYS)

    familiarity = 1 - math.exp(-messages / 800 - days / 40)
    strain = sum(_TENSION[each.manner] * weight(each.time) for each in reactions)
    tension = 1 - math.exp(-max(strain + sum(_DROPPED_TOPIC_TENSION * weight(time) for time in dropped), 0))
    recent = reactions[-_RECENT_REACTIONS:]
    welcome = (sum(_WELCOME[each.manner] for each in recent) + 1) / (len(recent) + 2)
    return familiarity, tension, min(max(0.25 + 0.3 * familiarity + 0.5 * welcome - 0.5 * tension, 0), 1)


def as_seen_in(store: NoteStore, scope: str) -> Relation:
    def counts(other: str) -> bool:
        return scopes.drawn_on(store.settings, scope, other)

    parts = [part for part in store.readable("session") if counts(note_scope(part))]
    messages = sum(part.number("last") - part.number("first") + 1 for part in parts)
    days = {
        time.date() for part in parts for key in ("created", "updated") if (time := times.time_of(part, key))
    }
    reactions = [
        Reaction(entry.fields.get("remark", ""), entry.note.view(_manner_in), entry.created, entry.id)
        for entry in ledger.of_kind(store, REACTION)[-200:]
        if counts(entry.scope)
    ]
    dropped = topics.still_open(store, scope)
    strains = [item.created for item in dropped if not item.awaits_rewording]
    stats = numbers(messages, len(days), reactions, strains, store.now())
    stances = [entry for entry in ledger.of_kind(store, STANCE) if counts(entry.scope)]
    return Relation(*stats, reactions, dropped, stances[-5:])
