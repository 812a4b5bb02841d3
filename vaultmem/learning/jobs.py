"""Running one job for one session: ask outside the vault's lock, then write all of the result or none."""

from collections import Counter
from collections.abc import Callable

from vaultmem.companion import portrait
from vaultmem.learning import consolidation, description, extraction, health, pieces, portrait_job
from vaultmem.learning.evidence import Tally
from vaultmem.learning.model import (
    NOT_THE_TEXTS_FAULT,
    TOO_LITTLE,
    CallFailedError,
    ModelClient,
)
from vaultmem.learning.pieces import Cursor, Piece
from vaultmem.memory import lifecycle
from vaultmem.notes import transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked

MIN_PIECE_CHARACTERS = 500


Save = Callable[[NoteStore, NoteInfo, extraction.Findings, Tally], None]


class Jobs:
    def __init__(self, client: ModelClient, save: Save = extraction.save_claims) -> None:
        self._save = save
        self._client = client
        self._store = client.store

    def extract(self, session_id: str) -> Counter[str]:
        """The next unread piece. One that keeps failing is set aside, so that those after it are reached."""
        store = self._store
        session = store.find(session_id)
        start = pieces.cursor_of(session)
        work = f"{session.id}.{start.done}.{start.offset}"
        piece = self._next_batch(work, session, start, transcripts.last_number(store, session.id))
        try:
            findings = extraction.ask(self._client, session, piece) if piece.messages else None
        except CallFailedError as error:
            if self._gives_up(work, error):
                self._advance(session, piece, None, {"set_aside": [*session.items("set_aside"), piece.span]})
            raise
        self._forget_failures(work)
        if findings and findings.described:
            description.save_title(store, session.id, findings.described)
        return self._advance(session, piece, findings, {})

    def _next_batch(self, work: str, session: NoteInfo, start: Cursor, last: int) -> Piece:
        """After a failure it is shorter, and so less likely to time out or to overflow the reply."""
        failures = health.ATTEMPTS.read_or_default(self._store.root).attempts.get(work, 0)
        size = max(self._store.settings.piece_characters >> failures, MIN_PIECE_CHARACTERS)
        return pieces.next_piece(self._store, session.id, start, last, size)

    def extract_again(self, session_id: str, start: Cursor) -> tuple[Cursor, bool]:
        """The next piece of what was read before. Returns where it ends, and whether it was given up on."""
        store = self._store
        session = store.find(session_id)
        work = f"{session.id}.{start.done}.{start.offset} again"
        piece = self._next_batch(work, session, start, pieces.cursor_of(session).done)
        if not piece.messages:
            return piece.end, False
        try:
            findings = extraction.ask(self._client, session, piece, again=True)
        except CallFailedError as error:
            if self._gives_up(work, error):
                return piece.end, True
            raise
        self._forget_failures(work)
        if findings.described:
            description.save_title(store, session.id, findings.described)
        tally = Tally(store, session.id, piece.messages[0].scope)
        with store.change(marked("learn from {id}", id=session.id)):
            self._save(store, store.find(session.id), findings, tally)
        self._after(tally)
        return piece.end, False

    def _advance(
        self, session: NoteInfo, piece: Piece, findings: extraction.Findings | None, also: Values
    ) -> Counter[str]:
        store, tally = (
            self._store,
            Tally(self._store, session.id, piece.messages[0].scope if findings else GLOBAL),
        )
        with store.change(marked("learn from {id}", id=session.id)) as change:
            session = store.find(session.id)
            if pieces.cursor_of(session) != piece.start:
                return Counter()  # another process got there first
            if findings:
                self._save(store, session, findings, tally)
            progress = {
                **pieces.progress(piece.end),
                "unreflected_tokens": session.number("unreflected_tokens") + piece.tokens,
            }
            change.edit(session.path, {**progress, **self._refused(session, [piece]), **also})
        return self._after(tally)

    def _refused(self, session: NoteInfo, read: list[Piece]) -> Values:
        """Noted in the transcript, so that a compaction does not take them for observed."""
        refused = health.refused(self._store.root)
        spans = [f"{m.number}-{m.number}" for piece in read for m in piece.messages if m.id in refused]
        return {"refused": list(dict.fromkeys([*session.items("refused"), *spans]))} if spans else {}

    def clear_refusals(self, session_id: str) -> None:
        """The provider is sometimes wrong, so the person may have everything tried again."""
        with health.REFUSALS.changing(self._store.root) as stats:
            stats.refused = {}
        if spans := (session := self._store.find(session_id)).items("refused"):
            with self._store.change(marked("learn from {id}", id=session.id)) as change:
                change.edit(
                    session.path, {"set_aside": [*session.items("set_aside"), *spans], "refused": None}
                )

    def retry_set_aside(self, session_id: str) -> Counter[str]:
        """The first span that was set aside. If it fails again it goes last, so that the others get their turn."""
        store = self._store
        session = store.find(session_id)
        first, last = pieces.set_aside(session)[0]
        cursor, found = Cursor(first - 1), []
        try:
            while cursor.done < last:
                piece = pieces.next_piece(store, session.id, cursor, last, store.settings.piece_characters)
                found += [extraction.ask(self._client, session, piece)] if piece.messages else []
                cursor = piece.end
        except CallFailedError:
            with store.change(marked("learn from {id}", id=session.id)) as change:
                spans = (session := store.find(session.id)).items("set_aside")
                change.edit(session.path, {"set_aside": spans[1:] + spans[:1]})
            raise
        with store.change(marked("learn from {id}", id=session.id)) as change:
            session = store.find(session.id)
            if (first, last) not in pieces.set_aside(session):
                return Counter()
            private = any(findings.piece.messages[0].scope == COMPANION for findings in found)
            tally = Tally(
                store, session.id, COMPANION if private else transcripts.last_scope(store, session.id)
            )
            for findings in found:
                self._save(store, session, findings, tally)
            others = [span for span in session.items("set_aside") if span != f"{first}-{last}"]
            change.edit(
                session.path,
                {"set_aside": others or None, **self._refused(session, [each.piece for each in found])},
            )
        return self._after(tally)

    def consolidate(self, session_id: str, *, must_portray: bool = False) -> Counter[str]:
        store = self._store
        session = store.find(session_id)
        work, scope = f"{session.id} consolidate", transcripts.last_scope(store, session.id)
        wants_portrait = must_portray or portrait.is_due(store, scope)
        portrait_input = (
            portrait_job.prepare(store, scope, transcripts.host_of(session)) if wants_portrait else None
        )
        if must_portray and not portrait_input:
            raise CallFailedError(
                TOO_LITTLE,
                marked(
                    "it takes {min_user_messages} messages from the user",
                    min_user_messages=portrait_job.MIN_USER_MESSAGES,
                ),
            )
        try:
            result = consolidation.ask(self._client, session, scope, portrait_input)
        except CallFailedError as error:
            if self._gives_up(work, error):  # the observations are still there for the next time
                self._finish_consolidating(session, None, scope if wants_portrait else "")
            raise
        self._forget_failures(work)
        return self._after(self._finish_consolidating(session, result, scope if wants_portrait else ""))

    def _finish_consolidating(
        self, session: NoteInfo, result: consolidation.Consolidation | None, portrayed: str
    ) -> Tally:
        store, tally = self._store, Tally(self._store, session.id, result.scope if result else GLOBAL)
        with store.change(marked("consolidate {id}", id=session.id)) as change:
            session = store.find(session.id)
            if result:
                consolidation.save_claims(store, session, result, tally)
            change.edit(session.path, {"unreflected_tokens": None})
            if portrayed:
                portrait.note_reviewed(store, portrayed)
        return tally

    def _after(self, tally: Tally) -> Counter[str]:
        health.note_dropped(self._store.root, tally.dropped)
        lifecycle.sweep(self._store)
        return +tally.counts

    def _gives_up(self, work: str, error: CallFailedError) -> bool:
        if error.failure in NOT_THE_TEXTS_FAULT:
            return False
        with health.ATTEMPTS.changing(self._store.root) as stats:
            failures = stats.attempts.pop(work, 0) + 1
            if failures < self._store.settings.max_attempts:
                stats.attempts[work] = failures
        return failures >= self._store.settings.max_attempts

    def _forget_failures(self, work: str) -> None:
        if work in health.ATTEMPTS.read_or_default(self._store.root).attempts:
            with health.ATTEMPTS.changing(self._store.root) as stats:
                stats.attempts.pop(work, None)
