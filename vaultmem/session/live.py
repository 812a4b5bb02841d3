"""A running session as its host's doors see it: each step with its compaction, notices, and what `/vault` asks."""

import threading
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.forgetting import followed
from vaultmem.memory import delivery, scopes
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.memory.delivery import IN_SECTION
from vaultmem.notes import archive, handovers, memories, records, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.session import handover, operations
from vaultmem.session.compaction import summaries
from vaultmem.session.compaction.auto import AutoCompactor
from vaultmem.session.host import Session
from vaultmem.session.hosted import HostedSession, Quotation, Runtime, Turn
from vaultmem.session.prompt import character
from vaultmem.session.recorder import Recorder
from vaultmem.session.step import Preparation, Step
from vaultmem.storage import ids
from vaultmem.sync import merging
from vaultmem.translation import tr
from vaultmem.values import Record


class Instructions(NamedTuple):
    """What a host is to do about one step."""

    section: str = ""
    tail: str = ""
    section_key: str = ""
    needs_compaction: bool = False
    """Wait while the session is pruned or compacted, and then ask about the step again."""
    needs_finishing: bool = False
    """Ask again before this turn ends."""


class SessionStatus(NamedTuple):
    mode: str
    context: tuple[int, int] | None
    """Tokens in use, and the window."""
    compacts_at: int | None


