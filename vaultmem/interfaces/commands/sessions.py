"""The archive and the session itself, from the chat."""

import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_id, split_offset
from vaultmem.interfaces.tools.archive import ArchiveArguments, use_archive
from vaultmem.messages import counted
from vaultmem.operations import maintenance
from vaultmem.session import backfill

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
    if action == "learn":
        if (done := backfill.learn(runtime)).sessions:
            return f"Learning from {counted(done.sessions, 'session')} in the background, at {_cost(done)}."
        return "No recorded session is waiting. /vault backfill records the earlier ones, and shows the cost."
    done = backfill.record(runtime, only_preview=action == "preview")
    recorded = counted(done.recorded, "earlier session")
    lines = [f"/vault backfill would record {recorded}." if action else f"Recorded {recorded}."]
    if done.unreadable:
        lines.append(f"DSH could not read the logs of {done.unreadable} more.")
    if done.sessions:
        lines.append(f"Learning from {done.sessions} would take {_cost(done)}: /vault backfill learn")
    return "\n".join(lines)


def _cost(done: backfill.Backfill) -> str:
    return f"about {done.tokens:,} tokens in {counted(done.calls, 'call')}"


def join(call: Call, old: str) -> str:
    return render.joined(maintenance.join_projects(*call.asker, old, call.session.directory))


def hand_over(call: Call, _rest: str) -> str:
    return call.session.hand_over(and_stop=True)


VERBS = (
    Verb("off", "", "take what follows off the record", switch),
    Verb("on", "", "record again", switch),
    Verb("backfill", "[preview | learn]", "record DSH's earlier sessions; learn from them", fill_back),
    Verb("join", "OLD_PATH", "take over the memory of a project that has moved here", join),
    Verb("archive", "[ACTION ID]", _ACTIONS, archive),
    Verb("new", "", "archive this session and continue in a new one", hand_over),
)
