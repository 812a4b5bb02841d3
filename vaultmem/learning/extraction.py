"""The extract job: one call turns a piece of a conversation into memories and observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from msgspec import structs

from vaultmem.errors import NotFoundError
from vaultmem.learning import description, labels, pieces, privacy, tact_job, to_dos, workplace
from vaultmem.learning.admission import Admission, evidence_roles
from vaultmem.learning.evidence import (
    Claim,
    Evidence,
    RejectedError,
    Tally,
    evidence_for,
    keywords_of,
    require_text,
)
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.learning.model import Line, ModelClient, memory_line
from vaultmem.learning.pieces import Piece
from vaultmem.memory import lifecycle, lookup, memory_groups, relevance, strength, timing
from vaultmem.memory.caller import leaves_companion, scopes_seen_from
from vaultmem.memory.endings import Endings
from vaultmem.memory.lookup import words_of
from vaultmem.memory.retelling import share
from vaultmem.memory.term_index import TermIndex
from vaultmem.notes import groups, memories, observations, session_header, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.memories import LEARNED, Memory
from vaultmem.notes.messages import ASSISTANT, CALL, RESULT, USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens
from vaultmem.translation import marked

UNFINISHED_SHOWN = 15
DECISIONS_SHOWN = 8
ASSENT_TOKENS = 12
EARLIER_PARTS = 5

_KEYS = ("memories", "repeated", "corrected", "finished", "observations", labels.KEY)


@dataclass(frozen=True, slots=True)
class Findings:
    """The model's answer, with all that it was shown."""

    answer: Mapping[str, Any]
    piece: Piece
    shown: Sequence[Memory]
    earlier: Sequence[Message]
    noted: Sequence[Observation]
    """What is unfinished, and the decisions that the piece may reverse."""
    guesses: tact_job.Guesses | None
    described: description.Description | None
    again: bool
    """The piece has been learned from before."""
    judges_privacy: bool = False
    """The model was asked whether the chat is personal."""


