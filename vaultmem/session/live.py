"""One running session: each step's prompt and compaction, and what can be asked only of a live session."""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.memory import adoption, delivery, scopes
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.memory.delivery import IN_SECTION
from vaultmem.notes import archive, handovers, memories, records, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.session import handover
from vaultmem.session.compaction import summaries
from vaultmem.session.compaction.auto import AutoCompactor
from vaultmem.session.conversation import Conversation, Runtime, Turn
from vaultmem.session.host import Session, Step
from vaultmem.session.prompt.builder import Prompt
from vaultmem.storage import ids
from vaultmem.sync import merging
from vaultmem.translation import tr
from vaultmem.values import Record


@dataclass(frozen=True, slots=True)
class Preparation:
    section: str = ""
    tail: str = ""
    section_key: str = ""
    needs_relief: bool = False
    """The host is to wait while the session is pruned or compacted, and then to prepare the step again."""
    needs_finishing: bool = False
    """And to ask again before this turn ends."""


class SessionStatus(NamedTuple):
    mode: str
    context: tuple[int, int] | None
    """Tokens in use, and the window."""
    compacts_at: int | None


class LiveSession(Conversation):
    def __init__(self, runtime: Runtime, session: Session) -> None:
        super().__init__(runtime, session)
        self.prompt = Prompt(self)
        self.compactor = AutoCompactor(self)
        self._stepping, self._handing_over = threading.Lock(), threading.Lock()
        self._noted_route = ""
        self._matched: tuple[str, ...] = ()

    def caller_as(self, role: str) -> Caller:
        """For a tool or a command, once all that was said before it is recorded."""
        try:
            self.recorder.catch_up()
            caller = self.caller
        except VaultmemError as error:  # it can still read, but a write would cite the wrong message
            caller = replace(self.caller, write_refusal=str(error))
        return caller if role == MODEL else replace(caller, role=role, write_refusal="")

    def prepare(self, step: Step) -> Preparation:
        if not self.is_served:
            return Preparation()
        if step.opens_turn:
            with suppress(VaultmemError):  # a vault that cannot be written can still be told
                self.store.merge_conflicts()
                adoption.adopt(self.store)
        with self._stepping, self.holding_scope():
            self.step = step
            if self.compactor.is_due(step) and step.may_relieve:
                return Preparation(step.section or "", needs_relief=True)
            given = self.prompt.advance(step)
            self._matched = (*(() if step.opens_turn else self._matched), *self.prompt.at_tail)
            if not self.session.is_subagent:
                self.runtime.last_turn = Turn(self.store.now(), self.scope, self.prompt.given, self._matched)
        self.note_arrival(arrived=False)
        self._announce_withdrawn()
        if step.said:
            for notice in filter(None, [self.why_no_persona, *self.runtime.warnings, *self._notices()]):
                self.announce_once(notice, notice)
            if successor := handovers.successor_of(self.store, self.recorder.source):
                self.announce_once(
                    "handed over", tr("This session's work went on in {successor}.", successor=successor)
                )
        key, is_stuck = self.prompt.section_key, self.compactor.is_stuck
        return Preparation(given.section, given.tail, key, needs_finishing=is_stuck)

    def _announce_withdrawn(self) -> None:
        """Advise a compaction once the provider refuses a memory that the context may still hold."""
        for memory_id in self.prompt.withdrawn:
            notice = tr(
                "The provider refuses {id}, so it is no longer given. This chat may still hold it: "
                "if replies are refused, run /compact or start a new chat.",
                id=memory_id,
            )
            self.announce_once(f"withdrawn {memory_id}", notice)

    def _notices(self) -> list[str]:
        notices = (
            merging.left_to_the_person(self.store, self.caller.sees)
            if merging.has_leftovers(self.store)
            else []
        )
        if "moved" not in self.announced and (old := scopes.likely_origin(self.store, self.directory)):
            notices.append(
                tr(
                    "This folder has no memory yet. If it used to be {old}, join the two: /vault join {old}",
                    old=old,
                )
            )
        self.announced.add("moved")
        return notices

    def note_arrival(self, *, arrived: bool) -> None:
        """`arrived`: the host has sent a request with our section in it."""
        self.prompt.route = route = self.prompt.route or (IN_SECTION if arrived else "")
        if route and route != self._noted_route:
            self._noted_route = route
            delivery.note(self.store.root, route)

    def summarise(self, keys: list[str], tokens: int) -> str | None:
        """Our summary of the messages with these keys, or None to let the host write one."""
        if not self.store.settings.fast_compaction:
            return None
        self.recorder.catch_up()
        if not self.is_served or not self.recorder.session_id:
            return None
        items = {item.key: item for item in self.recorder.state.context.values()}
        if not all(key in items for key in keys):
            return None
        span = [items.pop(key) for key in dict.fromkeys(keys)]
        is_turn_cut = not any(item.opens_turn for item in items.values())
        return summaries.fast_summary(self.store, self.recorder.session_id, span, tokens, is_turn_cut)

    def finish_turn(self) -> None:
        if not self.is_served or "handover failed" in self.announced:
            return
        if not handover.is_due(self, self.compactor):
            return
        try:
            self.announce_once("handed over", self.hand_over())
        except VaultmemError as error:
            advice = tr("Compaction no longer helps here, but no new session was opened.")
            self.announce_once(
                "handover failed", tr("{advice} {error} /vault new tries again.", advice=advice, error=error)
            )

    def hand_over(self, *, and_stop: bool = False) -> str:
        with self._handing_over:
            notice = handover.hand_over(self)
        if and_stop:
            self.runtime.require_compactor().stop(self.session)
        return notice

    def show(self, record: Record) -> Record:
        """The model is about to be given this. A transcript clips tool output, but the context has all of it."""
        if record.type == "memory":
            self.prompt.knows(memories.get(self.store, record.id))
        elif record.kind == "tool" and (found := ids.numbered(record.id)) and found.series == "S":
            key = records.read_message(self.store, found).key
            whole = next((m.text for m in self.recorder.messages_in_context if m.key == key), "")
            return replace(record, text=max(record.text, self.store.clean(whole), key=len))
        return record

    def view(self) -> list[str]:
        """What the model has been given, or else what the first request will have."""
        prompt = self.prompt
        if not prompt.section:
            return [Prompt(self, is_preview=True).advance(Step()).section]
        return [prompt.section, *(tail for tail in prompt.tails if tail != prompt.section)]

    def learn(self, session_id: str) -> tuple[str, Counter[str]]:
        chosen = transcripts.get(self.store, session_id).id if session_id else self.recorder.session_id
        return chosen, self.runtime.learner.learn_now(chosen) if chosen else Counter()

    def recompute_portrait(self) -> Counter[str]:
        return self.runtime.learner.portray_now(self.recorder.session_id)

    def archive_missing(self) -> int:
        before = len(archive.batches(self.store))
        self.recorder.archive_missing()
        return len(archive.batches(self.store)) - before

    def status(self) -> SessionStatus:
        mode, host = "companion" if self.scope == COMPANION else "assistant", self.runtime.compactor
        if not (host and (measure := host.measure(self.session)).window):
            return SessionStatus(mode, None, None)
        is_on = self.store.settings.auto_compaction and not self.compactor.has_given_up
        threshold = round(self.compactor.threshold_tokens(measure.window)) if is_on else None
        return SessionStatus(mode, (measure.used, measure.window), threshold)
