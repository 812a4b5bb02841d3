"""The extract job: one call turns a piece of a conversation into memories and observations."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmem.learning import batches
from vaultmem.learning.batches import LearningBatch
from vaultmem.learning.evidence import Claim, Evidence, claims_in, evidence_for
from vaultmem.learning.model import ModelClient
from vaultmem.memory import lifecycle, ranking, scopes, strength
from vaultmem.notes import memories, observations
from vaultmem.notes.memories import LEARNED, Memory
from vaultmem.notes.messages import ASSISTANT, USER
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import one_line

_KEYS = ("memories", "repeated", "corrected", "finished", "observations")


@dataclass(frozen=True, slots=True)
class Findings:
    answer: Mapping[str, Any]
    batch: LearningBatch
    shown: Sequence[Memory]


def memory_lines(shown: Sequence[Memory]) -> list[str]:
    return [f"{memory.id} ({memory.kind}, {memory.status}): {one_line(memory.text)}" for memory in shown]


def related_memories(store: NoteStore, text: str, scope: str) -> list[Memory]:
    """What a model should see before it writes memories: the matches, what is still open, then the newest."""
    believed, count = memories.believed(store, (GLOBAL, scope)), store.settings.related_memories
    matching = [choice.memory for choice in ranking.choose(believed, text, count=count * 2 // 3)]
    others = sorted(believed, key=lambda memory: memory.is_pending)[::-1]
    return [choice.memory for choice in ranking.choose((), fill=[*matching, *others], count=count)]


def ask(client: ModelClient, session: NoteInfo, batch: LearningBatch) -> Findings:
    store, scope = client.store, batch.messages[0].scope
    spoken = "\n".join(message.text for message in batch.messages if message.is_spoken)
    shown = related_memories(store, spoken, scope)
    system = store.render("prompts/extract.md", settings=store.settings, scope=scope)
    text = store.render(
        "prompts/extract-input.md",
        memories=memory_lines(shown),
        earlier=batches.as_lines(batches.messages_before(store, batch)),
        messages=batches.as_lines(batch.messages),
    )
    return Findings(client.ask("extract", session, system, text, _KEYS), batch, shown)


def save_claims(store: NoteStore, session: NoteInfo, findings: Findings) -> Counter[str]:
    """Write what has real evidence, inside the caller's change set. Returns counts, `dropped` among them."""
    writer = ClaimWriter(store, session, findings)
    steps: dict[str, Callable[[Claim], bool]] = {
        "corrected": writer.correct,
        "finished": writer.finish,
        "repeated": writer.repeat,
        "memories": writer.add,
        "observations": writer.observe,
    }
    counts = Counter(
        key if step(claim) else "dropped"
        for key, step in steps.items()
        for claim in claims_in(findings.answer, key)
    )
    observations.add(store, session, findings.batch.messages[0].scope, writer.observed)
    return counts


def evidence_roles(kind: str) -> tuple[str, ...]:
    """Whose words can be evidence for a memory. Tool output never is."""
    return {"preference": (USER,), "promise": (ASSISTANT,)}.get(kind, (USER, ASSISTANT))


def scope_for_claim(claim: Claim, session_scope: str, *, is_from_user: bool) -> str:
    """Only the person's own words can reach beyond the session's scope."""
    return scopes.scope_for_new_memory(
        claim.text, session_scope, wants_global=claim.scope.strip().lower() == GLOBAL and is_from_user
    )


class ClaimWriter:
    """Each method takes one claim, and returns whether it held."""

    def __init__(self, store: NoteStore, session: NoteInfo, findings: Findings) -> None:
        self._store = store
        self._session = session
        self._shown = {memory.id for memory in findings.shown}
        self._messages = batches.still_there(store, findings.batch.messages)
        self._scope = findings.batch.messages[0].scope
        self._added: Counter[str] = Counter()
        self.observed: list[observations.Draft] = []

    def _believed(self) -> list[Memory]:
        return memories.believed(self._store, (GLOBAL, self._scope))

    def _target(self, claim: Claim) -> Memory | None:
        wanted = str(ids.numbered(claim.id))
        return next(
            (memory for memory in self._believed() if memory.id == wanted and wanted in self._shown), None
        )

    def _fits(self, claim: Claim) -> bool:
        return 0 < len(claim.text) <= self._store.settings.memory_characters

    def _evidence(self, claim: Claim, roles: Sequence[str] = ()) -> Evidence | None:
        return evidence_for(claim, self._messages, roles)

    def correct(self, claim: Claim) -> bool:
        old = self._target(claim)
        if not old or not self._fits(claim) or lifecycle.same_text(claim.text, [old]):
            return False
        is_the_users = strength.is_kept(old) or old.scope == GLOBAL
        evidence = self._evidence(claim, (USER,) if is_the_users else evidence_roles(old.kind))
        # An old session does not correct a newer memory.
        if not evidence or evidence.quoted.time < old.created:
            return False
        lifecycle.correct(
            self._store,
            old,
            claim.text,
            evidence.links,
            origin=LEARNED,
            said_in=self._scope,
            time=evidence.quoted.time,
        )
        return True

    def finish(self, claim: Claim) -> bool:
        memory, evidence = self._target(claim), self._evidence(claim)
        if not memory or not evidence or memory.kind not in ("open", "promise") or memory.pinned:
            return False
        lifecycle.close(self._store, memory, links=evidence.links, time=evidence.quoted.time)
        return True

    def repeat(self, claim: Claim, memory: Memory | None = None) -> bool:
        """The assistant saying it again may only be reading it from its prompt."""
        memory, evidence = memory or self._target(claim), self._evidence(claim, (USER,))
        if not memory or not evidence:
            return False
        lifecycle.mention(self._store, memory, evidence.links, evidence.quoted.time)
        return True

    def add(self, claim: Claim) -> bool:
        evidence = self._evidence(claim, evidence_roles(claim.kind))
        if not evidence or claim.kind not in memories.KINDS or not self._fits(claim):
            return False
        if known := lifecycle.same_text(claim.text, self._believed()):
            return self.repeat(claim, known)
        if lifecycle.is_outdated(self._store, claim.text, claim.kind, [evidence.quoted]):
            return False
        self._added[claim.kind] += 1
        if self._added[claim.kind] > self._store.settings.memories_per_kind:
            return False
        scope = scope_for_claim(
            claim, self._scope, is_from_user=evidence.quoted.role == USER or claim.kind == "promise"
        )
        when = evidence.quoted.time
        memories.add(
            self._store,
            claim.text,
            claim.kind,
            scope=scope,
            sources=evidence.links,
            origin=LEARNED,
            time=when,
        )
        return True

    def observe(self, claim: Claim) -> bool:
        evidence = self._evidence(claim, (USER,) if claim.kind == "preference" else ())
        if not evidence or not 0 < len(claim.text) <= observations.MAX_CHARACTERS:
            return False
        kind = claim.kind if claim.kind in observations.KINDS else "result"
        self.observed.append(observations.Draft(kind, claim.text, evidence.quoted.time, evidence.links))
        return True
