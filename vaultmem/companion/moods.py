"""Despair and distress. The word lists note despair at once, and the model's reading then takes their place."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from vaultmem.companion import signals
from vaultmem.memory import scopes
from vaultmem.notes import ledger, records
from vaultmem.notes.messages import Message
from vaultmem.notes.store import NoteStore

MOOD = "mood"
DESPAIR = "despair"
DISTRESS = "distress"
FINE = "fine"
MOODS = (DESPAIR, DISTRESS, FINE)
LASTS = timedelta(hours=6)
_RECENT_ENTRIES = 50


class Mood(NamedTuple):
    kind: str
    message: str
    time: datetime


def note(store: NoteStore, message: Message, kind: str) -> None:
    """Write a message's mood in the ledger. The entry links to the words, and does not repeat them."""
    text = store.words["mood"][kind]
    ledger.write(
        store, text, MOOD, scope=message.scope, sources=[message.link], time=message.time, extra={MOOD: kind}
    )


def noted(store: NoteStore, scope: str) -> dict[str, Mood]:
    """Give the mood that was last noted for each message, by the message's id."""
    found = {}
    for entry in ledger.of_kind(store, MOOD)[-_RECENT_ENTRIES:]:
        links = entry.note.items("sources")
        if links and scopes.drawn_on(store.settings, scope, entry.scope):
            message_id = records.cited_id(store, links[0], entry.note.path)
            found[message_id] = Mood(entry.note.text(MOOD).lower(), message_id, entry.created)
    return found


def of(message: Message, known: Mapping[str, Mood]) -> str:
    """Give a message's mood: the one that was noted, or else the one that the word lists find."""
    if message.id in known:
        return known[message.id].kind
    if signals.is_despair(message.text):
        return DESPAIR
    if signals.is_distress(message.text):
        return DISTRESS
    return FINE


def last_despair(store: NoteStore, scope: str, now: datetime, within: timedelta = LASTS) -> Mood | None:
    """Find the latest despair that was noted within a time before now."""
    recent = [mood for mood in noted(store, scope).values() if now - mood.time < within]
    despairs = [mood for mood in recent if mood.kind == DESPAIR]
    return max(despairs, key=lambda mood: mood.time, default=None)
