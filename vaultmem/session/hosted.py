"""A session of a host that keeps running: one that can be asked for its log, and can show the person a notice."""

import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from vaultmem.errors import VaultmemError
from vaultmem.forgetting import followed
from vaultmem.learning.queue import Learner
from vaultmem.operations.vault import OpenVault
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Compactor, Host, HostError, LogPage, Session
from vaultmem.text import digest
from vaultmem.translation import tr


@dataclass(frozen=True, slots=True)
class Quotation:
    """A line from an earlier session or from the person's notes, as the model was given it."""

    text: str
    scope: str
    forgotten: str
    """A digest of all that had been forgotten by then."""


@dataclass(frozen=True, slots=True)
class Turn:
    """What the model had before it in one turn. Memories are named by id."""

    time: datetime
    scope: str
    given: frozenset[str]
    matched: tuple[str, ...]
    """Those that this turn's message or tool calls brought up."""
    quotations: tuple[Quotation, ...] = ()

    def quotations_to_show(self, vault: OpenVault) -> list[Quotation]:
        """List the quotations, but for those from before a forgetting, which may hold what was forgotten."""
        forgotten = followed.latest(vault.store)
        return [each for each in self.quotations if each.forgotten == forgotten]


@dataclass(slots=True)
class Runtime:
    """What the sessions of one running host share."""

    vault: OpenVault
    host: Host
    compactor: Compactor | None
    learner: Learner
    other_personas: Callable[[], list[str]] = list
    """Lists the active plugins that give the agent a persona of their own."""
    last_error: str = ""
    warnings: list[str] = field(default_factory=list)
    """Lasting problems with the installation."""
    last_turn: Turn | None = None

    def require_compactor(self) -> Compactor:
        if not self.compactor:
            raise HostError(tr("This host cannot compact or open sessions."))
        return self.compactor


class HostedSession(Conversation):
    def __init__(self, runtime: Runtime, session: Session) -> None:
        other_personas = functools.cache(runtime.other_personas)
        super().__init__(runtime.vault, runtime.host.name, session, other_personas=other_personas)
        self.runtime = runtime

    def record(self, read_log: Callable[[int], LogPage]) -> None:
        """Record what is new in a log, and let the learner know."""
        with self.recording_lock:  # so that the learner hears of turns in their order
            recorded = operations.record(self, read_log)
            if recorded.has_news and self.session_id:
                self.runtime.learner.heard(self.session_id, is_mid_turn=recorded.is_mid_turn)

    def catch_up(self) -> None:
        """Ask the host for its log, and record what is new."""
        self.record(lambda start: self.runtime.host.read_log(self.session, start))

    def catch_up_if_possible(self) -> None:
        """Catch up for a caller that can do without. A failure is reported where recording is the point."""
        with suppress(VaultmemError):
            self.catch_up()

    def has_announced(self, topic: str) -> bool:
        return digest(topic) in self.state.announced

    def note_announced(self, topic: str) -> bool:
        """Note that a topic needs no further notice. Returns whether that is news."""
        if self.has_announced(topic):
            return False
        with self.saved.changing() as state:
            is_news = digest(topic) not in state.announced
            state.announced.add(digest(topic))
        return is_news

    def announce_once(self, topic: str, text: str) -> None:
        """Show the person a notice, unless this session has had one on the topic."""
        if self.note_announced(topic):
            self.runtime.host.notify(self.session, text)
