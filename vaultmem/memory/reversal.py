"""Putting notes back as they were before some change sets. Every undo does it this way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from vaultmem.errors import StorageError
from vaultmem.memory import lifecycle, strength
from vaultmem.notes import ledger, memories, observations
from vaultmem.notes.store import NoteStore
from vaultmem.storage import causes, files, ids
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.edits import Edit, checksum
from vaultmem.storage.journal import ChangeRecord
from vaultmem.storage.links import stem
from vaultmem.translation import tr


class ChangedSinceError(StorageError):
    """A note cannot be put back, because that would lose what was done to it afterwards."""


class _Step(NamedTuple):
    record: ChangeRecord
    edit: Edit


def undoable_edits(record: ChangeRecord) -> list[Edit]:
    """List the edits that undoing a change takes back. Ids are never given back, and pages are shared."""
    spared = ["counters", "subject"]
    if record.code in causes.LEARNING:
        spared.append("session")  # how far it was read stays, or the same would be learned again
    return [edit for edit in record.edits if edit.type not in spared]


class Reversal:
    """The way back from some changes, note by note. It is made and used under the vault's lock."""

    def __init__(
        self,
        store: NoteStore,
        records: list[ChangeRecord],
        only: Callable[[Edit], bool] = lambda _edit: True,
    ) -> None:
        self._store = store
        journal = store.writer.journal.changes()
        renamings = _renamings(journal)
        new_paths = {old_path: step.edit.path for old_path, step in renamings.items()}
        self._journalled = _by_path([*_steps_of(journal), *renamings.values()], new_paths)
        self._new_paths = new_paths

        wanted = []
        for record in records:
            wanted += [_Step(record, edit) for edit in undoable_edits(record) if only(edit)]
        written = _by_path(wanted, new_paths)
        self._steps: dict[str, list[_Step]] = {}
        """By the path that each note has now, newest first."""
        for path, steps in written.items():
            present = self._present_path(path, steps[0].edit)
            # If the changes themselves moved the note, each of its paths is put back by itself.
            self._steps[path if present in written else present] = steps

    @property
    def first_edits(self) -> dict[str, Edit]:
        """Give the first edit of each note, by its present path. One with no `before` added the note."""
        return {path: steps[-1].edit for path, steps in self._steps.items()}

    def _present_path(self, path: str, edit: Edit) -> str:
        """Find a note by its id, if the person has moved it or forgetting has taken its path."""
        if edit.is_anonymous and edit.type == "observations":
            notes = observations.notes_of(self._store, edit.id)
            return notes[0].path if notes else path
        if edit.type not in ("memory", "ledger") or not edit.after:
            return path
        if (self._store.root.disk_path / path).exists():
            return path
        holders = self._store.catalog.holding(edit.id)
        return holders[0].path if len(holders) == 1 else path

    def _on_disk(self, path: str) -> bytes | None:
        return files.read_if_present(self._store.root.disk_path / path)

    def sizes(self) -> dict[str, int]:
        """Check every note, and give the present size of each that is not yet as it was.

        Raises `ChangedSinceError` for the first that cannot be put back.
        """
        sizes = {}
        for path in self._steps:
            content = self._on_disk(path)
            if self._original(path, content) != content:
                sizes[path] = len(content or b"")
        return sizes

    def stage(self, change: ChangeSet, paths: Iterable[str]) -> None:
        """Put these notes back in a change set."""
        for path in paths:
            change.put(path, self._original(path, change.content(path)))

    def spare_changed_notes(self) -> list[str]:
        """Leave out the notes that were changed since, and what belongs with them.

        Returns the ids of the memories that stay, and then the names of the other changed notes.
        """
        changed = {path: edit for path, edit in self.first_edits.items() if self._has_changed(path)}
        for path in changed:
            del self._steps[path]
        staying = self._memories_that_stay({edit.id for edit in changed.values()})
        about = {entry.id: ledger.subject_id(self._store, entry) for entry in ledger.everything(self._store)}
        for path, edit in self.first_edits.items():
            if edit.id in staying or about.get(edit.id) in staying:
                del self._steps[path]
        others = [path for path, edit in changed.items() if edit.type != "memory" and self._on_disk(path)]
        return [*sorted(staying, key=ids.number_of), *map(stem, others)]

    def _has_changed(self, path: str) -> bool:
        try:
            self._original(path, self._on_disk(path))
        except ChangedSinceError:
            return True
        return False

    def _memories_that_stay(self, changed: set[str]) -> set[str]:
        """Find the memories that cannot be put back. The versions of one memory go or stay together."""
        store = self._store
        present = {memory.id: memory for memory in memories.everything(store)}
        reversible = {edit.id for edit in self.first_edits.values()}
        staying = changed & present.keys()
        added = {edit.id for edit in self.first_edits.values() if not edit.before}
        for entry in ledger.of_kind(store, memories.MENTION):  # another machine's confirmation
            subject = ledger.subject_id(store, entry)
            if subject in added and subject in present and entry.id not in added:
                staying.add(subject)
        for name in added & present.keys():
            versions = lifecycle.versions(store, present[name]) & present.keys()
            if not versions <= reversible:
                staying.add(name)
        waiting = list(staying)
        while waiting:
            versions = lifecycle.versions(store, present[waiting.pop()]) & present.keys() & reversible
            waiting += versions - staying
            staying |= versions
        return staying

    def _original(self, path: str, content: bytes | None) -> bytes | None:
        """Give what a note held before all of the changes. Those that are undone already are passed."""
        steps = self._steps[path]
        for index, step in enumerate(steps):
            earlier_checksums = {each.edit.before for each in steps[index:]}
            if checksum(content) not in earlier_checksums:
                content = self._before(step, content)
        return content

    def _before(self, step: _Step, content: bytes | None) -> bytes | None:
        """Give what a note held before one change."""
        edit = step.edit
        if edit.is_anonymous and self._is_as_learned(edit):
            return None
        for later in self._passable_after(step):
            if checksum(content) == edit.after:
                break
            if checksum(content) == later.after and later.before and later.after:
                content = later.reverse(content)
        if checksum(content) == edit.after:
            return edit.reverse(content)
        if content and edit.type == "observations" and checksum(content[: edit.size]) == edit.after:
            return _without_observations_of(edit, content)
        raise self._refusal(step, content)

    def _is_as_learned(self, edit: Edit) -> bool:
        """Tell whether a memory shows no sign of a later change. Forgetting has left no checksum to tell by."""
        holders = self._store.catalog.holding(edit.id)
        if edit.type != "memory" or len(holders) != 1:
            return False
        memory = memories.in_full(self._store, holders[0])
        return memory.status == memories.ACTIVE and memory.mentions == 1 and not strength.is_kept(memory)

    def _steps_after(self, step: _Step) -> list[_Step]:
        """List what the journal has for a note after one change, newest first."""
        path = self._new_paths.get(step.edit.path, step.edit.path)
        steps = self._journalled.get(path, [])
        return [each for each in steps if each.record.number > step.record.number]

    def _passable_after(self, step: _Step) -> Iterator[Edit]:
        """List the later edits that an undo looks past: upkeep, and a change together with its undoing."""
        undone = set()
        for record, edit in self._steps_after(step):
            if record.number in undone or record.code in causes.UPKEEP:
                yield edit
            elif record.code in causes.UNDOS and int(record.values["number"]) > step.record.number:
                undone.add(int(record.values["number"]))
                yield edit

    def _refusal(self, step: _Step, content: bytes | None) -> ChangedSinceError:
        present = checksum(content)
        later = [each.record.number for each in self._steps_after(step) if each.edit.after == present]
        if later:
            since = tr("change {later} came after it; undo that first", later=later[0])
        else:
            since = tr("you have edited, moved or deleted it since")
        return ChangedSinceError(
            tr("Nothing was undone, because of {path}: {since}.", path=step.edit.path, since=since)
        )