def related_memories(store: NoteStore, text: str, scope: str) -> list[Memory]:
    """Choose the memories to show a model before it writes more: matches, what is still open, the newest."""
    scopes = scopes_seen_from(scope)
    believed = memory_groups.believed(store, scopes)
    count = store.settings.related_memories
    candidates = relevance.Candidates(believed, (), store.catalog.following("memory", TermIndex))
    best = [match.memory for match in relevance.closest(text, candidates, count * 2 // 3)]
    pending = [memory for memory in memory_groups.where(store, _is_pending) if memory.scope in scopes]
    by_id: dict[str, Memory] = {}
    for memory in chain(best, reversed(pending), reversed(believed)):
        if len(by_id) >= count:
            break
        by_id[memory.id] = memory
    return list(by_id.values())


def _is_pending(memory: Memory) -> bool:
    return memory.is_pending


def ask(client: ModelClient, session: NoteInfo, piece: Piece, *, again: bool = False) -> Findings:
    """Ask the model what there is to learn from a piece."""
    store = client.store
    scope = piece.scope
    later_changes = LaterChanges(store, session, scope, again=again)
    is_history = later_changes.is_history
    is_old = later_changes.is_old(piece.messages[-1])
    shown = _memories_to_show(store, piece, again=again)
    earlier = pieces.messages_before(store, piece)
    unfinished = [] if again else _unfinished(store, session, scope, is_history=is_history)
    decisions = [] if is_history else _decisions(store, piece)
    guesses = tact_job.guesses(store, piece.messages)
    judged = None if again or is_old else guesses  # how the user felt then is no news
    describes = description.is_wanted(session, piece) and not (again and session.text("summary"))
    judges_privacy = not again and privacy.is_wanted(session, piece)

    parts = {
        "known_memories": [memory_line(memory, dated=is_history) for memory in shown],
        "subjects": labels.subject_lines(store, _spoken_text(piece), scope),
        "unfinished": _lines_beside(store, unfinished, shown),
        "decisions": _lines_beside(store, decisions, shown),
    }
    if describes:
        parts["session_so_far"] = description.so_far(store, session)
    if where := workplace.lines(session, piece.messages):
        parts["workplace"] = where
    parts["earlier_messages"] = pieces.as_lines(earlier)
    parts["new_messages"] = pieces.as_lines(piece.messages)
    if judged:
        parts["guesses"] = judged.lines
    system = store.render(
        "prompts/extract.md",
        settings=store.settings,
        scope=scope,
        has_workplace=bool(where),
        is_personal=bool(guesses),
        is_judged=bool(judged),
        describes=describes,
        is_history=is_history,
        is_old=is_old,
        again=again,
        judges_privacy=judges_privacy,
        now=store.now(),
    )
    keys = (*_KEYS, *tact_job.KEYS, description.KEY, privacy.KEY)
    answer = client.ask("extract", session, system, parts, keys)
    described = description.found_in(answer, session, piece) if describes else None
    noted = [*unfinished, *decisions]
    return Findings(answer, piece, shown, earlier, noted, judged, described, again, judges_privacy)


def _spoken_text(piece: Piece) -> str:
    return "\n".join(message.text for message in piece.messages if message.is_spoken)


def _memories_to_show(store: NoteStore, piece: Piece, *, again: bool) -> list[Memory]:
    candidates = _learned_from(store, piece) if again else []
    candidates += related_memories(store, _spoken_text(piece), piece.scope)
    shown = {}
    for memory in candidates:
        if not (memory.is_provisional or memory.awaits_rewording):
            shown[memory.id] = memory
    return list(shown.values())


def _learned_from(store: NoteStore, piece: Piece) -> list[Memory]:
    """List the believed memories that cite a message of the piece."""
    session_id = piece.messages[0].owner
    message_ids = {message.id for message in piece.messages}
    found = []
    for memory in memories.believed(store, scopes_seen_from(piece.scope)):
        may_cite_it = any(session_id in link for link in memory.sources)  # following links is slow
        if may_cite_it and message_ids.intersection(source_ids(store, memory)):
            found.append(memory)
    return found


def _unfinished(store: NoteStore, session: NoteInfo, scope: str, *, is_history: bool) -> list[Observation]:
    """List what is left undone in this session and in the few before it, whose work it may be taking up."""
    session_ids = [session.id]
    if not is_history:
        parts = transcripts.newest_parts(store, lambda other: other == scope, transcripts.host_of(session))
        session_ids += [part.id or part.of for part in parts[:EARLIER_PARTS]]
    newest_first = []
    for session_id in dict.fromkeys(session_ids):
        for observation in reversed(observations.of_session(store, session_id)):
            if observation.scope == scope and observation.kind == "unfinished":
                newest_first.append(observation)
    endings = Endings(store)
    standing = [each for each in newest_first if not endings.of_observation(each)]
    return list(reversed(standing[:UNFINISHED_SHOWN]))


def _decisions(store: NoteStore, piece: Piece) -> list[Observation]:
    """List the standing decisions of the scope that share most with a piece, oldest first."""
    said = words_of(_spoken_text(piece))
    notes = groups.notes_by(store, "observations", _scope_of).get(piece.scope, [])
    noted = [each for note in notes for each in note.view(observations.observations_in)]
    earlier = [each for each in noted if each.kind == "decision" and each.time <= piece.messages[-1].time]
    related = [each for each in earlier if said & words_of(each.text)]
    related.sort(key=lambda each: (share(words_of(each.text), said), each.time), reverse=True)
    endings = Endings(store)
    standing = (each for each in related if not endings.of_observation(each))
    return sorted(islice(standing, DECISIONS_SHOWN), key=lambda each: each.time)


def _scope_of(note: NoteInfo) -> list[str]:
    return [note_scope(note)]


def _lines_beside(store: NoteStore, noted: Sequence[Observation], shown: Sequence[Memory]) -> list[Line]:
    """Make the lines of the observations that none of the shown memories says."""
    endings = Endings(store)
    return [Line(each.id, each.line) for each in noted if endings.memory_saying(each) not in shown]


def _in_present_scope(store: NoteStore, session: NoteInfo, findings: Findings) -> Findings:
    """Settle whether an imported chat is private, and give the findings in the scope that it has now."""
    piece = findings.piece
    if findings.judges_privacy:
        privacy.settle(store, session, piece, findings.answer, findings.shown)
    first = piece.messages[0]
    recorded = transcripts.read(store, first.owner, first.number, first.number)
    if not recorded or recorded[0].scope == piece.scope:
        return findings
    scope = recorded[0].scope
    answer = findings.answer
    if leaves_companion(piece.scope, scope):
        answer = privacy.without_private_names(store, piece, answer, findings.shown)
    moved = replace(piece, messages=[replace(message, scope=scope) for message in piece.messages])
    return replace(findings, answer=answer, piece=moved, guesses=None)


def save_claims(store: NoteStore, session: NoteInfo, findings: Findings, tally: Tally) -> None:
    """Write what has real evidence, inside the caller's change set."""
    findings = _in_present_scope(store, session, findings)
    session = store.find(session.id)
    piece = findings.piece
    writer = ClaimWriter(store, session, findings)
    for message in piece.excerpted:
        if message.is_spoken:  # the manual says of every tool's output that it is clipped
            reason = marked("it is very long or holds encoded data, so only part of it was learned from")
            tally.note_dropped(message.id, reason)
    if findings.guesses:
        messages = pieces.still_there(store, piece.messages)
        tact_job.Judgement(store, findings.guesses, messages, piece.scope).save(findings.answer, tally)
    tally.take(findings.answer, "corrected", writer.correct)
    tally.take(findings.answer, "finished", writer.finish)
    tally.take(findings.answer, "repeated", writer.repeat)
    tally.take(findings.answer, "memories", writer.add)
    labels.save_aliases(store, findings.answer, piece.scope)
    if not findings.again:  # it has its observations, and the person may have edited them
        tally.take(findings.answer, "observations", writer.observe)
    observations.add(store, session, piece.scope, writer.drafts())
    to_dos.link_session(store, session.id)
    endings = Endings(store)
    with store.change("overview") as change:
        if findings.described:
            description.save_summary(store, change, store.find(session.id), findings.described)
        session_header.refresh(store, change, session.id, endings)
        machines = Machines(store)
        for session_id in writer.changed_sessions:
            if any(map(machines.is_kept_here, store.catalog.holding(session_id))):
                session_header.refresh(store, change, session_id, endings)


class ClaimWriter:
    """Writes the claims of one answer. Each method takes one, and raises `RejectedError` if it does not hold."""

    def __init__(self, store: NoteStore, session: NoteInfo, findings: Findings) -> None:
        self._store = store
        self._shown = {memory.id for memory in findings.shown}
        self._noted = {each.id: each for each in findings.noted}
        self._shown.update(each.to_do for each in findings.noted)
        self._ended: set[str] = set()
        self._messages = pieces.still_there(store, findings.piece.messages)
        self._earlier = pieces.still_there(store, findings.earlier)
        self._scope = findings.piece.scope
        self._later_changes = LaterChanges(store, session, self._scope, again=findings.again)
        self._admission = Admission(store, self._scope, self._later_changes)
        self._observed: list[observations.Draft] = []
        self._replacements: list[observations.Draft] = []
        self.changed_sessions: set[str] = set()
        """The sessions that had noted something which has now ended."""

    def drafts(self) -> list[observations.Draft]:
        """List the new observations. What replaces a decision is one, unless it was observed as well."""
        decided_in = {draft.sources[0] for draft in self._observed if draft.kind == "decision"}
        return [*(each for each in self._replacements if each.sources[0] not in decided_in), *self._observed]

    def _note_ended(self, memory: Memory) -> None:
        self._ended.add(memory.id)
        self.changed_sessions.update(name.partition(".")[0] for name in source_ids(self._store, memory))

    def _target(self, claim: Claim) -> Memory:
        """Find the memory that a claim is about."""
        wanted = str(ids.numbered(claim.id))
        memory = lookup.current(self._store).by_id.get(wanted) if wanted in self._shown else None
        if memory and memory.is_believed and memory.scope in scopes_seen_from(self._scope):
            return memory
        raise RejectedError(marked("it names no current memory that was shown"))

    def _evidence_with_context(self, claim: Claim, roles: Sequence[str]) -> Evidence:
        """Find a claim's evidence, with the earlier message that it means little without."""
        shown = [*self._earlier, *self._messages]
        evidence = evidence_for(claim, shown, roles)
        if claim.kind != "decision" and not any(message in self._messages for message in evidence.cited):
            raise RejectedError(marked("it cites only messages that were learned from before"))
        quoted = evidence.quoted
        role = _role_of_context(claim, quoted)
        for message in reversed(shown[: shown.index(quoted)]):
            if message.role == role:
                return evidence if message in evidence.cited else Evidence(quoted, [*evidence.cited, message])
        return evidence

    def _evidence_for_change(self, claim: Claim, memory: Memory) -> Evidence:
        """Find the evidence that corrects a memory, or calls it off."""
        if workplace.commands_may_change(memory):
            evidence = evidence_for(claim, self._messages)
            if workplace.is_command_output(evidence.quoted, self._messages):
                return evidence
        return evidence_for(claim, self._messages, _roles_that_change(memory))

    def correct(self, claim: Claim) -> None:
        noted = self._noted.get(claim.id.strip().lower())
        if noted and noted.to_do in ("", observations.NO_TO_DO):
            self._replace_observation(noted, claim)
            return
        old = self._target(structs.replace(claim, id=noted.to_do) if noted else claim)
        require_text(claim, self._store.settings.memory_characters)
        evidence = self._evidence_for_change(claim, old)
        said = evidence.quoted.time.date()
        schedule = timing.claimed_for_correction(old, claim.time, claim.text, said)
        if lifecycle.same_text(claim.text, [old]) and schedule == old.schedule:
            raise RejectedError(marked("it changes nothing"))
        self._later_changes.check_said_after(old, evidence.quoted)
        self._later_changes.check_change(old, evidence.quoted)
        self._later_changes.check_text(claim, evidence, replacing=old.id)
        if old.can_be_finished:
            self._later_changes.check_task(evidence.quoted)
        is_stated = evidence.quoted.role == USER
        new_scope = lifecycle.scope_of_correction(old, claim.text, self._scope)
        lifecycle.correct(
            self._store,
            old,
            claim.text,
            evidence.links,
            keywords=keywords_of(self._store, claim),
            origin=LEARNED,
            said_in=self._scope,
            time=evidence.quoted.time,
            schedule=schedule,
            labels=labels.properties_for(
                self._store, claim, new_scope, said_in=self._scope, is_stated=is_stated
            ),
            extra=self._later_changes.properties_for(evidence.quoted),
        )
        self._note_ended(old)

    def _replace_observation(self, noted: Observation, claim: Claim) -> None:
        require_text(claim, observations.MAX_CHARACTERS)
        evidence = evidence_for(claim, self._messages, (USER, ASSISTANT))
        self._end_observation(noted.id, evidence)
        draft = observations.Draft(noted.kind, claim.text, evidence.quoted.time, evidence.links)
        self._replacements.append(draft)

    def finish(self, claim: Claim) -> None:
        evidence = evidence_for(claim, self._messages)
        noted = self._noted.get(claim.id.strip().lower())
        if noted and noted.kind != observations.UNFINISHED:
            raise RejectedError(marked("it is no to-do, and no plan that is still to come"))
        if noted and noted.to_do in ("", observations.NO_TO_DO):
            self._end_observation(noted.id, evidence)
            return
        if noted:
            claim = structs.replace(claim, id=noted.to_do)
        if str(ids.numbered(claim.id)) in self._ended:  # by its other id
            return
        memory = self._target(claim)
        if memory.pinned:
            raise RejectedError(marked("only you close an anchor"))
        reason = ""
        if not memory.can_be_finished:
            is_shown = workplace.is_command_output(evidence.quoted, self._messages)
            is_disproved = is_shown and workplace.commands_may_change(memory)
            if not is_disproved and not timing.can_be_called_off(
                memory, claim.quote, evidence.quoted.time.date()
            ):
                raise RejectedError(marked("it is no to-do, and no plan that is still to come"))
            evidence = self._evidence_for_change(claim, memory)
            self._later_changes.check_said_after(memory, evidence.quoted)
            reason = marked("called off, or over")
        self._later_changes.check_change(memory, evidence.quoted)
        lifecycle.close(self._store, memory, reason, links=evidence.links, time=evidence.quoted.time)
        self._note_ended(memory)

    def _end_observation(self, observation_id: str, evidence: Evidence) -> None:
        try:
            done = observations.get(self._store, observation_id)
            self.changed_sessions.add(self._store.id_behind(done.link, done.path))
            observations.end(self._store, done, evidence.links[0])
        except NotFoundError as error:
            raise RejectedError(str(error)) from error

    def repeat(self, claim: Claim) -> None:
        """Count a mention by the user. The assistant may only be reading the memory from its prompt."""
        memory = self._target(claim)
        evidence = evidence_for(claim, self._messages, (USER,))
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
        self._observed.append(observations.Draft(kind, claim.text, evidence.quoted.time, evidence.links))


def _roles_that_change(memory: Memory) -> Sequence[str]:
    """List whose words can correct a memory, or call it off."""
    is_the_users = strength.is_kept(memory) or memory.is_core or memory.scope == GLOBAL
    return (USER,) if is_the_users else evidence_roles(memory.kind)


def _role_of_context(claim: Claim, quoted: Message) -> str:
    """Say whose last message explains the quoted one: the proposal for an assent, the call for an outcome."""
    is_short_reply = quoted.role == USER and estimate_tokens(quoted.text) <= ASSENT_TOKENS
    if claim.kind == "decision" and is_short_reply:
        return ASSISTANT
    if claim.kind == "lesson" and quoted.role == RESULT:
        return CALL
    return ""
