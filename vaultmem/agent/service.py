"""The agent layer's entrance: the conversations of one running host."""

import logging
import threading
from dataclasses import dataclass, field

from vaultmem.agent import prompt, tools
from vaultmem.agent.conversation import Conversation, Services
from vaultmem.agent.host import Host, HostError, Session
from vaultmem.engine import Engine
from vaultmem.errors import VaultmemError

log = logging.getLogger("vaultmem")


@dataclass(frozen=True, slots=True)
class Step:
    """The host is about to send the model a request."""

    said: str = ""
    """What the person has just typed, if this step opens a turn."""
    section: str | None = None
    """Our section in the previous request; None before the first."""
    missed: int = 0
    """How many steps went ahead without our answer."""


@dataclass(frozen=True, slots=True)
class Preparation:
    section: str = ""
    tail: str = ""
    tools: list[str] = field(default_factory=list)


class AgentService:
    def __init__(self, engine: Engine, host: Host) -> None:
        self.services = Services(engine, host)
        self._conversations: dict[str, Conversation] = {}
        self._lock = threading.Lock()
        catalog = engine.store.catalog
        engine.watch()
        catalog.catch_up()

    def close(self) -> None:
        self.services.engine.close()

    def conversation(self, session: Session, directory: str = "") -> Conversation:
        with self._lock:
            if session.id not in self._conversations:
                self._conversations[session.id] = Conversation(self.services, session)
            found = self._conversations[session.id]
        found.directory = directory or found.directory
        return found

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
            self.services.last_error = str(error)
            conversation.announce_once("recording", f"This session is not being recorded for now. {error}")
            return False
        return True

    def prepare(self, conversation: Conversation, step: Step) -> Preparation:
        if conversation.session.is_subagent and not conversation.store.settings.track_subagents:
            return Preparation()
        conversation.missed_steps = step.missed
        if conversation.section is None:
            conversation.section = step.section or prompt.section(conversation)
        return Preparation(conversation.section, "", tools.offered_to(conversation))
