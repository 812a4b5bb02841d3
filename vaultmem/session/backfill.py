"""Recording the host's earlier sessions, and learning from them once the person has seen the cost."""

from contextlib import nullcontext
from itertools import filterfalse
from typing import NamedTuple

from vaultmem.learning import batches
from vaultmem.messages import marked
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Runtime
from vaultmem.session.host import HostError
from vaultmem.session.recorder import Recorder
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens

TOKENS_PER_CALL = 2500  # the instructions, the related memories and the reply
CONSOLIDATION_SHARE = 0.3


class Backfill(NamedTuple):
    sessions: int
    """That wait to be learned from, at about so many tokens and calls."""
    tokens: int
    calls: int
    recorded: int = 0
    unreadable: int = 0


def _waiting(store: NoteStore, host_name: str) -> list[NoteInfo]:
    earlier = filterfalse(batches.is_learned_unasked, transcripts.sessions(store, host_name))
    return [each for each in earlier if batches.unread_count(store, each)]


def _cost(store: NoteStore, sessions: list[NoteInfo]) -> Backfill:
    tokens = calls = 0
    for session in sessions:
        said = transcripts.read(store, session.id, batches.cursor_of(session).done + 1)
        unread = [message.text for message in said if batches.is_learnable(message)]
        tokens += sum(map(estimate_tokens, unread))
        characters = sum(len(text) + batches.FRAME_CHARACTERS for text in unread)
        calls += 1 + characters // store.settings.piece_characters
    return Backfill(len(sessions), round(tokens * (1 + CONSOLIDATION_SHARE)) + calls * TOKENS_PER_CALL, calls)


def record(runtime: Runtime, *, only_preview: bool) -> Backfill:
    """One change set, so that one undo takes it all back."""
    store, host = runtime.vault.store, runtime.host
    recorders = [(Recorder(store, host, None, session), session) for session in host.stored_sessions()]
    pages, unreadable = [], 0
    for recorder, session in recorders:  # read before the vault is locked
        if not recorder.was_ever_recorded and recorder.is_recorded_in(session.directory):
            try:
                pages.append((recorder, host.read_log(session, 0)))
            except HostError:
                unreadable += 1
    with store.dry_run() if only_preview else nullcontext(), store.change("backfill"):
        for recorder, page in pages:
            recorder.take_whole(page)
        recorded = sum(bool(recorder.session_id) for recorder, _ in pages)
        return _cost(store, _waiting(store, host.name))._replace(recorded=recorded, unreadable=unreadable)


def learn(runtime: Runtime) -> Backfill:
    store = runtime.vault.store
    with store.change(marked("learn the backfill")) as change:
        for session in (waiting := _waiting(store, runtime.host.name)):
            change.edit(session.path, {"learn": True})
    runtime.learner.resume()
    return _cost(store, waiting)
