"""Running one job for one session: ask outside the vault's lock, then write all of the result or none."""

from collections import Counter

from vaultmem.companion import portrait
from vaultmem.learning import batches, consolidation, extraction, portrait_job
from vaultmem.learning.batches import Cursor, Piece
from vaultmem.learning.model import INTERRUPTED, OVER_BUDGET, TOO_LITTLE, CallFailedError, Worker
from vaultmem.memory import lifecycle
from vaultmem.notes import transcripts
from vaultmem.storage.catalog import Entry
from vaultmem.storage.parsing import Values

MIN_PIECE_CHARACTERS = 500


class Jobs:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._store = worker.store

    def extract(self, session_id: str) -> Counter[str]:
        """The next unread piece. One that keeps failing is set aside, so that those after it are reached."""
        store = self._store
        session = store.find(session_id)
        start = batches.cursor_of(session)
        work = f"{session.id}.{start.done}.{start.offset}"
        failures = self._worker.health.read().attempts.get(work, 0)
        # A shorter piece is less likely to time out or to overflow the reply.
        size = max(store.settings.piece_characters >> failures, MIN_PIECE_CHARACTERS)
        piece = batches.next_piece(store, session.id, start, transcripts.last_number(store, session.id), size)
        try:
            findings = extraction.ask(self._worker, session, piece) if piece.messages else None
        except CallFailedError as error:
            if self._gives_up(work, error):
                self._advance(session, piece, None, {"set_aside": [*session.items("set_aside"), piece.span]})
            raise
        self._forget_failures(work)
        return self._advance(session, piece, findings, {})

    def _advance(
        self, session: Entry, piece: Piece, findings: extraction.Findings | None, also: Values
    ) -> Counter[str]:
        store = self._store
        with store.change(f"learn from {session.id}") as change:
            session = store.find(session.id)
            if batches.cursor_of(session) != piece.start:
                return Counter()  # another process got there first
            counts = extraction.keep(store, session, findings) if findings else Counter()
            unreflected = session.number("unreflected_tokens") + piece.tokens
            change.edit(
                session.path, {**batches.progress(piece.end), "unreflected_tokens": unreflected, **also}
            )
        return self._after(counts)

    def retry_set_aside(self, session_id: str) -> Counter[str]:
        """The first span that was set aside. If it fails again it goes last, so that the others get their turn."""
        store = self._store
        session = store.find(session_id)
        first, last = batches.set_aside(session)[0]
        cursor, found = Cursor(first - 1), []
        try:
            while cursor.done < last:
                piece = batches.next_piece(store, session.id, cursor, last, store.settings.piece_characters)
                found += [extraction.ask(self._worker, session, piece)] if piece.messages else []
                cursor = piece.end
        except CallFailedError:
            with store.change(f"learn from {session.id}") as change:
                spans = (session := store.find(session.id)).items("set_aside")
                change.edit(session.path, {"set_aside": spans[1:] + spans[:1]})
            raise
        with store.change(f"learn from {session.id}") as change:
            session = store.find(session.id)
            if (first, last) not in batches.set_aside(session):
                return Counter()
            counts = sum((extraction.keep(store, session, findings) for findings in found), Counter[str]())
            others = [span for span in session.items("set_aside") if span != f"{first}-{last}"]
            change.edit(session.path, {"set_aside": others or None})
        return self._after(counts)

    def consolidate(self, session_id: str, *, must_portray: bool = False) -> Counter[str]:
        store = self._store
        session = store.find(session_id)
        work, scope = f"{session.id} consolidate", transcripts.last_scope(store, session.id)
        wants_portrait = must_portray or portrait.is_due(store, scope)
        sitting = portrait_job.prepare(store, scope) if wants_portrait else None
        if must_portray and not sitting:
            raise CallFailedError(
                TOO_LITTLE, f"it takes {portrait_job.MIN_USER_MESSAGES} messages from the user"
            )
        try:
            distilled = consolidation.ask(self._worker, session, scope, sitting)
        except CallFailedError as error:
            if self._gives_up(work, error):  # the observations are still there for the next time
                self._finish_consolidating(session, None, scope if wants_portrait else "")
            raise
        self._forget_failures(work)
        return self._after(self._finish_consolidating(session, distilled, scope if wants_portrait else ""))

    def _finish_consolidating(
        self, session: Entry, distilled: consolidation.Distilled | None, portrayed: str
    ) -> Counter[str]:
        store = self._store
        with store.change(f"consolidate {session.id}") as change:
            session = store.find(session.id)
            counts = consolidation.keep(store, session, distilled) if distilled else Counter()
            change.edit(session.path, {"unreflected_tokens": None})
            if portrayed:
                portrait.note_reviewed(store, portrayed)
        return counts

    def _after(self, counts: Counter[str]) -> Counter[str]:
        self._worker.health.note_dropped(counts["dropped"])
        lifecycle.sweep(self._store)
        return counts

    def _gives_up(self, work: str, error: CallFailedError) -> bool:
        if error.failure in (INTERRUPTED, OVER_BUDGET):
            return False
        with self._worker.health.changing() as figures:
            failures = figures.attempts.pop(work, 0) + 1
            if failures < self._store.settings.max_attempts:
                figures.attempts[work] = failures
        return failures >= self._store.settings.max_attempts

    def _forget_failures(self, work: str) -> None:
        if work in self._worker.health.read().attempts:
            with self._worker.health.changing() as figures:
                figures.attempts.pop(work, None)
