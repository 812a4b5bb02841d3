"""What has happened since a message was said. It outweighs the message when history is read, or read again."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from vaultmem.learning import order, pieces
from vaultmem.learning.evidence import Claim, Evidence, RejectedError
from vaultmem.memory import first_wordings, lifecycle, lookup, strength, subjects
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.memory.first_wordings import FirstWording
from vaultmem.notes import forgotten, memories, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import FORGOTTEN, Message
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.notes.times import UNKNOWN
from vaultmem.notes.turns import turn_of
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
ENDED_IN_PRIVATE = 1 / 3

_TELLS_OF_AN_END = re.compile(
    r"分手|分开|离婚|前任|前[男女夫妻]|去世|过世|不再|不在了|取消|辞职|离职|辞掉|搬离|搬走|戒了|停药|绝交|单身|结束"
    r"|[分掰离断没]了|[吹黄走]了(?=\W|$|[以之]?后)|(?<![累饿困气笑热冷烦吓忙疼痛急])死了|离世|病逝|流产|退婚|悔婚|解除|闹翻"
    r"|不[结养吃住做干]了|卖[了掉]|送[人走]|被裁|退学|还清|痊愈"
    r"|\b(?:broke(?:n)? (?:up|off)|break-?up|split up|separated|divorced?|ex|died|passed away|no longer"
    r"|any ?more|called off|cancell?ed|quit|left|stopped|ended|moved out|single"
    r"|dumped|(?:is|are) over(?! (?:at|[0-9]))|not together|fell out|miscarr\w+|put down|laid off"
    r"|fired(?! up)|resigned|sold|paid off)\b",
    re.IGNORECASE,
)


def _without_dates(text: str) -> str:
    """Take the dates out. The model dates what it takes from history, so memories of one month begin alike."""
    folded = search_form(text)
    while period := period_in(folded, UNKNOWN):
        folded = re.sub(f"{re.escape(period.words)} ?[时起份]?", " ", folded, count=1)
    return folded


@lru_cache(maxsize=20_000)
def topic_terms(text: str) -> frozenset[str]:
    """Give the words that say what a text is about."""
    topic = topic_words(_without_dates(text))
    return frozenset(terms_of(topic, characters=False)) - {"s"}  # of "the user's"


def _share(of: str, within: str) -> float:
    """Measure the share of one text's words that another has too."""
    return len(topic_terms(of) & topic_terms(within)) / max(len(topic_terms(of)), 1)


