"""The extract job: one call turns a piece of a conversation into memories and observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vaultmem.errors import NotFoundError
from vaultmem.learning import description, pieces, tact_job
from vaultmem.learning.admission import Admission, evidence_roles
from vaultmem.learning.evidence import (
    Claim,
    Evidence,
    RejectedError,
    Tally,
    claimed_day,
    evidence_for,
    keywords_of,
    require_text,
)
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.learning.model import Line, ModelClient, memory_line
from vaultmem.learning.pieces import Piece
from vaultmem.memory import lifecycle, ranking, relevance, strength
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import memories, numbering, observations, session_header, transcripts
from vaultmem.notes.memories import LEARNED, Memory
from vaultmem.notes.messages import ASSISTANT, CALL, RESULT, USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens
from vaultmem.translation import marked

UNFINISHED_SHOWN = 15
ASSENT_TOKENS = 12

_KEYS = ("memories", "repeated", "corrected", "finished", "observations")


@dataclass(frozen=True, slots=True)
class Findings:
    answer: Mapping[str, Any]
    piece: Piece
    shown: Sequence[Memory]
    earlier: Sequence[Message]
    unfinished: Sequence[Observation]
    guesses: tact_job.Guesses | None
    described: description.Description | None
    again: bool
    """The piece has been learned from before."""


def related_memories(store: NoteStore, text: str, scope: str) -> list[Memory]:
    """What a model should see before it writes memories: the matches, what is still open, then the newest."""
    believed, count = memories.believed(store, scopes_seen_from(scope)), store.settings.related_memories
    matching = relevance.matches(text, relevance.Candidates(believed))[: count * 2 // 3]
    others = sorted(believed, key=lambda memory: memory.is_pending)[::-1]
    return [choice.memory for choice in ranking.choose(matching, fill=others, count=count)]


def ask(client: ModelClient, session: NoteInfo, piece: Piece, *, again: bool = False) -> Findings:
    store, scope = client.store, piece.messages[0].scope
    later_changes = LaterChanges(store, session, scope, again=again)
    spoken = "\n".join(message.text for message in piece.messages if message.is_spoken)
    related = [*(_learned_from(store, piece) if again else ()), *related_memories(store, spoken, scope)]
    shown = list({m.id: m for m in related if not (m.is_provisional or m.awaits_rewording)}.values())
    earlier, guesses = pieces.messages_before(store, piece), tact_job.guesses(store, piece.messages)
    unfinished = [] if again else _unfinished(store, session, scope, is_history=later_changes.is_history)
    describes = description.is_wanted(session, piece) and not (again and session.text("summary"))
    parts = {
        "known_memories": [memory_line(memory, dated=later_changes.is_history) for memory in shown],
        "unfinished": [Line(each.id, each.line) for each in unfinished],
        **({"session_so_far": description.so_far(store, session)} if describes else {}),
        "earlier_messages": pieces.as_lines(earlier),
        "new_messages": pieces.as_lines(piece.messages),
    }
    is_old = later_changes.is_old(piece.messages[-1])
    is_judged = bool(guesses) and not (again or is_old)  # how the user felt then is no news
    parts |= {"guesses": guesses.lines} if guesses and is_judged else {}
    system = store.render(
        "prompts/extract.md",
        settings=store.settings,
        scope=scope,
        is_personal=bool(guesses),
        is_judged=is_judged,
        describes=describes,
        is_history=later_changes.is_history,
        is_old=is_old,
        again=again,
        now=store.now(),
    )
    answer = client.ask("extract", session, system, parts, (*_KEYS, *tact_job.KEYS, description.KEY))
    described = description.found_in(answer, session, piece) if describes else None
    return Findings(
        answer, piece, shown, earlier, unfinished, guesses if is_judged else None, described, again
    )


def _learned_from(store: NoteStore, piece: Piece) -> list[Memory]:
    read, session_id = {message.id for message in piece.messages}, piece.messages[0].owner
    believed = memories.believed(store, scopes_seen_from(piece.messages[0].scope))
    citing = (memory for memory in believed if any(session_id in link for link in memory.sources))
    return [memory for memory in citing if read.intersection(source_ids(store, memory))]


def _unfinished(store: NoteStore, session: NoteInfo, scope: str, *, is_history: bool) -> list[Observation]:
    """Of this session and of the few before it, whose work it may be taking up."""
    host = transcripts.host_of(session)
    parts = [] if is_history else transcripts.newest_parts(store, lambda other: other == scope, host)
    recent = dict.fromkeys([session.id, *(part.id or part.of for part in parts[:5])])
    found = [o for name in recent for o in observations.of_session(store, name)[::-1] if o.scope == scope]
    return [each for each in found if each.kind == "unfinished"][:UNFINISHED_SHOWN][::-1]


def save_claims(store: NoteStore, session: NoteInfo, findings: Findings, tally: Tally) -> None:
    """Write what has real evidence, inside the caller's change set."""
    writer = ClaimWriter(store, session, findings)
    for message in findings.piece.excerpted:
        if message.is_spoken:  # the manual says of every tool's output that it is clipped
            reason = marked("it is very long or holds encoded data, so only part of it was learned from")
            tally.note_dropped(message.id, reason)
    if findings.guesses:
        messages, scope = (
            pieces.still_there(store, findings.piece.messages),
            findings.piece.messages[0].scope,
        )
        tact_job.Judgement(store, findings.guesses, messages, scope).save(findings.answer, tally)
    tally.take(findings.answer, "corrected", writer.correct)
    tally.take(findings.answer, "finished", writer.finish)
    tally.take(findings.answer, "repeated", writer.repeat)
    tally.take(findings.answer, "memories", writer.add)
    if not findings.again:  # it has its observations, and the person may have edited them
        tally.take(findings.answer, "observations", writer.observe)
    observations.add(store, session, findings.piece.messages[0].scope, writer.observed)
    with store.change("overview") as change:
        if findings.described:
            description.save_summary(store, change, store.find(session.id), findings.described)
        for session_id in {
            session.id,
            *(each for each in writer.finished_in if numbering.issued_here(store, each)),
        }:
            session_header.refresh(store, change, session_id)


