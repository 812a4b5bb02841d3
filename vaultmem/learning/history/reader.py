"""Carrying a run out, one call at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from vaultmem.errors import NotFoundError, StorageError
from vaultmem.learning import extraction, pieces
from vaultmem.learning.evidence import Tally
from vaultmem.learning.history import runs
from vaultmem.learning.history.runs import Run
from vaultmem.learning.jobs import Jobs
from vaultmem.learning.model import MODEL_GONE, NOT_THE_TEXTS_FAULT, CallFailedError, ModelClient
from vaultmem.learning.pieces import Cursor
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo


class _UndoneError(Exception):
    """The run was undone while the model was answering."""


class HistoryReader:
    def __init__(self, client: ModelClient) -> None:
        self._store = client.store
        self._jobs = Jobs(client, self._save)
        self._run_name = ""
        self._idle_since: tuple[int, int] | None = None

    @property
    def has_work(self) -> bool:
        """Asked on every tick, so the runs are read only when their file has changed."""
        try:
            stat = runs.file_of(self._store).stat()
        except OSError:
            return False
        if (stamp := (stat.st_mtime_ns, stat.st_size)) == self._idle_since:
            return False
        if not self._current():
            self._idle_since = stamp
            return False
        return not runs.is_capped(self._store)

    def _current(self) -> Run | None:
        run = runs.read(self._store).last
        return run if run and not (run.is_stopped or run.is_finished) else None

    def step(self) -> None:
        """One piece. Another process of the same vault may be at it already."""
        lock = FileLock(runs.file_of(self._store).with_suffix(".lock"), timeout=0)
        with suppress(Timeout, _UndoneError), lock:
            while (run := self._current()) and not self._read_on(run):
                pass

    @contextmanager
    def _changing_run(self) -> Iterator[Run]:
        with runs.changing(self._store) as known:
            if not (run := next((each for each in known.started if each.name == self._run_name), None)):
                raise _UndoneError
            yield run

    def _read_on(self, run: Run) -> bool:
        """Returns whether the session that is next had anything left to read."""
        self._run_name, name = run.name, run.plan.sessions[run.done]
        try:
            session = self._store.find(name)
        except (NotFoundError, StorageError):  # deleted, forgotten or damaged meanwhile
            self._finish_session(run)
            return False
        try:
            return self._read_again(run, session) if run.plan.again else self._read_first(run, session)
        except CallFailedError as error:
            if error.failure != MODEL_GONE:
                raise
        self._finish_session(run, without_model=session.id)
        return True

    def _read_first(self, run: Run, session: NoteInfo) -> bool:
        store, was_set_aside = self._store, pieces.set_aside(session)
        if session.id not in run.starts:
            with self._changing_run() as current:
                current.starts[session.id] = pieces.cursor_of(session)
        if has_unread := bool(pieces.unread_count(store, session)):
            self._jobs.extract(session.id)
        elif was_set_aside:
            try:
                self._jobs.retry_set_aside(session.id)
            except CallFailedError as error:
                if error.failure in NOT_THE_TEXTS_FAULT:
                    raise
                self._finish_session(run, skipped=len(was_set_aside))
                return True
        session = store.find(session.id)
        if not (pieces.unread_count(store, session) or pieces.set_aside(session)):
            self._finish_session(run)
        return has_unread or bool(was_set_aside)

    def _read_again(self, run: Run, session: NoteInfo) -> bool:
        last = pieces.cursor_of(session).done
        if run.cursor.done >= last:
            self._finish_session(run)
            return False
        end, was_skipped = self._jobs.extract_again(session.id, run.cursor)
        with self._changing_run() as current:
            current.cursor, current.skipped = end, current.skipped + was_skipped
        if end.done >= last:
            self._finish_session(run)
        return True

    def _finish_session(self, run: Run, skipped: int = 0, without_model: str = "") -> None:
        with self._changing_run() as current:
            if current.plan == run.plan:  # else it was planned anew during the call
                current.done = run.done + 1
                current.cursor = Cursor(0)
                current.skipped += skipped
                if without_model:
                    current.without_model.append(without_model)

    def _save(self, store: NoteStore, session: NoteInfo, findings: extraction.Findings, tally: Tally) -> None:
        """Save what was found, under the run's stamp."""
        with self._changing_run() as run, runs.stamping(store, run):
            extraction.save_claims(store, session, findings, tally)
