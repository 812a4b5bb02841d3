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
DESPAIR, DISTRESS, FINE = MOODS = ("despair", "distress", "fine")
LASTS = timedelta(hours=6)


class Mood(NamedTuple):
    kind: str
    message: str
    time: datetime


def note(store: NoteStore, message: Message, kind: str) -> None:
    """The entry links to the words, and does not repeat them."""
    text = store.words["mood"][kind]
    ledger.write(
        store, text, MOOD, scope=message.scope, sources=[message.link], time=message.time, extra={MOOD: kind}
    )


def noted(store: NoteStore, scope: str) -> dict[str, Mood]:
    """The last word on each message, by its id."""
    found = {}
    for entry in ledger.of_kind(store, MOOD)[-50:]:
        for link in (
            entry.note.items("sources")[:1] if scopes.drawn_on(store.settings, scope, entry.scope) else ()
        ):
            name = records.cited_id(store, link, entry.note.path)
            found[name] = Mood(entry.note.text(MOOD).lower(), name, entry.created)
    return found


def of(message: Message, known: Mapping[str, Mood]) -> str:
    if message.id in known:
        return known[message.id].kind
    return (
        DESPAIR
        if signals.is_despair(message.text)
        else DISTRESS
        if signals.is_distress(message.text)
        else FINE
    )


def last_despair(store: NoteStore, scope: str, now: datetime, within: timedelta = LASTS) -> Mood | None:
    found = [
        mood for mood in noted(store, scope).values() if mood.kind == DESPAIR and now - mood.time < within
    ]
    return max(found, key=lambda mood: mood.time, default=None)
