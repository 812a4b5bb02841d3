"""Finding and looking after memories from the chat."""

from functools import partial

from vaultmem.interfaces import render, status
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_id, split_offset
from vaultmem.operations import memories, reading, search
from vaultmem.operations.status import dropped
from vaultmem.translation import marked, tr

READ_ON = "/vault read {id} {}"


def find(call: Call, question: str, filters: search.Filters) -> str:
    found = search.recall(call.vault, call.caller, question, 10, filters)
    return render.results(found, [render.hit_reply(hit) for hit in found.hits])


def read(call: Call, rest: str) -> str:
    record_id, offset = split_offset(rest)
    return render.record_reply(reading.read(call.vault, call.caller, record_id), offset, READ_ON)


def link(call: Call, record_id: str) -> str:
    return reading.read(call.vault, call.caller, record_id, with_sources=False).uri


def remember(call: Call, text: str) -> str:
    return tr("Remembered as {id}.", id=memories.remember(call.vault, call.caller, text).id)


def revise(action: memories.Action, call: Call, rest: str) -> str:
    """Change a memory. The words after its id are the new text of a correction, and otherwise a reason."""
    if action == "pin":
        revised = memories.revise(call.vault, call.caller, rest, action)
    elif action == "correct":
        memory_id, text = split_id(rest)
        revised = memories.revise(call.vault, call.caller, memory_id, action, text)
    else:
        memory_id, reason = split_id(rest)
        revised = memories.revise(call.vault, call.caller, memory_id, action, reason=reason)
    return render.revision(action, revised)


def why(call: Call, record_id: str) -> str:
    found = reading.explain(call.vault, call.caller, record_id)
    return f"{render.record_reply(found.record, 0, READ_ON)}\n{render.explanation(found)}"


def view(call: Call, _rest: str) -> str:
    heading = (
        tr("The model has been given this:")
        if call.session.has_been_served
        else tr("The first request will have this:")
    )
    return "\n".join([heading, *call.session.view()])


VERBS = (
    Verb("status", "", marked("how memory is working"), lambda call, _rest: status.describe(call)),
    Verb(
        "search",
        "QUERY",
        marked("search memories and past conversations"),
        partial(find, filters=search.Filters()),
    ),
    Verb("read", "ID [OFFSET]", marked("show a record and its sources"), read),
    Verb("open", "ID", marked("give its Obsidian link"), link),
    Verb("remember", "TEXT", marked("write a memory"), remember),
    Verb(
        "correct",
        "ID TEXT",
        marked("replace a memory with a corrected one"),
        partial(revise, "correct"),
    ),
    Verb("close", "ID [REASON]", marked("mark it as done"), partial(revise, "close")),
    Verb("pin", "ID", marked("make it an anchor, always in the prompt"), partial(revise, "pin")),
    Verb("unpin", "ID REASON", marked("remove an anchor"), partial(revise, "unpin")),
    Verb("why", "ID", marked("its evidence, history and strength"), why),
    Verb(
        "dropped",
        "",
        marked("what was not kept lately, and why"),
        lambda call, _rest: render.dropped(dropped(call.vault, call.caller)),
    ),
    Verb("view", "", marked("what the model is given"), view),
)
