"""What searching, listing and recalling share: narrowing filters to a caller, and turning passages into hits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.search import snippets
from vaultmem.search.filters import Filters
from vaultmem.search.passage import Passage, facet
from vaultmem.text import estimate_tokens, shorten
from vaultmem.translation import labelled, tr
from vaultmem.values import PARTLY_OUTDATED, Hit

if TYPE_CHECKING:
    from vaultmem.search.dates import Period

# Without a limit, a ranking has this many hits, and a list that is meant whole as many as fit the budget.
RANKED = 8
MOST_LISTED = 40
BUDGET_TOKENS = 1800

_TOKENS_BESIDE_A_SNIPPET = 15
_SUMMARY_CHARACTERS = 320
_RETELLING_TYPES = ("observation", "reflection", "message", "original", "session", "card")


class Results(NamedTuple):
    hits: list[Hit]
    needles: Sequence[str] = ()
    """What to highlight."""
    has_more: bool = False
    is_complete: bool = True
    """False while some notes are still to be indexed."""
    mended: Sequence[tuple[str, str]] = ()
    """Each word that the vault does not have, with the one that was searched for in its place."""
    next_offset: int = 0
    """Where the next page begins."""
    heading: str = ""
    """What to know before reading the hits, such as the period that was understood."""
    left_out: str = ""
    happens: Mapping[str, str] = MappingProxyType({})
    """The days on which memories happen, by path."""
    outside: frozenset[Hit] = frozenset()
    """The hits that are not of the period that the question names."""
    to_dos: frozenset[str] = frozenset()
    """The paths of to-dos and promises. Any other memory that is done may never have taken place."""

    @property
    def about_typos(self) -> str:
        """A sentence for each word that was replaced."""
        wording = (
            tr("Searched for “{known}” in place of “{typed}”.", known=known, typed=typed)
            for typed, known in self.mended
        )
        return " ".join(wording)

    def time_facts(self, hit: Hit, said: str) -> list[str]:
        """Say when a hit was said, when it happens, and whether it is outside the period that was asked for."""
        facts = [said]
        if days := self.happens.get(hit.path):
            when = tr("happens {days}", days=days)
            if hit.status == "done" and hit.path not in self.to_dos:
                when = tr("was planned for {days} but called off or ended", days=days)
            facts = [when, tr("said {time}", time=said)]
        if hit in self.outside:
            facts.append(tr("outside the period"))
        return facts


def check_limit(limit: int | None) -> None:
    if limit is not None and not 1 <= limit <= 10**9:
        raise InputError(tr("The limit must be from 1 to a billion, not {limit}.", limit=limit))


def narrowed(vault: OpenVault, caller: Caller, filters: Filters) -> Filters:
    """Narrow filters to what a caller sees, and add what only the memories' notes can tell."""
    is_shared = caller.sees_note if caller.readable_folders else None
    filters = replace(filters, scopes=caller.visible, is_shared=is_shared)
    if not (filters.period or filters.kind or filters.status):
        return filters
    if not vault.index.ask(lambda snapshot: snapshot.is_used(facet("type", "memory"))):
        return replace(filters, memories=frozenset() if filters.kind or filters.status else None)
    from vaultmem.operations.memory_filters import with_memories

    return with_memories(vault, caller, filters)


def fitting(passages: Sequence[Passage]) -> int:
    """Count how many of the first passages fit the budget."""
    tokens = 0
    for count, passage in enumerate(passages):
        tokens += estimate_tokens(_snippet(passage, ())) + _TOKENS_BESIDE_A_SNIPPET
        if tokens > BUDGET_TOKENS:
            return count
    return len(passages)


def results_of(
    vault: OpenVault, passages: Sequence[Passage], needles: Sequence[str] = (), period: "Period | None" = None
) -> Results:
    """Turn passages into hits. With a period, their times are given in the zone that its days are counted in."""
    hits = [_hit(vault, passage, needles) for passage in _with_statuses(vault, passages)]
    heading = ""
    if period:
        from vaultmem.search.periods import as_seen_from

        hits = [replace(hit, time=as_seen_from(vault.clock(), hit.time)) for hit in hits]
        days = " – ".join(map(str, sorted({period.first_day, period.last_day})))
        heading = tr("Period: {days}. Today is {today}.", days=days, today=vault.clock().date())
    to_dos = frozenset(each.path for each in passages if each.value_of("kind") in ("open", "promise"))
    return Results(hits, needles, heading=heading, happens=_days_of(vault, passages, period), to_dos=to_dos)


def current_first(found: Results) -> Results:
    """Move what is superseded below the other hits of a ranking. Tool output that closes it stays last."""
    end = len(found.hits)
    while end and found.hits[end - 1].role == "tool":
        end -= 1
    ranked = sorted(found.hits[:end], key=lambda hit: hit.status in ("superseded", PARTLY_OUTDATED))
    return found._replace(hits=ranked + found.hits[end:])


def _with_statuses(vault: OpenVault, passages: Sequence[Passage]) -> Sequence[Passage]:
    """Mark the passages that retell an ended belief. The notes are opened only if there may be one."""
    if not any(passage.type in _RETELLING_TYPES for passage in passages):
        return passages
    ended = [facet("status", status) for status in ("superseded", "done")]
    if not vault.index.ask(lambda snapshot: any(map(snapshot.is_used, ended))):
        return passages
    from vaultmem.operations.outdated_hits import with_statuses

    return with_statuses(vault.store, list(passages))


def _days_of(vault: OpenVault, passages: Sequence[Passage], period: "Period | None") -> dict[str, str]:
    dated = [
        passage.path
        for passage in passages
        if passage.type == "memory" and (period or any(map(passage.value_of, ("date", "lunar", "until"))))
    ]
    if not dated or not (period or vault.has_opened_notes):  # a command should not open them for this alone
        return {}
    from vaultmem.operations.memory_filters import when_it_happens

    return {path: days for path in dated if (days := when_it_happens(vault, path, period))}


def _hit(vault: OpenVault, passage: Passage, needles: Sequence[str]) -> Hit:
    return Hit(
        id=passage.id or None,
        path=passage.path,
        title=passage.title,
        snippet=_snippet(passage, needles),
        time=datetime.fromisoformat(passage.time),
        uri=vault.root.uri(passage.path, passage.block),
        type=passage.type,
        role=passage.role or None,
        status=passage.status or None,
        scope=passage.scope or None,
    )


def _snippet(passage: Passage, needles: Sequence[str]) -> str:
    """Cut out the text to show. A session shows its title and summary, unless the person's own remarks match."""
    if passage.type != "session" or (passage.text and needles):
        return snippets.snippet(passage.text, needles)
    title = passage.value_of("title") or passage.title.removeprefix(passage.id).strip()
    told = passage.value_of("summary") or passage.text
    return shorten(labelled(title, told) if title and told else title or told, _SUMMARY_CHARACTERS)