class LaterChanges:
    """Holds the claims of one answer against what has happened since. Each check raises `RejectedError`."""

    def __init__(self, store: NoteStore, session: NoteInfo, scope: str, *, again: bool = False) -> None:
        self._store = store
        self._scope = scope
        self.again = again
        self.is_history = again or not pieces.is_learned_unasked(session)
        # Taken now, so that the claims of one answer are not held against each other.
        self._memories = list(memories.everything(store))

    def is_old(self, message: Message) -> bool:
        limit = OLD_AFTER if self.is_history else LIVE_OLD_AFTER
        return self._store.now() - message.time > limit

    def _applies_to(self, message: Message) -> bool:
        return self.is_history or self.is_old(message)

    def _order(self, message: Message, event: order.Event) -> int:
        return order.time_order(self._store, message, event, is_live=not self._applies_to(message))

    def check_said_after(self, memory: Memory, message: Message) -> None:
        """Refuse a correction that is older than the memory."""
        if self._order(message, order.writing_of(self._store, memory)) < 0:
            raise RejectedError(marked("it was said before {id} was written", id=memory.id))

    def check_not_ended(self, claim: Claim, kind: str, message: Message) -> None:
        """Refuse what was remembered from these words or earlier ones, and has been corrected or closed since."""
        for old in self._ended_alike(claim, message):
            if old.public_kind == kind and self._has_ended_since(old, claim, message):
                raise RejectedError(marked("it has been corrected or closed since it was said"))

    def _ended_alike(self, claim: Claim, message: Message) -> list[Memory]:
        """List the ended memories that have a claim's text, or cite the message's session."""
        citing = lookup.current(self._store).citing(message.owner)
        same_text = lifecycle.with_text(self._store, claim.text)
        return [memory for memory in (*citing, *same_text) if not memory.is_believed]

    def _has_ended_since(self, old: Memory, claim: Claim, message: Message) -> bool:
        if message.id in source_ids(self._store, old)[:1]:
            return True
        if not lifecycle.same_text(claim.text, [old]):
            return False
        ending = order.ending_of(self._store, old)
        return ending is None or self._order(message, ending) <= 0

    def check_task(self, message: Message) -> None:
        """Refuse a task from an old message."""
        if self.is_old(message):
            raise RejectedError(marked("it was said too long ago to be a task now"))

    def check_change(self, memory: Memory, message: Message) -> None:
        """Refuse to let an old message correct or close a memory that is newer, or is the person's own."""
        if not self._applies_to(message):
            return
        reopened = memory.status_changed if memory.is_current else None
        if message.time < max(memory.last_mentioned, reopened or memory.created):
            raise RejectedError(marked("{id} is newer", id=memory.id))
        if strength.is_kept(memory):
            raise RejectedError(marked("you wrote, edited or pinned {id}", id=memory.id))

    def check_repeat(self, memory: Memory, message: Message) -> None:
        """Refuse a mention that was counted before, or that would wake a memory with an old message."""
        if self.again:  # it may have been counted the first time
            raise RejectedError(marked("{id} says it already", id=memory.id))
        may_wake = memory.is_from_history and memory.status_reason  # no reason: the person set it aside
        if self._applies_to(message) and not (memory.is_current or may_wake):
            raise RejectedError(marked("{id} has gone dormant since", id=memory.id))

    def check_text(self, claim: Claim, evidence: Evidence, *, replacing: str = "") -> None:
        """Refuse a new wording from an old message if it was taken out since, or a newer memory covers it."""
        if not self._applies_to(evidence.quoted):
            return
        said = evidence.quoted.time
        exchange = self._exchange(evidence.quoted)
        nearby = {message.id for message in (*exchange, *evidence.cited)}
        self._check_not_forgotten(claim, exchange, said)
        self._check_not_removed(claim, nearby, said)
        self._check_not_ended_in_private(claim, said)
        self._check_no_rival(claim, nearby, said, replacing)

    @cached_property
    def _private_endings(self) -> list[Memory]:
        """The private memories that end or replace something, if the model could not be shown them."""
        if COMPANION in scopes_seen_from(self._scope):
            return []
        private = [each for each in self._memories if each.scope == COMPANION and each.is_believed]
        return [each for each in private if each.supersedes or _TELLS_OF_AN_END.search(each.text)]

    def _check_not_ended_in_private(self, claim: Claim, said: datetime) -> None:
        """Refuse a claim on the subject of a newer private ending. The reason names neither it nor its scope."""
        claimed = " ".join([claim.text, *claim.about, *claim.keywords])
        for memory in self._private_endings:
            if memory.last_mentioned <= said:
                continue
            filed_under = subjects.of(self._store, [memory])
            has_keyword = any(_share(word, claimed) == 1 for word in memory.note.items("keywords"))
            is_alike = _share(_TELLS_OF_AN_END.sub(" ", memory.text), claimed) > ENDED_IN_PRIVATE
            if has_keyword or is_alike or subjects.named_in(claimed, filed_under):
                raise RejectedError(marked("it has been deleted, reworded, corrected or closed since"))

    def _check_not_forgotten(self, claim: Claim, exchange: Sequence[Message], said: datetime) -> None:
        marker = self._store.words["forgotten"]
        is_cut = any(message.role == FORGOTTEN or marker in message.text for message in exchange)
        if is_cut or forgotten.scrub(self._store, claim.text, said) != claim.text:
            raise RejectedError(marked("you had something of it forgotten"))

    def _check_not_removed(self, claim: Claim, nearby: set[str], said: datetime) -> None:
        for removed in self._removed(said):
            if nearby.isdisjoint(removed.messages):
                is_same = _share(removed.text, claim.text) >= REMOVED
            elif removed.text:
                is_same = _share(removed.text, f"{claim.text} {claim.quote}") >= REMOVED_NEARBY
            else:
                is_same = True  # its wording was forgotten, so anything from that exchange may be it
            if is_same:
                raise RejectedError(marked("it has been deleted, reworded, corrected or closed since"))

    def _check_no_rival(self, claim: Claim, nearby: set[str], said: datetime, replacing: str) -> None:
        seen_scopes = scopes_seen_from(self._scope)
        for memory in self._memories:
            if not memory.is_believed or memory.scope not in seen_scopes or memory.id == replacing:
                continue
            is_no_older = self.again or memory.last_mentioned > said
            if is_no_older and self._says(memory, claim, nearby):
                raise RejectedError(marked("{id} is about the same thing, and is no older", id=memory.id))

    def _says(self, memory: Memory, claim: Claim, nearby: set[str]) -> bool:
        """Tell whether a memory says what a claim does."""
        share = _share(memory.text, claim.text)
        if min(share, _share(claim.text, memory.text)) >= ALIKE:
            return True
        return share >= ALIKE_NEARBY and not nearby.isdisjoint(source_ids(self._store, memory))

    def _exchange(self, message: Message) -> Sequence[Message]:
        """Read the user's message and the replies to it, which often say the same in other words."""
        first = max(message.number - EXCHANGE_REACH, 1)
        last = message.number + EXCHANGE_REACH
        around = transcripts.read(self._store, message.owner, first, last)
        return turn_of(message, around)

    @cached_property
    def _first_wordings(self) -> dict[str, FirstWording]:
        return first_wordings.read(self._store)

    def _removed(self, since: datetime) -> Iterator[FirstWording]:
        """Give the first wording of each memory that is deleted or reworded, or has ended since then."""
        present = {memory.id for memory in self._memories}
        for memory_id, wording in self._first_wordings.items():
            if memory_id not in present:
                yield wording
        for memory in self._memories:
            has_ended_since = not memory.is_believed and (memory.status_changed or since) >= since
            if not (memory.reworded or has_ended_since):
                continue
            if memory.id in self._first_wordings:
                yield self._first_wordings[memory.id]
            else:
                yield FirstWording(memory.text, tuple(source_ids(self._store, memory)))

    def properties_for(self, message: Message) -> Values:
        """Make the further properties of a memory that rests on this message."""
        return {"learned": self._store.now().date()} if self.is_old(message) else {}
