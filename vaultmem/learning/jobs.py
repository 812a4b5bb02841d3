"""Running one job for one session: ask outside the vault's lock, then write all of the result or none."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from vaultmem.companion import portrait
from vaultmem.learning import claims, consolidation, description, extraction, health, pieces, portrait_job
from vaultmem.learning.evidence import Tally
from vaultmem.learning.model import TOO_LITTLE, CallFailedError, ForgottenMeanwhileError, ModelClient
from vaultmem.learning.pieces import Cursor, Piece
from vaultmem.learning.retries import Attempt
from vaultmem.memory import fading
from vaultmem.notes import transcripts
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked

MIN_PIECE_CHARACTERS = 500

Save = Callable[[NoteStore, NoteInfo, extraction.Findings, Tally], None]


class Mode(Enum):
    """What of a session the extract job reads."""

    UNREAD = "the next piece that has not been read"
    SET_ASIDE = "the first span that was set aside"
    AGAIN = "a piece that has been read before"


@dataclass(frozen=True, slots=True)
class Extracted:
    counts: Counter[str]
    end: Cursor
    is_skipped: bool = False
    """The model kept failing on a piece that was read again."""


class Jobs:
    def __init__(self, client: ModelClient, save: Save = claims.save_claims) -> None:
        self._save = save
        self._client = client
        self._store = client.store

    def extract(
        self, session_id: str, mode: Mode, attempt: Attempt, start: Cursor | None = None
    ) -> Extracted:
        """Learn from a part of a session. `start` is where to read again from."""
        session = self._store.find(session_id)
        read = self._pieces_to_read(session, mode, attempt, start or Cursor(0))
        end = read[-1].end
        again = mode is Mode.AGAIN
        try:
            found = [
                extraction.ask(self._client, session, each, again=again) for each in read if each.messages
            ]
        except ForgottenMeanwhileError:
            return self.extract(session_id, mode, attempt, start)
        except CallFailedError as error:
            is_given_up = attempt.is_given_up_after(error)
            if again and is_given_up:
                return Extracted(Counter(), end, is_skipped=True)
            if mode is Mode.SET_ASIDE:
                self._put_first_span_last(session.id)
            elif is_given_up:
                self._write(session.id, mode, read, [], is_set_aside=True)
            raise
        for findings in found:
            if findings.described:
                description.save_title(self._store, session.id, findings.described)
        return Extracted(self._write(session.id, mode, read, found), end)

    def _pieces_to_read(self, session: NoteInfo, mode: Mode, attempt: Attempt, start: Cursor) -> list[Piece]:
        store = self._store
        if mode is Mode.SET_ASIDE:
            first, last = pieces.set_aside(session)[0]
            return pieces.covering(store, session.id, first, last)
        if mode is Mode.UNREAD:
            start = pieces.cursor_of(session)
            last = transcripts.last_number(store, session.id)
        else:
            last = pieces.cursor_of(session).done
        # A shorter piece is less likely to time out or to overflow the reply.
        size = store.settings.piece_characters // 2**attempt.earlier_failures
        return [pieces.next_piece(store, session.id, start, last, max(size, MIN_PIECE_CHARACTERS))]

    def _write(
        self,
        session_id: str,
        mode: Mode,
        read: Sequence[Piece],
        found: Sequence[extraction.Findings],
        *,
        is_set_aside: bool = False,
    ) -> Counter[str]:
        """Save what was found together with how far the session has been read."""
        store = self._store
        tally = Tally(store, session_id, _most_private_scope(found))
        with store.change(marked("learn from {id}", id=session_id)) as change:
            session = store.find(session_id)
            if not _is_still_to_be_read(session, mode, read):
                return Counter()
            for findings in found:
                self._save(store, session, findings, tally)
            if mode is not Mode.AGAIN:
                progress = _progress(session, mode, read, is_set_aside=is_set_aside)
                change.edit(session.path, {**progress, **self._refused(session, read)})
        return self._finish(tally)

    def _put_first_span_last(self, session_id: str) -> None:
        """Give the other spans that were set aside their turn."""
        with self._store.change(marked("learn from {id}", id=session_id)) as change:
            session = self._store.find(session_id)
            spans = session.items("set_aside")
            change.edit(session.path, {"set_aside": spans[1:] + spans[:1]})

    def _refused(self, session: NoteInfo, read: Sequence[Piece]) -> Values:
        """Make the property that lists the refused messages, so that no compaction takes them for observed."""
        refused = health.refused(self._store.root)
        messages = [message for piece in read for message in piece.messages]
        spans = [f"{each.number}-{each.number}" for each in messages if each.id in refused]
        if not spans:
            return {}
        return {"refused": list(dict.fromkeys([*session.items("refused"), *spans]))}

    def clear_refusals(self, session_id: str) -> None:
        """Let all that the provider has refused be sent again, since it is sometimes wrong."""
        with health.REFUSALS.changing(self._store.root) as refusals:
            refusals.refused = {}
        session = self._store.find(session_id)
        if session.items("refused"):
            spans = [*session.items("set_aside"), *session.items("refused")]
            with self._store.change(marked("learn from {id}", id=session.id)) as change:
                change.edit(session.path, {"set_aside": spans, "refused": None})

    def consolidate(self, session_id: str, attempt: Attempt, *, must_portray: bool = False) -> Counter[str]:
        """Reflect on a session's observations, and review the portrait in the same call if that is due."""
        store = self._store
        session = store.find(session_id)
        scope = transcripts.last_scope(store, session.id)
        portrayed_scope = ""
        portrait_input = None
        if must_portray or portrait.is_due(store, scope):
            portrayed_scope = scope
            portrait_input = portrait_job.prepare(store, scope, transcripts.host_of(session))
        if must_portray and not portrait_input:
            reason = marked(
                "it takes {min_user_messages} messages from the user",
                min_user_messages=portrait_job.MIN_USER_MESSAGES,
            )
            raise CallFailedError(TOO_LITTLE, reason)
        try:
            result = consolidation.ask(self._client, session, scope, portrait_input)
        except ForgottenMeanwhileError:
            return self.consolidate(session_id, attempt, must_portray=must_portray)
        except CallFailedError as error:
            if attempt.is_given_up_after(error):  # the observations are still there for the next time
                self._write_consolidation(session.id, None, portrayed_scope)
            raise
        return self._write_consolidation(session.id, result, portrayed_scope)

    def _write_consolidation(
        self, session_id: str, result: consolidation.Consolidation | None, portrayed_scope: str
    ) -> Counter[str]:
        store = self._store
        tally = Tally(store, session_id, result.scope if result else GLOBAL)
        with store.change(marked("consolidate {id}", id=session_id)) as change:
            session = store.find(session_id)
            if result:
                consolidation.save_claims(store, session, result, tally)
            change.edit(session.path, {"unreflected_tokens": None})
            if portrayed_scope:
                portrait.note_reviewed(store, portrayed_scope)
        return self._finish(tally)

    def _finish(self, tally: Tally) -> Counter[str]:
        """Keep the dropped claims, apply the caps to what was added, and give the counts."""
        health.note_dropped(self._store.root, tally.dropped)
        fading.sweep(self._store)
        return +tally.counts


