"""Which sessions a run would read, and what that would cost."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from vaultmem.learning import endpoint, pieces
from vaultmem.learning.excerpts import excerpt
from vaultmem.learning.history.runs import SHARE_OF_CAP, Plan
from vaultmem.notes import times, transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import estimate_tokens

TOKENS_PER_CALL = 3500  # the instructions, the related memories and the reply
TOKENS_PER_MESSAGE = 25  # its id, role and time


class Cost(NamedTuple):
    sessions: int
    tokens: int
    calls: int
    days: int
    """That the daily cap spreads it over."""


def _oldest_first(sessions: Iterable[NoteInfo]) -> list[str]:
    return [session.id for session in sorted(sessions, key=times.created)]


def waiting(store: NoteStore, host_name: str | None = None) -> list[NoteInfo]:
    """List the history that is not wholly learned from. It is not due until the person starts a run."""
    history = [each for each in pieces.not_wholly_read(store) if not pieces.is_learned_unasked(each)]
    return [session for session in history if host_name in (None, transcripts.host_of(session))]


def first_reading(store: NoteStore, host_name: str | None = None) -> Plan:
    """Plan to read the history that is waiting."""
    return Plan(_oldest_first(waiting(store, host_name)), again=False)


def for_endpoint(sessions: Iterable[NoteInfo], *, hides_companion: bool) -> Plan:
    """Plan to have the endpoint read these sessions."""
    return Plan(
        _oldest_first(sessions),
        again=False,
        is_for_endpoint=True,
        address_digest=endpoint.address_digest(),
        hides_companion=hides_companion,
    )


def second_reading(store: NoteStore, session_id: str = "") -> Plan:
    """Plan to read one session again, or all that have been learned from."""
    sessions = [transcripts.get(store, session_id)] if session_id else transcripts.sessions(store)
    read = [session for session in sessions if pieces.cursor_of(session).done]
    if session_id and not read:
        return Plan([sessions[0].id], again=False)
    return Plan(_oldest_first(read), again=True)


def cost_of(store: NoteStore, plan: Plan) -> Cost:
    """Estimate what a plan would cost."""
    tokens = 0
    calls = 0
    for session_id in plan.sessions:
        session = store.catalog.holding(session_id)[0]
        said = transcripts.read(store, session_id)
        wanted = (m for m in said if pieces.is_learned(session, m.number) == plan.again)
        texts = [excerpt(store, message).text for message in wanted if pieces.is_learnable(message)]
        tokens += sum(estimate_tokens(text) + TOKENS_PER_MESSAGE for text in texts)
        characters = sum(len(text) + pieces.FRAME_CHARACTERS for text in texts)
        calls += math.ceil(characters / store.settings.piece_characters)
    tokens += calls * TOKENS_PER_CALL
    cap = store.settings.daily_tokens * SHARE_OF_CAP
    return Cost(len(plan.sessions), tokens, calls, math.ceil(tokens / cap) if cap else 1)
