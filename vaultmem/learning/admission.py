"""The rules by which a claim becomes a memory, whichever job it comes from."""

from collections import Counter

from vaultmem.learning import labels
from vaultmem.learning.evidence import Claim, Evidence, RejectedError, keywords_of, require_text
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.memory import lifecycle, scopes, timing
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import ASSISTANT, CALL, RESULT, USER, Message
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.translation import marked


def evidence_roles(kind: str) -> tuple[str, ...]:
    """List whose words can be evidence for a kind of memory. What a tool printed can be so only for a lesson."""
    roles = {
        "preference": (USER,),
        "promise": (ASSISTANT,),
        "fact": (USER, ASSISTANT, CALL),
        "lesson": (USER, ASSISTANT, CALL, RESULT),
    }
    return roles.get(kind, (USER, ASSISTANT))


def scope_for_claim(claim: Claim, session_scope: str, *, is_from_user: bool) -> str:
    """Choose a new memory's scope. Only the person's own words can reach beyond the session's scope."""
    wants_global = claim.scope.strip().lower() == GLOBAL and is_from_user
    return scopes.scope_for_new_memory(claim.text, session_scope, wants_global=wants_global)


class Admission:
    """Makes memories of the claims of one answer."""

    def __init__(self, store: NoteStore, session_scope: str, later_changes: LaterChanges) -> None:
        self._store = store
        self._later_changes = later_changes
        self._scope = session_scope
        self._unstated: Counter[str] = Counter()

    def admit(self, claim: Claim, evidence: Evidence) -> str:
        """Write a claim as a memory, or as a mention of one. Returns what to count it as."""
        store = self._store
        quoted = evidence.quoted
        require_text(claim, store.settings.memory_characters)
        seen_scopes = scopes_seen_from(self._scope)
        alike = lifecycle.with_text(store, claim.text)
        believed = [memory for memory in alike if memory.is_believed and memory.scope in seen_scopes]
        known = lifecycle.said_before(claim.text, believed, claim.time, quoted.time)
        if known:
            self._repeat(known, evidence)
            return "repeated"

        kind = _kind_for(claim, quoted)
        self._later_changes.check_not_ended(claim, kind, quoted)
        if kind in memories.TASK_KINDS:
            self._later_changes.check_task(quoted)
        self._later_changes.check_text(claim, evidence)
        is_stated = quoted.role == USER
        scope = scope_for_claim(claim, self._scope, is_from_user=is_stated or kind == "promise")
        if scope == GLOBAL and not quoted.is_spoken:
            raise RejectedError(marked("it rests on a tool, and the session has no project to keep it in"))
        if not is_stated:
            self._count_unstated(kind)

        keywords = scopes.keywords_for(scope, self._scope, keywords_of(store, claim))
        memories.add(
            store,
            claim.text,
            kind,
            scope=scope,
            keywords=keywords,
            sources=evidence.links,
            origin=memories.LEARNED,
            time=quoted.time,
            schedule=timing.claimed(claim.time, claim.text, kind, quoted.time.date()),
            extra={
                **labels.properties_for(store, claim, scope, said_in=self._scope, is_stated=is_stated),
                **self._later_changes.properties_for(quoted),
            },
        )
        return "memories"

    def _repeat(self, known: Memory, evidence: Evidence) -> None:
        if evidence.quoted.role != USER:
            raise RejectedError(marked("{id} says it already", id=known.id))
        self._later_changes.check_repeat(known, evidence.quoted)
        lifecycle.mention(self._store, known, evidence.links, evidence.quoted.time)

    def _count_unstated(self, kind: str) -> None:
        """Count a memory that the user did not state. Raises `RejectedError` past the limit for its kind."""
        self._unstated[kind] += 1
        limit = self._store.settings.memories_per_kind
        if self._unstated[kind] > limit:
            raise RejectedError(
                marked(
                    "you did not state it, and memories_per_kind is {memories_per_kind}",
                    memories_per_kind=limit,
                )
            )


def _kind_for(claim: Claim, quoted: Message) -> str:
    if not quoted.is_spoken:
        return "lesson"  # a command that the agent ran is one by any name
    if claim.kind in memories.KINDS:
        return claim.kind
    return "fact"  # a model's own name for a kind is no reason to lose the memory
