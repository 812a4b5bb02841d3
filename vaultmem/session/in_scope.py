"""The memories that a session may be given. Sessions share them, and a change is taken in by its difference."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from vaultmem.learning import health
from vaultmem.learning.model import is_refused
from vaultmem.memory import agenda, relevance, subjects
from vaultmem.memory.caller import Caller, scopes_seen_from
from vaultmem.memory.code import findings
from vaultmem.memory.term_index import TermIndex
from vaultmem.notes import memories
from vaultmem.notes import subjects as subject_pages
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.session.state import pack_versions
from vaultmem.text import digest


class _Conditions(NamedTuple):
    """All that decides, besides the memory itself, whether and how it is given."""

    scope: str
    today: date
    language: str
    refusals: dict[str, str]
    findings: dict[str, list[findings.Finding]]


class _Inputs(NamedTuple):
    conditions: _Conditions
    memories: Sequence[Memory] = ()
    contested: Sequence[Memory] = ()
    pages: Sequence[subject_pages.Page] = ()


class MemoriesInScope:
    """The memories of a scope at one moment. It never changes, so threads may share it."""

    def __init__(self, store: NoteStore, inputs: _Inputs) -> None:
        self._store = store
        self._inputs = inputs
        self._believed: relevance.Candidates | None = None
        self._given_as_written: set[int] = set()
        """The identities of the memories that needed no treatment."""
        self.memories: list[Memory] = []
        """Of any status, so that the model can be told of one that has ended."""
        self.run_out: dict[str, Memory] = {}
        """Those whose last day has passed, by id. They are not among the others."""
        self.findings = inputs.conditions.findings
        """What the session's checkout shows of them, by id."""
        self.dropped_topics: list[Memory] = []
        self.refusals = inputs.conditions.refusals
        """What the provider refuses, by id. It would fail every request of the conversation too."""
        self.refused_ids: list[str] = []
        """The memories of this scope that are left out for that reason."""

    @classmethod
    def empty(cls, store: NoteStore) -> "MemoriesInScope":
        return cls(store, _Inputs(_Conditions("", date.min, "", {}, {})))

    def as_of_now(self, caller: Caller) -> "MemoriesInScope":
        """Look at the notes again. If nothing has changed, the answer is this one, or another session's."""
        store = self._store
        now = store.now()
        conditions = _Conditions(
            caller.scope,
            now.date(),
            store.settings.language,
            health.refused(store.root),
            findings.in_directory(store, caller.directory),
        )
        inputs = _Inputs(
            conditions, memories.everything(store), memories.contested(store), subject_pages.everything(store)
        )
        if inputs == self._inputs:
            return self
        by_scope = store.catalog.kept(_LatestByScope)
        latest = by_scope.get(caller.scope, self)
        if inputs == latest._inputs:
            return latest
        fresh = MemoriesInScope(store, inputs)
        fresh._fill(now, latest._given_as_written if conditions == latest._inputs.conditions else set())
        by_scope[caller.scope] = fresh
        return fresh

    def _fill(self, now: datetime, known_as_written: set[int]) -> None:
        scopes = scopes_seen_from(self._inputs.conditions.scope)
        for memory in (*self._inputs.memories, *self._inputs.contested):
            if id(memory) in known_as_written:
                self.memories.append(memory)
            elif memory.scope in scopes and not memory.has_expired(now):
                self._take(memory)
        treated = [*self.dropped_topics, *(memory for memory in self.memories if memory.remark)]
        self._given_as_written = set(map(id, self.memories)).difference(map(id, treated))

    def _take(self, memory: Memory) -> None:
        if memory.is_dropped_topic and memory.is_current:
            self.dropped_topics.append(memory)
        if memory.awaits_rewording:
            return
        if is_refused(memory, self.refusals):
            self.refused_ids.append(memory.id)
        elif memory.schedule.has_run_out(self._inputs.conditions.today):
            self.run_out[memory.id] = memory
        else:
            found = self.findings.get(memory.id, ())
            self.memories.append(findings.with_remark(self._store, memory, found))

    @cached_property
    def by_id(self) -> dict[str, Memory]:
        return {memory.id: memory for memory in self.memories}

    @cached_property
    def dated(self) -> list[Memory]:
        """Those that may come on the agenda, even if they have run out."""
        return agenda.dated([*self.memories, *self.run_out.values()])

    @property
    def believed(self) -> relevance.Candidates:
        # No `cached_property`: before Python 3.12 that holds a lock, and this waits for the catalog's.
        if self._believed is None:
            believed = [memory for memory in self.memories if memory.is_believed]
            index = self._store.catalog.following("memory", TermIndex)
            self._believed = relevance.Candidates(believed, _subjects_of(self._store, believed), index)
        return self._believed

    @cached_property
    def packed_versions(self) -> str:
        return pack_versions({memory.id: memory.version for memory in self.memories})

    @cached_property
    def versions_digest(self) -> str:
        return digest(self.packed_versions)


def _subjects_of(store: NoteStore, found: Sequence[Memory]) -> list[subjects.Subject]:
    """List the subjects of memories, which come in no order. Of those filed alike, only the first is looked at."""
    alike = defaultdict(list)
    for memory in found:
        alike[memory.about, memory.scope].append(memory)
    known = subjects.of(store, [group[0] for group in alike.values()])
    for subject in known:
        subject.memories = [
            memory for first in subject.memories for memory in alike[first.about, first.scope]
        ]
    return known


class _LatestByScope(dict[str, MemoriesInScope]):
    """What any session of this process has last found in each scope."""
