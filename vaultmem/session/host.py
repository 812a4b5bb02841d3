"""What the session layer knows of a host: the events of a session's log, and what it can ask for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from vaultmem.errors import VaultmemError
from vaultmem.notes.messages import ANSWER, ASSISTANT, CALL, CONTEXT, REASONING, RESULT, USER, Message

# A host makes messages, and knows nothing else of the notes.
__all__ = ["ANSWER", "ASSISTANT", "CALL", "CONTEXT", "REASONING", "RESULT", "USER", "Message"]


class HostError(VaultmemError):
    """The host refused, failed or went away."""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    directory: str
    """Where it started."""
    is_subagent: bool = False
    is_side_chat: bool = False
    """A passing question beside another session, which is to leave no trace."""
    parent: str = ""
    """The id of the session that started this subagent."""
    has_guests: bool = False
    """The host has seen a message in it from someone other than the owner."""


@dataclass(frozen=True, slots=True)
class Said:
    """Something that entered the model's context, at a position that compactions refer to."""

    position: int
    key: str
    messages: tuple[Message, ...]
    is_evidence: bool = True
    """False for what the host or a plugin injected, and for what a fork inherited."""
    request_tokens: int = 0
    """For a reply: the size of the request that it answered."""


@dataclass(frozen=True, slots=True)
class Pruned:
    """The host replaced the tool result with this key by a short copy."""

    position: int
    key: str


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The summary that stands in the context for a compacted span."""

    position: int
    key: str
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
class Switched:
    """The person took the session off the record, or put it back."""

    is_on: bool


@dataclass(frozen=True, slots=True)
class GuestArrived:
    """Someone other than the owner has written in the session."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    pass


Event = Said | Pruned | Checkpoint | Compacted | Moved | Titled | Routed | Switched | GuestArrived | TurnEnded


@dataclass(frozen=True, slots=True)
class LogPage:
    events: list[Event]
    end: int
    """Where to read on from."""


@dataclass(frozen=True, slots=True)
class Action:
    """A call of a tool that is not ours, with its arguments as JSON, or the result of one."""

    text: str
    is_result: bool = False
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    """The host is about to send the model a request."""

    opens_turn: bool = False
    said: str = ""
    """What the person has typed since the last step."""
    actions: tuple[Action, ...] = ()
    """What the agent has done since the last step."""
    section: str | None = None
    """Our section in the previous request; None before the first."""
    section_key: str = ""
    """What we said that section was written for."""
    arrived: bool | None = None
    """Whether the system prompt really holds our section, if that is known."""
    appends_sections: bool = False
    """The host sends a changed section after the old one, which stays until a compaction."""
    missed: int = 0
    """How many steps went ahead without our answer."""
    may_relieve: bool = False
    follows_relief: bool = False
    compactions: int = 0
    left_by_compaction: int = 0
    used: int = 0
    window: int = 0
    model_window: int = 0
    """Known before the first request, unlike `window`."""
    host_threshold: int = 0
    """Where the host would compact by itself, as far as is known."""


@dataclass(frozen=True, slots=True)
class Measure:
    used: int
    window: int
    positions: list[tuple[int, int]]
    """Each with its tokens, in the order of the prompt, without the system prompt."""
    can_compact: bool


@dataclass(frozen=True, slots=True)
class Successor:
    id: str
    shortfalls: tuple[str, ...] = ()
    """A sentence for each thing that could not be carried over."""
    is_safe_to_wake: bool = True


class Host(Protocol):
    """The log of its sessions, and the person at it. Its model and its compactor are passed in beside this."""

    name: str

    def read_log(self, session: Session, start: int) -> LogPage:
        """The session's events from `start` on, once they are safely stored."""
        ...

    def stored_sessions(self) -> list[Session]:
        """Oldest first."""
        ...

    def persona_plugins(self) -> list[str]:
        """The active plugins that give the agent a persona of their own."""
        ...

    def notify(self, session: Session, text: str) -> None:
        """Show the person something that the model does not see."""
        ...


class Compactor(Protocol):
    """What a host offers for keeping a session within its window."""

    def measure(self, session: Session) -> Measure: ...

    def prune(self, session: Session) -> None:
        """Shorten long tool results."""
        ...

    def compact(self, session: Session, first: int, last: int) -> None:
        """Have the host's compactor replace these positions with a summary."""
        ...

    def open_successor(self, session: Session, title: str) -> Successor:
        """A new session like this one, with no wider permissions."""
        ...

    def deliver(self, session_id: str, note: str) -> None:
        """Wake a session with a note that is marked as not from the person."""
        ...

    def stop(self, session: Session) -> None:
        """End the turn that is running, if any."""
        ...