def _most_private_scope(found: Sequence[extraction.Findings]) -> str:
    """Choose the scope in which the dropped claims may be shown."""
    scopes = [findings.piece.scope for findings in found]
    if COMPANION in scopes:
        return COMPANION
    return scopes[-1] if scopes else GLOBAL


def _span(read: Sequence[Piece]) -> tuple[int, int]:
    return read[0].start.done + 1, read[-1].end.done


def _is_still_to_be_read(session: NoteInfo, mode: Mode, read: Sequence[Piece]) -> bool:
    """Tell whether the note still asks for these pieces. A sync or an undo may have changed it."""
    if mode is Mode.UNREAD:
        return pieces.cursor_of(session) == read[0].start
    if mode is Mode.SET_ASIDE:
        return _span(read) in pieces.set_aside(session)
    return True


def _progress(session: NoteInfo, mode: Mode, read: Sequence[Piece], *, is_set_aside: bool) -> Values:
    """Make the session's properties for after these pieces."""
    if mode is Mode.SET_ASIDE:
        others = [span for span in pieces.set_aside(session) if span != _span(read)]
        return {"set_aside": [f"{first}-{last}" for first, last in others] or None}
    (piece,) = read
    progress = dict(pieces.progress(piece.end))
    progress["unreflected_tokens"] = session.number("unreflected_tokens") + piece.tokens
    if is_set_aside:  # so that the pieces after it are reached
        progress["set_aside"] = [*session.items("set_aside"), piece.span]
    return progress
