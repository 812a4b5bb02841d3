"""Reading notes, and writing them in change sets: all or none, with a cause, under a cross-process lock."""

import codecs
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from vaultmem.errors import InputError, StorageError
from vaultmem.storage import causes, files, state
from vaultmem.storage.catalog import Catalog
from vaultmem.storage.edits import Edit
from vaultmem.storage.journal import ChangeRecord, Journal
from vaultmem.storage.parsing import Values, decode, edit_note, parse_note
from vaultmem.storage.root import EVERYTHING, VaultFolder, is_note
from vaultmem.translation import reason_for, tr, tr_stored

if TYPE_CHECKING:
    from filelock import FileLock

MAX_NOTE_BYTES = 500_000
LOCK_SECONDS = 60


@dataclass(slots=True)
class Stamp:
    """The mark of one piece of work, such as an import. The change sets that bear it are undone together."""

    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    is_lasting: bool = False
    """The work goes on for days. Its change sets are listed one by one, and outlive the journal's bound."""
    has_written: bool = False


class ChangeSet:
    """Writes that are staged in memory. Reads through the vault see them at once."""

    def __init__(self, root: VaultFolder, catalog: Catalog) -> None:
        self._root = root
        self._catalog = catalog
        self._before: dict[str, bytes | None] = {}
        self._identities: dict[str, tuple[str, str]] = {}
        self.staged: dict[str, bytes | None] = {}
        self.is_dry_run = False
        self.is_private = False
        """The journal is to keep nothing of what it replaced."""
        self.stamp: Stamp | None = None

    def content(self, path: str) -> bytes | None:
        """Give a file's bytes, as staged. The commit checks the file against what was first read."""
        if path not in self._before:
            self._before[path] = files.read_if_present(self._root.disk_path / path)
        return self.staged.get(path, self._before[path])

    def read(self, path: str) -> str:
        return _decoded(path, self.content(path))

    def put(self, path: str, content: bytes | None) -> None:
        """Stage exact bytes, or with None a deletion."""
        self.content(path)
        self.staged[path] = content
        if not is_note(path):
            return
        old = self._catalog.at(path)
        text = None if content is None else decode(content, "replace")
        self._catalog.stage(path, text)
        note = self._catalog.at(path) or old
        if note:
            self._identities[path] = (note.id or note.of, note.type)

    def write(self, path: str, text: str) -> None:
        """Stage text, keeping the BOM and line ends that the file was saved with."""
        old = self.content(path) or b""
        if b"\r\n" in old[:200]:
            text = text.replace("\n", "\r\n")
        content = text.encode()
        if old.startswith(codecs.BOM_UTF8):
            content = codecs.BOM_UTF8 + content
        was_within_limit = len(old) <= MAX_NOTE_BYTES
        if was_within_limit and len(content) > MAX_NOTE_BYTES:
            raise InputError(
                tr(
                    "That would make {path} larger than {limit} KB.",
                    path=path,
                    limit=MAX_NOTE_BYTES // 1000,
                )
            )
        self.put(path, content)

    def free_path(self, folder: str, name: str) -> str:
        """Find a path for a new note, with a number after the name if that is taken."""
        prefix = f"{folder}/{name}" if folder else name
        path = f"{prefix}.md"
        number = 1
        while self.content(path) is not None:
            number += 1
            path = f"{prefix} {number}.md"
        return path

    def edit(self, path: str, properties: Values, body: Callable[[str], str] | None = None) -> None:
        """Stage a change of some properties, and of the body if a function for it is given."""
        text = self.read(path)
        note = parse_note(text)
        entry = self._catalog.at(path)
        problem = note.problem or (entry.problem if entry else "")
        if problem:
            raise StorageError(
                tr(
                    "{path} cannot be changed while {problem}; mend it in Obsidian.",
                    path=path,
                    problem=tr_stored(problem),
                )
            )
        self.write(path, edit_note(text, properties, body(note.body) if body else None))

    def edits(self) -> list[Edit]:
        """List the edits that committing would make."""
        edits = []
        for path, content in self.staged.items():
            if content != self._before[path]:
                record_id, note_type = self._identities.get(path, ("", ""))
                edits.append(Edit.between(path, record_id, note_type, self._before[path], content))
        return edits


