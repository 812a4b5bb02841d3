"""The companion's share of the extract job: the model judges what the word lists could only guess."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from vaultmem.companion import moods, relation, signals, topics
from vaultmem.learning.evidence import Claim, RejectedError, Tally, evidence_for, keywords_of, require_text
from vaultmem.learning.model import Line
from vaultmem.memory import lifecycle, scopes
from vaultmem.notes import ledger, memories
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.text import digest, one_line
from vaultmem.translation import listed, marked

KEYS = ("moods", "dropped", "withdrawn", "reactions")
MAX_SUBJECT_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class Guesses:
    topics: Sequence[Memory]
    reactions: Sequence[LedgerEntry]
    lines: list[Line]


def guesses(store: NoteStore, messages: Sequence[Message]) -> Guesses | None:
    """None where tact does not apply. A topic waits until the message that opened it is read."""
    settings, last = store.settings, messages[-1]
    if not scopes.is_personal(settings, last.scope) or not (settings.tact or settings.dropped_topics):
        return None
    links, known = {message.link for message in messages}, moods.noted(store, last.scope)
    items = [
        item
        for item in topics.unjudged(store, last.scope)
        if links & set(item.sources[:1]) or item.awaits_rewording
    ]
    replies = [
        e for e in ledger.of_kind(store, relation.REACTION)[-20:] if links & set(e.note.items("sources"))
    ]
    lines = [Line(item.id, f"{item.id} dropped? {one_line(item.text)}", digest(item.text)) for item in items]
    lines += [
        Line(
            entry.id,
            f"{entry.id} reaction? “{one_line(entry.fields.get('remark', ''))}” → “{one_line(entry.text)}”",
        )
        for entry in replies
    ]
    lines += [
        Line(f"{message.id} mood", f"{message.id} {mood}?")
        for message in messages
        if message.role == USER and (mood := moods.of(message, known)) != moods.FINE
    ]
    return Guesses(items, replies, lines)


class Judgement:
    """Writes the model's verdicts, inside the caller's change set."""

    def __init__(self, store: NoteStore, guessed: Guesses, messages: Sequence[Message], scope: str) -> None:
        self._store, self._guessed, self._messages, self._scope = store, guessed, messages, scope

    def save(self, answer: Mapping[str, Any], tally: Tally) -> None:
        if self._store.settings.tact:
            tally.take(answer, "moods", self._mood)
            tally.take(answer, "reactions", self._reaction)
        tally.take(answer, "withdrawn", self._withdraw)
        if self._store.settings.dropped_topics:
            tally.take(answer, "dropped", self._confirm)
        for item in self._unjudged():  # it is asked once; after silence the guess fades as it would have
            memories.update(self._store, item, {"judged": True})

    def _unjudged(self) -> list[Memory]:
        asked = {item.id for item in self._guessed.topics}
        return [item for item in topics.unjudged(self._store, self._scope) if item.id in asked]

    def _mood(self, claim: Claim) -> str:
        store, message = self._store, evidence_for(claim, self._messages, (USER,)).quoted
        if claim.kind not in moods.MOODS:
            raise RejectedError(marked("a mood is one of {moods}", moods=listed(moods.MOODS)))
        if claim.kind != moods.of(message, moods.noted(store, self._scope)):
            moods.note(store, message, claim.kind)
        if claim.kind == moods.DESPAIR:
            for item in self._unjudged():
                if timedelta() <= item.created - message.time < moods.LASTS:
                    lifecycle.close(store, item, marked("it was despair, and no dropped topic"))
        return "judgements"

    def _reaction(self, claim: Claim) -> str:
        current = {entry.id: entry for entry in ledger.of_kind(self._store, relation.REACTION)[-20:]}
        named = [
            current[e.id]
            for e in self._guessed.reactions
            if e.id == str(ids.numbered(claim.id)) and e.id in current
        ]
        if not named or claim.kind not in relation.MANNERS:
            raise RejectedError(marked("it names no reaction that was shown, or no manner"))
        is_excused = claim.kind == relation.DISMISSED and moods.last_despair(
            self._store, self._scope, named[0].created
        )
        with self._store.change("reaction") as change:
            change.edit(named[0].note.path, {"manner": relation.ACKNOWLEDGED if is_excused else claim.kind})
        return "judgements"

    def _withdraw(self, claim: Claim) -> str:
        for item in self._unjudged():
            if item.id == str(ids.numbered(claim.id)):
                lifecycle.close(self._store, item, marked("it was no dropped topic"))
        return "judgements"

    def _confirm(self, claim: Claim) -> str:
        store = self._store
        require_text(claim, MAX_SUBJECT_CHARACTERS)
        if guessed := [item for item in self._unjudged() if item.id == str(ids.numbered(claim.id))]:
            links, time = list(guessed[0].sources), guessed[0].created
            is_despair = guessed[0].awaits_rewording and signals.is_despair(guessed[0].text)
        else:
            said = evidence_for(claim, self._messages, (USER,)).quoted
            before = [m.link for m in self._messages if m.role == USER and m.number < said.number]
            links, time, is_despair = [said.link, *before[-1:]], said.time, False
            opened = [
                m for m in memories.everything(store) if m.is_dropped_topic and said.link in m.sources[:1]
            ]
            if opened and not any(item.is_current for item in opened):
                raise RejectedError(marked("the user has come back to it since"))
            guessed = [item for item in opened if item.is_current]
        despair = moods.last_despair(store, self._scope, time)
        if is_despair or (despair and despair.time <= time):
            raise RejectedError(marked("despair is never a dropped topic"))
        lasts = None if claim.kind == "lasting" else topics.LASTS
        item = topics.open_item(
            store, claim.text, keywords_of(store, claim), self._scope, links, time, lasts=lasts
        )
        for old in guessed:
            if old.id != item.id:
                lifecycle.supersede(store, old, item, store.now(), marked("the model named the subject"))
        return "judgements"
