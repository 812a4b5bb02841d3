"""The consolidate job: observations become reflections, and the durable ones memories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmem.errors import VaultmemError
from vaultmem.learning import labels, pieces, portrait_job
from vaultmem.learning.admission import Admission, evidence_roles
from vaultmem.learning.evidence import MAX_CITED, Claim, Evidence, RejectedError, Tally, require_text
from vaultmem.learning.extraction import related_memories
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.learning.model import Line, ModelClient, memory_line
from vaultmem.learning.portrait_job import PortraitInput
from vaultmem.memory.endings import Endings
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
    """Choose the newest that fit the caps and the budget, reflections first. The rest are retired, not gone."""
    all_reflections = [each for each in found if each.is_reflection]
    others = [each for each in found if not each.is_reflection]
    reflections = _newest(all_reflections, settings.max_reflections, settings.observation_tokens // 2)
    room = settings.observation_tokens - sum(estimate_tokens(reflection.line) for reflection in reflections)
    return reflections + _newest(others, settings.max_observations, room)


def _observed_in(store: NoteStore, session: NoteInfo, scope: str) -> list[Observation]:
    noted = observations.of_session(store, session.id)
    return Endings(store).standing(each for each in noted if each.scope == scope)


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
    """Ask for reflections, and in the same call for the portrait. None if there is nothing to ask about."""
    store = client.store
    found = active(_observed_in(store, session, scope), store.settings)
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
        "subjects": labels.subject_lines(store, topics, scope),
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
    found = _observed_in(store, session, result.scope)
    citable = {each.id: each for each in found if not each.is_reflection}
    admission = Admission(store, result.scope, LaterChanges(store, session, result.scope))
    drafts: list[observations.Draft] = []

    def support(claim: Claim) -> list[Observation]:
        names = dict.fromkeys(name.strip().lower() for name in claim.observations)
        cited = [citable[name] for name in names if name in citable]
        if not cited:
            raise RejectedError(marked("it cites no observation of this session"))
        return cited

    def admit(claim: Claim) -> str:
        return admission.admit(claim, _evidence(store, claim, support(claim)))

    def reflect(claim: Claim) -> None:
        require_text(claim, observations.MAX_CHARACTERS)
        cited = support(claim)
        if any(o.is_reflection and o.text == claim.text for o in found):
            raise RejectedError(marked("a reflection says it already"))
        time = max(each.time for each in cited)
        links = [each.link for each in cited]
        drafts.append(observations.Draft(observations.REFLECTION, claim.text, time, links))

    if result.portrait_input:
        portrait_job.save_claims(store, result.portrait_input, result.answer, tally)
    tally.take(result.answer, "reflections", reflect)
    observations.add(store, session, result.scope, drafts)
    tally.take(result.answer, "memories", admit)
    labels.save_aliases(store, result.answer, result.scope)


def _evidence(store: NoteStore, claim: Claim, cited: Sequence[Observation]) -> Evidence:
    """Find the messages behind the observations. A memory cites them as if it had been extracted from them."""
    if claim.kind in memories.TASK_KINDS and any(each.kind == observations.FINISHED for each in cited):
        raise RejectedError(marked("it has been finished since"))
    kept_as = [each.to_do for each in cited if each.to_do not in ("", observations.NO_TO_DO)]
    if claim.kind in memories.TASK_KINDS and kept_as:
        raise RejectedError(marked("{id} says it already", id=kept_as[0]))
    usable = []
    for observation in cited:
        messages = _messages_behind(store, observation)
        if messages and messages[0].role in evidence_roles(claim.kind):
            usable.append(messages)
    if not usable:
        raise RejectedError(marked("a {kind} cannot rest on what those observations quote", kind=claim.kind))
    # The least trusted of them decides how far the memory may reach.
    usable.sort(key=lambda messages: _trust(messages[0]))
    by_id = {message.id: message for messages in usable for message in messages}
    return Evidence(usable[0][0], list(by_id.values())[:MAX_CITED])


def _trust(message: Message) -> tuple[bool, bool, int]:
    """Rank a tool below the assistant, and that below the user. Among equals the latest comes first."""
    return message.is_spoken, message.role == USER, -message.number


def _messages_behind(store: NoteStore, observation: Observation) -> list[Message]:
    """Read the messages that an observation cites, the quoted one first. Give none if any is gone."""
    wanted = (ids.numbered(records.cited_id(store, link, observation.path)) for link in observation.sources)
    try:
        return [records.read_message(store, each) for each in wanted if each]
    except VaultmemError:
        return []
