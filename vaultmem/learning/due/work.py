"""What every kind of work has in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto
from typing import ClassVar, Self

from vaultmem.learning import readers
from vaultmem.learning.model import ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.learning.schedule import Activity
from vaultmem.notes.store import NoteStore


@dataclass(frozen=True, slots=True)
class Process:
    """What the process that asks for the list knows beyond the notes."""

    host: str = ""
    """The host whose models it can call."""
    activities: Mapping[str, Activity] = field(default_factory=dict)
    """By id, the sessions that it serves or has been asked to learn from."""
    sessions_without_model: Collection[str] = ()
    is_starting: bool = False
    """What earlier processes left unread is then due at once."""
    only_session_id: str = ""
    """If it is given, the work on other sessions need not be listed."""
    other_hosts: Collection[str] = ()
    """The hosts that have no model, if it may learn from their sessions."""

    @property
    def uses_endpoint(self) -> bool:
        return readers.uses_endpoint(self.host)

    def reads_for(self, host: str) -> bool:
        return host == self.host or host in self.other_hosts


class Timing(Enum):
    """When work that is due gets its turn."""

    ANY_TIME = auto()
    """It calls no model."""
    FIRST = auto()
    """A live session is waiting for it."""
    WHEN_THE_MODEL_ANSWERS = auto()
    """It has been given up once. A process that gives it up again leaves it to the next."""
    BETWEEN_TURNS = auto()
    """No turn is running, and no session has had work done in this round."""


@dataclass(frozen=True, kw_only=True)
class Work(ABC):
    """Something that is due, and who may do it."""

    timing: ClassVar[Timing]
    look_every: ClassVar[timedelta] = timedelta()
    """How often a running process looks for this kind, if looking is costly."""

    is_for_this_machine: bool = True
    host: str = ""
    """Only a process that reads for this host may do it. Empty for any."""
    session_id: str = ""
    is_private: bool = False
    """It shows the model what belongs to the companion, so it is not for the endpoint."""

    @classmethod
    @abstractmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        """Give the work of this kind that is due, without writing anything."""

    @abstractmethod
    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        """Do a part that takes one call or one change set, and count what was learned. The rest stays due."""

    @property
    def name(self) -> str:
        """The name under which its failures are counted."""
        return f"{type(self).__name__} {self.session_id}".strip()

    @property
    def lock(self) -> str:
        """The name of the lock that a process holds while it does this work."""
        return type(self).__name__.lower()

    @property
    def pause_afterwards(self) -> timedelta:
        return timedelta()

    def may_be_done_by(self, process: Process) -> bool:
        if self.is_private and process.uses_endpoint:
            return False
        return self.is_for_this_machine and (not self.host or process.reads_for(self.host))
