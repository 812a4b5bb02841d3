"""The keywords job: memories that came without keywords get them, several in a call."""

from collections.abc import Sequence
from datetime import timedelta

from vaultmem.learning import health, retries
from vaultmem.learning.evidence import claims_in, keywords_of
from vaultmem.learning.model import CallFailedError, ModelClient, is_refused, memory_line
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import digest

AT_ONCE = 20
MAX_ATTEMPTS = 2


def _lacking(store: NoteStore) -> list[Memory]:
    return [memory for memory in memories.everything(store) if memory.is_believed and memory.lacks_keywords]


def ready(store: NoteStore) -> list[Memory]:
    """List the memories to ask about, newest first. What was just learned waits, so that several go in one call."""
    lacking = _lacking(store)
    if not lacking:
        return []
    failures = retries.counts(store)
    refused = health.refused(store.root)
    now = store.now()
    idle_time = timedelta(minutes=store.settings.idle_minutes)
    found = []
    for memory in reversed(lacking):
        is_given_up = failures.get(_name(memory), 0) >= MAX_ATTEMPTS or is_refused(memory, refused)
        is_just_learned = memory.origin == memories.LEARNED and abs(now - memory.created) < idle_time
        if not (is_given_up or is_just_learned):
            found.append(memory)
    return found


def _name(memory: Memory) -> str:
    """Make the name under which a memory's failures are counted. A new wording starts afresh."""
    return f"{memory.id} keywords {digest(memory.text, length=6)}"


def add(client: ModelClient, session: NoteInfo | None, asked: Sequence[Memory]) -> None:
    """Ask a session's model for the keywords of these memories, and write them."""
    store = client.store
    system = store.render("prompts/keywords.md")
    parts = {"memories": [memory_line(memory) for memory in asked]}
    try:
        answer = client.ask("keywords", session, system, parts, ("memories",))
    except CallFailedError as error:
        if retries.may_be_the_texts_fault(error):
            retries.count_failures(store, map(_name, asked))
        raise
    given = {}
    for claim in claims_in(answer, "memories"):
        given[str(ids.numbered(claim.id))] = keywords_of(store, claim)
    with store.change(memories.KEYWORDS_CAUSE):
        store.catalog.refresh([memory.note.path for memory in asked])
        wordings = {memory.id: memory.text for memory in asked}
        for memory in _lacking(store):
            is_unchanged = wordings.get(memory.id) == memory.text  # the person may have edited it meanwhile
            if is_unchanged and given.get(memory.id):
                memories.update(store, memory, {"keywords": given[memory.id]})
    retries.count_failures(store, [_name(memory) for memory in asked if not given.get(memory.id)])
