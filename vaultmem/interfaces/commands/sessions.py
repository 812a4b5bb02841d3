"""The archive and the session itself, from the chat."""

import msgspec

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.learning import describe_cost
from vaultmem.interfaces.commands.memories import find
from vaultmem.interfaces.commands.verb import Verb, split_first, split_offset
from vaultmem.interfaces.tools.archive import ArchiveArguments, use_archive
from vaultmem.operations import maintenance
from vaultmem.operations.search import ARCHIVED
from vaultmem.session import backfill
from vaultmem.session.command_words import bare_id
from vaultmem.translation import counted, marked, tr, tr_stored

_ACTIONS = marked("search, batches, cards, files, entries, read, original, open, sync, rollback or restore")


def archive(call: Call, rest: str) -> str:
    action, others = split_first(rest or "batches")
    record_id, offset = ("", int(others)) if others.isdecimal() else split_offset(bare_id(others))
    given = {"query": others} if action == "search" else {"id": record_id, "offset": offset}
    try:
        arguments = msgspec.convert({"action": action.lower(), **given}, ArchiveArguments)
    except msgspec.ValidationError as error:
        raise InputError(tr("/vault archive takes {actions}.", actions=tr_stored(_ACTIONS))) from error
    if arguments.action == "search":
        return find(call, others, ARCHIVED)
    return use_archive(call, arguments, f"/vault archive {action} {record_id} {{}}")


def switch(call: Call, _rest: str) -> str:
    """The command is in the host's log, where the recorder finds it, now and in any later catching up."""
    live = call.session
    live.catch_up()
    if live.is_recorded:
        return tr("This session is on the record again.")
    if live.session.is_side_chat or live.is_only_briefed:
        return tr("A side chat or a subagent's session is not recorded, and /vault on does not change that.")
    if not live.is_recorded_in(live.directory):
        return tr(
            "This folder is never recorded, and /vault on does not change that. To record here, take it out of "
            "“Folders never recorded” on the settings page."
        )
    return tr("Nothing is recorded or learned from here on, until /vault on. DSH's own log still has it.")


def fill_back(call: Call, action: str) -> str:
    if action not in ("", "preview", "learn"):
        raise InputError(tr("/vault backfill takes preview or learn, or nothing."))
    runtime = call.session.runtime
    if action == "learn":
        if (cost := backfill.learn(runtime)).sessions:
            return tr(
                "Learning from {sessions} in the background, at {cost}.",
                sessions=counted(cost.sessions, "session"),
                cost=describe_cost(cost),
            )
        return tr(
            "No recorded session is waiting. /vault backfill records the earlier ones, and shows the cost."
        )
    done = backfill.record(runtime, only_preview=action == "preview")
    recorded = counted(done.recorded, "earlier session")
    lines = [
        tr("/vault backfill would record {recorded}.", recorded=recorded)
        if action
        else tr("Recorded {recorded}.", recorded=recorded)
    ]
    if done.unreadable:
        lines.append(tr("DSH could not read the logs of {unreadable} more.", unreadable=done.unreadable))
    if done.cost.sessions:
        lines.append(
            tr(
                "Learning from {sessions} would take {cost}: /vault backfill learn",
                sessions=done.cost.sessions,
                cost=describe_cost(done.cost),
            )
        )
    return "\n".join(lines)


def join(call: Call, old: str) -> str:
    return render.joined(maintenance.join_projects(call.vault, call.caller, old, call.session.directory))


def hand_over(call: Call, _rest: str) -> str:
    return call.session.hand_over(and_stop=True)


VERBS = (
    Verb("off", "", marked("take what follows off the record"), switch),
    Verb("on", "", marked("record again"), switch),
    Verb(
        "backfill", "[preview | learn]", marked("record DSH's earlier sessions; learn from them"), fill_back
    ),
    Verb("join", "OLD_PATH", marked("take over the memory of a project that has moved here"), join),
    Verb("archive", "[ACTION ID]", _ACTIONS, archive),
    Verb("new", "", marked("archive this session and continue in a new one"), hand_over),
)
