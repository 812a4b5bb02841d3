"""The journal of change sets, and the protocol that makes each one all or none.

A change set is first described in `pending`. Its files are then written under temporary names and
renamed into place. Renaming `pending` to the next journal number commits it. Whoever finds a `pending`
while holding the lock undoes what it describes.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from vaultmem.errors import StorageError
from vaultmem.storage import causes, files, state
from vaultmem.storage.edits import Edit, checksum
from vaultmem.storage.parsing import decode
from vaultmem.storage.root import VaultFolder
from vaultmem.translation import marked, tr

MAX_ENTRIES = 5_000
MAX_BYTES = 50_000_000
MAX_LASTING_STAMPS = 5
_ROTATE_EVERY = 100


class ChangeRecord(msgspec.Struct, frozen=True):
    """What the journal keeps of one change set."""

    time: datetime
    cause: str
    """As an English sentence, for showing. What decides anything is `code` and `values`."""
    edits: list[Edit]
    number: int = 0
    code: str = ""
    """The template of the cause, such as `learn from {id}`."""
    values: dict[str, str] = {}
    stamp: str = ""
    """The name of its `Stamp`, if it is a part of a larger piece of work."""
    is_lasting: bool = False
    continues: bool = False
    """An earlier change set has the same stamp."""
    is_purged: bool = False
    """Forgetting has taken edits out of it."""
    group: int = 0
    """What earlier releases wrote for a stamp: the number of the first change set."""

    @property
    def marked_cause(self) -> str:
        """Give the cause in the form that `tr_stored` translates by its code."""
        return marked(self.code, **self.values)

    @property
    def is_whole(self) -> bool:
        return bool(self.edits) and not self.is_purged

    def touches(self, record_id: str) -> bool:
        return any(edit.id == record_id for edit in self.edits)


class Journal:
    """The latest change sets, a file each. Writing methods need the vault's lock."""

    def __init__(self, root: VaultFolder) -> None:
        self._root = root
        self.folder = state.JOURNAL.in_folder(root.state)
        self._pending = state.PENDING_CHANGE.in_folder(root.state)
        # What outlives the bound is kept apart, since `news` relies on numbered files having no gaps.
        self._retained_file = self.folder / "retained"
        self._last = max(self.numbers(), default=0)

    def numbers(self) -> list[int]:
        """List the numbers of the changes within the bound, oldest first."""
        with suppress(FileNotFoundError):
            return sorted(int(name) for name in os.listdir(self.folder) if name.isdigit())
        return []

    def _file(self, number: int) -> Path:
        return self.folder / f"{number:09d}"

    def read(self, number: int) -> ChangeRecord | None:
        return _read_record(self._file(number))

    def changes(self) -> list[ChangeRecord]:
        """List all changes that are kept, oldest first."""
        return self._with_retained(self.numbers())

    def changes_to(self, record_id: str) -> list[ChangeRecord]:
        return [record for record in self.changes() if record.touches(record_id)]

    def _read_each(self, numbers: list[int]) -> list[ChangeRecord]:
        records = [self.read(number) for number in numbers]
        return [record for record in records if record]

    def _with_retained(self, numbers: list[int]) -> list[ChangeRecord]:
        """List the retained changes and those with these numbers. A crash can leave one in both places."""
        records = self._retained() + self._read_each(numbers)
        by_number = {record.number: record for record in records}
        return [by_number[number] for number in sorted(by_number)]

    def _retained(self) -> list[ChangeRecord]:
        try:
            content = files.retry_if_locked(self._retained_file.read_bytes)
            return msgspec.msgpack.decode(content, type=list[ChangeRecord])
        except (FileNotFoundError, msgspec.DecodeError):
            return []

    def _write_retained(self, records: list[ChangeRecord]) -> None:
        if records or self._retained_file.exists():
            files.replace_file(self._retained_file, msgspec.msgpack.encode(records))

    def _write(self, record: ChangeRecord) -> None:
        files.replace_file(self._file(record.number), msgspec.msgpack.encode(record))

    def news(self) -> list[str] | None:
        """List the paths that other processes have changed since the last call. None means unknown."""
        can_follow_on = self._file(self._last).exists() if self._last else not self.numbers()
        if not can_follow_on:
            self._last = max(self.numbers(), default=0)
            return None
        paths: list[str] = []
        is_known = True
        while self._file(self._last + 1).exists():
            self._last += 1
            record = self.read(self._last)
            if record and record.is_whole:
                paths += [edit.path for edit in record.edits]
            else:
                is_known = False
        return paths if is_known else None

    def purge(self, notes: set[str], holds_secret: Callable[[str], bool]) -> None:
        """Empty the changes that touched these notes, by path or id, or could bring the secret back."""

        def must_go(edit: Edit) -> bool:
            if edit.type != "counters" and (edit.path in notes or edit.id in notes):
                return True
            texts = [decode(text, "replace") for text in edit.replaced]
            return any(holds_secret(text) for text in [edit.path, *texts])

        for record in self._read_each(self.numbers()):
            purged = self._purged(record, must_go)
            if purged != record:
                self._write(purged)
        self._write_retained([self._purged(record, must_go) for record in self._retained()])

    def _purged(self, record: ChangeRecord, must_go: Callable[[Edit], bool]) -> ChangeRecord:
        """Give what may stay of a change.

        That is nothing, except where undoing the rest of lasting work needs it: the edits that tell no more
        than the vault does, and the ids of the notes that the work made.
        """
        if not any(must_go(edit) for edit in record.edits):
            return record
        staying = []
        if record.is_lasting or record.code in causes.UPKEEP:
            for edit in record.edits:
                is_present = (self._root.disk_path / edit.path).exists()
                if is_present and not any(edit.replaced) and not must_go(edit):
                    staying.append(edit)
                elif record.is_lasting and edit.id and not edit.before:
                    staying.append(edit.anonymous())
        return msgspec.structs.replace(record, edits=staying, is_purged=True)

    def commit(
        self, change: ChangeRecord, contents: dict[str, bytes | None], *, is_private: bool
    ) -> ChangeRecord:
        """Write the files of a change set and number it. Of a private one, no edit is kept."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        record = msgspec.structs.replace(change, number=self._last + 1)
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
        return record

    def _commit_privately(self, record: ChangeRecord) -> None:
        self._write(msgspec.structs.replace(record, edits=[]))
        try:
            files.remove(self._pending)
        except OSError:  # it still has the text, so the change must not count as done
            files.remove(self._file(record.number))
            raise

    def _apply(self, edits: list[Edit], contents: dict[str, bytes | None]) -> None:
        # All content is on disk before the first rename, so a full disk stops us while nothing has changed.
        for edit in edits:
            file = self._root.disk_path / edit.path
            content = contents[edit.path]
            if content is not None:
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
        """Flush the folders of the edited files, and remove those that are left empty."""
        touched = [self._root.disk_path / edit.path for edit in edits]
        for folder in {file.parent for file in touched}:
            files.flush_folder(folder)
        lost_a_file = {file.parent for file in touched if not file.exists()}
        for folder in lost_a_file - {self._root.disk_path}:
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
        is_uncommitted = record is not None and not self._file(record.number).exists()
        edits = record.edits if record and is_uncommitted else []
        for edit in edits:
            self._put_back(edit)
        self._settle_folders(edits)
        files.remove(self._pending)
        return [edit.path for edit in edits]

    def _put_back(self, edit: Edit) -> None:
        file = self._root.disk_path / edit.path
        temporary = file.with_name(edit.temporary)
        if temporary.exists():
            files.remove(temporary)
        content = files.read_if_present(file)
        if checksum(content) != edit.after:
            return
        earlier = edit.reverse(content)
        if earlier is None:
            files.remove(file)
            return
        self._make_folders(file.parent)  # the change may have emptied it
        files.write_new(temporary, earlier, like=file)
        files.rename(temporary, file)

    def _rotate(self) -> None:
        """Drop the changes that are past the bound, except what undoing lasting work needs."""
        expired = self._past_the_bound()
        if not expired:
            return
        needed = _needed_for_lasting_work(self._with_retained(expired))
        if needed != self._retained():
            self._write_retained(needed)
        for number in expired:
            files.remove(self._file(number))

    def _past_the_bound(self) -> list[int]:
        """List the numbers that are too old to keep, oldest first. The latest stays, however large."""
        numbers = self.numbers()
        size = 0
        for age, number in enumerate(reversed(numbers)):
            size += self._file(number).stat().st_size
            if age > 0 and (age >= MAX_ENTRIES or size > MAX_BYTES):
                return numbers[: len(numbers) - age]
        return []


def _needed_for_lasting_work(records: list[ChangeRecord]) -> list[ChangeRecord]:
    """Pick the changes of the latest lasting stamps, and the upkeep that their notes have had since."""
    stamps = list(dict.fromkeys(record.stamp for record in records if record.is_lasting))
    latest = stamps[-MAX_LASTING_STAMPS:]
    needed = []
    paths: set[str] = set()
    for record in records:
        if record.stamp in latest:
            needed.append(record)
            paths.update(edit.path for edit in record.edits if edit.type != "session")
        elif record.code in causes.UPKEEP and any(edit.path in paths for edit in record.edits):
            needed.append(record)
    return needed


def _read_record(file: Path) -> ChangeRecord | None:
    try:
        record = msgspec.msgpack.decode(files.retry_if_locked(file.read_bytes), type=ChangeRecord)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return record if record.code else _in_present_form(record)


def _in_present_form(record: ChangeRecord) -> ChangeRecord:
    """Give a record of an earlier release its code and its stamp."""
    code, values = causes.read_old_sentence(record.cause)
    record = msgspec.structs.replace(record, code=code, values=values)
    if not record.group:
        return record
    return msgspec.structs.replace(
        record, stamp=f"group {record.group}", continues=record.number != record.group
    )
