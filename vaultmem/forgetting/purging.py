"""Taking what was forgotten out of the per-user state, by the list in `storage/state.py`."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vaultmem.errors import StorageError
from vaultmem.forgetting.plan import Plan
from vaultmem.memory import first_wordings
from vaultmem.notes import memories
from vaultmem.notes.store import NoteStore
from vaultmem.search.index import Index
from vaultmem.search.passage import Passage
from vaultmem.storage import files, home, state
from vaultmem.storage.root import state_folder
from vaultmem.storage.saved import state_lock
from vaultmem.storage.state import Purge, StateFile
from vaultmem.translation import tr


class Purger:
    """Purges after one forgetting. Each method returns the files that another program kept as they were.

    Unless it `knows_the_words`, any text that the vault no longer has may be the forgotten one, and goes.
    """

    def __init__(
        self,
        store: NoteStore,
        index: Index,
        plan: Plan,
        changed_paths: Iterable[str],
        *,
        knows_the_words: bool = True,
    ) -> None:
        self._store = store
        self._index = index
        self._plan = plan
        self._changed_paths = set(changed_paths)
        self._knows_the_words = knows_the_words
        self._filters: dict[StateFile, Callable[[], list[Path]]] = {
            state.INDEX: self._filter_index,
            state.JOURNAL: self._filter_journal,
            state.FIRST_WORDINGS: self._filter_first_wordings,
            state.VAULTS: self._delete_state_of_earlier_places,
        }

    def run(self) -> list[str]:
        folder = self._store.root.state
        held = []
        for file in state.OF_A_VAULT:
            try:
                held += self._purge(file, folder)
            except (OSError, StorageError):  # deleting needs no room on the disk, and no reading
                held += _wipe(file.existing(folder))
        for file in state.OF_THE_USER:
            held += self._purge(file, home.folder())
        held += _wipe(state.undeclared(folder))
        self._store.catalog.catch_up()
        self._store.catalog.save()
        return [str(path) for path in held]

    def _purge(self, file: StateFile, folder: Path) -> list[Path]:
        match file.purge:
            case Purge.KEEP:
                return []
            case Purge.DELETE:
                with state_lock(self._store.root):  # or a process that has just read it would write it back
                    return _wipe(file.existing(folder))
            case Purge.EMPTY:
                return files.empty(file.in_folder(folder).glob("*"))
            case Purge.FILTER:
                return self._filters[file]()

    def _may_hold_it(self, text: str) -> bool:
        return not self._knows_the_words or self._plan.phrases.are_in(text)

    def _filter_index(self) -> list[Path]:
        return self._index.purge(self._may_be_in_passage, self._plan.phrases.texts)

    def _may_be_in_passage(self, passage: Passage) -> bool:
        plan = self._plan
        if passage.path in self._changed_paths or passage.id in plan.gone or passage.key in plan.keys:
            return True
        return self._may_hold_it(f"{passage.path}\n{passage.text}\n{passage.keywords}")

    def _filter_journal(self) -> list[Path]:
        summarised = [note.id for note in self._plan.summaries.values() if note.id]
        touched = {*self._changed_paths, *self._plan.gone, *summarised}
        self._store.writer.journal.purge(touched, self._may_hold_it)
        return []

    def _filter_first_wordings(self) -> list[Path]:
        in_the_vault = {memory.text for memory in memories.everything(self._store)}
        first_wordings.purge(self._store, lambda text: text not in in_the_vault and self._may_hold_it(text))
        return []

    def _delete_state_of_earlier_places(self) -> list[Path]:
        """Delete the state that this memory left behind when it moved."""
        return _wipe([state_folder(place) for place in home.earlier_places(self._store.root.path)])


def _wipe(paths: list[Path]) -> list[Path]:
    held = []
    for path in paths:
        held += files.wipe_folder(path) if path.is_dir() else files.wipe([path])
    return held


def about_held(held: Iterable[str]) -> str:
    """Tell the person which files could not be purged."""
    return tr(
        "Another program is using these files, so they may still hold the text. Delete them once it has "
        "let go: {files}",
        files=", ".join(held),
    )
