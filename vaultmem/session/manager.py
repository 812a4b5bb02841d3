"""The agent layer's entrance: the conversations of one running host."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from vaultmem.errors import VaultmemError
from vaultmem.interfaces import tools
from vaultmem.learning.queue import Learner
from vaultmem.maintenance.git import Committer
from vaultmem.memory import adoption
from vaultmem.notes import handovers
from vaultmem.operations.vault import OpenVault
from vaultmem.session import handover
from vaultmem.session.compaction import summaries
from vaultmem.session.conversation import Conversation, Runtime
from vaultmem.session.host import Host, HostError, Session, Step
from vaultmem.session.prompt.builder import IN_SECTION

log = logging.getLogger("vaultmem")


@dataclass(frozen=True, slots=True)
class Preparation:
    section: str = ""
    tail: str = ""
    tools: list[str] = field(default_factory=list)
    occasion: str = ""
    needs_relief: bool = False
    """The host is to wait while the session is pruned or compacted, and then to prepare the step again."""
    needs_finishing: bool = False
    """And to ask again before this turn ends."""


class SessionManager:
    def __init__(self, engine: OpenVault, host: Host) -> None:
        self.runtime = Runtime(engine, host, Learner(engine.store, host.ask_model))
        self._conversations: dict[str, Conversation] = {}
        self._lock = threading.Lock()
        self._last_route = ""
        self._committer = Committer(engine.store)

    def start(self) -> None:
        """Begin the background work: watching, indexing, learning and commits."""
        self.runtime.engine.watch()
        self.runtime.learner.resume()
        self.runtime.learner.start()
        self._committer.start()

    def close(self) -> None:
        self._committer.stop()
        self.runtime.learner.stop()
        self.runtime.engine.close()

    def conversation(self, session: Session, directory: str = "") -> Conversation:
        with self._lock:
            if session.id not in self._conversations:
                self._conversations[session.id] = Conversation(self.runtime, session)
            found = self._conversations[session.id]
        found.directory = directory or found.directory
        return found

    @property
    def open_sessions(self) -> int:
        return len(self._conversations)

    def release(self, session_id: str) -> None:
        with self._lock:
            self._conversations.pop(session_id, None)

    def record(self, conversation: Conversation) -> bool:
        """Catch up with the session's log. What fails is still in that log, and is tried again next time."""
        try:
            conversation.recorder.catch_up()
        except HostError as error:
            log.info("The log of %s cannot be read: %s", conversation.session.id, error)
            return False
        except VaultmemError as error:
            self.runtime.last_error = str(error)
            conversation.announce_once("recording", f"This session is not being recorded for now. {error}")
            return False
        self.runtime.last_error = ""
        return True

    def record_earlier(self, session: Session) -> bool:
        """For a session of an earlier run, whose remainder is learned at once."""
        conversation = Conversation(self.runtime, session)
        is_recorded = self.record(conversation)
        if session_id := conversation.recorder.session_id:
            self.runtime.learner.hurry(session_id)
        return is_recorded

    def prepare(self, conversation: Conversation, step: Step) -> Preparation:
        if conversation.session.is_subagent and not conversation.store.settings.track_subagents:
            return Preparation()
        if step.opens_turn:
            with suppress(VaultmemError):  # a vault that cannot be written can still be told
                adoption.adopt(conversation.store)
        with conversation.stepping:
            conversation.step = step
            if conversation.pressure.is_due(step) and step.may_relieve:
                return Preparation(step.section or "", "", tools.offered_to(conversation), needs_relief=True)
            delivery = conversation.prompt.advance(step)
        self._note_route(conversation.prompt.route)
        if step.said:
            self._give_notices(conversation)
        offered, is_stuck = tools.offered_to(conversation), conversation.pressure.is_stuck
        return Preparation(
            delivery.section, delivery.tail, offered, conversation.prompt.occasion, needs_finishing=is_stuck
        )

    def _give_notices(self, conversation: Conversation) -> None:
        for notice in filter(None, [conversation.why_no_persona, *self.runtime.warnings]):
            conversation.announce_once(notice, notice)
        if successor := handovers.successor_of(conversation.store, conversation.recorder.source):
            conversation.announce_once("handed over", f"This session's work went on in {successor}.")

    def summarise(self, conversation: Conversation, keys: list[str], tokens: int) -> str | None:
        """Our summary of the messages with these keys, or None to let the host write one."""
        recorder = conversation.recorder
        if not conversation.store.settings.fast_compaction:
            return None
        recorder.catch_up()
        items = {item.key: item for item in recorder.state.context.values()}
        if not recorder.session_id or not all(key in items for key in keys):
            return None
        span = [items.pop(key) for key in dict.fromkeys(keys)]
        is_turn_cut = not any(item.opens_turn for item in items.values())
        return summaries.fast_summary(conversation.store, recorder.session_id, span, tokens, is_turn_cut)

    def finish_turn(self, conversation: Conversation) -> None:
        if conversation.has_announced("handover failed") or not handover.is_due(conversation):
            return
        try:
            conversation.announce_once("handed over", handover.hand_over(conversation))
        except VaultmemError as error:
            advice = "Compaction no longer helps here, but no new session was opened."
            conversation.announce_once("handover failed", f"{advice} {error} /vault new tries again.")

    def note_arrival(self, conversation: Conversation, arrived: bool) -> None:
        """The host has sent a request, with or without our section in it."""
        if arrived and not conversation.prompt.route:
            conversation.prompt.route = IN_SECTION
        self._note_route(conversation.prompt.route)

    def _note_route(self, route: str) -> None:
        if route and route != self._last_route:
            self._last_route = route
            with self.runtime.learner.client.health.changing() as stats:
                stats.prompt = route
