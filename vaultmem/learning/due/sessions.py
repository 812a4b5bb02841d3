"""The work on live sessions, which are learned from unasked."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Self

from vaultmem.companion import portrait
from vaultmem.learning import pieces, readers, schedule
from vaultmem.learning.due.work import Process, Timing, Work
from vaultmem.learning.jobs import Jobs, Mode
from vaultmem.learning.model import AGENTS, ModelClient
from vaultmem.learning.retries import Attempt
from vaultmem.learning.schedule import Activity
from vaultmem.notes import groups, observations, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo

RECONSOLIDATED_WITHIN = timedelta(days=7)
SESSION_LOCKS = 16  # shared, so that lock files do not pile up with the sessions


class SessionWork(Work):
    """Work on one session. It is for the machine and the host that recorded it, or a process that serves it."""

    @classmethod
    @abstractmethod
    def is_due(cls, store: NoteStore, session: NoteInfo, activity: Activity) -> bool: ...

    @classmethod
    def find(cls, store: NoteStore, process: Process) -> Iterator[Self]:
        machines = Machines(store)
        for session, activity in _open_sessions(store, process):
            if not cls.is_due(store, session, activity):
                continue
            is_served = session.id in process.activities
            host = transcripts.host_of(session)
            # An agent's session keeps its host, so that leave to read it ends when it is taken back.
            yield cls(
                session_id=session.id,
                host=process.host if is_served and host not in AGENTS else host,
                is_for_this_machine=is_served or machines.is_learned_here(session),
                is_private=readers.has_private_part(store, session),
            )


def _open_sessions(store: NoteStore, process: Process) -> list[tuple[NoteInfo, Activity]]:
    """List the sessions that may have work, the one heard from last first."""
    activities = dict(process.activities)
    if store.settings.extraction != "off":
        for session_id in _unfinished_ids(store):
            activities.setdefault(session_id, Activity(is_wanted=process.is_starting))
    found = []
    for session_id, activity in activities.items():
        if process.only_session_id not in ("", session_id):
            continue
        holders = store.catalog.holding(session_id)
        if len(holders) == 1 and not holders[0].problem and not store.has_come_back(holders[0]):
            found.append((holders[0], activity))
    return sorted(found, key=lambda each: schedule.quiet_time(store, each[0].id, each[1]))


def _unfinished_ids(store: NoteStore) -> list[str]:
    """List the live sessions whose notes show something unread, set aside, or lately observed."""
    found = [each.id for each in pieces.not_wholly_read(store) if pieces.is_learned_unasked(each)]
    earliest = store.now() - RECONSOLIDATED_WITHIN
    unreflected = groups.by_session(store, _unreflected)
    return found + [session_id for session_id, time in unreflected.items() if time and time > earliest]


def _unreflected(parts: list[NoteInfo]) -> datetime | None:
    """Give the time of a session's last message, if it is live and was read since its last reflection."""
    live = (part for part in parts if part.id and pieces.is_learned_unasked(part))
    if not any(each.number("unreflected_tokens") for each in live):
        return None
    return max(part.view(transcripts.last_written) for part in parts)


class Extract(SessionWork):
    """Learn from the next piece of a session."""

    timing = Timing.FIRST
    mode: ClassVar[Mode] = Mode.UNREAD

    @classmethod
    def is_due(cls, store: NoteStore, session: NoteInfo, activity: Activity) -> bool:
        return schedule.extraction_is_due(store, session, activity)

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        return Jobs(client).extract(self.session_id, self.mode, attempt).counts

    @property
    def lock(self) -> str:
        return f"extract-{ids.number_of(self.session_id) % SESSION_LOCKS}"


class ExtractSetAside(Extract):
    """Try again a span on which the model kept failing."""

    timing = Timing.WHEN_THE_MODEL_ANSWERS
    mode = Mode.SET_ASIDE

    @classmethod
    def is_due(cls, store: NoteStore, session: NoteInfo, activity: Activity) -> bool:
        return bool(pieces.set_aside(session))


@dataclass(frozen=True, kw_only=True)
class Consolidate(SessionWork):
    """Reflect on a session, and review the portrait. All sessions share one lock, as they share the portrait."""

    timing = Timing.FIRST

    must_portray: bool = False

    @classmethod
    def is_due(cls, store: NoteStore, session: NoteInfo, activity: Activity) -> bool:
        unreflected_tokens = session.number("unreflected_tokens")
        if unreflected_tokens >= store.settings.reflect_tokens:
            return True
        if pieces.unread_count(store, session):
            return False
        if activity.may_change_portrait and portrait.is_due(store, transcripts.last_scope(store, session.id)):
            return True
        if not unreflected_tokens or store.settings.extraction == "off":
            return False
        if not schedule.is_idle(store, session.id, activity):
            return False
        return schedule.has_more_to_reflect_on(observations.of_session(store, session.id))

    def run(self, client: ModelClient, attempt: Attempt) -> Counter[str]:
        return Jobs(client).consolidate(self.session_id, attempt, must_portray=self.must_portray)
