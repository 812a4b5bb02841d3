"""Searching and listing. A command-line search loads this module, so what it seldom needs is imported late."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.search import matcher, query, selection, snippets
from vaultmem.search.filters import ROLES as ROLES
from vaultmem.search.filters import TYPES as TYPES
from vaultmem.search.filters import Filters as Filters
from vaultmem.search.passage import Passage
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.snippets import places as places
from vaultmem.search.terms import search_form
from vaultmem.translation import tr
from vaultmem.values import Hit

UNFILTERED, ARCHIVED = Filters(), Filters(("card", "batch", "original"))


class Results(NamedTuple):
    hits: list[Hit]
    needles: Sequence[str] = ()
    """What to highlight."""
    has_more: bool = False
    is_complete: bool = True
    """False while some notes are still to be indexed."""
    mended: Sequence[tuple[str, str]] = ()
    """Each word that the vault does not have, with the one that was searched for in its place."""

    @property
    def about_typos(self) -> str:
        wording = (
            tr("Searched for “{known}” in place of “{typed}”.", known=known, typed=typed)
            for typed, known in self.mended
        )
        return " ".join(wording)


def filters_for(
    vault: OpenVault,
    types: tuple[str, ...] = (),
    role: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    days: int | None = None,
) -> Filters:
    """A day counts whole at either end. An `until` with a time of day is exclusive."""
    starts = [_moment(since, 0), vault.clock() - timedelta(days=days) if days else None]
    return Filters(types, role, max(filter(None, starts), default=None), _moment(until, 1))


def _moment(given: date | str | None, days_later: int) -> datetime | None:
    if not given:
        return None
    if isinstance(given, str):
        from vaultmem.notes.times import parse_day_or_time

        given = parse_day_or_time(given)
    if not isinstance(given, date):
        raise InputError(tr("A search is limited by a date or a time, not by {given}.", given=repr(given)))
    if not isinstance(given, datetime):
        given = datetime.combine(min(given, date(2999, 1, 1)) + timedelta(days=days_later), time())
    return given if given.tzinfo else max(given, datetime(1971, 1, 1)).astimezone()  # noqa: DTZ001


def search(
    vault: OpenVault, caller: Caller, text: str, limit: int = 10, filters: Filters = UNFILTERED
) -> Results:
    """Obsidian's syntax, with every term required."""
    parsed, allowed = query.parse(text), _visible_to(caller, filters)
    needles = [term.text for term in query.wanted_terms(parsed) if term.field not in ("path", "file")]

    def page(snapshot: Snapshot) -> list[Passage]:
        found = _first(matcher.passages(snapshot, parsed, allowed), limit)
        for regex in (each for each in query.wanted(parsed) if isinstance(each, query.Regex)):
            matched = (search_form(regex.pattern.first_in(each.text) or "")[:60].strip() for each in found)
            needles.extend(dict.fromkeys(filter(None, matched)))
        return found

    return _ask(vault, page, limit, needles)


def recall(
    vault: OpenVault,
    caller: Caller,
    text: str,
    limit: int = 10,
    filters: Filters = UNFILTERED,
    offset: int = 0,
) -> Results:
    """Plain language, best first."""
    from vaultmem.search.question import read_question, with_words
    from vaultmem.search.recall import Ranker  # numpy, which `search` does without
    from vaultmem.search.spelling import Speller

    query.check_length(text)
    asked, needles, mended = read_question(text, vault.clock()), list[str](), dict[str, str]()

    def page(snapshot: Snapshot) -> list[Passage]:
        allowed = _visible_to(caller, filters).allowed(snapshot)
        speller = Speller(snapshot, _visible_to(caller, UNFILTERED).allowed(snapshot))
        mended.update(speller.typos_in(asked.wording))
        question = with_words(asked, mended.values())
        needles[:] = snippets.needles_in(question.wording)
        # Tool output moves to the end of any ranking, so a page is not a slice of a longer one.
        ranker = Ranker(snapshot)
        earlier = selection.best(ranker.passages(question, allowed), offset) if offset else []
        best = selection.best(ranker.passages(question, allowed), offset + limit)
        return [passage for passage in best if passage not in earlier]

    found = _ask(vault, page, limit, needles)
    return found._replace(has_more=len(found.hits) == limit, mended=tuple(mended.items()))


def newest(vault: OpenVault, caller: Caller, limit: int, filters: Filters, offset: int = 0) -> Results:
    allowed, end = _visible_to(caller, filters), offset + limit + 1
    return _ask(vault, lambda index: _first(matcher.newest_first(index, allowed), end)[offset:], limit)


def better_spelling(vault: OpenVault, caller: Caller, text: str, filters: Filters) -> str | None:
    """A query close to this one that does find something."""
    from vaultmem.search.spelling import Speller

    visible = _visible_to(caller, UNFILTERED)
    suggestion = vault.index.ask(
        lambda snapshot: Speller(snapshot, visible.allowed(snapshot)).respelled(text)
    )
    is_usable = suggestion != text and len(suggestion) <= query.MAX_QUERY_CHARACTERS
    return suggestion if is_usable and search(vault, caller, suggestion, 1, filters).hits else None


def _visible_to(caller: Caller, filters: Filters) -> Filters:
    is_shared = caller.sees_note if caller.shared_folders else None
    return replace(filters, scopes=caller.visible, is_shared=is_shared)


def _first(passages: Iterable[Passage], count: int) -> list[Passage]:
    return list(islice(selection.distinct(passages), count))


def _ask(
    vault: OpenVault, question: Callable[[Snapshot], list[Passage]], limit: int, needles: Sequence[str] = ()
) -> Results:
    if not 1 <= limit <= 10**9:
        raise InputError(tr("The limit must be from 1 to a billion, not {limit}.", limit=limit))
    is_complete = vault.wait_for_index()
    found = vault.index.ask(question)
    hits = [
        Hit(
            id=passage.id or None,
            path=passage.path,
            title=passage.title,
            snippet=snippets.snippet(passage.text, needles),
            time=datetime.fromisoformat(passage.time),
            uri=vault.root.uri(passage.path, passage.block),
            type=passage.type,
            role=passage.role or None,
            status=passage.status or None,
            scope=passage.scope or None,
        )
        for passage in found[:limit]
    ]
    return Results(hits, needles, len(found) > limit, is_complete)
