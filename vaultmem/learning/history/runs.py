"""A run is one pass over history. It is kept per user, so that it can be resumed and undone."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from vaultmem.errors import InputError
from vaultmem.learning import endpoint, health
from vaultmem.learning.pieces import Cursor
from vaultmem.memory import first_wordings
from vaultmem.notes import memories
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.reports import HistoryProgress
from vaultmem.storage import journal, state
from vaultmem.storage.changes import Stamp
from vaultmem.storage.saved import Saved
from vaultmem.translation import tr

KEPT_RUNS = journal.MAX_LASTING_STAMPS
SHARE_OF_CAP = 0.8  # of daily_tokens; the rest is for live sessions


class Plan(msgspec.Struct, frozen=True):
    sessions: list[str]
    """Oldest first."""
    again: bool
    is_for_endpoint: bool = False
    """The person agreed to the endpoint reading it, and not to a host's model."""
    address_digest: str = ""
    """Of the endpoint that the person agreed to."""
    hides_companion: bool = False
    """It has private chats, but the person has not agreed to sending the companion's other memories."""


class Run(msgspec.Struct):
    name: str
    """Also the stamp of the change sets that it writes."""
    plan: Plan
    done: int = 0
    """How many sessions are read."""
    cursor: Cursor = Cursor(0)
    """Its place in the next session, if it is being read again. A first reading keeps its place in the transcript."""
    is_stopped: bool = False
    skipped: int = 0
    """Pieces on which the model kept failing."""
    without_model: list[str] = []
    """Sessions that were left unread, since their model is gone."""
    starts: dict[str, Cursor] = {}
    """How far each session had been read."""
    judged: list[str] = []
    """Imported chats that were private and waiting to be judged when it read them."""
    added: int = 0
    """How many memories it has added."""
    is_stamped: bool = False
    """False if an earlier release started it."""
    memories: dict[str, tuple[str, int]] = {}
    """The memories that it added under an earlier release. They are only counted."""

    @property
    def is_finished(self) -> bool:
        return self.done >= len(self.plan.sessions)


class Runs(msgspec.Struct):
    proposed: Plan | None = None
    started: list[Run] = []

    @property
    def last(self) -> Run | None:
        return self.started[-1] if self.started else None

    @property
    def unfinished(self) -> Run | None:
        """Give the latest run, if it has sessions left."""
        return self.last if self.last and not self.last.is_finished else None


_SAVED = Saved(state.RUNS, Runs)


def file_of(store: NoteStore) -> Path:
    return _SAVED.path(store.root)


def read(store: NoteStore) -> Runs:
    return _SAVED.read(store.root)


@contextmanager
def changing(store: NoteStore) -> Iterator[Runs]:
    """Read the runs under the vault's lock, and write them back after the block."""
    with store.writer.locked():
        runs = read(store)
        yield runs
        _SAVED.write(store.root, runs)


@contextmanager
def stamping(store: NoteStore, run: Run) -> Iterator[None]:
    """Put the run's stamp on the open change set, and count the memories that the block adds."""
    with store.change("learn") as change:
        change.stamp = Stamp(run.name, is_lasting=True)
        count_before = len(memories.everything(store))
        yield
        run.added += len(memories.everything(store)) - count_before


def propose(store: NoteStore, plan: Plan) -> None:
    with changing(store) as runs:
        runs.proposed = plan if plan.sessions else None


def start(store: NoteStore) -> None:
    """Start what was proposed, or else the rest of what was stopped."""
    if store.settings.passive:
        raise InputError(tr("Nothing is learned while the setting passive is on."))
    first_wordings.note_from_journal(store)
    with changing(store) as runs:
        if runs.proposed:
            _take_up(runs, runs.proposed)
            runs.proposed = None
        if not runs.unfinished:
            raise InputError(
                tr(
                    "Nothing is waiting to start. First see the cost with /vault learn all or /vault learn again."
                )
            )
        runs.unfinished.is_stopped = False


def _take_up(runs: Runs, plan: Plan) -> None:
    """Make a plan the latest run. A first reading joins an unfinished one, so that one undo covers both."""
    run = runs.unfinished
    has_same_reader = run is not None and run.plan.is_for_endpoint == plan.is_for_endpoint
    if run and has_same_reader and run.is_stamped and not run.plan.again and not plan.again:
        already_read = run.plan.sessions[: run.done]
        run.plan = msgspec.structs.replace(plan, sessions=already_read + plan.sessions)
        return
    runs.started.append(Run(uuid.uuid4().hex, plan, is_stamped=True))
    runs.started = runs.started[-KEPT_RUNS:]


def stop(store: NoteStore) -> None:
    with changing(store) as runs:
        if not runs.proposed and not runs.unfinished:
            raise InputError(tr("Nothing is being learned from history."))
        runs.proposed = None
        if runs.last:
            runs.last.is_stopped = True


def may_go_on(store: NoteStore, run: Run) -> bool:
    """Tell whether the run is not stopped, and would send only what the person agreed to, and only there."""
    if run.is_stopped:
        return False
    if run.plan.is_for_endpoint and run.plan.address_digest != endpoint.address_digest():
        return False
    return not (run.plan.hides_companion and _has_other_private_memory(store, run.plan))


def _has_other_private_memory(store: NoteStore, plan: Plan) -> bool:
    """Tell whether the companion has a memory that was not learned from the plan's sessions."""
    planned = set(plan.sessions)
    for memory in memories.believed(store, [COMPANION]):
        cited = {message_id.partition(".")[0] for message_id in source_ids(store, memory)}
        if not cited or not cited <= planned:
            return True
    return False


def is_capped(store: NoteStore) -> bool:
    """Tell whether a run's share of today's tokens is spent."""
    share = store.settings.daily_tokens * SHARE_OF_CAP
    spent = health.SPENDING.read_or_default(store.root).spent_on(store.now())
    return share > 0 and spent >= share


def progress(store: NoteStore) -> HistoryProgress | None:
    """Report how far the latest run is."""
    run = read(store).last
    if not run:
        return None
    return HistoryProgress(
        state=_state_of(store, run),
        again=run.plan.again,
        sessions_done=run.done - len(run.without_model),
        sessions=len(run.plan.sessions),
        memories=run.added + len(run.memories),
        pieces_skipped=run.skipped,
        sessions_set_aside=tuple(run.without_model),
        is_for_endpoint=run.plan.is_for_endpoint,
    )


def _state_of(store: NoteStore, run: Run) -> str:
    if run.is_finished:
        return "finished"
    if not may_go_on(store, run):
        return "stopped"
    return "capped" if is_capped(store) else "running"
