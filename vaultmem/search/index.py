"""Keeping the index current, and rebuilding it when it is damaged."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from vaultmem.errors import StorageError
from vaultmem.search.passage import PROBLEM, TEXT, Passage
from vaultmem.search.segments.reading import DamagedIndexError, Snapshot, latest_version
from vaultmem.search.terms import required_terms, search_form
from vaultmem.storage import files, state
from vaultmem.storage.obsidian import exclusion_test
from vaultmem.storage.root import EVERYTHING, Stamps, VaultFolder, is_note, within
from vaultmem.translation import reason_for, tr

if TYPE_CHECKING:
    from vaultmem.search.update import Writer

T = TypeVar("T")

INDEX_VERSION = 12
"""Raise it whenever passages, terms or columns change. The new folder is then filled from the notes."""

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]
"""Given the number of steps, gives a function to call as they are done."""


def no_progress(_steps: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _done: None)


@dataclass(frozen=True, slots=True)
class IndexReport:
    added: int = 0
    changed: int = 0
    removed: int = 0
    rebuilt: bool = False


class Index:
    """A vault's search index. It is safe to share between threads, and its folder between processes."""

    def __init__(self, root: VaultFolder, progress: Progress = no_progress) -> None:
        self._root = root
        self._progress = progress
        self._folder = state.INDEX.in_folder(root.state, INDEX_VERSION)
        self._hints = root.subscribe()
        self._written: set[str] = set()
        self._snapshot: Snapshot | None = None
        self._reading = threading.RLock()
        self._updating = threading.RLock()

    @cached_property
    def _writer(self) -> "Writer":
        from vaultmem.search.update import Writer  # parsers and locks are slow to import, and seldom needed

        return Writer(self._root.disk_path, self._folder)

    def close(self) -> None:
        with self._updating, self._reading:
            if self._snapshot:
                self._snapshot.close()
                self._snapshot = None
            if "_writer" in vars(self):
                self._writer.close()

    def ask(self, question: Callable[[Snapshot], T]) -> T:
        """Ask the index as it stands, without catching up."""
        return self._rebuild_on_damage(lambda: self._read(question))

    def catch_up(self, written: Iterable[str] = ()) -> IndexReport:
        """Index what changed since the last call. The first call compares every note with the index.

        Notes that were seen being `written` are read even if their stamps are as they were.
        """
        with self._updating:
            self._written.update(filter(is_note, written))
            with suppress(DamagedIndexError, OSError):
                return self._update()
            return self.rebuild()

    def rebuild(self) -> IndexReport:
        """Erase the index and fill it again from the notes."""
        with self._updating:
            try:
                self.erase()
                return IndexReport(added=self._update().added, rebuilt=True)
            except OSError as error:
                reason = reason_for(error)
                raise StorageError(
                    tr(
                        "The index in {folder} cannot be written: {reason}.",
                        folder=self._folder,
                        reason=reason,
                    )
                ) from error

    def erase(self) -> None:
        """Empty the index. The next catch-up fills it again."""
        with self._updating, self._reading:
            self.close()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._writer.erase()
            self._hints.add([EVERYTHING])

    def purge(self, holds_it: Callable[[Passage], bool], texts: Iterable[str]) -> list[Path]:
        """Take forgotten text out of the index's files, where a deleted passage would otherwise stay.

        Notes that are indexed with one of the `texts` are read again, since a stamp can miss an edit.
        Returns the files that may still hold it, because another program keeps them as they are.
        """
        with self._updating:
            versions = state.INDEX.existing(self._root.state)
            others = [path for path in versions if path.is_dir() and path != self._folder]
            held = [file for folder in others for file in files.wipe_folder(folder)]
            if not self._folder.exists():
                return held
            with suppress(DamagedIndexError, OSError, StorageError):
                if latest_version(self._folder)[0] >= 0:
                    self._hints.add([EVERYTHING])
                    self._written |= self._read(lambda snapshot: _paths_with(snapshot, texts))
                    self._update()
                with self._reading:
                    self.close()
                    self._writer.purge(holds_it)
                    return held + self._writer.wipe_unused()
            # The index could not be brought up to date, so all of it goes.
            with self._reading:
                self.close()
                self._hints.add([EVERYTHING])
                return held + self._writer.wipe()

    def tidy(self) -> None:
        """Merge small segments, for when nobody is waiting."""
        with self._updating:
            self._rebuild_on_damage(self._writer.tidy)

    def problems(self) -> dict[str, str]:
        """Say what is wrong with each note that could be indexed only in part."""
        found = self.ask(lambda snapshot: list(map(snapshot.passage, snapshot.having(PROBLEM))))
        return {passage.path: passage.problem for passage in sorted(found)}

    def _rebuild_on_damage(self, action: Callable[[], T]) -> T:
        """Run an action. If it meets a damaged index, rebuild that and run it once more."""
        with suppress(DamagedIndexError, OSError):
            return action()
        self.rebuild()
        return action()

    def _read(self, question: Callable[[Snapshot], T]) -> T:
        """Ask the latest commit, opening it first if need be."""
        with self._reading:
            if not self._snapshot or self._snapshot.version != latest_version(self._folder):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                previous, self._snapshot = self._snapshot, None
                generation = previous.version[0] if previous else -1
                self._snapshot = Snapshot(self._folder, previous)
                if self._snapshot.version[0] <= generation:  # erased by another process, or by the person
                    self._hints.add([EVERYTHING])
            return question(self._snapshot)

    def _update(self) -> IndexReport:
        """Bring the hinted paths up to date. After a failure they stay hinted."""
        self._read(lambda _snapshot: None)  # notices an index that was erased, and hints everything
        hinted = self._hints.take() | self._written
        if not hinted:
            return IndexReport()
        try:
            report = self._apply(hinted)
        except BaseException:
            self._hints.add(hinted)
            raise
        self._written.clear()
        return report

    def _apply(self, hinted: set[str]) -> IndexReport:
        """Compare the hinted paths on disk with the index, and write the difference."""
        present = self._present(hinted)
        indexed = self._read(lambda snapshot: _indexed(snapshot, hinted))
        forced = self._edited_under_same_stamp(present, indexed)
        if present == indexed and not forced:
            return IndexReport()
        gone = indexed.keys() - present.keys()
        stale = [path for path, stamp in present.items() if indexed.get(path) != stamp or path in forced]
        changes = [(path, present.get(path)) for path in [*gone, *sorted(stale)]]
        with self._progress(len(changes)) as advance:
            unread = self._writer.apply(changes, advance, forced)
        self._hints.add(unread)  # to be tried again
        added = len(present.keys() - indexed.keys())
        return IndexReport(added=added, changed=len(stale) - added, removed=len(gone))

    def _edited_under_same_stamp(self, present: Stamps, indexed: Stamps) -> set[str]:
        """Find the notes that were seen being written, and that changed though their stamps did not."""
        edited = set()
        for path in self._written & present.keys():
            if indexed.get(path) == present[path] and self._writer.differs(path):
                edited.add(path)
        return edited

    def _present(self, hinted: set[str]) -> Stamps:
        """Stamp the notes at or below the hinted paths, except those that Obsidian excludes."""
        present: Stamps = {}
        for path in hinted:
            present |= self._root.scan(path)
        if is_excluded := exclusion_test(self._root.path):
            return {path: stamp for path, stamp in present.items() if not is_excluded(path)}
        return present


def _paths_with(snapshot: Snapshot, texts: Iterable[str]) -> set[str]:
    """Find the notes with a passage that has all the words of one of the texts."""
    found: set[int] = set()
    for text in texts:
        having = [set(snapshot.counts(TEXT, term)) for term in required_terms(search_form(text))]
        if having:
            found |= set.intersection(*having)
    return {snapshot.paths[document] for document in found}


def _indexed(snapshot: Snapshot, hinted: set[str]) -> Stamps:
    """Give the stamps that the index has for the notes at or below the hinted paths."""
    if EVERYTHING in hinted:
        return snapshot.stamps()
    found = {}
    folders = [path for path in hinted if not is_note(path)]
    if folders:
        for path, stamp in snapshot.stamps().items():
            if any(within(path, folder) for folder in folders):
                found[path] = stamp
    for path in hinted:
        stamp = sum(map(snapshot.stamp, snapshot.documents_of(path)))  # only one passage has a stamp
        if stamp:
            found[path] = stamp
    return found
