"""Which notes are ours, wherever they have been moved, and what their properties say.

A cache: each entry is checked against its file's stamp, and the whole can be deleted at any time.
"""

import itertools
import os
import threading
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar, cast

from vaultmem.errors import StorageError
from vaultmem.storage import files
from vaultmem.storage.catalog_file import CatalogFile
from vaultmem.storage.following import Backlog, Following
from vaultmem.storage.names import comparable
from vaultmem.storage.note_info import NoteInfo as NoteInfo
from vaultmem.storage.note_info import highest_numbers, name_key
from vaultmem.storage.parsing import parse_note
from vaultmem.storage.recognition import UNFINISHED_MERGE, entry_from, note_info, read_if_ours
from vaultmem.storage.root import EVERYTHING, Stamps, VaultFolder, is_note, within

T = TypeVar("T")
F = TypeVar("F", bound=Following)

RETRY_SECONDS = 1.0
MAX_UNSAVED = 100  # changed notes; with more, the next start would be slow
NOTES_FOR_EACH_UNSAVED = 200  # reading one note again costs about as much as saving so many

BULKY_TYPES = ("session", "original")  # their bodies are read on demand
_STAGED = 0  # no file has this stamp, so the note is read again once it is on disk


class Catalog:
    """Our notes by path, id, type and name. Each look-up first reads what was announced as changed."""

    def __init__(self, root: VaultFolder) -> None:
        self.mutex = threading.RLock()
        self._root = root
        self._hints = root.subscribe()
        self._has_staged = False
        self._unsaved = 0
        self._has_lost_a_note = False
        self._file = CatalogFile(root)
        self._file_stamp = self._file.stamp()
        saved = self._file.load()
        self._stamps: Stamps = saved.stamps
        self._entries = saved.entries
        self._aliases = saved.aliases
        self._highest = saved.highest
        self._checksums: dict[str, int] = {}
        self._unread: dict[str, StorageError] = {}
        self._retry_time = 0.0
        self._others_in: dict[str, list[str]] = {}
        self._others_by_name: dict[str, list[str]] | None = None
        self._groups: dict[str, defaultdict[str, dict[str, NoteInfo]]] = {}
        """By an attribute of the entries, its value, and path. Each attribute's are made on first use."""
        self._holders = Counter(map(attrgetter("identity"), self._entries.values()))
        self._doubled = {name for name, count in self._holders.items() if count > 1 and name}
        self._derived: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
        self._kept: dict[Any, Any] = {}
        self._backlogs: defaultdict[str, dict[Any, Backlog[Any]]] = defaultdict(dict)

    def of_type(self, *types: str) -> list[NoteInfo]:
        return [note for name in types for note in self._group("type", name)]

    def derived(self, note_type: str, build: Callable[[list[NoteInfo]], T]) -> T:
        """Give `build` of a type's entries, computed again only when one of them has changed."""
        with self.mutex:
            self.catch_up()
            if build not in self._derived[note_type]:
                self._derived[note_type][build] = build(self.of_type(note_type))
            return cast(T, self._derived[note_type][build])

    def following(self, note_type: str, make: Callable[[], F]) -> F:
        """Give the one `make()` for a type, once it has been told which entries have gone and come.

        It changes in place, so hold the mutex while reading it.
        """
        with self.mutex:
            self.catch_up()
            backlogs = self._backlogs[note_type]
            if make not in backlogs:
                backlogs[make] = Backlog(make(), self.of_type(note_type))
            backlog: Backlog[F] = backlogs[make]
            try:
                backlog.deliver()
            except BaseException:
                backlogs.pop(make, None)  # it may be half done
                raise
            return backlog.value

    def kept(self, make: Callable[[], T]) -> T:
        """Give the one `make()` of this catalog, for a value that keeps itself up to date."""
        with self.mutex:
            if make not in self._kept:
                self._kept[make] = make()
            return cast(T, self._kept[make])

    def holding(self, record_id: str) -> list[NoteInfo]:
        """List the notes that have an id. Normally there is one; sync conflicts and copies make more."""
        return self._group("id", record_id)

    def belonging_to(self, record_id: str) -> list[NoteInfo]:
        """List the notes whose `of` is this id, by their part numbers."""
        return sorted(self._group("of", record_id), key=lambda note: note.number("part"))

    def from_source(self, source: str) -> list[NoteInfo]:
        """List the notes made from something outside the vault, such as a host's session."""
        return self._group("source", source)

    def named(self, name: str) -> list[NoteInfo]:
        """List our notes with this file name, in any folder."""
        return self._group("name", name_key(name))

    def at(self, path: str) -> NoteInfo | None:
        with self.mutex:
            self.catch_up()
            return self._entries.get(path)

    def entries(self) -> list[NoteInfo]:
        with self.mutex:
            self.catch_up()
            return list(self._entries.values())

    def paths(self) -> list[str]:
        """List the path of every note, the person's own too."""
        with self.mutex:
            self.catch_up()
            return list(self._stamps)

    def unread(self) -> dict[str, StorageError]:
        """List the notes that cannot be opened, and why. What is known of them may be out of date."""
        with self.mutex:
            self._retry_time = 0
            self.catch_up()
            return {path: self._unread[path] for path in sorted(self._unread)}

    def others_in(self, folder: str) -> list[str]:
        """List the notes below a folder that are not ours."""
        prefix = folder + "/" if folder else ""
        with self.mutex:
            self.catch_up()
            if prefix not in self._others_in:
                self._others_in[prefix] = [
                    p for p in self._stamps if p.startswith(prefix) and p not in self._entries
                ]
            return list(self._others_in[prefix])

    def others_named(self, name: str) -> list[str]:
        """List the notes that are not ours, and have this file name or alias."""
        with self.mutex:
            self.catch_up()
            if self._others_by_name is None:
                self._others_by_name = {}
                for path in sorted(self._stamps.keys() - self._entries.keys()):
                    if self._stamps[path] == _STAGED:
                        continue  # one of ours, which is being deleted
                    aliases = (comparable(alias.strip()) for alias in self._aliases.get(path, ()))
                    for key in {name_key(path), *aliases}:
                        self._others_by_name.setdefault(key, []).append(path)
            return list(self._others_by_name.get(comparable(name), ()))

    def doubled(self) -> list[list[NoteInfo]]:
        """List each group of notes that stand for the same thing, as sync conflicts and copies do."""
        with self.mutex:
            self.catch_up()
            return [self._group("identity", name) for name in sorted(self._doubled)]

    def half_merged(self) -> list[NoteInfo]:
        """List the notes that have conflict markers or doubled properties."""
        return self._group("problem", UNFINISHED_MERGE)

    def in_scope(self, scope: str) -> list[NoteInfo]:
        return self._group("scope", scope)

    def highest(self, series: str, block: int = 0) -> int:
        """Give the highest number of a series that a note was seen to have, in one machine's block."""
        with self.mutex:
            self.catch_up()
            return self._highest.get((series, block), 0)

    def _group(self, attribute: str, value: str) -> list[NoteInfo]:
        with self.mutex:
            self.catch_up()
            if attribute not in self._groups:
                self._groups[attribute] = _grouped(self._entries.values(), attribute)
            return list(self._groups[attribute].get(value, {}).values())

    def catch_up(self) -> None:
        """Read what was announced as changed, and now and then try the unread notes again."""
        with self.mutex:
            if self._unread and time.monotonic() > self._retry_time:
                self._hints.add(self._unread)
            if self._hints:
                hinted = self._hints.take()
                try:
                    self.refresh(hinted, written=hinted)
                except BaseException:
                    self._hints.add(hinted)
                    raise

    def refresh(self, paths: Iterable[str], written: Collection[str] = ()) -> None:
        """Compare files or folders with the disk. Notes staged by an open change set are left alone.

        Those that were reported as `written` are read even if their stamps are as they were.
        """
        with self.mutex:
            should_save = self._read_changes(paths, written)
            if should_save and not self._has_staged:
                self._write()

    def _read_changes(self, paths: Iterable[str], written: Collection[str]) -> bool:
        """Read the notes that have changed. Tell whether the catalog's file should be written at once."""
        should_save = False
        for under in paths:
            for path, stamp in self._stamps_to_check(under, written).items():
                known = self._stamps.get(path)
                is_in_doubt = path in self._unread or (stamp is not None and path in written)
                is_staged = self._has_staged and known == _STAGED
                if is_staged or (known == stamp and not is_in_doubt):
                    continue
                before = self._entries.get(path)
                self._reread(path, stamp)
                if known == stamp and self._entries.get(path) is not before:
                    should_save = True  # no other process could tell from the stamp
            if under == EVERYTHING and self._unsaved > MAX_UNSAVED:
                should_save = True
        return should_save

    def _stamps_to_check(self, under: str, written: Collection[str]) -> dict[str, int | None]:
        """Stamp the notes at or below a path that may have changed. One that was known and is gone has None."""
        on_disk = self._root.scan(under)
        if is_note(under):
            return {under: None, **on_disk}
        known = self._stamps
        stamps: dict[str, int | None] = {
            path: stamp
            for path, stamp in on_disk.items()
            if known.get(path) != stamp or path in written or path in self._unread
        }
        gone = (path for path in itertools.filterfalse(on_disk.__contains__, known) if within(path, under))
        return stamps | dict.fromkeys(gone)

    def _reread(self, path: str, stamp: int | None) -> None:
        """Read a note again, or drop it if it has no stamp. One that cannot be read keeps its old entry."""
        is_patient = not self._unread  # one wait in vain is enough
        self._unread.pop(path, None)
        if stamp is None:
            self._has_lost_a_note |= path in self._stamps  # so that a deleted note's text does not stay
            self._checksums.pop(path, None)
            self._aliases.pop(path, None)
            self._put(path, None, None)
            return
        read = partial(read_if_ours, self._root.disk_path / path)
        try:
            content, aliases = files.retry_if_locked(read) if is_patient else read()
        except OSError as error:  # on Windows, the program that is saving it may let nobody else in
            self._unread[path] = files.unreadable(path, error)
            self._retry_time = time.monotonic() + RETRY_SECONDS
            return
        checksum = zlib.crc32(content or "\n".join(aliases).encode(errors="replace"))
        if stamp == self._stamps.get(path) and checksum == self._checksums.get(path):
            return
        self._unsaved += 1
        self._checksums[path] = checksum
        if aliases:
            self._aliases[path] = aliases
        else:
            self._aliases.pop(path, None)
        note = entry_from(path, content) if content else None
        if note:
            note.mark = zlib.crc32(os.fsencode(path)) << 32 | checksum
            note.find_saved_view = self._file.view
        self._put(path, stamp, note)

    def stage(self, path: str, text: str | None) -> None:
        """Show a write that is not on disk yet, to the thread that holds the mutex for its change set."""
        self._has_staged = True
        self._put(path, _STAGED, note_info(path, parse_note(text)) if text else None)

    def is_staged(self, path: str) -> bool:
        with self.mutex:
            return self._has_staged and self._stamps.get(path) == _STAGED

    def unstage(self, paths: Iterable[str], *, kept: bool) -> None:
        """End a change set: its paths are read from the disk again.

        Unless it was `kept`, its ids no longer count.
        """
        self._has_staged = False
        self._hints.add(paths)
        if not kept:
            on_disk = (note for note in self._entries.values() if self._stamps[note.path] != _STAGED)
            self._highest = highest_numbers(on_disk)

    def _put(self, path: str, stamp: int | None, note: NoteInfo | None) -> None:
        """Replace what is known of a path. It has no stamp if it is gone, and no note if it is not ours."""
        was_other = path in self._stamps and path not in self._entries
        if was_other or not note:
            self._others_by_name = None
            self._others_in = {
                prefix: found for prefix, found in self._others_in.items() if not path.startswith(prefix)
            }
        if old := self._entries.get(path):
            self._remove_entry(old)
        if stamp is None:
            self._stamps.pop(path, None)
            return
        self._stamps[path] = stamp
        if note:
            self._add_entry(note)

    def _remove_entry(self, note: NoteInfo) -> None:
        del self._entries[note.path]
        for backlog in self._backlogs[note.type].values():
            backlog.note_gone(note)
        self._derived.pop(note.type, None)
        for attribute, groups in self._groups.items():
            if value := getattr(note, attribute):
                del groups[value][note.path]
        self._holders[note.identity] -= 1
        if self._holders[note.identity] < 2:
            self._doubled.discard(note.identity)

    def _add_entry(self, note: NoteInfo) -> None:
        if note.type in BULKY_TYPES:
            note.drop_body()
        self._entries[note.path] = note
        for backlog in self._backlogs[note.type].values():
            backlog.note_come(note)
        self._derived.pop(note.type, None)
        for attribute, groups in self._groups.items():
            if value := getattr(note, attribute):
                groups[value][note.path] = note
        self._holders[note.identity] += 1
        if note.identity and self._holders[note.identity] > 1:
            self._doubled.add(note.identity)
        for key, number in highest_numbers([note]).items():
            self._highest[key] = max(self._highest.get(key, 0), number)

    def save(self) -> None:
        """Write the cache, unless the next process would sooner redo the little that it lacks."""
        with self.mutex:
            stamp = self._file.stamp()
            lacking = self._unsaved + sum(map(attrgetter("has_unsaved_view"), self._entries.values()))
            lacks_little = (
                lacking <= len(self._stamps) // NOTES_FOR_EACH_UNSAVED and not self._has_lost_a_note
            )
            if lacks_little and (stamp or not self._stamps):
                return
            self._write()

    def _write(self) -> None:
        stamp = self._file.stamp()
        # Another process may have forgotten something that is still here. It then deleted the file.
        if not stamp or stamp != self._file_stamp:
            try:
                self._read_changes([EVERYTHING], ())
            except StorageError:  # the vault may be gone
                return
        self._file.save(self._stamps, self._entries.values(), self._aliases)
        self._file_stamp = self._file.stamp()
        self._unsaved = 0
        self._has_lost_a_note = False


def _grouped(notes: Iterable[NoteInfo], attribute: str) -> defaultdict[str, dict[str, NoteInfo]]:
    groups: defaultdict[str, dict[str, NoteInfo]] = defaultdict(dict)
    value_of = attrgetter(attribute)
    for note in filter(value_of, notes):
        groups[value_of(note)][note.path] = note
    return groups
