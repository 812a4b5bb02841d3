"""One session as the agent layer sees it."""

import threading
from dataclasses import dataclass, field

from vaultmem.agent.host import Host, Session, Step
from vaultmem.agent.prompt import Prompt
from vaultmem.agent.recorder import Recorder, scope_in
from vaultmem.engine import Engine
from vaultmem.errors import InputError, NotFoundError
from vaultmem.learning.queue import Learner
from vaultmem.records import reading, transcripts
from vaultmem.records.messages import USER, Message
from vaultmem.records.scopes import GLOBAL
from vaultmem.search.filters import Reach
from vaultmem.values import Record

_LOOK_BACK = 500


@dataclass(slots=True)
class Services:
    """What the conversations of one host share."""

    engine: Engine
    host: Host
    learner: Learner
    last_error: str = ""
    warnings: list[str] = field(default_factory=list)
    """Standing problems with the installation."""


class Conversation:
    def __init__(self, services: Services, session: Session) -> None:
        self.services = services
        self.engine = services.engine
        self.store = services.engine.store
        self.session = session
        self.recorder = Recorder(self.store, services.host, services.learner, session)
        self.directory = session.directory
        self.prompt = Prompt(self)
        self.step = Step()
        """The latest."""
        self.stepping = threading.Lock()
        self._announced: set[str] = set()

    @property
    def scope(self) -> str:
        return scope_in(self.store, self.directory)

    @property
    def reach(self) -> Reach:
        return Reach((GLOBAL, self.scope), self.store.settings.shared_folders)

    @property
    def is_recorded(self) -> bool:
        return self.recorder.is_recorded_in(self.directory)

    def announce_once(self, topic: str, text: str) -> None:
        if topic not in self._announced:
            self._announced.add(topic)
            self.services.host.notify(self.session, text)

    def read(self, record_id: str) -> Record:
        """As the model may: only what is global or of this session's scope."""
        record = reading.read(self.store, record_id)
        if record.scope not in self.reach.scopes:
            raise NotFoundError(f"{record.id} belongs to another scope, so this session cannot read it.")
        return record

    def last_user_message(self) -> Message | None:
        self.recorder.catch_up()
        recent = transcripts.latest(self.store, self.recorder.session_id, _LOOK_BACK)
        return next((message for message in reversed(recent) if message.role == USER), None)

    def evidence_for_a_write(self) -> list[str]:
        """A link to the message that prompted the model to write."""
        prompted_by = self.last_user_message()
        if not self.is_recorded:
            raise InputError("This session is not being recorded, so nothing can be written from it.")
        return [prompted_by.link] if prompted_by else []
