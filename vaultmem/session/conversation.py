"""One session as the agent layer sees it."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

from vaultmem.companion import modes, persona
from vaultmem.errors import InputError, NotFoundError
from vaultmem.learning.queue import Learner
from vaultmem.notes import handovers, records, transcripts
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.scopes import COMPANION, GLOBAL, note_scope
from vaultmem.operations.vault import OpenVault
from vaultmem.search.filters import Reach
from vaultmem.session.compaction.auto import AutoCompactor
from vaultmem.session.host import Host, Session, Step
from vaultmem.session.prompt.builder import Prompt
from vaultmem.session.recorder import Recorder
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.values import Record, Source

_LOOK_BACK = 500


@dataclass(slots=True)
class Runtime:
    """What the conversations of one host share."""

    engine: OpenVault
    host: Host
    learner: Learner
    last_error: str = ""
    warnings: list[str] = field(default_factory=list)
    """Standing problems with the installation."""


class Conversation:
    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.runtime = runtime
        self.engine = runtime.engine
        self.store = runtime.engine.store
        self.session = session
        self.recorder = Recorder(self.store, runtime.host, runtime.learner, session)
        self.directory = session.directory
        self.prompt = Prompt(self)
        self.step = Step()
        """The latest."""
        self.pressure = AutoCompactor(self)
        self.handing_over = threading.Lock()
        self.stepping = threading.Lock()
        self._announced: set[str] = set()

    @property
    def scope(self) -> str:
        return modes.directory_scope(self.store.settings, self.directory)

    @property
    def reach(self) -> Reach:
        """Also the projects that this conversation has worked in before, or it would lose its own past."""
        earlier = {
            note_scope(part) for head in self.lineage for part in transcripts.parts_of(self.store, head.id)
        }
        return Reach(
            tuple({GLOBAL, self.scope} | (earlier - {COMPANION})), self.store.settings.shared_folders
        )

    @property
    def lineage(self) -> list[NoteInfo]:
        """The transcripts of this session and of those that were handed over to it."""
        return handovers.sessions_behind(self.store, self.recorder.source)

    @property
    def is_recorded(self) -> bool:
        return not self.recorder.state.is_off_record and self.recorder.is_recorded_in(self.directory)

    @cached_property
    def _persona_plugins(self) -> list[str]:
        return self.runtime.host.persona_plugins()

    @property
    def why_no_persona(self) -> str:
        """Two personas in one prompt would contradict each other."""
        settings = self.store.settings
        if (
            not settings.persona
            or settings.persona_beside_others
            or not any(persona.read(self.store).values())
        ):
            return ""
        others = " and ".join(self._persona_plugins)
        return (
            others
            and f"Our persona is left out, since {others} is active; persona_beside_others overrides that."
        )

    def has_announced(self, topic: str) -> bool:
        return topic in self._announced

    def announce_once(self, topic: str, text: str) -> None:
        if topic not in self._announced:
            self._announced.add(topic)
            self.runtime.host.notify(self.session, text)

    def read(self, record_id: str) -> Record:
        """As the model may: only what is global or of this session's scope."""
        record = records.read(self.store, record_id)
        scopes = self.reach.scopes
        if record.scope not in scopes:
            raise NotFoundError(f"{record.id} belongs to another scope, so this session cannot read it.")
        if record.type == "session":  # it may have changed mode on the way
            said = [m for m in transcripts.read(self.store, record.id) if m.scope in scopes]
            return replace(record, text=records.as_text(said))
        if record.kind == "tool" and record.id.startswith("S"):
            return self._unclipped(record)
        return replace(record, sources=tuple(map(self._unless_confided, record.sources)))

    def _unless_confided(self, source: Source) -> Source:
        """A name can go global, but not the message that it was told in, nor a link with that session's title."""
        scope = records.read(self.store, source.id, with_sources=False).scope if source.uri else GLOBAL
        is_confided = scope == COMPANION != self.scope
        return Source(id=source.id, text="(Said in a companion session.)", uri="") if is_confided else source

    def _unclipped(self, record: Record) -> Record:
        """A transcript clips tool output, but while it is in the context we have all of it."""
        found = ids.numbered(record.id)
        assert found
        key = records.read_message(self.store, found).key
        whole = next(
            (message.text for message in self.recorder.messages_in_context if message.key == key), ""
        )
        return replace(record, text=self.store.clean(whole)) if len(whole) > len(record.text) else record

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
