"""Recording the host's earlier sessions, and learning from them once the person has seen the cost."""

from contextlib import nullcontext

from vaultmem.learning import batches
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Runtime
from vaultmem.session.host import HostError
from vaultmem.session.recorder import Recorder
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import counted, estimate_tokens

TOKENS_PER_CALL = 2500  # the instructions, the related memories and the reply
CONSOLIDATION_SHARE = 0.3


def _waiting(store: NoteStore, host_name: str) -> list[NoteInfo]:
    sessions = [
        each for each in transcripts.sessions(store) if each.text("source").startswith(f"{host_name}:")
    ]
    return [
        each
        for each in sessions
        if not batches.is_learned_unasked(each) and batches.unread_count(store, each)
    ]


def _cost(store: NoteStore, sessions: list[NoteInfo]) -> str:
    tokens = calls = 0
    for session in sessions:
        unread = list(
            filter(
                batches.is_learnable,
                transcripts.read(store, session.id, batches.cursor_of(session).done + 1),
            )
        )
        tokens += sum(estimate_tokens(message.text) for message in unread)
        calls += (
            1
            + sum(len(message.text) + batches.FRAME_CHARACTERS for message in unread)
            // store.settings.piece_characters
        )
    total = round(tokens * (1 + CONSOLIDATION_SHARE)) + calls * TOKENS_PER_CALL
    return f"about {total:,} tokens in {counted(calls, 'call')}"


def record(runtime: Runtime, *, only_preview: bool) -> str:
    """One change set, so that one undo takes it all back."""
    store, host = runtime.engine.store, runtime.host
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
        recorded = counted(sum(bool(recorder.session_id) for recorder, _ in pages), "earlier session")
        lines = [f"/vault backfill would record {recorded}." if only_preview else f"Recorded {recorded}."]
        lines += [f"DSH could not read the logs of {unreadable} more."] if unreadable else []
        if waiting := _waiting(store, host.name):
            lines.append(
                f"Learning from {len(waiting)} would take {_cost(store, waiting)}: /vault backfill learn"
            )
    return "\n".join(lines)


def learn(runtime: Runtime) -> str:
    store = runtime.engine.store
    if not (waiting := _waiting(store, runtime.host.name)):
        return "No recorded session is waiting. /vault backfill records the earlier ones, and shows the cost."
    with store.change("learn the backfill") as change:
        for session in waiting:
            change.edit(session.path, {"learn": True})
    runtime.learner.resume()
    return f"Learning from {counted(len(waiting), 'session')} in the background, at {_cost(store, waiting)}."
