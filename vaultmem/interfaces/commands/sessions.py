"""The archive and the session itself, from the chat."""

import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces.commands.verb import Verb, split_id, split_offset
from vaultmem.interfaces.tools.archive import ArchiveArguments, use_archive
from vaultmem.session import backfill, handover
from vaultmem.session.conversation import Conversation

_ACTIONS = "search, batches, cards, files, entries, read, original, open, sync, rollback or restore"


def archive(conversation: Conversation, rest: str) -> str:
    action, others = split_id(rest or "batches")
    record_id, offset = ("", int(others)) if others.isdecimal() else split_offset(others)
    given = {"query": others} if action == "search" else {"id": record_id, "offset": offset}
    try:
        arguments = msgspec.convert({"action": action.lower(), **given}, ArchiveArguments)
    except msgspec.ValidationError as error:
        raise InputError(f"/vault archive takes {_ACTIONS}.") from error
    return use_archive(conversation, arguments, f"/vault archive {action} {record_id} {{}}")


def new_session(conversation: Conversation, _rest: str) -> str:
    outcome = handover.hand_over(conversation)
    conversation.runtime.host.stop(conversation.session)
    return outcome


def switch(conversation: Conversation, _rest: str) -> str:
    """The command is in the host's log, where the recorder finds it, now and in any later catching up."""
    conversation.recorder.catch_up()
    if conversation.is_recorded:
        return "This session is on the record again."
    return "Nothing is recorded or learned from here on, until /vault on. DSH's own log still has it."


def fill_back(conversation: Conversation, action: str) -> str:
    if action not in ("", "preview", "learn"):
        raise InputError("/vault backfill takes preview or learn, or nothing.")
    conversation.recorder.catch_up()
    runtime = conversation.runtime
    return (
        backfill.learn(runtime) if action == "learn" else backfill.record(runtime, only_preview=bool(action))
    )


VERBS = (
    Verb("off", "", "take what follows off the record", switch),
    Verb("on", "", "record again", switch),
    Verb("backfill", "[preview | learn]", "record DSH's earlier sessions; learn from them", fill_back),
    Verb("archive", "[ACTION ID]", _ACTIONS, archive),
    Verb("new", "", "archive this session and continue in a new one", new_session),
)
