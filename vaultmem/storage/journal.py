"""The journal of change sets, and the protocol that makes each one all or none.

A change set is first described in `pending`. Its files are then written under temporary names and
renamed into place. Renaming `pending` to the next journal number commits it. Whoever finds a `pending`
while holding the lock undoes what it describes.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from vaultmem.errors import StorageError
from vaultmem.storage import files, state
from vaultmem.storage.parsing import decode
from vaultmem.storage.root import VaultFolder
from vaultmem.translation import tr

MAX_ENTRIES = 5_000
MAX_BYTES = 50_000_000
_ROTATE_EVERY = 100


def checksum(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


class Edit(msgspec.Struct, frozen=True):
    """How to get a file's earlier content back from its later one. An append costs only a few bytes."""

    path: str
    id: str
    type: str
    size: int
    before: str
    after: str
    temporary: str
    splices: list[tuple[int, int, bytes]] = []
    """(start, end, replacement) in the later content, in order."""

    @classmethod
    def between(
        cls, path: str, record_id: str, note_type: str, before: bytes | None, after: bytes | None
    ) -> "Edit":
        old, new = before or b"", after or b""
        # Properties and body change independently, so each gets its own splice.
        old_cut, new_cut = old.find(b"\n---", 3) + 1, new.find(b"\n---", 3) + 1
        splices = [_splice(old[:old_cut], new[:new_cut], 0), _splice(old[old_cut:], new[new_cut:], new_cut)]
        checksums = checksum(before), checksum(after)
        return cls(path, record_id, note_type, len(new), *checksums, files.temporary_name(), splices)

    def reverse(self, after: bytes | None) -> bytes | None:
        if not self.before:
            return None
        content = after or b""
        for start, end, replacement in reversed(self.splices):
            content = content[:start] + replacement + content[end:]
        return content


