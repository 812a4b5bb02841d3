"""Tools that only read."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from vaultmem.interfaces import render, status
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Answer, Arguments, Offset, Result, Tool
from vaultmem.operations import reading, search, subjects
from vaultmem.operations.search import Filters
from vaultmem.text import shorten
from vaultmem.translation import sentences
from vaultmem.values import Hit, Record, Source

READ_ON = 'vault_read {"id": "{id}", "offset": {}}'

NextOffset = Annotated[int, Meta(description="There is more: repeat with this as offset")]


class SearchArguments(Arguments):
    query: str = ""
    type: (
        Literal[
            "memory", "message", "observation", "ledger", "card", "original", "note", "subject", "session"
        ]
        | None
    ) = None
    role: Literal["user", "assistant", "tool"] | None = None
    days: Annotated[int, Meta(ge=0, le=36_500)] = 0
    period: Annotated[str, Meta(description="2026-11-03..2026-11-09, next week")] = ""
    kind: Literal["fact", "preference", "event", "open", "promise", "lesson"] | None = None
    status: Literal["open", "active", "dormant", "done", "superseded"] | None = None
    limit: Annotated[int, Meta(ge=1, le=50)] | None = None
    offset: Annotated[int, Meta(ge=0, le=100_000)] = 0
    around: Annotated[int, Meta(ge=0, le=5, description="Messages to show on each side of a hit")] = 0


class Match(Result):
    id: Annotated[str, Meta(description="For vault_read. One of the user's own notes has its path here")]
    type: str
    time: datetime
    snippet: str
    role: str = ""
    status: str = ""
    happens: Annotated[str, Meta(description="Its days; time is when it was said")] = ""
    outside_period: bool = False
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class Matches(Result):
    hits: list[Match]
    next_offset: NextOffset = 0
    remark: str = ""


def find(call: Call, given: SearchArguments, filters: Filters | None = None) -> Answer:
    """Search in plain words. With no query, list the newest of what passes the filters."""
    if given.type == "subject":
        return _find_subjects(call, given)
    filters = filters or search.filters_for(
        call.vault,
        _types(given),
        given.role,
        days=given.days,
        period=given.period.strip(),
        kind=given.kind,
        status=given.status,
    )
    if given.query.strip() or filters.period:
        found = search.recall(call.vault, call.caller, given.query, given.limit, filters, given.offset)
    else:
        found = search.newest(call.vault, call.caller, given.limit, filters, given.offset)
    lines: list[str] = []
    matches = []
    for hit in found.hits:
        match = _match(call, hit, found, given.around)
        matches.append(match)
        lines += [*match.before, render.hit_line(hit, found), *match.after]
    remark = sentences([found.heading, found.left_out, found.about_typos])
    result = Matches(matches, found.next_offset if found.has_more else 0, remark)
    return Answer(render.results(found, lines, found.next_offset), result)


def _find_subjects(call: Call, given: SearchArguments) -> Answer:
    found = subjects.summaries(call.vault, call.caller, given.query)
    end = given.offset + (given.limit or search.RANKED)
    shown = found[given.offset : end]
    matches = [Match(each.id, "subject", each.time, render.subject_facts(each)) for each in shown]
    lines = [f"{match.id} ({match.snippet})" for match in matches]
    has_more = len(found) > end
    text = render.results(search.Results([], has_more=has_more), lines, end)
    return Answer(text, Matches(matches, end if has_more else 0))


def _types(given: SearchArguments) -> tuple[str, ...]:
    """List the types of record to search. To a model, a reflection is an observation."""
    if given.type is None:
        return ()
    if given.type == "observation":
        return ("observation", "reflection")
    return (given.type,)


def _match(call: Call, hit: Hit, found: search.Results, around: int) -> Match:
    before, after = reading.neighbours(call.vault, call.caller, hit, around)
    return Match(
        id=hit.id or hit.path,
        type=hit.type,
        time=hit.time,
        snippet=hit.snippet or hit.title,
        role=hit.role or "",
        status=hit.status or "",
        happens=found.happens.get(hit.path, ""),
        outside_period=hit in found.outside,
        before=tuple(render.neighbour_line(message) for message in before),
        after=tuple(render.neighbour_line(message) for message in after),
    )


class ReadArguments(Arguments):
    id: str
    offset: Offset = 0


class Cited(Result):
    id: str
    text: Annotated[str, Meta(description="Its start. Read the id for the rest")] = ""


class Page(Result):
    id: str
    type: str
    text: str
    link: Annotated[str, Meta(description="Opens it in Obsidian")]
    next_offset: NextOffset = 0
    kind: str = ""
    status: str = ""
    scope: str = ""
    time: datetime | None = None
    remark: str = ""
    sources: tuple[Cited, ...] = ()
    importance: str = ""
    about: tuple[str, ...] = ()


def read(call: Call, given: ReadArguments) -> Answer:
    if given.id.lower().endswith(".md"):
        note = reading.read_note(call.vault, call.caller, given.id)
        text = render.page(note.text, given.offset, READ_ON.replace("{id}", note.id))
        return Answer(f"{text}\nLink: {note.uri}", _page(note, "note", given.offset))
    record = call.show(subjects.read_id_or_name(call.vault, call.caller, given.id))
    page = msgspec.structs.replace(
        _page(record, record.type, given.offset),
        kind=record.kind or "",
        status=record.status,
        scope=record.scope,
        time=record.time,
        remark=record.remark or "",
        importance=record.importance or "",
        about=record.about,
        sources=() if given.offset else _citations(record),
    )
    return Answer(render.record_page(record, given.offset, READ_ON), page)


def _citations(record: Record) -> tuple[Cited, ...]:
    """List a record's sources: the first ones with the start of their text, the rest by id alone."""
    cited = []
    for source in record.sources[: render.MAX_SOURCES]:
        cited.append(Cited(source.id, shorten(source.text, render.SOURCE_CHARACTERS)))
    for source in record.sources[render.MAX_SOURCES :]:
        cited.append(Cited(source.id))
    return tuple(cited)


def _page(whole: Record | Source, record_type: str, offset: int) -> Page:
    end = offset + render.PAGE_CHARACTERS
    next_offset = end if end < len(whole.text) else 0
    return Page(whole.id, record_type, whole.text[offset:end], whole.uri, next_offset)


SEARCH = Tool(
    "vault_search",
    "Search memories and past chats in plain words. No query: the newest, or a period, past or ahead.",
    SearchArguments,
    find,
    Matches,
    is_read_only=True,
    unlisted=("role", "days", "limit", "offset", "around"),
)
READ = Tool(
    "vault_read",
    "Read an id (M-003, S-014.12) with its source, or a person or topic by name.",
    ReadArguments,
    read,
    Page,
    is_read_only=True,
)
STATUS = Tool(
    "vault_status",
    "How memory is working.",
    Arguments,
    lambda call, _: status.describe(call),
    is_read_only=True,
)
