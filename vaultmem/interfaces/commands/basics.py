"""Finding, reading and remembering from the chat."""

from vaultmem.companion import modes
from vaultmem.interfaces import render
from vaultmem.interfaces.commands.verb import Verb, split_offset
from vaultmem.notes import memories, records
from vaultmem.operations import lookup, status
from vaultmem.search.filters import Filters
from vaultmem.session.conversation import Conversation


def search(conversation: Conversation, query: str) -> str:
    return lookup.find(conversation, query, Filters(), with_links=True)


def read(conversation: Conversation, rest: str) -> str:
    record_id, offset = split_offset(rest)
    conversation.recorder.catch_up()
    return render.record_page(records.read(conversation.store, record_id), offset, "/vault read {id} {}")


def link(conversation: Conversation, record_id: str) -> str:
    conversation.recorder.catch_up()
    return records.read(conversation.store, record_id, with_sources=False).uri


def remember(conversation: Conversation, text: str) -> str:
    scope = modes.scope_for_new_memory(text, conversation.scope, wants_global=True)
    return f"Remembered as {memories.add(conversation.store, text, scope=scope).id}."


VERBS = (
    Verb("status", "", "how memory is working", lambda conversation, _rest: status.describe(conversation)),
    Verb("search", "QUERY", "search memories and past conversations", search),
    Verb("read", "ID [OFFSET]", "show a record and its sources", read),
    Verb("open", "ID", "give its Obsidian link", link),
    Verb("remember", "TEXT", "write a memory", remember),
)
