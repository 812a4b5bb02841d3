"""Finding and looking after memories from the chat."""

from functools import partial

from vaultmem.interfaces import render, status
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_id, split_offset
from vaultmem.messages import counted
from vaultmem.operations import memories, reading, search
from vaultmem.operations.status import dropped

READ_ON = "/vault read {id} {}"


def find(call: Call, question: str) -> str:
    found = search.recall(*call.asker, question)
    return render.results(found, [f"{render.hit_line(hit)}\n  {hit.uri}" for hit in found.hits])


def read(call: Call, rest: str) -> str:
    record_id, offset = split_offset(rest)
    return render.record_page(reading.read(*call.asker, record_id), offset, READ_ON)


def link(call: Call, record_id: str) -> str:
    return reading.read(*call.asker, record_id, with_sources=False).uri


def remember(call: Call, text: str) -> str:
    return f"Remembered as {memories.remember(*call.asker, text).id}."


def revise(action: memories.Action, call: Call, rest: str) -> str:
    memory_id, words = (rest, "") if action == "pin" else split_id(rest)
    text, reason = (words, "") if action == "correct" else ("", words)
    return render.revision(action, memories.revise(*call.asker, memory_id, action, text, reason=reason))


def why(call: Call, record_id: str) -> str:
    found = reading.explain(*call.asker, record_id)
    return f"{render.record_page(found.record, 0, READ_ON)}\n{render.explanation(found)}"


def view(call: Call, _rest: str) -> str:
    heading = [] if call.session.prompt.section else ["The first request will have this:"]
    return "\n".join([*heading, *call.session.view()])


def learn(call: Call, session_id: str) -> str:
    chosen, counts = call.session.learn(session_id)
    if not chosen:
        return "Nothing of this session has been recorded."
    new = [counted(counts["memories"], "memory", "memories"), counted(counts["observations"], "observation")]
    names = ("repeated", "corrected", "finished", "dropped", "still set aside")
    others = [f"{counts[name]} {name}" for name in names if counts[name]]
    return f"Learned from {chosen}: {', '.join(new + others)}."


VERBS = (
    Verb("status", "", "how memory is working", lambda call, _rest: status.describe(call)),
    Verb("search", "QUERY", "search memories and past conversations", find),
    Verb("read", "ID [OFFSET]", "show a record and its sources", read),
    Verb("open", "ID", "give its Obsidian link", link),
    Verb("remember", "TEXT", "write a memory", remember),
    Verb("correct", "ID TEXT", "replace a memory with a corrected one", partial(revise, "correct")),
    Verb("close", "ID [REASON]", "mark it as done", partial(revise, "close")),
    Verb("pin", "ID", "make it an anchor, always in the prompt", partial(revise, "pin")),
    Verb("unpin", "ID REASON", "remove an anchor", partial(revise, "unpin")),
    Verb("why", "ID", "its evidence, history and strength", why),
    Verb(
        "dropped",
        "",
        "what was not kept lately, and why",
        lambda call, _rest: render.dropped(dropped(*call.asker)),
    ),
    Verb("view", "", "what the model is given", view),
    Verb("learn", "[SESSION]", "learn now from this session, or from another", learn),
)
