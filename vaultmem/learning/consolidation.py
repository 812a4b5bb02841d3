"""The consolidate job: observations become reflections, and the durable ones memories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmem.errors import VaultmemError
from vaultmem.learning import portrait_job
from vaultmem.learning.evidence import Claim, claims_in
from vaultmem.learning.extraction import evidence_roles, memory_lines, related_memories, scope_for_claim
from vaultmem.learning.model import ModelClient
from vaultmem.learning.portrait_job import PortraitInput
from vaultmem.memory import lifecycle
from vaultmem.notes import memories, observations, records
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens

_KEYS = ("reflections", "memories", "portrait", "anchors")


def active(found: Sequence[Observation], settings: Settings) -> list[Observation]:
    """The newest that fit the caps and the budget, reflections first. The rest are retired, not gone."""
    reflections = _newest(
        [o for o in found if o.is_reflection], settings.max_reflections, settings.observation_tokens // 2
    )
    room = settings.observation_tokens - sum(estimate_tokens(reflection.line) for reflection in reflections)
    return reflections + _newest([o for o in found if not o.is_reflection], settings.max_observations, room)


def _newest(found: Sequence[Observation], count: int, tokens: int) -> list[Observation]:
    chosen: list[Observation] = []
    for observation in reversed(found):
        tokens -= estimate_tokens(observation.line)
        if len(chosen) >= count or tokens < 0:
            break
        chosen.append(observation)
    return chosen[::-1]


@dataclass(frozen=True, slots=True)
class Consolidation:
    answer: Mapping[str, Any]
    scope: str
    portrait_input: PortraitInput | None


def ask(
    client: ModelClient, session: NoteInfo, scope: str, portrait_input: PortraitInput | None
) -> Consolidation | None:
    """One call serves the portrait too, when there is a sitting for it."""
    store = client.store
    found = active(
        [o for o in observations.of_session(store, session.id) if o.scope == scope], store.settings
    )
    if not found and not portrait_input:
        return None
    topics = "\n".join(observation.text for observation in found)
    shown = related_memories(store, topics, scope)
    system = store.render(
        "prompts/consolidate.md", settings=store.settings, scope=scope, portrait_input=portrait_input
    )
    text = store.render(
        "prompts/consolidate-input.md",
        portrait_input=portrait_input,
        memories=memory_lines(shown),
        reflections=[o.line for o in found if o.is_reflection],
        observations=[o.line for o in found if not o.is_reflection],
    )
    return Consolidation(client.ask("consolidate", session, system, text, _KEYS), scope, portrait_input)


def save_claims(store: NoteStore, session: NoteInfo, result: Consolidation) -> Counter[str]:
    """Write what cites real observations, inside the caller's change set."""
    found = [o for o in observations.of_session(store, session.id) if o.scope == result.scope]
    citable = {o.id: o for o in found if not o.is_reflection}
    known = {o.text for o in found if o.is_reflection}

    def support(claim: Claim) -> list[Observation]:
        return [
            citable[name]
            for name in dict.fromkeys(c.strip().lower() for c in claim.observations)
            if name in citable
        ]

    counts = (
        portrait_job.save_claims(store, result.portrait_input, result.answer)
        if result.portrait_input
        else Counter()
    )
    drafts = []
    for claim in claims_in(result.answer, "reflections"):
        if (
            (cited := support(claim))
            and 0 < len(claim.text) <= observations.MAX_CHARACTERS
            and claim.text not in known
        ):
            links = [observation.link for observation in cited]
            drafts.append(
                observations.Draft(observations.REFLECTION, claim.text, max(o.time for o in cited), links)
            )
        else:
            counts["dropped"] += 1
    observations.add(store, session, result.scope, drafts)
    counts["reflections"] = len(drafts)
    lifted: Counter[str] = Counter()
    for claim in claims_in(result.answer, "memories"):
        has_room = lifted[claim.kind] < store.settings.memories_per_kind
        held = has_room and promote_to_memory(store, claim, support(claim), result.scope)
        lifted[claim.kind] += held
        counts["memories" if held else "dropped"] += 1
    return counts


def promote_to_memory(store: NoteStore, claim: Claim, cited: Sequence[Observation], scope: str) -> bool:
    """A memory cites the messages themselves, by the same rules as if it had been extracted from them."""
    roles = evidence_roles(claim.kind)
    quoted = [
        message for observation in cited if (message := _quoted(store, observation)) and message.role in roles
    ]
    if (
        not quoted
        or claim.kind not in memories.KINDS
        or not 0 < len(claim.text) <= store.settings.memory_characters
    ):
        return False
    is_known = lifecycle.same_text(claim.text, memories.believed(store, (GLOBAL, scope)))
    if is_known or lifecycle.is_outdated(store, claim.text, claim.kind, quoted):
        return False
    memories.add(
        store,
        claim.text,
        claim.kind,
        scope=scope_for_claim(claim, scope, is_from_user=all(message.role == USER for message in quoted)),
        sources=list(dict.fromkeys(message.link for message in quoted))[:5],
        origin=memories.LEARNED,
        time=max(message.time for message in quoted),
    )
    return True


def _quoted(store: NoteStore, observation: Observation) -> Message | None:
    wanted = ids.numbered(records.first_source(store, observation))
    try:
        return records.read_message(store, wanted) if wanted else None
    except VaultmemError:
        return None