class ClaimWriter:
    """Each method takes one claim, and raises `RejectedError` if it does not hold."""

    def __init__(self, store: NoteStore, session: NoteInfo, findings: Findings) -> None:
        self._store = store
        self._shown = {memory.id for memory in findings.shown}
        self._unfinished = {each.id for each in findings.unfinished}
        self._messages = pieces.still_there(store, findings.piece.messages)
        self._earlier = pieces.still_there(store, findings.earlier)
        self._scope = findings.piece.messages[0].scope
        self._later_changes = LaterChanges(store, session, self._scope, again=findings.again)
        self._admission = Admission(store, self._scope, self._later_changes)
        self.observed: list[observations.Draft] = []
        self.finished_in: set[str] = set()
        """The sessions that had left something undone which is now done."""

    def _target(self, claim: Claim) -> Memory:
        wanted = str(ids.numbered(claim.id))
        believed = memories.believed(self._store, scopes_seen_from(self._scope))
        if found := [memory for memory in believed if memory.id == wanted and wanted in self._shown]:
            return found[0]
        raise RejectedError(marked("it names no current memory that was shown"))

    def _evidence_with_context(self, claim: Claim, roles: Sequence[str]) -> Evidence:
        """A reason may be in an earlier message, and an outcome means little without its call."""
        shown = [*self._earlier, *self._messages]
        evidence = evidence_for(claim, shown, roles)
        if claim.kind != "decision" and not any(message in self._messages for message in evidence.cited):
            raise RejectedError(marked("it cites only messages that were learned from before"))
        quoted, before = evidence.quoted, shown[: shown.index(evidence.quoted)]
        is_assent = (
            claim.kind == "decision" and quoted.role == USER and estimate_tokens(quoted.text) <= ASSENT_TOKENS
        )
        role = ASSISTANT if is_assent else CALL if quoted.role == RESULT and claim.kind == "lesson" else ""
        context = [message for message in before if message.role == role][-1:]
        return Evidence(quoted, [*evidence.cited, *(each for each in context if each not in evidence.cited)])

    def correct(self, claim: Claim) -> None:
        old = self._target(claim)
        require_text(claim, self._store.settings.memory_characters)
        if lifecycle.same_text(claim.text, [old]):
            raise RejectedError(marked("it changes nothing"))
        is_the_users = strength.is_kept(old) or old.scope == GLOBAL
        evidence = evidence_for(claim, self._messages, (USER,) if is_the_users else evidence_roles(old.kind))
        if (time := evidence.quoted.time) < old.created:
            raise RejectedError(marked("it was said before {id} was written", id=old.id))
        self._later_changes.check_change(old, evidence.quoted)
        self._later_changes.check_text(claim, evidence, replacing=old.id)
        if old.can_be_finished:
            self._later_changes.check_task(evidence.quoted)
        lifecycle.correct(
            self._store,
            old,
            claim.text,
            evidence.links,
            keywords=keywords_of(self._store, claim),
            origin=LEARNED,
            said_in=self._scope,
            time=time,
            day=claimed_day(claim),
            extra=self._later_changes.properties_for(evidence.quoted),
        )

    def finish(self, claim: Claim) -> None:
        evidence = evidence_for(claim, self._messages)
        if (name := claim.id.strip().lower()) in self._unfinished:
            try:
                done = observations.get(self._store, name)
                self.finished_in.add(self._store.id_behind(done.link, done.path))
                return observations.finish(self._store, done, evidence.links[0])
            except NotFoundError as error:
                raise RejectedError(str(error)) from error
        memory = self._target(claim)
        if memory.pinned or not memory.can_be_finished:
            raise RejectedError(
                marked("only you close an anchor")
                if memory.pinned
                else marked("a {kind} is never finished", kind=memory.kind)
            )
        self._later_changes.check_change(memory, evidence.quoted)
        lifecycle.close(self._store, memory, links=evidence.links, time=evidence.quoted.time)
        return None

    def repeat(self, claim: Claim) -> None:
        """The assistant saying it again may only be reading it from its prompt."""
        memory, evidence = self._target(claim), evidence_for(claim, self._messages, (USER,))
        self._later_changes.check_repeat(memory, evidence.quoted)
        lifecycle.mention(self._store, memory, evidence.links, evidence.quoted.time)

    def add(self, claim: Claim) -> str:
        return self._admission.admit(claim, self._evidence_with_context(claim, evidence_roles(claim.kind)))

    def observe(self, claim: Claim) -> None:
        require_text(claim, observations.MAX_CHARACTERS)
        evidence = self._evidence_with_context(claim, (USER,) if claim.kind == "preference" else ())
        kind = claim.kind if claim.kind in observations.KINDS else "result"
        if kind == "unfinished":
            self._later_changes.check_task(evidence.quoted)
        self.observed.append(observations.Draft(kind, claim.text, evidence.quoted.time, evidence.links))
