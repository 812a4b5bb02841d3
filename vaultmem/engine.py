"""One open vault: its records and its index. Both doors and the Python API work through this."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultmem.errors import InputError
from vaultmem.search import matching, query, snippets
from vaultmem.search.filters import Filters
from vaultmem.search.index import Index, Progress, no_progress
from vaultmem.search.passage import Passage
from vaultmem.values import Hit
from vaultmem.vault.root import Root

if TYPE_CHECKING:
    from vaultmem.records.store import Store

UNFILTERED = Filters()


def local_now() -> datetime:
    return datetime.now().astimezone()


class Engine:
    """Safe to share between threads once `store` has been used."""

    def __init__(
        self, path: Path, *, clock: Callable[[], datetime] = local_now, progress: Progress = no_progress
    ) -> None:
        self.root = Root(path)
        self.clock = clock
        self.index = Index(self.root, progress)
        if (self.root.state / "pending").exists():
            _ = self.store  # which undoes the change set that a killed writer left

    @cached_property
    def store(self) -> "Store":
        """Made on first use: a search needs none of its imports."""
        from vaultmem.records.store import Store
        from vaultmem.vault.changes import Vault

        return Store(Vault(self.root, self.clock))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.index.close()
        if "store" in vars(self):
            self.store.catalog.save()

    def search(self, text: str, limit: int = 10, filters: Filters = UNFILTERED) -> list[Hit]:
        parsed = query.parse(text)
        _check_limit(limit)
        self.index.catch_up()
        found = self.index.ask(
            lambda snapshot: _first(matching.Matcher(snapshot, parsed).passages(filters), limit)
        )
        return self.hits(found, search_needles(text))

    def newest(self, filters: Filters, limit: int, offset: int = 0) -> list[Hit]:
        _check_limit(limit)
        self.index.catch_up()
        found = self.index.ask(
            lambda snapshot: _first(matching.newest_first(snapshot, filters), offset + limit)
        )
        return self.hits(found[offset:], [])

    def hits(self, passages: Iterable[Passage], needles: Sequence[str]) -> list[Hit]:
        return [
            Hit(
                id=passage.id or None,
                path=passage.path,
                title=passage.title,
                snippet=snippets.snippet(passage.text, needles),
                time=datetime.fromisoformat(passage.time),
                uri=self.root.uri(passage.path, passage.block),
                type=passage.type,
                role=passage.role or None,
                status=passage.status or None,
            )
            for passage in passages
        ]


def search_needles(text: str) -> list[str]:
    terms = [term for term in query.wanted_terms(query.parse(text)) if term.field not in ("path", "file")]
    return [needle for term in terms for needle in snippets.needles_for(term.text)]


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= 10**9:
        raise InputError(f"The limit must be at least 1, not {limit}.")


def _first(passages: Iterable[Passage], count: int) -> list[Passage]:
    """A long message is several passages, but one hit."""
    seen: set[tuple[str, str]] = set()

    def is_new(passage: Passage) -> bool:
        identity = ("", passage.id) if passage.block else (passage.path, "")
        known = identity in seen
        seen.add(identity)
        return not known

    return list(itertools.islice(filter(is_new, passages), count))
