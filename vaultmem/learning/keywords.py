"""The keywords job: memories that came without keywords get them, a batch at a time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from vaultmem.learning import health
from vaultmem.learning.evidence import claims_in, keywords_of
from vaultmem.learning.model import NOT_THE_TEXTS_FAULT, CallFailedError, ModelClient, is_refused, memory_line
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import memories, numbering, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import digest

BATCH = 20
MAX_ATTEMPTS = 2
HEAD_START = timedelta(days=14)


class KeywordBatch(NamedTuple):
    session: NoteInfo | None
    """Whose provider is asked: one that has been shown memories of this scope."""
    memories: list[Memory]


def waiting(store: NoteStore) -> list[Memory]:
    return [memory for memory in memories.everything(store) if memory.is_believed and memory.lacks_keywords]


def next_batch(client: ModelClient, host_name: str) -> KeywordBatch | None:
    """All of one scope, newest first. What was just learned waits, so that several go in one call."""
    store = client.store
    stats = health.ATTEMPTS.read_or_default(store.root)
    refused = health.refused(store.root)
    settled = store.now() - timedelta(minutes=store.settings.idle_minutes)
    by_scope: defaultdict[str, list[Memory]] = defaultdict(list)
    for memory in reversed(waiting(store)):
        is_given_up = stats.attempts.get(_work(memory), 0) >= MAX_ATTEMPTS or is_refused(memory, refused)
        is_left_to_its_machine = (
            not numbering.issued_here(store, memory.id) and store.now() - memory.created < HEAD_START
        )
        if not (is_given_up or is_left_to_its_machine) and (
            memory.origin != memories.LEARNED or memory.created <= settled
        ):
            by_scope[memory.scope].append(memory)
    sessions = transcripts.sessions(store, host_name)[::-1] if by_scope else []
    sessions = [each for each in sessions if each.id not in client.sessions_without_model]
    for scope, found in by_scope.items():
        session = next((each for each in sessions if scope in scopes_seen_from(note_scope(each))), None)
        if session or scope == GLOBAL:
            return KeywordBatch(session, found[:BATCH])
    return None


def _work(memory: Memory) -> str:
    return f"{memory.id} keywords {digest(memory.text, length=6)}"


def run(client: ModelClient, batch: KeywordBatch) -> None:
    store = client.store
    system, parts = store.render("prompts/keywords.md"), {"memories": list(map(memory_line, batch.memories))}
    try:
        answer = client.ask("keywords", batch.session, system, parts, ("memories",))
    except CallFailedError as error:
        _note_attempt(client, [] if error.failure in NOT_THE_TEXTS_FAULT else batch.memories)
        raise
    given = {
        str(ids.numbered(claim.id)): keywords_of(store, claim) for claim in claims_in(answer, "memories")
    }
    with store.change(memories.KEYWORDS_CAUSE):
        store.catalog.refresh([memory.note.path for memory in batch.memories])
        asked = {(memory.id, memory.text) for memory in batch.memories}
        for memory in waiting(store):  # the person may have edited one meanwhile
            if (memory.id, memory.text) in asked and given.get(memory.id):
                memories.update(store, memory, {"keywords": given[memory.id]})
    _note_attempt(client, [memory for memory in batch.memories if not given.get(memory.id)])


def _note_attempt(client: ModelClient, failed: Sequence[Memory]) -> None:
    with health.ATTEMPTS.changing(client.store.root) as stats:
        stats.attempts |= {_work(memory): stats.attempts.get(_work(memory), 0) + 1 for memory in failed}