def _splice(old: bytes, new: bytes, offset: int) -> tuple[int, int, bytes]:
    """Whole lines are kept, so that `forget` can recognise text in them."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    head = _shared_lines(old_lines, new_lines)
    tail = _shared_lines(old_lines[head:][::-1], new_lines[head:][::-1])
    start, kept = sum(map(len, new_lines[:head])), sum(map(len, new_lines[len(new_lines) - tail :]))
    return offset + start, offset + len(new) - kept, old[start : len(old) - kept]


def _shared_lines(one: list[bytes], other: list[bytes]) -> int:
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


class ChangeRecord(msgspec.Struct, frozen=True):
    time: datetime
    cause: str
    edits: list[Edit]
    number: int = 0
    group: int = 0
    """Where one piece of work took several change sets, the number of the first."""


class Journal:
    """Writing methods need the vault's lock."""

    def __init__(self, root: VaultFolder) -> None:
        self._root = root
        self.folder = state.JOURNAL.in_folder(root.state)
        self._pending = state.PENDING_CHANGE.in_folder(root.state)
        self._last = max(self.numbers(), default=0)

    def numbers(self) -> list[int]:
        with suppress(FileNotFoundError):
            return sorted(int(name) for name in os.listdir(self.folder) if name.isdigit())
        return []

    @property
    def next_number(self) -> int:
        return self._last + 1

    def _file(self, number: int) -> Path:
        return self.folder / f"{number:09d}"

    def read(self, number: int) -> ChangeRecord | None:
        return _read_record(self._file(number))

    def changes(self) -> list[ChangeRecord]:
        """Oldest first."""
        return [record for number in self.numbers() if (record := self.read(number))]

    def changes_to(self, record_id: str) -> list[ChangeRecord]:
        return [record for record in self.changes() if any(edit.id == record_id for edit in record.edits)]

    def news(self) -> list[str] | None:
        """The paths that other processes have changed since the last call; None if that is not known."""
        if not (self._file(self._last).exists() if self._last else not self.numbers()):
            self._last = max(self.numbers(), default=0)
            return None
        paths: list[str] | None = []
        while self._file(self._last + 1).exists():
            self._last += 1
            record = self.read(self._last)
            is_known = paths is not None and record and record.edits
            paths = [*(paths or ()), *(edit.path for edit in record.edits)] if is_known and record else None
        return paths

    def purge(self, notes: set[str], holds_secret: Callable[[str], bool]) -> None:
        """Empty the changes that touched these notes, by path or id, or could bring the secret back."""
        for record in self.changes():
            for edit in record.edits:
                texts = [edit.path, *(decode(text, "replace") for _, _, text in edit.splices)]
                is_touched = edit.type != "counters" and {edit.path, edit.id} & notes
                if is_touched or any(map(holds_secret, texts)):
                    self._write_emptied(record)
                    break

    def _write_emptied(self, record: ChangeRecord) -> None:
        """What stays of a change that held something forgotten. It names no note, and cannot be undone."""
        emptied = msgspec.structs.replace(record, edits=[])
        files.replace_file(self._file(record.number), msgspec.msgpack.encode(emptied))

    def commit(self, change: ChangeRecord, contents: dict[str, bytes | None], *, is_private: bool) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        record = msgspec.structs.replace(change, number=self.next_number)
        try:
            files.replace_file(self._pending, msgspec.msgpack.encode(record))
            self._apply(record.edits, contents)
            if is_private:
                self._commit_privately(record)
            else:
                files.rename(self._pending, self._file(record.number))
        except BaseException:
            with suppress(OSError):  # else the next writer finishes undoing it
                self.undo_pending()
            raise
        files.flush_folder(self.folder)
        self._last = record.number
        if record.number % _ROTATE_EVERY == 0:
            with suppress(OSError):
                self._rotate()

    def _commit_privately(self, record: ChangeRecord) -> None:
        self._write_emptied(record)
        try:
            files.remove(self._pending)
        except OSError:  # it still has the text, so the change must not count as done
            files.remove(self._file(record.number))
            raise

    def _apply(self, edits: list[Edit], contents: dict[str, bytes | None]) -> None:
        # All content is on disk before the first rename, so a full disk stops us while nothing has changed.
        for edit in edits:
            file = self._root.disk_path / edit.path
            if (content := contents[edit.path]) is not None:
                self._make_folders(file.parent)
                files.write_new(file.with_name(edit.temporary), content, like=file)
        for edit in edits:
            file = self._root.disk_path / edit.path
            if checksum(files.read_if_present(file)) != edit.before:
                raise StorageError(
                    tr("{path} was edited meanwhile, so nothing was changed; try again.", path=edit.path)
                )
            if edit.after:
                files.rename(file.with_name(edit.temporary), file)
            else:
                files.remove(file)
        self._settle_folders(edits)

    def _make_folders(self, folder: Path) -> None:
        if folder == self._root.disk_path:
            self._root.check_present()  # a vault that has vanished is never recreated
        elif not folder.is_dir():
            self._make_folders(folder.parent)
            folder.mkdir(exist_ok=True)
            files.flush_folder(folder.parent)

    def _settle_folders(self, edits: list[Edit]) -> None:
        touched = [self._root.disk_path / edit.path for edit in edits]
        for folder in {file.parent for file in touched}:
            files.flush_folder(folder)
        for folder in {file.parent for file in touched if not file.exists()} - {self._root.disk_path}:
            with suppress(OSError):
                # Look first: on Windows even a refused removal keeps other processes from listing it.
                if not any(folder.iterdir()):
                    folder.rmdir()

    @property
    def interrupted(self) -> bool:
        return self._pending.exists()

    def undo_pending(self) -> list[str]:
        """Put back what an unfinished change set altered, except notes edited since. Returns its paths."""
        if not self.interrupted:
            return []
        self._root.check_present()
        record = _read_record(self._pending)
        edits = record.edits if record and not self._file(record.number).exists() else []
        for edit in edits:
            file = self._root.disk_path / edit.path
            if file.with_name(edit.temporary).exists():
                files.remove(file.with_name(edit.temporary))
            if checksum(content := files.read_if_present(file)) != edit.after:
                continue
            if (earlier := edit.reverse(content)) is None:
                files.remove(file)
            else:
                self._make_folders(file.parent)  # the change may have emptied it
                files.write_new(file.with_name(edit.temporary), earlier, like=file)
                files.rename(file.with_name(edit.temporary), file)
        self._settle_folders(edits)
        files.remove(self._pending)
        return [edit.path for edit in edits]

    def _rotate(self) -> None:
        size = 0
        for age, number in enumerate(reversed(self.numbers())):
            size += self._file(number).stat().st_size
            if age and (age >= MAX_ENTRIES or size > MAX_BYTES):
                files.remove(self._file(number))


def _read_record(file: Path) -> ChangeRecord | None:
    try:
        return msgspec.msgpack.decode(files.retry_if_locked(file.read_bytes), type=ChangeRecord)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
