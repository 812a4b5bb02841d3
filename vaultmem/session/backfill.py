"""Recording the host's earlier sessions, and learning from them once the person has seen the cost."""

from contextlib import nullcontext
from typing import NamedTuple

from vaultmem.learning.history import plans, runs
from vaultmem.learning.history.plans import Cost
from vaultmem.session.conversation import Runtime
from vaultmem.session.host import HostError
from vaultmem.session.recorder import Recorder


class Backfill(NamedTuple):
    recorded: int
    unreadable: int
    cost: Cost
    """Of learning from all that wait."""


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
        return Backfill(recorded, unreadable, plans.cost_of(store, plans.first_reading(store, host.name)))


def learn(runtime: Runtime) -> Cost:
    store = runtime.vault.store
    if (plan := plans.first_reading(store, runtime.host.name)).sessions:
        runs.propose(store, plan)
        runs.start(store)
    return plans.cost_of(store, plan)
