"""Listing records without a query, and telling how far back the conversations go."""

from datetime import datetime
from itertools import islice

from vaultmem.memory.caller import Caller
from vaultmem.operations import hits
from vaultmem.operations.hits import MOST_LISTED, RANKED, Results
from vaultmem.operations.vault import OpenVault
from vaultmem.search import matcher, selection
from vaultmem.search.filters import Filters
from vaultmem.search.passage import Passage
from vaultmem.search.segments.reading import Snapshot
from vaultmem.translation import sentences, tr


def newest(vault: OpenVault, caller: Caller, limit: int | None, filters: Filters, offset: int = 0) -> Results:
    """List what passes the filters, newest first. Without a limit, a kind or a status is listed as far as fits."""
    hits.check_limit(limit)
    is_complete = vault.wait_for_index()
    allowed = hits.narrowed(vault, caller, filters)
    count = limit or (MOST_LISTED if filters.kind or filters.status else RANKED)

    def page(snapshot: Snapshot) -> list[Passage]:
        passages = selection.distinct(matcher.newest_first(snapshot, allowed))
        return list(islice(passages, offset, offset + count + 1))  # the one more shows whether there are more

    passages = vault.index.ask(page)
    if not limit:
        count = hits.fitting(passages[:count])
    found = hits.results_of(vault, passages[:count], period=filters.period)
    if filters.types == ("session",) and not (filters.period or offset):
        found = found._replace(heading=first_conversation(vault, caller).heading)
    return found._replace(has_more=len(passages) > count, next_offset=offset + count, is_complete=is_complete)


def first_conversation(vault: OpenVault, caller: Caller) -> Results:
    """Give the first message that a caller sees, and say how long ago that was."""
    from vaultmem.search.overview import beginning
    from vaultmem.search.periods import as_seen_from

    messages = hits.narrowed(vault, caller, Filters(("message",)))

    def first(snapshot: Snapshot) -> tuple[Passage, int] | None:
        found = beginning(snapshot, messages.allowed(snapshot) or set())
        return (snapshot.passage(found.first_message), found.sessions) if found else None

    found = vault.index.ask(first)
    if not found:
        return Results([])
    passage, sessions = found
    now = vault.clock()
    day = as_seen_from(now, datetime.fromisoformat(passage.time)).date()
    began = tr(
        "The first recorded conversation was on {day}. Days since then: {days}. Sessions in all: {sessions}.",
        day=day,
        days=(now.date() - day).days,
        sessions=sessions,
    )
    caveat = "" if caller.sees_whole_vault else tr("That counts only what this session may see.")
    return hits.results_of(vault, [passage])._replace(heading=sentences([began, caveat]))
