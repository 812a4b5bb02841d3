"""Tools that only read."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.tools.tool import Arguments, Offset, Tool
from vaultmem.notes import memories
from vaultmem.operations import lookup, status
from vaultmem.search.filters import Filters
from vaultmem.session.conversation import Conversation
from vaultmem.storage import ids

READ_ON = 'vault_read {"id": "{id}", "offset": {}}'


class SearchArguments(Arguments):
    query: str = ""
    type: Literal["memory", "message", "observation", "ledger", "card", "original", "note"] | None = None
    role: Literal["user", "assistant", "tool"] | None = None
    days: Annotated[int, Meta(ge=0, le=36_500)] = 0
    limit: Annotated[int, Meta(ge=1, le=50)] = 8
    offset: Annotated[int, Meta(ge=0, le=100_000)] = 0
    around: Annotated[int, Meta(ge=0, le=5, description="Messages to show on each side of a hit")] = 0


def search(conversation: Conversation, given: SearchArguments) -> str:
    since = conversation.engine.clock() - timedelta(days=given.days) if given.days else None
    types = (
        ("observation", "reflection") if given.type == "observation" else (given.type,) if given.type else ()
    )
    filters = Filters(types, given.role, since)
    return lookup.find(conversation, given.query, filters, given.limit, given.offset, around=given.around)


class ReadArguments(Arguments):
    id: str
    offset: Offset = 0


def read(conversation: Conversation, given: ReadArguments) -> str:
    if given.id.lower().endswith(".md"):
        return _read_shared(conversation, given.id, given.offset)
    if (wanted := ids.numbered(given.id)) and wanted.series != "M":
        conversation.recorder.catch_up()
    record = conversation.read(given.id)
    if record.type == "memory":
        conversation.prompt.knows(memories.get(conversation.store, record.id))
    return render.record_page(record, given.offset, READ_ON)


def _read_shared(conversation: Conversation, path: str, offset: int) -> str:
    """The person's own notes have no id, so a hit names them by path."""
    store = conversation.store
    if not conversation.reach.shares(path) or store.catalog.at(path) or path not in store.catalog.paths():
        raise InputError(f"{path} is not a note in one of the shared folders.")
    text = render.page(store.writer.read(path), offset, READ_ON.replace("{id}", path))
    return f"{text}\nLink: {store.root.uri(path)}"


SEARCH = Tool(
    "vault_search",
    "Search memories and past conversations, in plain words. Gives verbatim hits with ids and dates. "
    "With no query, lists by the filters, newest first.",
    SearchArguments,
    search,
)
READ = Tool(
    "vault_read",
    "Read a record by id (M-003, S-014.12, C032), with its source sentence and link.",
    ReadArguments,
    read,
)
STATUS = Tool(
    "vault_status", "How memory is working.", Arguments, lambda conversation, _: status.describe(conversation)
)
