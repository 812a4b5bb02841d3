"""Taking what was forgotten out of the per-user state, by the list in `storage/state.py`."""

from collections.abc import Callable
from pathlib import Path

from vaultmem.errors import StorageError
from vaultmem.forgetting.planning import Plan
from vaultmem.memory import first_wordings
from vaultmem.notes.store import NoteStore
from vaultmem.search.index import Index
from vaultmem.search.passage import Passage
from vaultmem.storage import files, home, state
from vaultmem.storage.root import state_folder
from vaultmem.storage.saved import state_lock
from vaultmem.storage.state import Purge, StateFile


class Purger:
    """For one forgetting. Each method returns the files that another program kept from being purged."""

    def __init__(self, store: NoteStore, index: Index, plan: Plan, changed_paths: set[str]) -> None:
        self._store = store
        self._index = index
        self._plan = plan
        self._changed_paths = changed_paths
        self._filters: dict[StateFile, Callable[[], list[Path]]] = {
            state.INDEX: self._filter_index,
            state.JOURNAL: self._filter_journal,
            state.FIRST_WORDINGS: self._filter_first_wordings,
            state.VAULTS: self._delete_state_of_earlier_places,
        }

    def run(self) -> list[Path]:
        held = []
        for file in state.OF_A_VAULT:
            held += self._purge(file, self._store.root.state)
        for file in state.OF_THE_USER:
            held += self._purge(file, home.folder())
        held += self._delete(state.undeclared(self._store.root.state))
        return held

    def _purge(self, file: StateFile, folder: Path) -> list[Path]:
        match file.purge:
            case Purge.KEEP:
                return []
            case Purge.DELETE:
                return self._delete(file.existing(folder))
            case Purge.EMPTY:
                return files.empty(file.in_folder(folder).glob("*"))
            case Purge.FILTER:
                return self._filters[file]()

    def _delete(self, paths: list[Path]) -> list[Path]:
        held = []
        with state_lock(self._store.root):  # or a process that has just read a file would write it back
            for path in paths:
                held += files.wipe_folder(path) if path.is_dir() else files.wipe([path])
        return held

    def _filter_index(self) -> list[Path]:
        return self._index.purge(self._is_in_passage, self._plan.phrases.texts)

    def _is_in_passage(self, passage: Passage) -> bool:
        plan = self._plan
        if passage.path in self._changed_paths or passage.id in plan.gone or passage.key in plan.keys:
            return True
        return plan.phrases.are_in(f"{passage.path}\n{passage.text}\n{passage.keywords}")

    def _filter_journal(self) -> list[Path]:
        return []

    def _filter_first_wordings(self) -> list[Path]:
        try:
            first_wordings.purge(self._store, self._plan.phrases.are_in)
        except StorageError:
            return [first_wordings.SAVED.path(self._store.root)]
        return []

    def _delete_state_of_earlier_places(self) -> list[Path]:
        """Delete the state that this memory left behind when it moved."""
        held = []
        for place in home.earlier_places(self._store.root.path):
            held += files.wipe_folder(state_folder(place))
        return held
