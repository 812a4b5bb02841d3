"""What has happened since a message was said. It outweighs the message when history is read, or read again."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from vaultmem.learning import pieces
from vaultmem.learning.evidence import Claim, Evidence, RejectedError
from vaultmem.memory import first_wordings, strength
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.memory.first_wordings import FirstWording
from vaultmem.notes import forgotten, memories, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import FORGOTTEN, USER, Message
from vaultmem.notes.records import source_ids
from vaultmem.notes.store import NoteStore
from vaultmem.notes.times import UNKNOWN
from vaultmem.search.dates import period_in
from vaultmem.search.question import topic_words
from vaultmem.search.terms import search_form, terms_of
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked

OLD_AFTER = timedelta(days=14)
LIVE_OLD_AFTER = timedelta(days=120)  # work that stopped just before a long holiday is still to be picked up
EXCHANGE_REACH = 40

# Shares of a memory's words that make a claim the same thing. Less will do when both come from one exchange.
ALIKE = 0.6
ALIKE_NEARBY = 0.75
REMOVED = 0.7
REMOVED_NEARBY = 1 / 3


def _without_dates(text: str) -> str:
    """The model is asked to date what it takes from history, so unrelated memories of one month begin alike."""
    folded = search_form(text)
    while period := period_in(folded, UNKNOWN):
        folded = re.sub(f"{re.escape(period.words)} ?[时起份]?", " ", folded, count=1)
    return folded


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    topic = topic_words(_without_dates(text))
    return frozenset(terms_of(topic, characters=False)) - {"s"}  # of "the user's"


def _share(of: str, within: str) -> float:
    return len(_words(of) & _words(within)) / max(len(_words(of)), 1)


class LaterChanges:
    """For the claims of one answer. Each check raises `RejectedError`."""

    def __init__(self, store: NoteStore, session: NoteInfo, scope: str, *, again: bool = False) -> None:
        self._store, self._scope = store, scope
        self.again = again
        self.is_history = again or not pieces.is_learned_unasked(session)
        # Taken now, so that the claims of one answer are not held against each other.
        self._memories = list(memories.everything(store))

    def is_old(self, message: Message) -> bool:
        return self._store.now() - message.time > (OLD_AFTER if self.is_history else LIVE_OLD_AFTER)

    def _applies_to(self, message: Message) -> bool:
        return self.is_history or self.is_old(message)

    def check_task(self, message: Message) -> None:
        if self.is_old(message):
            raise RejectedError(marked("it was said too long ago to be a task now"))

    def check_change(self, memory: Memory, message: Message) -> None:
        """Before a memory is corrected or closed."""
        if not self._applies_to(message):
            return
        reopened = memory.status_changed if memory.is_current else None
        if message.time < max(memory.last_mentioned, reopened or memory.created):
            raise RejectedError(marked("{id} is newer", id=memory.id))
        if strength.is_kept(memory):
            raise RejectedError(marked("you wrote, edited or pinned {id}", id=memory.id))

    def check_repeat(self, memory: Memory, message: Message) -> None:
        if self.again:  # it may have been counted the first time
            raise RejectedError(marked("{id} says it already", id=memory.id))
        may_wake = memory.is_from_history and memory.status_reason  # no reason: the person set it aside
        if self._applies_to(message) and not (memory.is_current or may_wake):
            raise RejectedError(marked("{id} has gone dormant since", id=memory.id))

    def check_text(self, claim: Claim, evidence: Evidence, *, replacing: str = "") -> None:
        """Before a new wording is written."""
        if not self._applies_to(evidence.quoted):
            return
        said, exchange = evidence.quoted.time, self._exchange(evidence.quoted)
        nearby = {message.id for message in (*exchange, *evidence.cited)}
        marker = self._store.words["forgotten"]
        is_cut = any(message.role == FORGOTTEN or marker in message.text for message in exchange)
        if is_cut or forgotten.scrub(self._store, claim.text, said) != claim.text:
            raise RejectedError(marked("you had something of it forgotten"))
        for trace in self._removed(said):
            is_nearby = not nearby.isdisjoint(trace.messages)
            share = _share(trace.text, f"{claim.text} {claim.quote}" if is_nearby else claim.text)
            if share >= (REMOVED_NEARBY if is_nearby else REMOVED) or (is_nearby and not trace.text):
                raise RejectedError(marked("it has been deleted, reworded, corrected or closed since"))
        for memory in self._memories:
            is_rival = (
                memory.is_believed
                and memory.scope in scopes_seen_from(self._scope)
                and memory.id != replacing
            )
            if (
                is_rival
                and (self.again or memory.last_mentioned > said)
                and self._says(memory, claim, nearby)
            ):
                raise RejectedError(marked("{id} is about the same thing, and is no older", id=memory.id))

    def _says(self, memory: Memory, claim: Claim, nearby: set[str]) -> bool:
        share = _share(memory.text, claim.text)
        if min(share, _share(claim.text, memory.text)) >= ALIKE:
            return True
        return share >= ALIKE_NEARBY and not nearby.isdisjoint(source_ids(self._store, memory))

    def _exchange(self, message: Message) -> Sequence[Message]:
        """The user's message and the replies to it, which often say the same in other words."""
        first, last = max(message.number - EXCHANGE_REACH, 1), message.number + EXCHANGE_REACH
        around = transcripts.read(self._store, message.owner, first, last)
        starts = [each.number for each in around if each.role == USER]
        first = max((number for number in starts if number <= message.number), default=first)
        last = min((number - 1 for number in starts if number > message.number), default=last)
        return [each for each in around if first <= each.number <= last]

    @cached_property
    def _traces(self) -> dict[str, FirstWording]:
        return first_wordings.read(self._store)

    def _removed(self, since: datetime) -> Iterator[FirstWording]:
        present = {memory.id for memory in self._memories}
        yield from (trace for name, trace in self._traces.items() if name not in present)
        for memory in self._memories:
            if memory.reworded or (not memory.is_believed and (memory.status_changed or since) >= since):
                yield self._traces.get(memory.id) or FirstWording(
                    memory.text, tuple(source_ids(self._store, memory))
                )

    def properties_for(self, message: Message) -> Values:
        """Of a memory that rests on it."""
        return {"learned": self._store.now().date()} if self.is_old(message) else {}
