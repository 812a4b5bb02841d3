"""What the session layer knows of a host: the events of a session's log, and what it can ask for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from vaultmem.errors import VaultmemError
from vaultmem.notes.messages import ANSWER, ASSISTANT, CALL, CONTEXT, REASONING, RESULT, USER, Message
from vaultmem.session.command_words import split_verb

# A host makes messages, and knows nothing else of the notes.
__all__ = ["ANSWER", "ASSISTANT", "CALL", "CONTEXT", "REASONING", "RESULT", "USER", "Message"]

REPORT = "background report"
"""The name of a result that answers no call: what a subagent or a job sends after its call has returned."""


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
    is_restated: bool = False
    """It is context that is sent again after a compaction, or that says nothing lasting. No summary needs it."""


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


def switch_in(command_line: str) -> Switched | None:
    """Read what follows `/vault` in a log, where the command stands for as long as the messages do."""
    match split_verb(command_line):
        case "on", _:
            return Switched(is_on=True)
        case "off", _:
            return Switched(is_on=False)
    return None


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
        """Give the session's events from `start` on, once they are safely stored."""
        ...

    def stored_sessions(self) -> list[Session]:
        """List the sessions that it keeps, oldest first."""
        ...

    def notify(self, session: Session, text: str) -> None:
        """Show the person something that the model does not see."""
        ...


class Compactor(Protocol):
    """What a host offers for keeping a session within its window."""

    pruned_characters: int
    """A tool result that is longer than this is shortened by `prune`."""

    def measure(self, session: Session) -> Measure: ...

    def prune(self, session: Session) -> None:
        """Shorten long tool results."""
        ...

    def compact(self, session: Session, first: int, last: int) -> None:
        """Have the host's compactor replace these positions with a summary."""
        ...

    def open_successor(self, session: Session, title: str) -> Successor:
        """Open a new session like this one, with no wider permissions."""
        ...

    def deliver(self, session_id: str, note: str) -> None:
        """Wake a session with a note that is marked as not from the person."""
        ...

    def stop(self, session: Session) -> None:
        """End the turn that is running, if any."""
        ...
