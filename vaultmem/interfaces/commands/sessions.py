"""The archive and the session itself, from the chat."""

import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_id, split_offset
from vaultmem.interfaces.tools.archive import ArchiveArguments, use_archive
from vaultmem.session import backfill
from vaultmem.text import counted

_ACTIONS = "search, batches, cards, files, entries, read, original, open, sync, rollback or restore"


def archive(call: Call, rest: str) -> str:
    action, others = split_id(rest or "batches")
    record_id, offset = ("", int(others)) if others.isdecimal() else split_offset(others)
    given = {"query": others} if action == "search" else {"id": record_id, "offset": offset}
    try:
        arguments = msgspec.convert({"action": action.lower(), **given}, ArchiveArguments)
    except msgspec.ValidationError as error:
        raise InputError(f"/vault archive takes {_ACTIONS}.") from error
    return use_archive(call, arguments, f"/vault archive {action} {record_id} {{}}")


def switch(call: Call, _rest: str) -> str:
    """The command is in the host's log, where the recorder finds it, now and in any later catching up."""
    call.session.recorder.catch_up()
    if call.session.is_recorded:
        return "This session is on the record again."
    return "Nothing is recorded or learned from here on, until /vault on. DSH's own log still has it."


def fill_back(call: Call, action: str) -> str:
    if action not in ("", "preview", "learn"):
        raise InputError("/vault backfill takes preview or learn, or nothing.")
    runtime = call.session.runtime
    done = (
        backfill.learn(runtime) if action == "learn" else backfill.record(runtime, only_preview=bool(action))
    )
    cost, recorded = (
        f"about {done.tokens:,} tokens in {counted(done.calls, 'call')}",
        counted(done.recorded, "earlier session"),
    )
    if action == "learn" and done.sessions:
        return f"Learning from {counted(done.sessions, 'session')} in the background, at {cost}."
    if action == "learn":
        return "No recorded session is waiting. /vault backfill records the earlier ones, and shows the cost."
    lines = [f"/vault backfill would record {recorded}." if action else f"Recorded {recorded}."]
    lines += [f"DSH could not read the logs of {done.unreadable} more."] if done.unreadable else []
    lines += (
        [f"Learning from {done.sessions} would take {cost}: /vault backfill learn"] if done.sessions else []
    )
    return "\n".join(lines)


VERBS = (
    Verb("off", "", "take what follows off the record", switch),
    Verb("on", "", "record again", switch),
    Verb("backfill", "[preview | learn]", "record DSH's earlier sessions; learn from them", fill_back),
    Verb("archive", "[ACTION ID]", _ACTIONS, archive),
    Verb(
        "new",
        "",
        "archive this session and continue in a new one",
        lambda call, _rest: call.session.hand_over(and_stop=True),
    ),
)
