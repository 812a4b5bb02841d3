"""Finding and looking after memories from the chat."""

import re
from dataclasses import replace
from functools import partial

from vaultmem.errors import InputError
from vaultmem.interfaces import render, status
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb, split_offset
from vaultmem.operations import memories, reading, search, sharing, subjects
from vaultmem.operations.labels import NOT_GIVEN, GivenTime, Labels, time_in_words
from vaultmem.operations.status import dropped
from vaultmem.session.command_words import split_id
from vaultmem.translation import marked, sentences, tr

READ_ON = "/vault read {id} {}"


def find(call: Call, question: str, filters: search.Filters) -> str:
    found = search.recall(call.vault, call.caller, question, 10, filters)
    reply = render.results(found, [render.hit_reply(hit, found) for hit in found.hits])
    if call.caller.sees_whole_vault:
        return reply
    # Said whether or not there are any, so that no reply depends on what the session may not see.
    remark = tr(
        "Any other projects were left out. The settings page and vaultmem search look in all of them, "
        "and in what is private."
    )
    return f"{reply}\n[{remark}]"


def read(call: Call, rest: str) -> str:
    record_id, offset = split_offset(rest)
    if offset and subjects.called(call.vault, call.caller, rest):  # a name can end in a number
        record_id, offset = rest, 0
    return render.record_reply(subjects.read_id_or_name(call.vault, call.caller, record_id), offset, READ_ON)


def link(call: Call, record_id: str) -> str:
    return subjects.link_to(call.vault, call.caller, record_id)


def _split_time(rest: str) -> tuple[str, dict[str, str]]:
    """Take options such as `--until 2026-06-30` off the end. Anywhere else they are part of the text."""
    parts = {}
    while option := re.search(r"(?:^|\s)--(date|repeat|lunar|until)[ =](\S+)\s*$", rest):
        parts[option[1]] = option[2]
        rest = rest[: option.start()]
    return rest, parts


def remember(call: Call, rest: str) -> str:
    text, parts = _split_time(rest)
    labels = Labels(time=GivenTime(**parts))
    memory = memories.remember(call.vault, call.caller, text, labels=labels)
    return sentences(
        [tr("Remembered as {id}.", id=memory.id), render.privacy(memory), render.timing(memory, Labels())]
    )


def set_time(call: Call, rest: str) -> str:
    memory_id, rest = split_id(rest)
    words, parts = _split_time(rest)
    time = replace(time_in_words(call.vault, words) if words else NOT_GIVEN, **parts)
    if time == NOT_GIVEN:
        raise InputError(tr("Give a time, such as 2026-03-12 or “every Saturday”, or else “none”."))
    revised = memories.revise(call.vault, call.caller, memory_id, "label", labels=Labels(time=time))
    return render.timing(revised.after, Labels(time=time))


def revise(action: memories.Action, call: Call, rest: str) -> str:
    """Change a memory. The words after its id are the new text of a correction, and otherwise a reason."""
    if action in ("pin", "reopen"):
        revised = memories.revise(call.vault, call.caller, rest, action)
    elif action == "correct":
        memory_id, text = split_id(rest)
        revised = memories.revise(call.vault, call.caller, memory_id, action, text)
        return sentences([render.revision(action, revised), render.timing(revised.after, Labels())])
    else:
        memory_id, reason = split_id(rest)
        revised = memories.revise(call.vault, call.caller, memory_id, action, reason=reason)
    return render.revision(action, revised)


def share(call: Call, memory_id: str) -> str:
    return render.shared(sharing.share(call.vault, call.caller, memory_id))


def unshare(call: Call, memory_id: str) -> str:
    return render.unshared(sharing.unshare(call.vault, call.caller, memory_id))


def set_importance(call: Call, rest: str) -> str:
    memory_id, level = split_id(rest)
    return _label(call, memory_id, Labels(importance=level))


def set_about(call: Call, rest: str) -> str:
    """File a memory under names that are separated by commas, since a name can have a space."""
    memory_id, names = split_id(rest)
    if not names:
        raise InputError(tr("Give one or two names, or else --none."))
    return _label(call, memory_id, Labels(about=[] if names == "--none" else [names]))


def _label(call: Call, memory_id: str, labels: Labels) -> str:
    revised = memories.revise(call.vault, call.caller, memory_id, "label", labels=labels)
    return render.labelling(revised.after, labels)


def list_subjects(call: Call, _rest: str) -> str:
    return render.subjects(subjects.summaries(call.vault, call.caller))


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
    Verb("read", "ID|NAME [OFFSET]", marked("show a record and its sources, or all about a subject"), read),
    Verb("subjects", "", marked("list the people and topics"), list_subjects),
    Verb("open", "ID", marked("give its Obsidian link"), link),
    Verb("remember", "TEXT", marked("write a memory"), remember),
    Verb(
        "correct",
        "ID TEXT",
        marked("replace a memory with a corrected one"),
        partial(revise, "correct"),
    ),
    Verb("close", "ID [REASON]", marked("mark it as done"), partial(revise, "close")),
    Verb("reopen", "ID", marked("put it in use again"), partial(revise, "reopen")),
    Verb("pin", "ID", marked("make it an anchor, always in the prompt"), partial(revise, "pin")),
    Verb("unpin", "ID REASON", marked("remove an anchor"), partial(revise, "unpin")),
    Verb("share", "ID", marked("let work sessions know a private memory"), share),
    Verb("unshare", "ID", marked("make it private"), unshare),
    Verb("importance", "ID core|useful|passing", marked("say how much it matters"), set_importance),
    Verb("about", "ID NAME[, NAME]", marked("file it under people or topics"), set_about),
    Verb("when", "ID TIME|none", marked("say when it happens, repeats or ends"), set_time),
    Verb("why", "ID", marked("its evidence, history and strength"), why),
    Verb(
        "dropped",
        "",
        marked("what was not kept lately, and why"),
        lambda call, _rest: render.dropped(dropped(call.vault, call.caller)),
    ),
    Verb("view", "", marked("what the model is given"), view),
)
