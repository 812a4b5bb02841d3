"""Saving the answer of an extract call: each claim that has real evidence is written."""

import re
from collections.abc import Sequence
from dataclasses import replace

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
from vaultmem.learning.extraction import Findings
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.memory import lifecycle, lookup, strength, timing
from vaultmem.memory.caller import leaves_companion, scopes_seen_from
from vaultmem.memory.endings import Endings
from vaultmem.notes import observations, session_header, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.memories import LEARNED, TASK_KINDS, Memory
from vaultmem.notes.messages import ASSISTANT, CALL, RESULT, USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens, fold
from vaultmem.translation import marked

ASSENT_TOKENS = 12

_SEVERAL_THINGS = re.compile(r"[,;、。和与跟及并]\s*\S|\. \S|还有|然后|\b(?:and|also|then|plus)\b")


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
        self._tasks: list[tuple[Claim, Message]] = []
        self.changed_sessions: set[str] = set()
        """The sessions that had noted something which has now ended."""

    def drafts(self) -> list[observations.Draft]:
        """List the new observations. What replaces a decision is one, unless it was observed as well."""
        decided_in = {draft.sources[0] for draft in self._observed if draft.kind == "decision"}
        return [*(each for each in self._replacements if each.sources[0] not in decided_in), *self._observed]

    def _note_ended(self, memory: Memory) -> None:
        self._ended.add(memory.id)
        self.changed_sessions.update(map(lookup.session_of, source_ids(self._store, memory)))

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
        evidence = self._evidence_with_context(claim, evidence_roles(claim.kind))
        outcome = self._admission.admit(claim, evidence)
        if claim.kind in TASK_KINDS:
            self._tasks.append((claim, evidence.quoted))
        return outcome

    def observe(self, claim: Claim) -> None:
        require_text(claim, observations.MAX_CHARACTERS)
        evidence = self._evidence_with_context(claim, (USER,) if claim.kind == "preference" else ())
        kind = claim.kind if claim.kind in observations.KINDS else "result"
        if kind == "unfinished":
            self._later_changes.check_task(evidence.quoted)
            claim = self._task_quoting_the_same(claim, evidence.quoted) or claim
        self._observed.append(observations.Draft(kind, claim.text, evidence.quoted.time, evidence.links))

    def _task_quoting_the_same(self, claim: Claim, quoted: Message) -> Claim | None:
        """Find the to-do that rests on the same clause. The two are one, however differently they are worded."""
        for task, its_message in self._tasks:
            shorter, longer = sorted((fold(task.quote), fold(claim.quote)), key=len)
            is_same_clause = shorter in longer and not _SEVERAL_THINGS.search(longer)
            if its_message is quoted and is_same_clause and len(task.text) <= observations.MAX_CHARACTERS:
                self._tasks.remove((task, its_message))
                return task
        return None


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