def _steps_of(records: list[ChangeRecord]) -> list[_Step]:
    return [_Step(record, edit) for record in records for edit in record.edits]


def _renamings(records: list[ChangeRecord]) -> dict[str, _Step]:
    """Find the notes of observations that were named after their session's title, by their old paths.

    The journal has a renaming as a deletion and a new note. Each is given here as one edit of the new path.
    """
    found = {}
    for record in records:
        if record.code != causes.PAGES:
            continue
        edits = [edit for edit in record.edits if edit.type == "observations"]
        deleted = [edit for edit in edits if not edit.after]
        created = [edit for edit in edits if not edit.before]
        for old, new in zip(deleted, created, strict=False):
            whole_note = (0, new.size, old.reverse(None) or b"")
            renaming = msgspec.structs.replace(new, before=old.before, splices=[whole_note])
            found[old.path] = _Step(record, renaming)
    return found


def _by_path(steps: list[_Step], new_paths: dict[str, str]) -> dict[str, list[_Step]]:
    """Group steps by the path of their note, newest first within each."""
    grouped: dict[str, list[_Step]] = defaultdict(list)
    for step in steps:
        grouped[new_paths.get(step.edit.path, step.edit.path)].append(step)
    for group in grouped.values():
        group.sort(key=lambda step: step.record.number, reverse=True)
    return grouped


def _without_observations_of(edit: Edit, content: bytes) -> bytes:
    """Take back an edit of a note of observations, and keep those that were added after it."""
    as_written = content[: edit.size]
    added_since = content[edit.size :]
    heading = as_written[: as_written.find(b"> [!")]
    return (edit.reverse(as_written) or heading) + added_since
