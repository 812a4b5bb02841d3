"""Searching and listing. A command-line search loads this module, so what it seldom needs is imported late."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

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

if TYPE_CHECKING:
    from vaultmem.search.names import Named

UNFILTERED = Filters()
ARCHIVED = Filters(("card", "batch", "original"))

# Outside these, some systems cannot convert a local time.
_EARLIEST_TIME = datetime(1971, 1, 1)  # noqa: DTZ001
_LATEST_DAY = date(2999, 1, 1)
_NEEDLE_CHARACTERS = 60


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
        """A sentence for each word that was replaced."""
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
    """Build the filters of a search. A day counts whole at either end; an `until` with a time is exclusive."""
    start = _moment(since, days_later=0)
    if days:
        days_ago = vault.clock() - timedelta(days=days)
        start = max(start, days_ago) if start else days_ago
    end = _moment(until, days_later=1)
    return Filters(types, role, start, end)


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
    allowed = _visible_to(caller, filters)
    needles = [term.text for term in query.wanted_terms(parsed) if term.field not in ("path", "file")]

    def page(snapshot: Snapshot) -> list[Passage]:
        found = _first(matcher.passages(snapshot, parsed, allowed), limit)
        for wanted in query.wanted(parsed):
            if isinstance(wanted, query.Regex):
                needles.extend(_texts_matched(wanted, found))
        return found

    return _ask(vault, page, limit, needles)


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
    limit: int = 10,
    filters: Filters = UNFILTERED,
    offset: int = 0,
) -> Results:
    """Search in plain language, and give the best matches first."""
    from vaultmem.search.question import read_question, with_words
    from vaultmem.search.recall import Ranker  # numpy, which `search` does without
    from vaultmem.search.spelling import Speller

    query.check_length(text)
    named = _subjects_named_in(vault, caller, text)
    asked = replace(read_question(text, vault.clock()), subjects=named)
    names_said = search_form(" ".join(subject.said for subject in named)).split()
    # `page` fills these, since they depend on the words that the index has.
    needles: list[str] = []
    mended: dict[str, str] = {}

    def page(snapshot: Snapshot) -> list[Passage]:
        allowed = _visible_to(caller, filters).allowed(snapshot)
        speller = Speller(snapshot, _visible_to(caller, UNFILTERED).allowed(snapshot))
        typos = dict(speller.typos_in(asked.wording))
        mended.update({typed: known for typed, known in typos.items() if typed not in names_said})
        question = with_words(asked, mended.values())
        needles[:] = snippets.needles_in(question.wording)
        needles.extend(search_form(name) for subject in named for name in subject.other_names)
        # Tool output moves to the end of any ranking, so a page is not a slice of a longer one.
        ranker = Ranker(snapshot)
        earlier = selection.best(ranker.passages(question, allowed), offset) if offset else []
        best = selection.best(ranker.passages(question, allowed), offset + limit)
        return [passage for passage in best if passage not in earlier]

    found = _ask(vault, page, limit, needles)
    return found._replace(has_more=len(found.hits) == limit, mended=tuple(mended.items()))


def _subjects_named_in(vault: OpenVault, caller: Caller, text: str) -> tuple["Named", ...]:
    """Find the people and topics that a question names, among those that the caller knows of."""
    from vaultmem.search.names import Named, may_name_a_subject

    if not vault.is_watched:  # a command should not open the notes for nothing
        vault.wait_for_index()
        if not vault.index.ask(lambda snapshot: may_name_a_subject(snapshot, text)):
            return ()
    from vaultmem.operations.subjects import named_in

    found = []
    for subject, said in named_in(vault, caller, text).items():
        # A single character is a part of too many other words.
        others = tuple(name for name in subject.names if name != said and len(name) > 1)
        found.append(Named(said, others, tuple(memory.note.path for memory in subject.memories)))
    return tuple(found)


def newest(vault: OpenVault, caller: Caller, limit: int, filters: Filters, offset: int = 0) -> Results:
    """List what passes the filters, newest first."""
    allowed = _visible_to(caller, filters)
    end = offset + limit + 1  # the one more shows whether there are more

    def page(snapshot: Snapshot) -> list[Passage]:
        return _first(matcher.newest_first(snapshot, allowed), end)[offset:]

    return _ask(vault, page, limit)


def better_spelling(vault: OpenVault, caller: Caller, text: str, filters: Filters) -> str | None:
    """Suggest a query close to this one that does find something."""
    from vaultmem.search.spelling import Speller

    visible = _visible_to(caller, UNFILTERED)
    suggestion = vault.index.ask(
        lambda snapshot: Speller(snapshot, visible.allowed(snapshot)).respelled(text)
    )
    if suggestion == text or len(suggestion) > query.MAX_QUERY_CHARACTERS:
        return None
    found = search(vault, caller, suggestion, 1, filters)
    return suggestion if found.hits else None


def _visible_to(caller: Caller, filters: Filters) -> Filters:
    """Narrow filters to what a caller sees."""
    is_shared = caller.sees_note if caller.shared_folders else None
    return replace(filters, scopes=caller.visible, is_shared=is_shared)


def _first(passages: Iterable[Passage], count: int) -> list[Passage]:
    return list(islice(selection.distinct(passages), count))


def _ask(
    vault: OpenVault, question: Callable[[Snapshot], list[Passage]], limit: int, needles: Sequence[str] = ()
) -> Results:
    """Put a question to the index, and turn the passages that it gives into hits."""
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
    return Results(hits, needles, has_more=len(found) > limit, is_complete=is_complete)
