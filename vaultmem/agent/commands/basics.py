"""Finding, reading and remembering from the chat."""

from vaultmem.agent import showing, status
from vaultmem.agent.commands.verb import Verb, split_offset
from vaultmem.agent.conversation import Conversation
from vaultmem.records import memories, reading
from vaultmem.search.filters import Filters


def search(conversation: Conversation, query: str) -> str:
    conversation.recorder.catch_up()
    # A command's result goes into the host's log, so it keeps to the session's reach as the model does.
    hits = conversation.engine.search(query, 10, Filters(reach=conversation.reach))
    return showing.hit_lines(hits, with_links=True) or "Nothing found."


def read(conversation: Conversation, rest: str) -> str:
    record_id, offset = split_offset(rest)
    conversation.recorder.catch_up()
    return showing.record_page(reading.read(conversation.store, record_id), offset, "/vault read {id} {}")


def link(conversation: Conversation, record_id: str) -> str:
    conversation.recorder.catch_up()
    return reading.read(conversation.store, record_id, with_sources=False).uri


def remember(conversation: Conversation, text: str) -> str:
    return f"Remembered as {memories.add(conversation.store, text).id}."


def show_status(conversation: Conversation, _rest: str) -> str:
    conversation.recorder.catch_up()
    return status.describe(conversation)


VERBS = (
    Verb("status", "", "how memory is working", show_status),
    Verb("search", "QUERY", "search memories and past conversations", search),
    Verb("read", "ID [OFFSET]", "show a record and its sources", read),
    Verb("open", "ID", "give its Obsidian link", link),
    Verb("remember", "TEXT", "write a memory", remember),
)
