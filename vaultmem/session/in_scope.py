"""The memories that a session may be given, worked out again only when something has changed."""

from vaultmem.learning import health
from vaultmem.learning.model import is_refused
from vaultmem.memory import relevance, subjects
from vaultmem.memory.caller import Caller
from vaultmem.memory.code import findings
from vaultmem.notes import memories
from vaultmem.notes import subjects as subject_pages
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import digest


class MemoriesInScope:
    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._inputs: tuple[object, ...] = ()
        self.memories: list[Memory] = []
        """Of any status, so that the model can be told of one that has ended."""
        self.run_out: dict[str, Memory] = {}
        """Those whose last day has passed, by id. They are not among the others."""
        self.findings: dict[str, list[findings.Finding]] = {}
        """What the session's checkout shows of them, by id."""
        self.dropped_topics: list[Memory] = []
        self.believed = relevance.Candidates()
        self.versions_digest = ""
        self.refusals: dict[str, str] = {}
        """What the provider refuses, by id. It would fail every request of the conversation too."""
        self.refused_ids: list[str] = []
        """The memories of this scope that are left out for that reason."""

    def update(self, caller: Caller) -> None:
        """Look at the notes again."""
        now = self._store.now()
        everything = [*memories.everything(self._store), *memories.contested(self._store)]
        self.refusals = health.refused(self._store.root)
        self.findings = findings.in_directory(self._store, caller.directory)
        inputs = (
            everything,
            subject_pages.everything(self._store),
            caller.scope,
            self.refusals,
            now.date(),
            self.findings,
        )
        if inputs == self._inputs:
            return
        self._inputs = inputs
        self.memories = []
        self.run_out = {}
        self.dropped_topics = []
        self.refused_ids = []
        today = now.date()
        for memory in everything:
            if not caller.is_given(memory.scope) or memory.has_expired(now):
                continue
            if memory.is_dropped_topic and memory.is_current:
                self.dropped_topics.append(memory)
            if memory.awaits_rewording:
                continue
            if is_refused(memory, self.refusals):
                self.refused_ids.append(memory.id)
            elif memory.schedule.has_run_out(today):
                self.run_out[memory.id] = memory
            else:
                found = self.findings.get(memory.id, ())
                self.memories.append(findings.with_remark(self._store, memory, found))
        believed = [memory for memory in self.memories if memory.is_believed]
        self.believed.replace(believed, subjects.of(self._store, believed))
        self.versions_digest = digest(*(memory.id + memory.version for memory in self.memories))

    def versions(self) -> dict[str, str]:
        return {memory.id: memory.version for memory in self.memories}
