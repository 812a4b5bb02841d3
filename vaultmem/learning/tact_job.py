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
RECENT_REACTIONS = 20


@dataclass(frozen=True, slots=True)
class Guesses:
    topics: Sequence[Memory]
    reactions: Sequence[LedgerEntry]
    lines: list[Line]


def guesses(store: NoteStore, messages: Sequence[Message]) -> Guesses | None:
    """Gather what the word lists have guessed from these messages. None where tact does not apply."""
    settings = store.settings
    scope = messages[-1].scope
    if not scopes.is_personal(settings, scope) or not (settings.tact or settings.dropped_topics):
        return None
    links = {message.link for message in messages}
    lines = []

    guessed_topics = []
    for topic in topics.unjudged(store, scope):
        is_opened_here = bool(links.intersection(topic.sources[:1]))  # else it waits for its own message
        if is_opened_here or topic.awaits_rewording:
            guessed_topics.append(topic)
            lines.append(Line(topic.id, f"{topic.id} dropped? {one_line(topic.text)}", digest(topic.text)))

    reactions = []
    for entry in _recent_reactions(store):
        if links.intersection(entry.note.items("sources")):
            reactions.append(entry)
            remark = one_line(entry.fields.get("remark", ""))
            lines.append(Line(entry.id, f"{entry.id} reaction? “{remark}” → “{one_line(entry.text)}”"))

    noted_moods = moods.noted(store, scope)
    for message in messages:
        mood = moods.of(message, noted_moods) if message.role == USER else moods.FINE
        if mood != moods.FINE:
            lines.append(Line(f"{message.id} mood", f"{message.id} {mood}?"))
    return Guesses(guessed_topics, reactions, lines)


def _recent_reactions(store: NoteStore) -> list[LedgerEntry]:
    return ledger.of_kind(store, relation.REACTION)[-RECENT_REACTIONS:]


class Judgement:
    """Writes the model's verdicts, inside the caller's change set."""

    def __init__(self, store: NoteStore, guessed: Guesses, messages: Sequence[Message], scope: str) -> None:
        self._store = store
        self._guessed = guessed
        self._messages = messages
        self._scope = scope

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
        store = self._store
        message = evidence_for(claim, self._messages, (USER,)).quoted
        if claim.kind not in moods.MOODS:
            raise RejectedError(marked("a mood is one of {moods}", moods=listed(moods.MOODS)))
        if claim.kind != moods.of(message, moods.noted(store, self._scope)):
            moods.note(store, message, claim.kind)
        if claim.kind == moods.DESPAIR:
            for item in self._unjudged():
                is_soon_after = timedelta() <= item.created - message.time < moods.LASTS
                if is_soon_after and not topics.was_asked_for(store, item.sources):
                    lifecycle.close(store, item, marked("it was despair, and no dropped topic"))
        return "judgements"

    def _reaction(self, claim: Claim) -> str:
        wanted = str(ids.numbered(claim.id))
        shown = {entry.id for entry in self._guessed.reactions}
        named = [entry for entry in _recent_reactions(self._store) if entry.id == wanted and wanted in shown]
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
                closed = lifecycle.close(self._store, item, marked("it was no dropped topic"))
                memories.update(self._store, closed, {"keywords": None})
        return "judgements"

    def _topics_opened_by(self, message: Message) -> list[Memory]:
        """List the current topics that a message opened. Raises `RejectedError` if all have been closed."""
        dropped = [memory for memory in memories.everything(self._store) if memory.is_dropped_topic]
        opened = [topic for topic in dropped if message.link in topic.sources[:1]]
        current = [topic for topic in opened if topic.is_current]
        if opened and not current:
            raise RejectedError(marked("the user has come back to it since"))
        return current

    def _confirm(self, claim: Claim) -> str:
        """Write a dropped topic under the subject that the model names, in place of the guess."""
        store = self._store
        require_text(claim, MAX_SUBJECT_CHARACTERS)
        guessed = [item for item in self._unjudged() if item.id == str(ids.numbered(claim.id))]
        if guessed:
            links = list(guessed[0].sources)
            time = guessed[0].created
            is_despair = guessed[0].awaits_rewording and signals.is_despair(guessed[0].text)
        else:
            said = evidence_for(claim, self._messages, (USER,)).quoted
            before = [m.link for m in self._messages if m.role == USER and m.number < said.number]
            links = [said.link, *before[-1:]]
            time = said.time
            is_despair = False
            guessed = self._topics_opened_by(said)
        despair = moods.last_despair(store, self._scope, time)
        keywords = keywords_of(store, claim)
        is_after_despair = despair and despair.time <= time
        is_going_quiet = is_after_despair and not topics.was_asked_for(store, links, claim.text, keywords)
        if is_despair or is_going_quiet or (despair and signals.is_despair(claim.text)):
            raise RejectedError(marked("despair is never a dropped topic"))
        lasts = None if claim.kind == "lasting" else topics.LASTS
        item = topics.open_item(store, claim.text, keywords, self._scope, links, time, lasts=lasts)
        for old in guessed:
            if old.id != item.id:
                lifecycle.supersede(store, old, item, store.now(), marked("the model named the subject"))
        return "judgements"
