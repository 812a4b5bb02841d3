"""The rules by which a claim becomes a memory, whichever job it comes from."""

from collections import Counter

from vaultmem.learning.evidence import Claim, Evidence, RejectedError, claimed_day, keywords_of, require_text
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.memory import lifecycle, scopes
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import memories
from vaultmem.notes.messages import ASSISTANT, CALL, RESULT, USER
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.translation import marked


def evidence_roles(kind: str) -> tuple[str, ...]:
    """Whose words can be evidence. What a tool printed can be so only for a lesson."""
    roles = {"preference": (USER,), "promise": (ASSISTANT,), "lesson": (USER, ASSISTANT, CALL, RESULT)}
    return roles.get(kind, (USER, ASSISTANT, CALL) if kind == "fact" else (USER, ASSISTANT))


def scope_for_claim(claim: Claim, session_scope: str, *, is_from_user: bool) -> str:
    """Only the person's own words can reach beyond the session's scope."""
    wants_global = claim.scope.strip().lower() == GLOBAL and is_from_user
    return scopes.scope_for_new_memory(claim.text, session_scope, wants_global=wants_global)


class Admission:
    """For the claims of one answer."""

    def __init__(self, store: NoteStore, session_scope: str, later_changes: LaterChanges) -> None:
        self._store = store
        self._later_changes = later_changes
        self._scope = session_scope
        self._unstated: Counter[str] = Counter()

    def admit(self, claim: Claim, evidence: Evidence) -> str:
        """Returns what to count it as."""
        store, quoted = self._store, evidence.quoted
        require_text(claim, store.settings.memory_characters)
        # A command that the agent ran is a lesson by any name, and a model's own name for a kind loses nothing.
        kind = "lesson" if not quoted.is_spoken else claim.kind if claim.kind in memories.KINDS else "fact"
        is_stated = quoted.role == USER
        if known := lifecycle.same_text(claim.text, memories.believed(store, scopes_seen_from(self._scope))):
            if not is_stated:
                raise RejectedError(marked("{id} says it already", id=known.id))
            self._later_changes.check_repeat(known, quoted)
            lifecycle.mention(store, known, evidence.links, quoted.time)
            return "repeated"
        if lifecycle.is_outdated(store, claim.text, kind, [quoted]):
            raise RejectedError(marked("it has been corrected or closed since it was said"))
        if kind in memories.TASK_KINDS:
            self._later_changes.check_task(quoted)
        self._later_changes.check_text(claim, evidence)
        scope = scope_for_claim(claim, self._scope, is_from_user=is_stated or kind == "promise")
        if scope == GLOBAL and not quoted.is_spoken:
            raise RejectedError(marked("it rests on a tool, and the session has no project to keep it in"))
        self._unstated[kind] += not is_stated
        if not is_stated and self._unstated[kind] > store.settings.memories_per_kind:
            raise RejectedError(
                marked(
                    "you did not state it, and memories_per_kind is {memories_per_kind}",
                    memories_per_kind=store.settings.memories_per_kind,
                )
            )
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
            extra={
                "date": claimed_day(claim) if kind in ("event", "open", "promise") else None,
                **self._later_changes.properties_for(quoted),
            },
        )
        return "memories"