class LiveSession(HostedSession):
    def __init__(self, runtime: Runtime, session: Session) -> None:
        super().__init__(runtime, session)
        self.compactor = AutoCompactor(self)
        self._handing_over = threading.Lock()
        # These are only for showing the person. No prompt depends on them.
        self.step = Step()
        self.section = ""
        self._tails: list[str] = []
        self._quotations: dict[str, Quotation] = {}
        self._matched: tuple[str, ...] = ()

    @property
    def channel(self) -> str:
        """Say how the section reached the model, if that is known."""
        return self.state.given.channel

    @property
    def has_archive(self) -> bool:
        """Tell whether part of this conversation has left its context, by a compaction or a handover."""
        if self.step.compactions or self.state.progress.is_compacted:
            return True
        return any(head.id != self.session_id for head in self.lineage)

    @property
    def is_personal(self) -> bool:
        """Tell whether its model is a companion or has a persona."""
        return scopes.is_personal(self.store.settings, self.scope) or bool(character.identity(self))

    def caller_as(self, role: str) -> Caller:
        """Describe who calls a tool or a command, once all that was said before it is recorded."""
        try:
            self.catch_up()
            caller = self.caller
        except VaultmemError as error:  # it can still read, but a write would cite the wrong message
            caller = replace(self.caller, write_refusal=str(error))
        if role == MODEL:
            return caller
        return replace(caller, role=role, write_refusal="")

    def serve(self, step: Step) -> Instructions:
        """Serve one step: ask for a compaction if one is due, and else prepare the request."""
        self.step = step
        held_text = step.held.text if step.held else self.section
        if held_text is None and self.state.given.section_key:
            with self.saved.changing() as state:  # the host has started again, and counts from nothing
                state.start_afresh()
        if not self.is_served:
            return Instructions()
        if self.is_only_briefed:
            return self._brief(step, held_text or "")
        if self.compactor.is_due(step) and step.pressure.may_compact:
            return Instructions(held_text or "", needs_compaction=True)

        channel_before = self.channel
        prepared = operations.prepare(self, step, self.catch_up_if_possible)
        section = (held_text or "") if prepared.section is None else prepared.section
        self._keep_for_showing(step, prepared, section)
        if self.channel and self.channel != channel_before:
            delivery.note(self.store.root, self.channel)
        self._announce_withdrawn(prepared.withdrawn)
        if step.said:
            self._announce_notices()
        return Instructions(
            section, prepared.tail, prepared.section_key, needs_finishing=self.compactor.is_stuck
        )

    def _brief(self, step: Step, held_text: str) -> Instructions:
        """Serve a subagent of which nothing is recorded. The host compacts it, and nobody reads its notices."""
        prepared = operations.prepare(self, step)
        section = held_text if prepared.section is None else prepared.section
        self._keep_for_showing(step, prepared, section)
        return Instructions(section, prepared.tail, prepared.section_key)

    def _keep_for_showing(self, step: Step, prepared: Preparation, section: str) -> None:
        if section != self.section:
            self.section = section
            self._tails = []
            self._quotations = {}
        for line in prepared.quotations:
            self._quotations[line] = Quotation(line, self.scope, followed.latest(self.store))
        if prepared.tail:
            self._tails.append(prepared.tail.removeprefix(section))
        if step.opens_turn:
            self._matched = ()
        self._matched += tuple(prepared.at_tail)
        if not self.session.is_subagent:
            given = frozenset(self.state.given.shown)
            quotations = tuple(self._quotations.values())
            self.runtime.last_turn = Turn(self.store.now(), self.scope, given, self._matched, quotations)

    def _announce_withdrawn(self, memory_ids: tuple[str, ...]) -> None:
        """Advise a compaction once the provider refuses a memory that the context may still hold."""
        for memory_id in memory_ids:
            notice = tr(
                "The provider refuses {id}, so it is no longer given. This chat may still hold it: "
                "if replies are refused, run /compact or start a new chat.",
                id=memory_id,
            )
            self.announce_once(f"withdrawn {memory_id}", notice)

    def _announce_notices(self) -> None:
        notices = [self.why_no_persona, scopes.about_folders_in_doubt(self.store), *self.runtime.warnings]
        if merging.has_leftovers(self.store):
            notices += merging.left_to_the_person(self.store, self.caller.sees)
        if self.note_announced("moved"):  # looking for the origin is slow, so it is done once
            notices.append(self._offer_to_join())
        for notice in filter(None, notices):
            self.announce_once(notice, notice)
        successor = handovers.successor_of(self.store, self.source)
        if successor:
            notice = tr("This session's work went on in {successor}.", successor=successor)
            self.announce_once("handed over", notice)

    def _offer_to_join(self) -> str:
        old = scopes.likely_origin(self.store, self.directory)
        if not old:
            return ""
        return tr(
            "This folder has no memory yet. If it used to be {old}, join the two: /vault join {old}", old=old
        )

    def note_arrival(self) -> None:
        """Note that the host has sent a request with our section in it."""
        with self.saved.changing_given() as given:
            given.channel = given.channel or IN_SECTION
        delivery.note(self.store.root, self.channel)

    def summarise(self, keys: list[str], tokens: int) -> str | None:
        """Summarise the messages with these keys, or give None to let the host do it."""
        if not self.store.settings.fast_compaction:
            return None
        self.catch_up()
        if not self.is_served or not self.session_id:
            return None
        items = {item.key: item for item in self.log.context.values()}
        if not all(key in items for key in keys):
            return None
        span = [items.pop(key) for key in dict.fromkeys(keys)]
        is_turn_cut = not any(item.opens_turn for item in items.values())
        return summaries.fast_summary(self.store, self.session_id, span, tokens, is_turn_cut)

    def finish_turn(self) -> None:
        """Hand the session over, if compaction no longer helps it."""
        if not self.is_served or self.has_announced("handover failed"):
            return
        if not handover.is_due(self, self.compactor):
            return
        try:
            self.announce_once("handed over", self.hand_over())
        except VaultmemError as error:
            advice = tr("Compaction no longer helps here, but no new session was opened.")
            notice = tr("{advice} {error} /vault new tries again.", advice=advice, error=error)
            self.announce_once("handover failed", notice)

    def hand_over(self, *, and_stop: bool = False) -> str:
        """Continue in a new session. Returns what to tell the person."""
        with self._handing_over:
            notice = handover.hand_over(self)
        if and_stop:
            self.runtime.require_compactor().stop(self.session)
        return notice

    def show(self, record: Record) -> Record:
        """Get a record ready for the model, and note that it has it."""
        if record.type == "memory":
            memory = memories.get(self.store, record.id)
            with self.saved.changing_given() as given:
                given.add(memory)
        elif record.kind == "tool":
            return self._at_full_length(record)
        return record

    def _at_full_length(self, record: Record) -> Record:
        """Give a tool's output as the context has it, since a transcript clips it."""
        message_id = ids.numbered(record.id)
        if not message_id or message_id.series != "S":
            return record
        key = records.read_message(self.store, message_id).key
        whole = next((message.text for message in self.log.messages_in_context if message.key == key), "")
        return replace(record, text=max(record.text, self.store.clean(whole), key=len))

    @property
    def has_been_served(self) -> bool:
        return bool(self.section or self._tails)

    def view(self) -> list[str]:
        """List what the model has been given, or else what the first request will have."""
        if self.has_been_served:
            return [text for text in (self.section, *self._tails) if text]
        return [operations.first_section(self)]

    def learn(self, session_id: str) -> tuple[str, Counter[str]]:
        """Learn from a session at once, by default this one. Returns its id and what came of it."""
        chosen = transcripts.get(self.store, session_id).id if session_id else self.session_id
        if not chosen:
            return chosen, Counter()
        return chosen, self.runtime.learner.learn_now(chosen)

    def recompute_portrait(self) -> Counter[str]:
        return self.runtime.learner.portray_now(self.session_id)

    def archive_missing(self) -> int:
        """Read the whole log again, and write a batch for each compaction that has none. Returns how many."""
        before = len(archive.batches(self.store))
        with self.recording_lock:
            self.catch_up()
            Recorder(self).archive_missing(self.runtime.host.read_log(self.session, 0))
        return len(archive.batches(self.store)) - before

    def status(self) -> SessionStatus:
        mode = "companion" if self.scope == COMPANION else "assistant"
        measure = self.runtime.compactor.measure(self.session) if self.runtime.compactor else None
        if not measure or not measure.window:
            return SessionStatus(mode, None, None)
        is_on = self.store.settings.auto_compaction and not self.compactor.has_given_up
        threshold = round(self.compactor.threshold_tokens(measure.window)) if is_on else None
        return SessionStatus(mode, (measure.used, measure.window), threshold)
