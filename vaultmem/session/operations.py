"""The two operations on a session, `record` and `prepare`. They need no host and no learner.

Each starts from the notes and the session's saved state, so every call may come from a new process.
"""

from collections.abc import Callable
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.memory import relevance, scopes
from vaultmem.memory.caller import Caller
from vaultmem.operations import outside_changes
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Context
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import LogPage, Session
from vaultmem.session.prompt import builder, fitting, subagent
from vaultmem.session.recorder import Recorder
from vaultmem.session.step import Preparation, Step
from vaultmem.translation import tr

DRY_RUN_HOST = "preview"
_ANY_MESSAGE = "memory 记忆"  # each language has its own word list


class Recorded(NamedTuple):
    has_news: bool
    """There are new messages, or a turn has begun or ended. A learner would want to know."""
    is_mid_turn: bool


def record(
    conversation: Conversation, read_log: Callable[[int], LogPage], *, is_backfill: bool = False
) -> Recorded:
    """Write what is new in a session's log into its transcript and the archive.

    `read_log` gives the log from a position on. A new process asks for all of it.
    """
    with conversation.recording_lock:
        before = conversation.log
        page = read_log(before.cursor)
        has_messages = Recorder(conversation, is_backfill=is_backfill).take(page)
        is_mid_turn = conversation.log.is_mid_turn
    return Recorded(has_messages or is_mid_turn != before.is_mid_turn, is_mid_turn)


def prepare(
    conversation: Conversation, step: Step, catch_up: Callable[[], None] = lambda: None
) -> Preparation:
    """Work out what to add to a session's next request.

    A host that records in the background passes `catch_up`, which records at once. It is called only when
    this step depends on the latest messages.
    """
    conversation.saved.reload()
    if not conversation.is_served:
        return Preparation(section="")
    if step.opens_turn:
        outside_changes.accept(conversation.store)
    with conversation.saved.changing_given() as given, conversation.holding_scope():
        before = given.copy() if step.limit else given
        if conversation.is_only_briefed:
            prepared = subagent.build(conversation, given, step)
        else:
            prepared = builder.build(conversation, given, step, catch_up)
        if step.limit:
            return fitting.fit(conversation.store, prepared, step.limit, before, given)
        return prepared


def first_section(conversation: Conversation) -> str:
    """Show the section that a session would be given now, without noting that it has it."""
    return prepare(conversation.as_dry_run(), Step()).section or ""


def warm_up(vault: OpenVault, directory: str) -> None:
    """Load what a process's first turn would wait for, by preparing for a session that never takes place."""
    conversation = Conversation(vault, DRY_RUN_HOST, Session(DRY_RUN_HOST, directory), is_dry_run=True)
    prepare(conversation, Step())
    conversation.in_scope.believed.index_now()
    relevance.matches(_ANY_MESSAGE, conversation.in_scope.believed)


def context(vault: OpenVault, caller: Caller, message: str, directory: str) -> Context:
    """Show what a new session in a directory would be given with its first message. Nothing is written."""
    if not caller.sees(scopes.directory_scope(vault.store, directory)):
        raise InputError(tr("{directory} belongs to another scope.", directory=directory))
    vault.wait_for_index()
    session = Session(DRY_RUN_HOST, directory)
    conversation = Conversation(vault, DRY_RUN_HOST, session, is_dry_run=True, is_confined=caller.is_confined)
    with outside_changes.as_if_accepted(vault.store):
        prepared = prepare(conversation, Step(opens_turn=True, said=message))
    reasons = {**prepared.at_tail, **prepared.in_section}
    return Context(
        section=tuple(prepared.in_section),
        tail=tuple(prepared.at_tail),
        text=(prepared.section or "") + prepared.tail,
        reasons={name: str(reason) for name, reason in reasons.items()},
    )
