"""Looking after memories from the chat."""

from vaultmem.interfaces import render
from vaultmem.interfaces.commands.verb import Verb, split_id
from vaultmem.memory import lifecycle
from vaultmem.notes import memories, transcripts
from vaultmem.operations import explanation
from vaultmem.session.conversation import Conversation
from vaultmem.text import counted


def correct(conversation: Conversation, rest: str) -> str:
    memory_id, text = split_id(rest)
    old = memories.get(conversation.store, memory_id)
    return lifecycle.describe_correction(
        old, lifecycle.correct(conversation.store, old, text, said_in=conversation.scope)
    )


def close(conversation: Conversation, rest: str) -> str:
    memory_id, reason = split_id(rest)
    return f"{lifecycle.close(conversation.store, memories.get(conversation.store, memory_id), reason).id} is closed."


def pin(conversation: Conversation, memory_id: str) -> str:
    return f"{lifecycle.pin(conversation.store, memories.get(conversation.store, memory_id), lifecycle.PERSON).id} is pinned."


def unpin(conversation: Conversation, rest: str) -> str:
    memory_id, reason = split_id(rest)
    return f"{lifecycle.unpin(conversation.store, memories.get(conversation.store, memory_id), reason).id} is unpinned."


def why(conversation: Conversation, record_id: str) -> str:
    explained = explanation.explain(conversation.store, record_id)
    return "\n".join([render.record_page(explained.record, 0, "/vault read {id} {}"), *explained.lines])


def view(conversation: Conversation, _rest: str) -> str:
    prompt = conversation.prompt
    if not prompt.section:
        return "The first request will have this:\n" + prompt.preview()
    return "\n".join([prompt.section, *(tail for tail in prompt.tails if tail != prompt.section)])


def learn(conversation: Conversation, session_id: str) -> str:
    conversation.recorder.catch_up()
    chosen = (
        transcripts.get(conversation.store, session_id).id if session_id else conversation.recorder.session_id
    )
    if not chosen:
        return "Nothing of this session has been recorded."
    counts = conversation.runtime.learner.learn_now(chosen)
    new = [counted(counts["memories"], "memory", "memories"), counted(counts["observations"], "observation")]
    others = [
        f"{counts[name]} {name}"
        for name in ("repeated", "corrected", "finished", "dropped", "still set aside")
        if counts[name]
    ]
    return f"Learned from {chosen}: {', '.join(new + others)}."


VERBS = (
    Verb("correct", "ID TEXT", "replace a memory with a corrected one", correct),
    Verb("close", "ID [REASON]", "mark it as done", close),
    Verb("pin", "ID", "make it an anchor, always in the prompt", pin),
    Verb("unpin", "ID REASON", "remove an anchor", unpin),
    Verb("why", "ID", "its evidence, history and strength", why),
    Verb("view", "", "what the model is given", view),
    Verb("learn", "[SESSION]", "learn now from this session, or from another", learn),
)
