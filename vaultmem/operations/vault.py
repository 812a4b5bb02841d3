"""One open vault: its records and its index. Both doors and the Python API work through this."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultmem.errors import InputError
from vaultmem.search import matcher, query, selection, snippets
from vaultmem.search.filters import Filters
from vaultmem.search.index import Index, IndexReport, Progress, no_progress
from vaultmem.search.passage import Passage
from vaultmem.search.segments import Snapshot
from vaultmem.storage.root import VaultFolder
from vaultmem.values import Hit

if TYPE_CHECKING:
    from vaultmem.notes.store import NoteStore
    from vaultmem.search.follower import Follower

UNFILTERED = Filters()


def local_now() -> datetime:
    return datetime.now().astimezone()


class OpenVault:
    """Safe to share between threads once `store` has been used."""

    def __init__(
        self, path: Path, *, clock: Callable[[], datetime] = local_now, progress: Progress = no_progress
    ) -> None:
        self.root = VaultFolder(path)
        self.clock = clock
        self.index = Index(self.root, progress)
        self._follower: Follower | None = None
        if (self.root.state / "pending").exists():
            _ = self.store  # which undoes the change set that a killed writer left

    @cached_property
    def store(self) -> "NoteStore":
        """Made on first use: a search needs none of its imports."""
        from vaultmem.notes.store import NoteStore
        from vaultmem.storage.changes import VaultWriter

        return NoteStore(VaultWriter(self.root, self.clock))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def watch(self, report: Callable[[IndexReport], None] | None = None) -> None:
        """Follow later changes, and index them in the background."""
        from vaultmem.search.follower import Follower

        self._follower = self._follower or Follower(self.root, self.index, report)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.catalog.save()
        if self._follower:
            self._follower.stop()
            self._follower = None
        self.index.close()

    def wait_for_index(self, seconds: float) -> bool:
        """Let the background catch up for at most so long. For callers that then ask with `allow_stale`."""
        if self._follower:
            return self._follower.wait_until_current(seconds)
        self.index.catch_up()
        return True

    def search(self, text: str, limit: int = 10, filters: Filters = UNFILTERED) -> list[Hit]:
        parsed = query.parse(text)
        _check_limit(limit)
        found = self._ask(lambda snapshot: _first(matcher.Matcher(snapshot, parsed).passages(filters), limit))
        return self._hits(found, search_needles(text))

    def recall(
        self, text: str, limit: int = 10, filters: Filters = UNFILTERED, *, allow_stale: bool = False
    ) -> list[Hit]:
        from vaultmem.search.question import read_question
        from vaultmem.search.recall import Ranker  # numpy, which `search` does without

        query.check_length(text)
        _check_limit(limit)
        question = read_question(text, self.clock())
        found = self._ask(
            lambda snapshot: selection.best(Ranker(snapshot).passages(question, filters), limit), allow_stale
        )
        return self._hits(found, snippets.needles_in(question.wording))

    def newest(
        self, filters: Filters, limit: int, offset: int = 0, *, allow_stale: bool = False
    ) -> list[Hit]:
        _check_limit(offset + limit)
        found = self._ask(
            lambda snapshot: _first(matcher.newest_first(snapshot, filters), offset + limit), allow_stale
        )
        return self._hits(found[offset:], [])

    def better_spelling(self, text: str, filters: Filters = UNFILTERED) -> str | None:
        """A query close to this one that does find something."""
        from vaultmem.search.spelling import respelled

        suggestion = self.index.ask(lambda snapshot: respelled(snapshot, text))
        is_usable = suggestion != text and len(suggestion) <= query.MAX_QUERY_CHARACTERS
        return suggestion if is_usable and self.search(suggestion, 1, filters) else None

    def _ask(self, question: Callable[[Snapshot], list[Passage]], allow_stale: bool = False) -> list[Passage]:
        if not allow_stale:
            self.index.catch_up()
        return self.index.ask(question)

    def _hits(self, passages: Iterable[Passage], needles: Sequence[str]) -> list[Hit]:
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
    terms = query.wanted_terms(query.parse(text))
    return [term.text for term in terms if term.field not in ("path", "file")]


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= 10**9:
        raise InputError(f"The limit must be from 1 to a billion, not {limit}.")


def _first(passages: Iterable[Passage], count: int) -> list[Passage]:
    return list(itertools.islice(selection.distinct(passages), count))
