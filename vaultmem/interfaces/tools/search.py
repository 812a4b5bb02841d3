"""Tools that only read."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.interfaces import render, status
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Arguments, Offset, Tool
from vaultmem.operations import reading, search
from vaultmem.operations.search import Filters

READ_ON = 'vault_read {"id": "{id}", "offset": {}}'


class SearchArguments(Arguments):
    query: str = ""
    type: Literal["memory", "message", "observation", "ledger", "card", "original", "note"] | None = None
    role: Literal["user", "assistant", "tool"] | None = None
    days: Annotated[int, Meta(ge=0, le=36_500)] = 0
    limit: Annotated[int, Meta(ge=1, le=50)] = 8
    offset: Annotated[int, Meta(ge=0, le=100_000)] = 0
    around: Annotated[int, Meta(ge=0, le=5, description="Messages to show on each side of a hit")] = 0


def find(call: Call, given: SearchArguments, filters: Filters | None = None) -> str:
    vault, caller = call.asker
    types = {"observation": ("observation", "reflection"), None: ()}.get(given.type, (str(given.type),))
    filters = filters or search.filters_for(vault, types, given.role, days=given.days)
    if given.query.strip():
        found = search.recall(vault, caller, given.query, given.limit, filters, given.offset)
    else:
        found = search.newest(vault, caller, given.limit, filters, given.offset)
    lines: list[str] = []
    for hit in found.hits:
        before, after = reading.neighbours(vault, caller, hit, given.around)
        lines += map(render.neighbour_line, before)
        lines += [render.hit_line(hit), *map(render.neighbour_line, after)]
    return render.results(found, lines, given.offset + given.limit)


class ReadArguments(Arguments):
    id: str
    offset: Offset = 0


def read(call: Call, given: ReadArguments) -> str:
    if given.id.lower().endswith(".md"):
        note = reading.read_note(*call.asker, given.id)
        return f"{render.page(note.text, given.offset, READ_ON.replace('{id}', note.id))}\nLink: {note.uri}"
    return render.record_page(call.show(reading.read(*call.asker, given.id)), given.offset, READ_ON)


SEARCH = Tool(
    "vault_search",
    "Search memories and past conversations, in plain words. Gives verbatim hits with ids and dates. "
    "With no query, lists by the filters, newest first.",
    SearchArguments,
    find,
)
READ = Tool(
    "vault_read",
    "Read a record by id (M-003, S-014.12, C032), with its source sentence and link.",
    ReadArguments,
    read,
)
STATUS = Tool("vault_status", "How memory is working.", Arguments, lambda call, _: status.describe(call))
