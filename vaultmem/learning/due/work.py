"""What every kind of work has in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto
from typing import ClassVar, Self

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
    """Only a process of this host may do it, as its provider has seen the text already. Empty for any."""
    session_id: str = ""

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
        return self.is_for_this_machine and self.host in ("", process.host)
