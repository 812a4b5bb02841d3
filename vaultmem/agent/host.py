"""What the agent layer knows of a host: the events of a session's log, and what it can ask for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from vaultmem.errors import VaultmemError
from vaultmem.learning.model import Reply, Request
from vaultmem.records.messages import Message


class HostError(VaultmemError):
    """The host refused, failed or went away."""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    directory: str
    """Where it started."""
    is_subagent: bool = False


@dataclass(frozen=True, slots=True)
class Said:
    """Something that entered the model's context, at a position that compactions refer to."""

    position: int
    messages: tuple[Message, ...]
    is_evidence: bool = True
    """False for what the host or a plugin injected, and for what a fork inherited."""


@dataclass(frozen=True, slots=True)
class Pruned:
    """The host replaced the tool result with this key by a short copy."""

    position: int
    key: str


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The summary that stands in the context for a compacted span."""

    position: int
    text: str


@dataclass(frozen=True, slots=True)
class Compacted:
    id: str
    summary: str
    positions: tuple[int, ...]
    time: datetime
    is_inherited: bool = False


@dataclass(frozen=True, slots=True)
class Moved:
    directory: str


@dataclass(frozen=True, slots=True)
class Titled:
    title: str


@dataclass(frozen=True, slots=True)
class Routed:
    provider: str
    model: str


@dataclass(frozen=True, slots=True)
class TurnEnded:
    pass


Event = Said | Pruned | Checkpoint | Compacted | Moved | Titled | Routed | TurnEnded


@dataclass(frozen=True, slots=True)
class LogPage:
    events: list[Event]
    end: int
    """Where to read on from."""


@dataclass(frozen=True, slots=True)
class Step:
    """The host is about to send the model a request."""

    opens_turn: bool = False
    said: str = ""
    """What the person has typed since the last step."""
    section: str | None = None
    """Our section in the previous request; None before the first."""
    arrived: bool | None = None
    """Whether the system prompt really holds our section, if that is known."""
    missed: int = 0
    """How many steps went ahead without our answer."""
    compactions: int = 0
    used: int = 0
    window: int = 0


class Host(Protocol):
    name: str

    def ask_model(self, request: Request) -> Reply: ...

    def read_log(self, session: Session, start: int) -> LogPage:
        """The session's events from `start` on, once they are safely stored."""
        ...

    def notify(self, session: Session, text: str) -> None:
        """Show the person something that the model does not see."""
        ...
