"""A run is one pass over history. It is kept per user, with what it has written, so it can be resumed and undone."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from vaultmem.errors import InputError
from vaultmem.learning import health
from vaultmem.learning.pieces import Cursor
from vaultmem.memory import first_wordings
from vaultmem.notes.store import NoteStore
from vaultmem.reports import HistoryProgress
from vaultmem.storage import state
from vaultmem.storage.saved import Saved
from vaultmem.translation import tr

KEPT_RUNS = 5
SHARE_OF_CAP = 0.8  # of daily_tokens; the rest is for live sessions


class Plan(msgspec.Struct, frozen=True):
    sessions: list[str]
    """Oldest first."""
    again: bool


class Earlier(msgspec.Struct):
    """What a memory was before a run changed it."""

    status: str
    mentions: int
    last_mentioned: datetime
    sources: int
    left_as: tuple[str, int] = ("", 0)
    """Its version and mentions afterwards."""


class Run(msgspec.Struct):
    name: str
    plan: Plan
    done: int = 0
    """Sessions."""
    cursor: Cursor = Cursor(0)
    """In the next session, if it is being read again. A first reading keeps its place in the transcript."""
    is_stopped: bool = False
    skipped: int = 0
    """Pieces on which the model kept failing."""
    without_model: list[str] = []
    """Sessions that were left unread, since their model is gone."""
    starts: dict[str, Cursor] = {}
    """How far each session had been read."""
    memories: dict[str, tuple[str, int]] = {}
    """Those added, by their mark: the status and mentions that the run left them with."""
    ledger: list[str] = []
    observations: dict[str, list[str]] = {}
    """By session."""
    changed: dict[str, Earlier] = {}

    @property
    def is_finished(self) -> bool:
        return self.done >= len(self.plan.sessions)


class Runs(msgspec.Struct):
    proposed: Plan | None = None
    started: list[Run] = []

    @property
    def last(self) -> Run | None:
        return self.started[-1] if self.started else None


_SAVED = Saved(state.RUNS, Runs)


def file_of(store: NoteStore) -> Path:
    return _SAVED.path(store.root)


def read(store: NoteStore) -> Runs:
    return _SAVED.read(store.root)


@contextmanager
def changing(store: NoteStore) -> Iterator[Runs]:
    with store.writer.locked():
        runs = read(store)
        yield runs
        _SAVED.write(store.root, runs)


def propose(store: NoteStore, plan: Plan) -> None:
    with changing(store) as runs:
        runs.proposed = plan if plan.sessions else None


def start(store: NoteStore) -> None:
    """What was proposed, or else the rest of what was stopped."""
    if store.settings.passive:
        raise InputError(tr("Nothing is learned while the setting passive is on."))
    first_wordings.note_from_journal(store)
    with changing(store) as runs:
        last = runs.last if runs.last and not runs.last.is_finished else None
        plan, runs.proposed = runs.proposed, None
        if plan and last and not (plan.again or last.plan.again):  # one pass, and so one undo
            last.plan = Plan([*last.plan.sessions[: last.done], *plan.sessions], again=False)
        elif plan:
            last = Run(uuid.uuid4().hex, plan)
            runs.started = [*runs.started, last][-KEPT_RUNS:]
        if not last:
            raise InputError(
                tr(
                    "Nothing is waiting to start. First see the cost with /vault learn all or /vault learn again."
                )
            )
        last.is_stopped = False


def stop(store: NoteStore) -> None:
    with changing(store) as runs:
        if not (runs.proposed or (runs.last and not runs.last.is_finished)):
            raise InputError(tr("Nothing is being learned from history."))
        runs.proposed = None
        if runs.last:
            runs.last.is_stopped = True


def is_capped(store: NoteStore) -> bool:
    spent = health.SPENDING.read_or_default(store.root).spent_on(store.now())
    return 0 < store.settings.daily_tokens * SHARE_OF_CAP <= spent


def progress(store: NoteStore) -> HistoryProgress | None:
    if not (run := read(store).last):
        return None
    waiting = "stopped" if run.is_stopped else "capped" if is_capped(store) else "running"
    return HistoryProgress(
        state="finished" if run.is_finished else waiting,
        again=run.plan.again,
        sessions_done=run.done - len(run.without_model),
        sessions=len(run.plan.sessions),
        memories=len(run.memories),
        pieces_skipped=run.skipped,
        sessions_set_aside=tuple(run.without_model),
    )
