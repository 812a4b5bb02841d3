"""Doing all the work that waits for the endpoint, in the foreground."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vaultmem.learning import due, health, pieces, readers
from vaultmem.learning.due.background import ReadHistory
from vaultmem.learning.due.sessions import Extract, ExtractSetAside
from vaultmem.learning.due.work import Process, Work
from vaultmem.learning.history import plans, runs
from vaultmem.learning.history.runs import Plan
from vaultmem.learning.model import (
    AGENTS,
    OUTAGE,
    OVER_BUDGET,
    PROVIDER_FAILURES,
    RATE_LIMIT,
    CallFailedError,
    Model,
    ModelClient,
)
from vaultmem.learning.worker import Worker
from vaultmem.memory.session_scope import AWAITS_JUDGING
from vaultmem.notes import memories, transcripts
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore

MAX_UPKEEP_ROUNDS = 100
RETRIES_OF_A_BUSY_PROVIDER = 2
MAX_WAIT_SECONDS = 5  # a person is watching, and can run the command again


class Waiting(NamedTuple):
    live: list[str]
    """The ids of the sessions that were recorded as they happened."""
    history: Plan
    private: int
    """How many sessions of history are left out, since reading them would show what is the companion's."""
    for_dsh: int
    """How many are left out, since they are DSH's."""


def find(store: NoteStore, *, with_private: bool) -> Waiting:
    """Sort the unread sessions into those that the endpoint is to read, and those that it is not."""
    unread = pieces.not_wholly_read(store)
    for_dsh = [session for session in unread if transcripts.host_of(session) == readers.DSH]
    history = [session for session in plans.waiting(store) if transcripts.host_of(session) != readers.DSH]
    running = _running_plan(store)
    agreed = set(running.sessions)
    # An imported chat is private until it is judged, and the judging model is shown the companion's memories.
    may_judge = not any(memory.scope == COMPANION for memory in memories.everything(store))
    chosen = []
    for session in history:
        is_allowed = with_private or session.id in agreed or (may_judge and session.flag(AWAITS_JUDGING))
        if is_allowed or not readers.has_private_part(store, session):
            chosen.append(session)
    live = [each.id for each in readers.unread_of_agents(store) if not readers.has_private_part(store, each)]
    if store.settings.extraction == "off":
        live = []
    has_private = any(readers.has_private_part(store, session) for session in chosen)
    hides_companion = has_private and not with_private and (may_judge or running.hides_companion)
    plan = plans.for_endpoint(chosen, hides_companion=hides_companion)
    return Waiting(live, plan, len(history) - len(chosen), len(for_dsh))


def _running_plan(store: NoteStore) -> Plan:
    """Give the plan that the endpoint is at, or an empty one."""
    run = runs.read(store).unfinished
    if run and run.plan.is_for_endpoint and runs.may_go_on(store, run):
        return run.plan
    return Plan([], again=False)


def unread_messages(store: NoteStore, session_ids: Sequence[str]) -> int:
    sessions = [session for session_id in session_ids for session in store.catalog.holding(session_id)]
    return sum(pieces.unread_count(store, session) for session in sessions)


def keep_up(store: NoteStore, model: Model) -> None:
    """Do the work that needs no model, until it changes nothing more."""
    worker = Worker(ModelClient(store, model, has_one_route=True))
    process = Process(readers.ENDPOINT)
    for _ in range(MAX_UPKEEP_ROUNDS):
        before = store.writer.journal.numbers()
        worker.do_round(due.list_work(store, process, due.UPKEEP), process, is_between_turns=True)
        if store.writer.journal.numbers() == before:
            return


def learn(store: NoteStore, model: Model, after_each: Callable[[], None]) -> CallFailedError | None:
    """Learn until nothing is due or the day's tokens are spent. Returns the failure that ended it early."""
    worker = Worker(ModelClient(store, model, has_one_route=True))
    process = Process(readers.ENDPOINT, is_starting=True, other_hosts=AGENTS)
    left_for_later: set[str] = set()
    provider_failures = 0
    bad_replies = 0
    while not worker.client.is_over_budget and (work := _next(store, process, left_for_later)):
        try:
            worker.run_if_due(work, process)
        except CallFailedError as error:
            if error.failure == OVER_BUDGET:
                break
            if error.failure in PROVIDER_FAILURES:
                provider_failures += 1
                if (
                    error.failure not in (RATE_LIMIT, OUTAGE)
                    or provider_failures > RETRIES_OF_A_BUSY_PROVIDER
                ):
                    return error
                time.sleep(min(store.settings.retry_seconds, MAX_WAIT_SECONDS))
                continue
            if type(work) not in (Extract, ReadHistory):  # these try a shorter piece, and then go on
                left_for_later.add(work.name)
            if type(work) is not ExtractSetAside:  # or a few bad pieces would end every run at its start
                bad_replies += 1
            # Enough to get past one bad piece. A model that fails on all must not be paid for a whole history.
            if bad_replies > store.settings.max_attempts + 1:
                return error
        # Work may end without an error although its call failed.
        if not health.CALLS.read_or_default(store.root).is_failing:
            bad_replies = 0
        provider_failures = 0
        after_each()
    return None


def _next(store: NoteStore, process: Process, left_for_later: set[str]) -> Work | None:
    for kind in due.LEARNING:
        for work in due.list_work(store, process, [kind]):
            if work.may_be_done_by(process) and work.name not in left_for_later:
                return work
    return None
