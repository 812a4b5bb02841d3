"""The work on a project's code."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.model import ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.memory.code import checking
from vaultmem.notes.store import NoteStore


@dataclass(frozen=True, kw_only=True)
class CheckCode(Work):
    """Hold the projects' memories against this machine's checkouts."""

    timing = Timing.ANY_TIME

    checks: tuple[checking.Check, ...]

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if checks := tuple(checking.due(store)):
            yield cls(checks=checks)

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        for check in self.checks:
            check.run()
        return Counter()
