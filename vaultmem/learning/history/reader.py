"""Carrying a run out, one call at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vaultmem.errors import NotFoundError, StorageError
from vaultmem.learning import claims, extraction, pieces
from vaultmem.learning.evidence import Tally
from vaultmem.learning.history import runs
from vaultmem.learning.history.runs import Run
from vaultmem.learning.jobs import Jobs, Mode
from vaultmem.learning.model import MODEL_GONE, CallFailedError, ModelClient
from vaultmem.learning.pieces import Cursor
from vaultmem.learning.retries import Attempt, may_be_the_texts_fault
from vaultmem.memory.session_scope import AWAITS_JUDGING
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo


class _UndoneError(Exception):
    """The run was undone while the model was answering."""


def due_run(store: NoteStore) -> Run | None:
    """Give the run that is under way, if it has tokens left today."""
    run = _current_run(store)
    return run if run and not runs.is_capped(store) else None


def _current_run(store: NoteStore) -> Run | None:
    run = runs.read(store).last
    if run is None or run.is_finished or not runs.may_go_on(store, run):
        return None
    return run


class HistoryReader:
    def __init__(self, client: ModelClient, *, is_endpoint: bool = False) -> None:
        self._is_endpoint = is_endpoint
        self._store = client.store
        self._jobs = Jobs(client, self._save)
        self._run_name = ""

    def step(self, attempt: Attempt) -> None:
        """Read one piece, passing over the sessions that have nothing left."""
        with suppress(_UndoneError):
            while run := _current_run(self._store):
                if run.plan.is_for_endpoint != self._is_endpoint or self._read_on(run, attempt):
                    return

    @contextmanager
    def _changing_run(self) -> Iterator[Run]:
        with runs.changing(self._store) as known:
            if not (run := next((each for each in known.started if each.name == self._run_name), None)):
                raise _UndoneError
            yield run

    def _read_on(self, run: Run, attempt: Attempt) -> bool:
        """Read a piece of the run's next session. Returns whether it had anything left to read."""
        self._run_name = run.name
        try:
            session = self._store.find(run.plan.sessions[run.done])
        except (NotFoundError, StorageError):  # deleted, forgotten or damaged meanwhile
            self._finish_session(run)
            return False
        try:
            if run.plan.again:
                return self._read_again(run, session, attempt)
            return self._read_first(run, session, attempt)
        except CallFailedError as error:
            if error.failure != MODEL_GONE:
                raise
        self._finish_session(run, without_model=session.id)
        return True

    def _read_first(self, run: Run, session: NoteInfo, attempt: Attempt) -> bool:
        store = self._store
        was_set_aside = pieces.set_aside(session)
        if session.id not in run.starts:
            with self._changing_run() as current:
                current.starts[session.id] = pieces.cursor_of(session)
                if session.flag(AWAITS_JUDGING):
                    current.judged.append(session.id)
        has_unread = bool(pieces.unread_count(store, session))
        if has_unread:
            self._jobs.extract(session.id, Mode.UNREAD, attempt)
        elif was_set_aside:
            try:
                self._jobs.extract(session.id, Mode.SET_ASIDE, attempt)
            except CallFailedError as error:
                if not may_be_the_texts_fault(error):
                    raise
                self._finish_session(run, skipped=len(was_set_aside))
                return True
        session = store.find(session.id)
        if not (pieces.unread_count(store, session) or pieces.set_aside(session)):
            self._finish_session(run)
        return has_unread or bool(was_set_aside)

    def _read_again(self, run: Run, session: NoteInfo, attempt: Attempt) -> bool:
        last = pieces.cursor_of(session).done
        if run.cursor.done >= last:
            self._finish_session(run)
            return False
        extracted = self._jobs.extract(session.id, Mode.AGAIN, attempt, run.cursor)
        with self._changing_run() as current:
            current.cursor = extracted.end
            if extracted.is_skipped:
                current.skipped += 1
        if extracted.end.done >= last:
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
            claims.save_claims(store, session, findings, tally)
