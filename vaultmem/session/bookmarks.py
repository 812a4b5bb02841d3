"""Where the logs of recent sessions are, and how far each was read, for hosts whose log is a file.

Any process can then read on from there, also for a session that ended without a word. It holds no text.
"""

from datetime import datetime, timedelta

import msgspec

from vaultmem.notes.store import NoteStore
from vaultmem.session.host import Routed
from vaultmem.storage import state
from vaultmem.storage.saved import Saved

KEPT_FOR = timedelta(days=30)
MAX_KEPT = 200
"""A session that has lost its bookmark is read from its start, and nothing is recorded twice."""


class Bookmark(msgspec.Struct, frozen=True, omit_defaults=True):
    host: str
    session_id: str
    file: str
    started_in: str
    time: datetime
    """When it was last moved."""
    cursor: int = 0
    directory: str = ""
    """Where the session worked at the cursor. This and the rest are as in `LogState`."""
    last_key: str = ""
    route: Routed | None = None
    is_mid_turn: bool = False
    is_off_record: bool = False
    was_ever_private: bool = False

    @property
    def source(self) -> str:
        return f"{self.host}:{self.session_id}"


class _Bookmarks(msgspec.Struct):
    by_source: dict[str, Bookmark] = {}


_SAVED = Saved(state.BOOKMARKS, _Bookmarks, is_durable=False)


def everything(store: NoteStore) -> dict[str, Bookmark]:
    """Give the bookmarks by their sessions' sources, the one that was moved last at the end."""
    return _SAVED.read_or_default(store.root).by_source


def save(store: NoteStore, bookmark: Bookmark) -> None:
    """Save a bookmark, and drop the oldest."""
    with _SAVED.changing(store.root) as saved:
        saved.by_source.pop(bookmark.source, None)
        others = [each for each in saved.by_source.values() if bookmark.time - each.time < KEPT_FOR]
        saved.by_source = {each.source: each for each in [*others, bookmark][-MAX_KEPT:]}
