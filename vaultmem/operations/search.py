"""Searching and listing. A command-line search loads this module, so what it seldom needs is imported late."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from itertools import islice

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.operations import hits
from vaultmem.operations.hits import RANKED as RANKED
from vaultmem.operations.hits import Results as Results
from vaultmem.operations.listing import newest as newest
from vaultmem.operations.vault import OpenVault
from vaultmem.search import matcher, query, selection
from vaultmem.search.filters import KINDS as KINDS
from vaultmem.search.filters import ROLES as ROLES
from vaultmem.search.filters import STATUSES as STATUSES
from vaultmem.search.filters import TYPES as TYPES
from vaultmem.search.filters import Filters as Filters
from vaultmem.search.passage import Passage
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.snippets import places as places
from vaultmem.search.terms import search_form
from vaultmem.translation import tr

UNFILTERED = Filters()
ARCHIVED = Filters(("card", "batch", "original"))

# Outside these, some systems cannot convert a local time.
_EARLIEST_TIME = datetime(1971, 1, 1)  # noqa: DTZ001
_LATEST_DAY = date(2999, 1, 1)
_NEEDLE_CHARACTERS = 60


def filters_for(
    vault: OpenVault,
    types: tuple[str, ...] = (),
    role: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    days: int | None = None,
    *,
    period: str | None = None,
    kind: str | None = None,
    status: str | None = None,
) -> Filters:
    """Build the filters of a search. A day counts whole at either end; an `until` with a time is exclusive."""
    start = _moment(since, days_later=0)
    if days:
        days_ago = vault.clock() - timedelta(days=days)
        start = max(start, days_ago) if start else days_ago
    end = _moment(until, days_later=1)
    named = None
    if period:
        from vaultmem.search.periods import period_given

        named = period_given(period, vault.clock())
    return Filters(types, role, start, end, period=named, kind=kind or None, status=status or None)


def _moment(given: date | str | None, days_later: int) -> datetime | None:
    """Turn a bound into a time with a zone. A bare day becomes the midnight `days_later` after its start."""
    if not given:
        return None
    if isinstance(given, str):
        from vaultmem.notes.times import parse_day_or_time

        given = parse_day_or_time(given)
    if not isinstance(given, date):
        raise InputError(tr("A search is limited by a date or a time, not by {given}.", given=repr(given)))
    if not isinstance(given, datetime):
        day = min(given, _LATEST_DAY) + timedelta(days=days_later)
        given = datetime.combine(day, time())
    if given.tzinfo:
        return given
    return max(given, _EARLIEST_TIME).astimezone()


def search(
    vault: OpenVault, caller: Caller, text: str, limit: int = 10, filters: Filters = UNFILTERED
) -> Results:
    """Search in Obsidian's syntax, with every term required."""
    parsed = query.parse(text)
    hits.check_limit(limit)
    is_complete = vault.wait_for_index()
    allowed = hits.narrowed(vault, caller, filters)
    needles = [term.text for term in query.wanted_terms(parsed) if term.field not in ("path", "file")]

    def page(snapshot: Snapshot) -> list[Passage]:
        found = list(islice(selection.distinct(matcher.passages(snapshot, parsed, allowed)), limit))
        for wanted in query.wanted(parsed):
            if isinstance(wanted, query.Regex):
                needles.extend(_texts_matched(wanted, found))
        return found

    found = hits.results_of(vault, vault.index.ask(page), needles, filters.period)
    return hits.current_first(found)._replace(is_complete=is_complete)


def _texts_matched(regex: query.Regex, passages: Iterable[Passage]) -> list[str]:
    """List what a regular expression matched in each passage, to be highlighted."""
    texts = []
    for passage in passages:
        matched = regex.pattern.first_in(passage.text) or ""
        text = search_form(matched)[:_NEEDLE_CHARACTERS].strip()
        if text and text not in texts:
            texts.append(text)
    return texts


def recall(
    vault: OpenVault,
    caller: Caller,
    text: str,
    limit: int | None = 10,
    filters: Filters = UNFILTERED,
    offset: int = 0,
) -> Results:
    """Search in plain language, and give the best matches first. A question that only names a time sums it up.

    Without a limit, it gives as much as suits a model.
    """
    from vaultmem.operations import recalling  # numpy, which `search` does without

    return recalling.recall(vault, caller, text, limit, filters, offset)


def better_spelling(vault: OpenVault, caller: Caller, text: str, filters: Filters) -> str | None:
    """Suggest a query close to this one that does find something."""
    from vaultmem.search.spelling import Speller

    visible = hits.narrowed(vault, caller, UNFILTERED)

    def respelled(snapshot: Snapshot) -> str:
        allowed = visible.allowed(snapshot)
        return Speller(snapshot, None if allowed is None else allowed.__contains__).respelled(text)

    suggestion = vault.index.ask(respelled)
    if suggestion == text or len(suggestion) > query.MAX_QUERY_CHARACTERS:
        return None
    found = search(vault, caller, suggestion, 1, filters)
    return suggestion if found.hits else None
