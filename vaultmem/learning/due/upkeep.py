"""The work that needs no model. Any process may do it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from vaultmem.companion import portrait
from vaultmem.learning import to_dos
from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.model import ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.memory import adoption, fading, session_headers
from vaultmem.memory.endings import Endings
from vaultmem.notes import page_upkeep
from vaultmem.notes.store import NoteStore


class LogPortraitEdits(Work):
    """Log what the person has changed in the portrait. Whichever machine sees it first does so."""

    timing = Timing.ANY_TIME

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if portrait.unlogged_edits(store):
            yield cls()

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        with client.store.change("ledger"):
            portrait.log_edits(client.store)
        return Counter()


class Adopt(Work):
    """Make memories of the notes that the person has written. Whichever machine sees one first does so."""

    timing = Timing.ANY_TIME

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if adoption.waiting(store):
            yield cls()

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        adoption.adopt(client.store)
        return Counter()


@dataclass(frozen=True, kw_only=True)
class Fade(Work):
    """Write what time has done to these memories."""

    timing = Timing.ANY_TIME

    memory_ids: tuple[str, ...]

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        changes = fading.due(store)
        for is_ours in (True, False):
            memory_ids = tuple(each.memory.id for each in changes if each.is_for_this_machine == is_ours)
            if memory_ids:
                yield cls(memory_ids=memory_ids, is_for_this_machine=is_ours)

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        fading.sweep(client.store)
        return Counter()


class KeepToDos(Work):
    """Give a memory to each to-do that an earlier release kept only as an observation."""

    timing = Timing.ANY_TIME

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if to_dos.waiting(store):
            yield cls()

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        to_dos.link_waiting(client.store)
        return Counter()


class KeepPages(Work):
    """Bring the pages up to date, and the links in the notes that this machine sees to."""

    timing = Timing.ANY_TIME

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if page_upkeep.is_due(store, Endings(store), session_headers.outdated(store)):
            yield cls()

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        store = client.store
        page_upkeep.keep_up(store, Endings(store), session_headers.outdated(store))
        return Counter()