def _decoded(path: str, content: bytes | None) -> str:
    if content is None:
        raise StorageError(tr("{path} was moved or deleted just now; try again.", path=path))
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        raise StorageError(tr("{path} is not saved as UTF-8.", path=path)) from error


class VaultWriter:
    """Reads notes and commits change sets. It is safe to share between threads."""

    def __init__(self, root: VaultFolder, clock: Callable[[], datetime]) -> None:
        self.root = root
        self.clock = clock
        self.journal = Journal(root)
        self.catalog = Catalog(root)
        self._writer = threading.RLock()
        self._file_lock: FileLock | None = None
        self._open: ChangeSet | None = None
        self._collected: dict[int, list[ChangeRecord]] = {}
        """By thread."""
        self.after_commit: Callable[[ChangeSet], None] = lambda _change: None
        """Runs once a change set is on disk, while other writers are still kept out."""
        if self.journal.interrupted:
            with self.locked():
                pass

    @property
    def is_changing(self) -> bool:
        """Tell whether this thread has a change set open. Another's holds the mutex until it is done."""
        with self.catalog.mutex:
            return self._open is not None

    def read(self, path: str) -> str:
        with self.catalog.mutex:
            if self._open:
                return self._open.read(path)
        try:
            return _decoded(path, files.read_if_present(self.root.disk_path / path))
        except OSError as error:
            raise files.unreadable(path, error) from error

    def peek(self, path: str) -> str:
        """Read a file as it is on disk, in whatever encoding. An open change set does not hold on to it."""
        return decode(files.read_or_empty(self.root.disk_path / path, path), "replace")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, having caught up with them and cleared up after any that died."""
        from filelock import FileLock, Timeout  # slow to import, and only writers need it

        self.root.check_present()
        try:
            with self._writer:
                file = state.LOCKS.in_folder(self.root.state, "write")
                self._file_lock = self._file_lock or FileLock(file, timeout=LOCK_SECONDS)
                with self._file_lock.acquire(poll_interval=0.005):
                    if not self._open:
                        news = self.journal.news()
                        self.root.announce([EVERYTHING] if news is None else news)
                        self.root.announce(self.journal.undo_pending())
                    yield
        except Timeout as error:
            raise StorageError(
                tr(
                    "Another process has been writing to the vault for {lock_seconds} s.",
                    lock_seconds=LOCK_SECONDS,
                )
            ) from error
        except UnicodeEncodeError as error:
            raise StorageError(
                tr("This locale cannot spell the note's file name; set PYTHONUTF8=1.")
            ) from error
        except OSError as error:
            reason = reason_for(error)
            raise StorageError(
                tr("The vault cannot be written ({reason}), so nothing was changed.", reason=reason)
            ) from error

    @contextmanager
    def change(self, cause: str) -> Iterator[ChangeSet]:
        """Open a change set, or join the one that this thread has open."""
        with self._writer:
            if self._open:
                yield self._open
                return
            with self.locked(), self.catalog.mutex:
                self._open = change = ChangeSet(self.root, self.catalog)
                committed = False
                try:
                    yield change
                    if not change.is_dry_run:
                        self._commit(change, cause)
                        committed = True
                finally:
                    self._open = None
                    self.catalog.unstage(change.staged, kept=committed)
                    self.root.announce(change.staged)
                if committed:
                    self.after_commit(change)

    @contextmanager
    def collecting_commits(self) -> Iterator[list[ChangeRecord]]:
        """Collect the changes that this thread commits in the block, except private ones. It does not nest."""
        thread = threading.get_ident()
        self._collected[thread] = []
        try:
            yield self._collected[thread]
        finally:
            del self._collected[thread]

    def _commit(self, change: ChangeSet, cause: str) -> None:
        edits = change.edits()
        if not edits:
            return
        code, values = causes.code_and_values(cause)
        stamp = change.stamp or Stamp(name="")
        record = ChangeRecord(
            time=self.clock().replace(microsecond=0),
            cause=str(cause),
            edits=edits,
            code=code,
            values=values,
            stamp=stamp.name,
            is_lasting=stamp.is_lasting,
            continues=stamp.has_written,
        )
        numbered = self.journal.commit(record, change.staged, is_private=change.is_private)
        stamp.has_written = True
        collected = self._collected.get(threading.get_ident())
        if collected is not None and not change.is_private:
            collected.append(numbered)
