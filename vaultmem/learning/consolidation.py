"""The consolidate job: observations become reflections, and the durable ones memories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmem.errors import VaultmemError
from vaultmem.learning import pieces, portrait_job
from vaultmem.learning.admission import Admission, evidence_roles
from vaultmem.learning.evidence import Claim, Evidence, RejectedError, Tally, require_text
from vaultmem.learning.extraction import related_memories
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.learning.model import Line, ModelClient, memory_line
from vaultmem.learning.portrait_job import PortraitInput
from vaultmem.notes import memories, observations, records
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens
from vaultmem.translation import marked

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
        "prompts/consolidate.md",
        settings=store.settings,
        scope=scope,
        portrait_input=portrait_input,
        now=store.now(),
    )
    parts = {
        "known_memories": list(map(memory_line, shown)),
        "known_reflections": [Line(o.id, o.line) for o in found if o.is_reflection],
        "observations": [Line(o.id, o.line) for o in found if not o.is_reflection],
    }
    if portrait_input:
        parts |= {
            "portrait": portrait_input.current,
            "ended_memories": portrait_input.changes,
            "recent_messages": pieces.as_lines(portrait_input.messages),
        }
    return Consolidation(client.ask("consolidate", session, system, parts, _KEYS), scope, portrait_input)


def save_claims(store: NoteStore, session: NoteInfo, result: Consolidation, tally: Tally) -> None:
    """Write what cites real observations, inside the caller's change set."""
    found = [o for o in observations.of_session(store, session.id) if o.scope == result.scope]
    citable = {o.id: o for o in found if not o.is_reflection}
    admission, drafts = Admission(store, result.scope, LaterChanges(store, session, result.scope)), []

    def support(claim: Claim) -> list[Observation]:
        names = dict.fromkeys(name.strip().lower() for name in claim.observations)
        if cited := [citable[name] for name in names if name in citable]:
            return cited
        raise RejectedError(marked("it cites no observation of this session"))

    def reflect(claim: Claim) -> None:
        require_text(claim, observations.MAX_CHARACTERS)
        cited = support(claim)
        if any(o.is_reflection and o.text == claim.text for o in found):
            raise RejectedError(marked("a reflection says it already"))
        time, links = max(o.time for o in cited), [o.link for o in cited]
        drafts.append(observations.Draft(observations.REFLECTION, claim.text, time, links))

    if result.portrait_input:
        portrait_job.save_claims(store, result.portrait_input, result.answer, tally)
    tally.take(result.answer, "reflections", reflect)
    observations.add(store, session, result.scope, drafts)
    tally.take(
        result.answer,
        "memories",
        lambda claim: admission.admit(claim, _evidence(store, claim, support(claim))),
    )


def _evidence(store: NoteStore, claim: Claim, cited: Sequence[Observation]) -> Evidence:
    """A memory cites the messages themselves, by the same rules as if it had been extracted from them."""
    if claim.kind in memories.TASK_KINDS and any(each.kind == observations.FINISHED for each in cited):
        raise RejectedError(marked("it has been finished since"))
    behind = [messages for each in cited if (messages := _messages_behind(store, each))]
    if not (usable := [messages for messages in behind if messages[0].role in evidence_roles(claim.kind)]):
        raise RejectedError(marked("a {kind} cannot rest on what those observations quote", kind=claim.kind))
    # The least trusted of them decides how far the memory may reach.
    usable.sort(key=lambda messages: (messages[0].is_spoken, messages[0].role == USER, -messages[0].number))
    return Evidence(usable[0][0], list({m.id: m for messages in usable for m in messages}.values())[:5])


def _messages_behind(store: NoteStore, observation: Observation) -> list[Message]:
    """The quoted one first; none if any is gone."""
    wanted = (ids.numbered(records.cited_id(store, link, observation.path)) for link in observation.sources)
    try:
        return [records.read_message(store, each) for each in wanted if each]
    except VaultmemError:
        return []
