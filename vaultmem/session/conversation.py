"""Where one session stands: its scope, its transcript, and what it may see."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from vaultmem.companion import persona
from vaultmem.learning.queue import Learner
from vaultmem.memory import scopes
from vaultmem.memory.caller import MODEL, Caller
from vaultmem.notes import archive, handovers, transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import note_scope
from vaultmem.operations.vault import OpenVault
from vaultmem.session.host import Compactor, Host, HostError, Session, Step
from vaultmem.session.recorder import Recorder
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import inline, shorten
from vaultmem.translation import marked, tr

NOT_RECORDED = marked("This session is not being recorded, so nothing can be written from it.")


@dataclass(frozen=True, slots=True)
class Turn:
    """What the model had before it in one turn, by id."""

    time: datetime
    scope: str
    given: frozenset[str]
    matched: tuple[str, ...]
    """Those that this turn's message or tool calls brought up."""


@dataclass(slots=True)
class Runtime:
    """What the conversations of one host share."""

    vault: OpenVault
    host: Host
    compactor: Compactor | None
    learner: Learner
    last_error: str = ""
    warnings: list[str] = field(default_factory=list)
    """Lasting problems with the installation."""
    last_turn: Turn | None = None

    def require_compactor(self) -> Compactor:
        if not self.compactor:
            raise HostError(tr("This host cannot compact or open sessions."))
        return self.compactor


class Conversation:
    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.runtime = runtime
        self.store = runtime.vault.store
        self.session = session
        self.recorder = Recorder(self.store, runtime.host, runtime.learner, session)
        self.directory = session.directory
        self.step = Step()
        """The latest."""
        self.announced: set[str] = set()
        self._held = threading.local()

    @property
    def scope(self) -> str:
        return getattr(self._held, "scope", "") or scopes.directory_scope(self.store, self.directory)

    @contextmanager
    def holding_scope(self) -> Iterator[None]:
        """Finding the scope reads the disk, and a step needs it many times. Other threads still find their own."""
        self._held.scope = self.scope
        try:
            yield
        finally:
            del self._held.scope

    @property
    def caller(self) -> Caller:
        """The model. It also sees the projects that it has worked in before, or it would lose its own past."""
        here = scopes.caller_in(self.store, self.directory, MODEL)
        parts = (part for head in self.lineage for part in transcripts.parts_of(self.store, head.id))
        visible = frozenset({GLOBAL, here.scope} | (set(map(note_scope, parts)) - {COMPANION}))
        refusal = "" if self.is_recorded else NOT_RECORDED
        return replace(here, visible=visible, session=self.recorder.session_id, write_refusal=refusal)

    @property
    def is_served(self) -> bool:
        """Whether its model is given memory and tools."""
        if self.recorder.has_guests:
            return False
        return not self.session.is_subagent or self.store.settings.track_subagents

    @property
    def lineage(self) -> list[NoteInfo]:
        """The transcripts of this session and of those that were handed over to it."""
        return handovers.sessions_behind(self.store, self.recorder.source)

    def card_lines(self) -> tuple[list[str], int]:
        """This conversation's cards, newest first, and how many more there are."""
        caller = self.caller
        sessions = [caller.session] if caller.scope == COMPANION else [head.id for head in self.lineage]
        held = archive.cards_of(self.store, sessions)
        found = [card for card in held if card.session and caller.sees(card.scope)]
        listed = found[::-1][: self.store.settings.card_lines]
        return [f"{card.id} {shorten(inline(card.title), 60)}" for card in listed], len(found) - len(listed)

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
        if not settings.persona or settings.persona_beside_others:
            return ""
        if not any(persona.read(self.store).values()) or not self._persona_plugins:
            return ""
        others = " and ".join(self._persona_plugins)
        return tr(
            "Our persona is left out, since {others} is active; persona_beside_others overrides that.",
            others=others,
        )

    def announce_once(self, topic: str, text: str) -> None:
        if topic not in self.announced:
            self.announced.add(topic)
            self.runtime.host.notify(self.session, text)
