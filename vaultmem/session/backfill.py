"""Recording the host's earlier sessions, and learning from them once the person has seen the cost."""

from contextlib import nullcontext
from typing import NamedTuple

from vaultmem.learning.history import plans, runs
from vaultmem.learning.history.plans import Cost
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import HostError, LogPage
from vaultmem.session.hosted import Runtime


class Backfill(NamedTuple):
    recorded: int
    unreadable: int
    cost: Cost
    """Of learning from all that wait."""


def record(runtime: Runtime, *, only_preview: bool) -> Backfill:
    """Record each stored session that never was, as one change set, so that one undo takes it all back."""
    store = runtime.vault.store
    host = runtime.host
    logs = []
    unreadable = 0
    for session in host.stored_sessions():  # read before the vault is locked
        conversation = Conversation(runtime.vault, host.name, session)
        was_ever_recorded = conversation.session_id or conversation.saved.passed_keys()
        if was_ever_recorded or not conversation.is_recorded_in(session.directory):
            continue
        try:
            logs.append((conversation, host.read_log(session, 0)))
        except HostError:
            unreadable += 1
    with store.dry_run() if only_preview else nullcontext(), store.change("backfill"):
        recorded = [_record_whole(conversation, log) for conversation, log in logs]
        cost = plans.cost_of(store, plans.first_reading(store, host.name))
    return Backfill(sum(recorded), unreadable, cost)


def _record_whole(conversation: Conversation, log: LogPage) -> bool:
    """Record a log that was read from its start. Returns whether that made a transcript."""
    operations.record(conversation, lambda _start: log, is_backfill=True)
    return bool(conversation.session_id)


def learn(runtime: Runtime) -> Cost:
    """Start learning from the host's recorded sessions that are waiting. Returns what that will cost."""
    store = runtime.vault.store
    plan = plans.first_reading(store, runtime.host.name)
    if plan.sessions:
        runs.propose(store, plan)
        runs.start(store)
    return plans.cost_of(store, plan)
