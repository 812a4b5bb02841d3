"""Naming the endpoint, and learning with it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.learning import endpoint, health, pieces, waiting
from vaultmem.learning.endpoint import Endpoint as Endpoint
from vaultmem.learning.history import plans, runs
from vaultmem.learning.history.plans import Cost
from vaultmem.learning.model import TIMEOUT, Request
from vaultmem.learning.waiting import Waiting
from vaultmem.memory.caller import Caller
from vaultmem.notes import memories
from vaultmem.notes.store import NoteStore
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr

TRIAL = Request("Answer in one word.", "Say hello.", "", "", "", max_tokens=20, timeout_seconds=120)


@dataclass(frozen=True, slots=True)
class Trial:
    """What came back from one call."""

    text: str
    seconds: float
    failure: str = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Proposal:
    waiting: Waiting
    messages: int
    history_cost: Cost


@dataclass(frozen=True, slots=True)
class Learned:
    messages: int
    memories: int
    dropped: int
    tokens: int
    messages_left: int
    pieces_set_aside: int
    is_capped: bool
    failure: str
    """The kind of failure that ended it early."""
    detail: str
    last_call_failure: str
    """The kind of failure of its last call, even if that did not end it."""


def named(caller: Caller) -> Endpoint | None:
    caller.require_person()
    return endpoint.named()


def name(caller: Caller, address: str, model: str, key: str) -> Trial:
    """Make one call that holds nothing of the vault, and keep the endpoint only if it answers."""
    caller.require_person()
    chosen = endpoint.parse(address, model, key)
    started = time.monotonic()
    reply = chosen.ask(TRIAL)
    seconds = time.monotonic() - started
    if reply.ending in ("error", "timeout"):
        return Trial("", seconds, TIMEOUT if reply.ending == "timeout" else reply.failure, reply.error)
    endpoint.save(chosen)
    return Trial(reply.text, seconds)


def remove(caller: Caller) -> bool:
    caller.require_person()
    return endpoint.remove()


def _require_endpoint(store: NoteStore) -> Endpoint:
    store.require_writable()
    if store.settings.passive:
        raise InputError(tr("Nothing is learned while the setting passive is on."))
    if found := endpoint.named():
        return found
    raise InputError(tr("No endpoint is named. To name one: vaultmem endpoint set"))


def propose(vault: OpenVault, caller: Caller, *, with_private: bool = False) -> Proposal:
    """Find what the endpoint would read, and what the history among that would cost. Nothing is sent."""
    caller.require_person()
    store = vault.store
    _require_endpoint(store)
    store.merge_conflicts()  # or it would send what another machine has forgotten
    found = waiting.find(store, with_private=with_private)
    messages = waiting.unread_messages(store, [*found.live, *found.history.sessions])
    return Proposal(found, messages, plans.cost_of(store, found.history))


def learn(vault: OpenVault, caller: Caller, proposal: Proposal, advance: Callable[[int], None]) -> Learned:
    """Do upkeep, and learn what was proposed. `advance` is told how many more messages have been read."""
    caller.require_person()
    store = vault.store
    _require_endpoint(store)
    history = proposal.waiting.history
    session_ids = [*proposal.waiting.live, *history.sessions]
    left = proposal.messages

    def count_read() -> None:
        nonlocal left
        left_now = min(waiting.unread_messages(store, session_ids), left)
        advance(left - left_now)
        left = left_now

    waiting.keep_up(store, endpoint.ask_the_named)
    memories_before = len(memories.everything(store))
    dropped_before = health.DROPPED_CLAIMS.read_or_default(store.root).dropped
    tokens_before = health.SPENDING.read_or_default(store.root).tokens
    if history.sessions:
        runs.propose(store, history)
        runs.start(store)
    try:
        error = waiting.learn(store, endpoint.ask_the_named, count_read)
    except KeyboardInterrupt:
        if history.sessions and runs.read(store).unfinished:
            runs.stop(store)  # or an agent's server would go on with it
        raise
    count_read()
    added = len(memories.everything(store)) - memories_before
    waiting.keep_up(store, endpoint.ask_the_named)
    sessions = [session for session_id in session_ids for session in store.catalog.holding(session_id)]
    tokens = health.SPENDING.read_or_default(store.root).tokens - tokens_before
    calls = health.CALLS.read_or_default(store.root)
    return Learned(
        messages=proposal.messages - left,
        memories=max(added, 0),
        dropped=max(health.DROPPED_CLAIMS.read_or_default(store.root).dropped - dropped_before, 0),
        tokens=tokens,
        messages_left=left,
        pieces_set_aside=sum(len(pieces.set_aside(session)) for session in sessions),
        is_capped=bool(left) and runs.is_capped(store),
        failure=str(error.failure) if error else "",
        detail=str(error.detail) if error else "",
        last_call_failure=calls.recent[-1] if tokens and calls.is_failing else "",
    )
