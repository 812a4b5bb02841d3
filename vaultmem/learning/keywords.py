"""The keywords job: memories that came without keywords or labels get them, several in a call."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from vaultmem.learning import health, labels, retries
from vaultmem.learning.evidence import Claim, claims_in, keywords_of
from vaultmem.learning.history import runs
from vaultmem.learning.model import CallFailedError, ModelClient, is_refused, memory_line
from vaultmem.memory import memory_groups
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import digest

AT_ONCE = 20
MAX_ATTEMPTS = 2


def _lacking(store: NoteStore) -> list[Memory]:
    return memory_groups.where(store, _is_incomplete)


def _is_incomplete(memory: Memory) -> bool:
    return memory.is_believed and (memory.lacks_keywords or labels.are_lacking(memory))


def ready(store: NoteStore) -> list[Memory]:
    """List the memories to ask about, newest first. What was just learned waits, so that several go in one call."""
    lacking = _lacking(store)
    if lacking and runs.is_capped(store):  # labelling a whole vault must leave tokens for live sessions
        lacking = [memory for memory in lacking if memory.lacks_keywords]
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
    return memory.note.view(_name_in)


def _name_in(note: NoteInfo) -> str:
    return f"{note.id} labels {digest(note.view(memories.memory_in).text, length=6)}"


def add(client: ModelClient, session: NoteInfo | None, asked: Sequence[Memory]) -> None:
    """Ask a session's model for what these memories of one scope lack, and write it."""
    store = client.store
    try:
        answer = _ask(client, session, asked)
    except CallFailedError as error:
        if retries.may_be_the_texts_fault(error):
            retries.count_failures(store, map(_name, asked))
        raise
    claims = {str(ids.numbered(claim.id)): claim for claim in claims_in(answer, "memories")}
    names = set(map(_name, asked))
    with store.change(memories.KEYWORDS_CAUSE):
        store.catalog.refresh([memory.note.path for memory in asked])
        as_asked = {(memory.id, memory.text, memory.scope) for memory in asked}
        # The person may have reworded one meanwhile, or moved it to another scope.
        unchanged = [each for each in _lacking(store) if (each.id, each.text, each.scope) in as_asked]
        answered = [memory for memory in unchanged if memory.id in claims]
        for memory in answered:
            _complete(store, memory, claims[memory.id])
        if answered:
            labels.save_aliases(store, answer, asked[0].scope)
    retries.count_failures(store, names.intersection(map(_name, _lacking(store))))


def _ask(client: ModelClient, session: NoteInfo | None, asked: Sequence[Memory]) -> Mapping[str, Any]:
    store = client.store
    text = "\n".join(memory.text for memory in asked)
    parts = {
        "subjects": labels.subject_lines(store, text, asked[0].scope),
        "memories": [memory_line(each, dated=True) for each in asked if each.lacks_keywords],
        "memories_with_keywords": [
            memory_line(each, dated=True) for each in asked if not each.lacks_keywords
        ],
    }
    system = store.render("prompts/keywords.md", wants_keywords=bool(parts["memories"]), now=store.now())
    return client.ask("keywords", session, system, parts, ("memories", labels.KEY))


def _complete(store: NoteStore, memory: Memory, claim: Claim) -> None:
    """Write what a claim gives and the memory lacks. No value that it has is replaced."""
    properties = labels.missing_properties(store, memory, claim)
    keywords = keywords_of(store, claim)
    if keywords and memory.lacks_keywords:
        properties = {**properties, "keywords": keywords}
    if properties:
        memories.update(store, memory, properties)
