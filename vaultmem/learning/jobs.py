"""Running one job for one session: ask outside the vault's lock, then write all of the result or none."""

from collections import Counter

from vaultmem.companion import portrait
from vaultmem.learning import batches, consolidation, extraction, portrait_job
from vaultmem.learning.batches import Cursor, LearningBatch
from vaultmem.learning.model import INTERRUPTED, OVER_BUDGET, TOO_LITTLE, CallFailedError, ModelClient
from vaultmem.memory import lifecycle
from vaultmem.notes import transcripts
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values

MIN_PIECE_CHARACTERS = 500


class Jobs:
    def __init__(self, client: ModelClient) -> None:
        self._client = client
        self._store = client.store

    def extract(self, session_id: str) -> Counter[str]:
        """The next unread piece. One that keeps failing is set aside, so that those after it are reached."""
        store = self._store
        session = store.find(session_id)
        start = batches.cursor_of(session)
        work = f"{session.id}.{start.done}.{start.offset}"
        failures = self._client.health.read().attempts.get(work, 0)
        # A shorter piece is less likely to time out or to overflow the reply.
        size = max(store.settings.piece_characters >> failures, MIN_PIECE_CHARACTERS)
        batch = batches.next_batch(store, session.id, start, transcripts.last_number(store, session.id), size)
        try:
            findings = extraction.ask(self._client, session, batch) if batch.messages else None
        except CallFailedError as error:
            if self._gives_up(work, error):
                self._advance(session, batch, None, {"set_aside": [*session.items("set_aside"), batch.span]})
            raise
        self._forget_failures(work)
        return self._advance(session, batch, findings, {})

    def _advance(
        self, session: NoteInfo, batch: LearningBatch, findings: extraction.Findings | None, also: Values
    ) -> Counter[str]:
        store = self._store
        with store.change(f"learn from {session.id}") as change:
            session = store.find(session.id)
            if batches.cursor_of(session) != batch.start:
                return Counter()  # another process got there first
            counts = extraction.save_claims(store, session, findings) if findings else Counter()
            unreflected = session.number("unreflected_tokens") + batch.tokens
            change.edit(
                session.path, {**batches.progress(batch.end), "unreflected_tokens": unreflected, **also}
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
                batch = batches.next_batch(store, session.id, cursor, last, store.settings.piece_characters)
                found += [extraction.ask(self._client, session, batch)] if batch.messages else []
                cursor = batch.end
        except CallFailedError:
            with store.change(f"learn from {session.id}") as change:
                spans = (session := store.find(session.id)).items("set_aside")
                change.edit(session.path, {"set_aside": spans[1:] + spans[:1]})
            raise
        with store.change(f"learn from {session.id}") as change:
            session = store.find(session.id)
            if (first, last) not in batches.set_aside(session):
                return Counter()
            counts = sum(
                (extraction.save_claims(store, session, findings) for findings in found), Counter[str]()
            )
            others = [span for span in session.items("set_aside") if span != f"{first}-{last}"]
            change.edit(session.path, {"set_aside": others or None})
        return self._after(counts)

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
                TOO_LITTLE, f"it takes {portrait_job.MIN_USER_MESSAGES} messages from the user"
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
    ) -> Counter[str]:
        store = self._store
        with store.change(f"consolidate {session.id}") as change:
            session = store.find(session.id)
            counts = consolidation.save_claims(store, session, result) if result else Counter()
            change.edit(session.path, {"unreflected_tokens": None})
            if portrayed:
                portrait.note_reviewed(store, portrayed)
        return counts

    def _after(self, counts: Counter[str]) -> Counter[str]:
        self._client.health.note_dropped(counts["dropped"])
        lifecycle.sweep(self._store)
        return counts

    def _gives_up(self, work: str, error: CallFailedError) -> bool:
        if error.failure in (INTERRUPTED, OVER_BUDGET):
            return False
        with self._client.health.changing() as stats:
            failures = stats.attempts.pop(work, 0) + 1
            if failures < self._store.settings.max_attempts:
                stats.attempts[work] = failures
        return failures >= self._store.settings.max_attempts

    def _forget_failures(self, work: str) -> None:
        if work in self._client.health.read().attempts:
            with self._client.health.changing() as stats:
                stats.attempts.pop(work, None)
