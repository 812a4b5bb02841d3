"""The one list of the work that is due, learning and upkeep alike.

To add a kind of work, subclass `Work` and name the class in `UPKEEP` or `LEARNING`.
"""

from collections.abc import Sequence

from vaultmem.learning.due.background import AddKeywords, ReadHistory
from vaultmem.learning.due.code import CheckCode
from vaultmem.learning.due.sessions import Consolidate, Extract, ExtractSetAside
from vaultmem.learning.due.subjects import Tidy
from vaultmem.learning.due.upkeep import Adopt, Fade, KeepPages, KeepToDos, LogPortraitEdits
from vaultmem.learning.due.work import Process, Work
from vaultmem.notes.store import NoteStore

UPKEEP: tuple[type[Work], ...] = (LogPortraitEdits, Adopt, Fade, KeepToDos, CheckCode, KeepPages)
"""The kinds that need no model."""
LEARNING: tuple[type[Work], ...] = (Extract, Consolidate, ExtractSetAside, AddKeywords, ReadHistory, Tidy)


def list_work(
    store: NoteStore, process: Process | None = None, kinds: Sequence[type[Work]] = (*UPKEEP, *LEARNING)
) -> list[Work]:
    """List the work that is due, the most urgent first. Each item says who may do it. Nothing is written.

    The notes and the per-user state are enough. `process` adds what only a running host knows.
    """
    if store.settings.passive:
        kinds = [kind for kind in kinds if kind in UPKEEP]
    return [work for kind in kinds for work in kind.find(store, process or Process())]
