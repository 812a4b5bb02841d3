"""The work that calls a model and that no conversation is waiting for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from vaultmem.learning import keywords
from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.history import reader
from vaultmem.learning.model import ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo

KEYWORDS_PAUSE = timedelta(seconds=30)


@dataclass(frozen=True, kw_only=True)
class AddKeywords(Work):
    """Give keywords and labels to some memories of one scope."""

    timing = Timing.BETWEEN_TURNS
    look_every = timedelta(seconds=1)

    memories: tuple[Memory, ...]
    session: NoteInfo | None
    """Whose provider is asked: one that has been shown memories of this scope."""

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if store.settings.extraction == "off":
            return
        machines = Machines(store)
        groups: dict[tuple[str, bool], list[Memory]] = {}
        for memory in keywords.ready(store):
            groups.setdefault((memory.scope, machines.is_kept_here(memory.note)), []).append(memory)
        for (scope, is_ours), group in groups.items():
            session = session_that_sees(store, scope, process)
            if session or scope == GLOBAL:
                yield cls(
                    memories=tuple(group[: keywords.AT_ONCE]),
                    session=session,
                    host=transcripts.host_of(session) if session else "",
                    is_for_this_machine=is_ours,
                )

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        keywords.add(client, self.session, self.memories)
        return Counter()

    @property
    def pause_afterwards(self) -> timedelta:
        """Wait after a call that was not full, so that a turn does not cost two calls."""
        return timedelta() if len(self.memories) == keywords.AT_ONCE else KEYWORDS_PAUSE


def session_that_sees(store: NoteStore, scope: str, process: Process) -> NoteInfo | None:
    """Find the newest session that sees a scope and has a model, among those that the process reads."""
    if scope == COMPANION and process.uses_endpoint:
        return None
    for session in reversed(transcripts.sessions(store)):
        if process.host and not process.reads_for(transcripts.host_of(session)):
            continue
        has_model = session.id not in process.sessions_without_model
        if has_model and scope in scopes_seen_from(note_scope(session)):
            return session
    return None


@dataclass(frozen=True, kw_only=True)
class ReadHistory(Work):
    """Read the next piece of the run that the person has started on this machine."""

    timing = Timing.BETWEEN_TURNS

    is_for_endpoint: bool = False

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if run := reader.due_run(store):
            yield cls(is_for_endpoint=run.plan.is_for_endpoint)

    def may_be_done_by(self, process: Process) -> bool:
        """Keep a run with the model that the person started it for."""
        return self.is_for_endpoint == process.uses_endpoint

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        reader.HistoryReader(client, is_endpoint=self.is_for_endpoint).step(attempt)
        return Counter()
