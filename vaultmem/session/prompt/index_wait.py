"""How long a step waits for the search index."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from vaultmem.search.segments.reading import Snapshot
from vaultmem.session.conversation import Conversation

WAIT_SECONDS = 0.05
FIRST_WAIT_SECONDS = 1.0

T = TypeVar("T")
_searcher = ThreadPoolExecutor(1, "vaultmem tail")


class IndexWait:
    """One step's searches. They share one allowance of time, so that more of them make no turn slower."""

    def __init__(self, conversation: Conversation, *, is_first: bool) -> None:
        self._conversation = conversation
        self._waits_for_update = is_first
        self._seconds_left = FIRST_WAIT_SECONDS if is_first else WAIT_SECONDS

    def ask(self, question: Callable[[Snapshot], T]) -> T:
        """Run a search. While the index is built in the background, a slow one raises TimeoutError."""
        vault = self._conversation.vault
        if not vault.is_watched:
            if not self._conversation.has_searched:
                vault.wait_for_index()
                self._conversation.has_searched = True
            return vault.index.ask(question)

        waits_for_update, self._waits_for_update = self._waits_for_update, False

        def wait_and_search() -> T:
            if waits_for_update:
                vault.wait_for_index(FIRST_WAIT_SECONDS / 2)
            return vault.index.ask(question)

        started = time.monotonic()
        searching = _searcher.submit(wait_and_search)
        try:
            return searching.result(max(self._seconds_left, 0))
        finally:
            searching.cancel()
            self._seconds_left -= time.monotonic() - started
