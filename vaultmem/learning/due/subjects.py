"""The work on subjects."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from vaultmem.learning.due.background import session_that_sees
from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.model import ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.learning.tidying import job, reviews
from vaultmem.learning.tidying.reviews import Review
from vaultmem.notes import transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo


@dataclass(frozen=True, kw_only=True)
class Tidy(Work):
    """Review one subject's memories in one scope."""

    timing = Timing.BETWEEN_TURNS
    look_every = timedelta(seconds=30)

    review: Review
    session: NoteInfo | None
    """Whose provider is asked: one that has been shown memories of this scope."""

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        if store.settings.extraction == "off":
            return
        machines = Machines(store)
        for review in reviews.due(store):
            session = session_that_sees(store, review.scope, process)
            if session or review.scope == GLOBAL:
                yield cls(
                    review=review,
                    session=session,
                    host=transcripts.host_of(session) if session else "",
                    is_for_this_machine=machines.is_kept_here(review.first.note),
                )

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        return job.tidy(client, self.session, self.review, attempt)
