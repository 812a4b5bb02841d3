"""Which notes are ours, wherever they have been moved, and what their properties say.

A cache: each entry is checked against its file's stamp, and the whole can be deleted at any time.
"""

import marshal
import re
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from vaultmem.errors import StorageError
from vaultmem.storage import files, ids, state
from vaultmem.storage.links import as_wikilinks
from vaultmem.storage.markdown import conflict_sides
from vaultmem.storage.names import comparable
from vaultmem.storage.parsing import Note, Properties, decode, list_of, parse_note, text_of
from vaultmem.storage.root import EVERYTHING, Stamps, VaultFolder, is_note, within
from vaultmem.text import encoding_of
from vaultmem.translation import marked

T = TypeVar("T")

CACHE_VERSION = 3
UNFINISHED_MERGE = marked("it has the marks of an unfinished merge")
LINK_PROPERTIES = ("sources", "supersedes", "superseded_by", "follows", "about")
MAX_READ_BYTES = 5_000_000
RETRY_SECONDS = 1.0
MAX_UNSAVED = 100  # changed notes; with more, the next start would be slow

BULKY_TYPES = ("session", "original")  # their bodies are read on demand
_MARK = re.compile(r"""\A\s*---.*?["']?vaultmem["']?[ \t]*:""", re.DOTALL | re.ASCII)
_HEAD_BYTES = 16_384
_STAGED = 0  # no file has this stamp, so the note is read again once it is on disk


@dataclass(eq=False, slots=True)
class NoteInfo:
    """One of our notes. A changed note gets a new entry."""

    path: str
    properties: Properties
    body: str
    problem: str
    type: str = field(init=False)
    id: str = field(init=False)
    of: str = field(init=False)
    _views: dict[Any, Any] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.type = self.text("vaultmem").lower()
        self.id, self.of = (str(ids.numbered(self.text(key)) or "") for key in ("id", "of"))

    def text(self, key: str) -> str:
        return text_of(self.properties.get(key)).strip()

    @property
    def identity(self) -> str:
        """What no other note should also be. Empty if it has none yet."""
        if self.id or self.of:
            return self.id or f"{self.type} {self.of} {self.number('part')}"
        return (
            ""
            if self.type in ("memory", "wording")
            else f"{self.type} {self.text('scope')} {self.text('block')}"
        )

    def items(self, key: str) -> list[str]:
        return list_of(self.properties.get(key))

    def number(self, key: str, default: int = 0) -> int:
        value = self.text(key)
        return int(value) if re.fullmatch("[0-9]{1,15}", value) else default

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def view(self, build: Callable[["NoteInfo"], T]) -> T:
        """`build(self)`, computed once for this version of the note."""
        if build not in self._views:
            self._views[build] = build(self)
        return cast(T, self._views[build])


def _with_wikilinks(properties: Properties) -> Properties:
    linking = {key: properties[key] for key in LINK_PROPERTIES if properties.get(key)}
    return properties | {
        key: list(map(as_wikilinks, value)) if isinstance(value, list) else as_wikilinks(value or "")
        for key, value in linking.items()
    }


def note_info(path: str, note: Note) -> NoteInfo | None:
    """A note is ours by its `vaultmem` property, even when the block around that is damaged."""
    if "vaultmem" in note.properties:
        problem = UNFINISHED_MERGE if conflict_sides(note.body) else ""
        return NoteInfo(path, _with_wikilinks(note.properties), note.body, problem)
    opening = re.match(r"\s*---[ \t]*\n((?:(?!---).+\n?|\n(?=[\w-]+:))*)", note.body[:_HEAD_BYTES])
    if note.properties or not opening:
        return None
    lines = re.findall(r"""^(\w+): *["']?([^"'\n]*)""", opening[1], re.MULTILINE)
    # Where a merge doubled a line, the higher number comes last and wins: counters must never go back.
    salvaged: Properties = dict(sorted(lines, key=lambda line: (len(line[1]), line[1])))
    problem = UNFINISHED_MERGE if conflict_sides(note.body) else note.problem
    problem = problem or marked("its frontmatter is not closed, or does not start on the first line")
    return NoteInfo(path, salvaged, "", problem) if "vaultmem" in salvaged else None


class Catalog:
    def __init__(self, root: VaultFolder) -> None:
        self.mutex = threading.RLock()
        self._root = root
        self._hints = root.subscribe()
        self._has_staged = False
        self._unsaved = 0
        self._stamps: Stamps = {}
        self._checksums: dict[str, int] = {}
        self._unread: dict[str, StorageError] = {}
        self._retry_time = 0.0
        self._entries: dict[str, NoteInfo] = {}
        self._others_in: dict[str, list[str]] = {}
        self._groups: defaultdict[tuple[str, str], dict[str, NoteInfo]] = defaultdict(dict)
        self._highest: dict[tuple[str, int], int] = {}
        self._doubled: set[str] = set()
        self._derived: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
        self._load()

    def of_type(self, *types: str) -> list[NoteInfo]:
        return [note for name in types for note in self._group("type", name)]

    def derived(self, note_type: str, build: Callable[[list[NoteInfo]], T]) -> T:
        """`build` of a type's entries, computed again only when one of them has changed."""
        with self.mutex:
            self.catch_up()
            if build not in self._derived[note_type]:
                self._derived[note_type][build] = build(self.of_type(note_type))
            return cast(T, self._derived[note_type][build])

    def holding(self, record_id: str) -> list[NoteInfo]:
        """Normally one note; sync conflicts and copies make more."""
        return self._group("id", record_id)

    def belonging_to(self, record_id: str) -> list[NoteInfo]:
        return sorted(self._group("of", record_id), key=lambda note: note.number("part"))

    def from_source(self, source: str) -> list[NoteInfo]:
        """The notes made from something outside the vault, such as a host's session."""
        return self._group("source", source)

    def named(self, name: str) -> list[NoteInfo]:
        return self._group("name", comparable(name.rpartition("/")[2]).removesuffix(".md"))

    def at(self, path: str) -> NoteInfo | None:
        with self.mutex:
            self.catch_up()
            return self._entries.get(path)

    def entries(self) -> list[NoteInfo]:
        with self.mutex:
            self.catch_up()
            return list(self._entries.values())

    def paths(self) -> list[str]:
        """Of every note, the person's own too."""
        with self.mutex:
            self.catch_up()
            return list(self._stamps)

    def unread(self) -> dict[str, StorageError]:
        """The notes that could not be opened, and why. What is known of them, if anything, may be out of date."""
        with self.mutex:
            self._retry_time = 0
            self.catch_up()
            return {path: self._unread[path] for path in sorted(self._unread)}

    def others_in(self, folder: str) -> list[str]:
        """The notes below a folder that are not ours."""
        prefix = folder and folder + "/"
        with self.mutex:
            self.catch_up()
            if prefix not in self._others_in:
                self._others_in[prefix] = [
                    p for p in self._stamps if p.startswith(prefix) and p not in self._entries
                ]
            return list(self._others_in[prefix])

    def doubled(self) -> list[list[NoteInfo]]:
        """Each group of notes that stand for the same thing, as sync conflicts and copies do."""
        with self.mutex:
            self.catch_up()
            return [self._group("identity", name) for name in sorted(self._doubled)]

    def half_merged(self) -> list[NoteInfo]:
        return self._group("problem", UNFINISHED_MERGE)

    def in_scope(self, scope: str) -> list[NoteInfo]:
        return self._group("scope", scope)

    def highest(self, series: str, block: int = 0) -> int:
        with self.mutex:
            self.catch_up()
            return self._highest.get((series, block), 0)

    def _group(self, kind: str, value: str) -> list[NoteInfo]:
        with self.mutex:
            self.catch_up()
            return list(self._groups.get((kind, value), {}).values())

    def catch_up(self) -> None:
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

    def refresh(self, paths: Iterable[str], written: Container[str] = ()) -> None:
        """Compare files or folders with the disk. Notes staged by an open change set are left alone.

        Those that were reported as `written` are read even if their stamps are as they were.
        """
        with self.mutex:
            should_save = False
            for under in paths:
                for path, stamp in self._stamps_on_disk(under).items():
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
            if should_save and not self._has_staged:
                self.save()

    def _stamps_on_disk(self, under: str) -> dict[str, int | None]:
        """Stamp the notes at or below a path. One that was known and is gone has None."""
        stamps: dict[str, int | None] = dict(self._root.scan(under))
        known = [under] if is_note(under) else [path for path in self._stamps if within(path, under)]
        for path in known:
            stamps.setdefault(path, None)
        return stamps

    def _reread(self, path: str, stamp: int | None) -> None:
        is_patient = not self._unread  # one wait in vain is enough
        self._unread.pop(path, None)
        if stamp is None:
            self._unsaved += 1
            self._checksums.pop(path, None)
            self._put(path, None, None)
            return

        def opening() -> BinaryIO:
            return (self._root.disk_path / path).open("rb")

        try:
            with files.retry_if_locked(opening) if is_patient else opening() as stream:
                content = stream.read(_HEAD_BYTES)
                is_marked = _MARK.match(content.decode(encoding_of(content), "replace"))
                content = content + stream.read(MAX_READ_BYTES) if is_marked else b""
        except OSError as error:  # on Windows, the program that is saving it may let nobody else in
            self._unread[path] = files.unreadable(path, error)
            self._retry_time = time.monotonic() + RETRY_SECONDS
            return
        checksum = zlib.crc32(content)
        if (stamp, checksum) == (self._stamps.get(path), self._checksums.get(path)):
            return
        self._unsaved += 1
        self._checksums[path] = checksum
        try:
            note = note_info(path, parse_note(decode(content))) if content else None
        except UnicodeDecodeError:
            note = note_info(path, Note(body=decode(content, "replace")))
            if note:
                note.problem = marked("it is not saved as UTF-8")
        self._put(path, stamp, note)

    def stage(self, path: str, text: str | None) -> None:
        """Show a write that is not on disk yet, to the thread that holds the mutex for its change set."""
        self._has_staged = True
        self._put(path, _STAGED, note_info(path, parse_note(text)) if text else None)

    def unstage(self, paths: Iterable[str], *, kept: bool) -> None:
        self._has_staged = False
        self._hints.add(paths)
        if not kept:
            self._highest.clear()
            for note in self._entries.values():
                if self._stamps[note.path] != _STAGED:
                    self._count(note)

    def _put(self, path: str, stamp: int | None, note: NoteInfo | None) -> None:
        self._others_in = {
            prefix: found for prefix, found in self._others_in.items() if not path.startswith(prefix)
        }
        if old := self._entries.pop(path, None):
            self._derived.pop(old.type, None)
            for key in _group_keys(old):
                del self._groups[key][path]
            if len(self._groups["identity", old.identity]) < 2:
                self._doubled.discard(old.identity)
        if stamp is None:
            self._stamps.pop(path, None)
            return
        self._stamps[path] = stamp
        if note:
            if note.type in BULKY_TYPES:
                note.body = ""
            self._entries[path] = note
            self._derived.pop(note.type, None)
            for key in _group_keys(note):
                self._groups[key][path] = note
            if len(self._groups["identity", note.identity]) > 1:
                self._doubled.add(note.identity)
            self._count(note)

    def _count(self, note: NoteInfo) -> None:
        if held := ids.numbered(note.id or note.of):
            key = held.series, ids.block_of(held.number)
            self._highest[key] = max(self._highest.get(key, 0), held.number)

    @property
    def _cache_file(self) -> Path:
        return state.CATALOG.in_folder(self._root.state, CACHE_VERSION)

    def _load(self) -> None:
        with suppress(OSError, EOFError, ValueError, TypeError, KeyError, AttributeError):
            stamps, rows = marshal.loads(self._cache_file.read_bytes())
            loaded = [(stamps[row[0]], NoteInfo(*row)) for row in rows]
            self._stamps = dict(stamps)
            for stamp, note in loaded:
                self._put(note.path, stamp, note)

    def save(self) -> None:
        with self.mutex:
            if self._unsaved:
                rows = [(e.path, e.properties, e.body, e.problem) for e in self._entries.values()]
                with suppress(OSError):
                    files.replace_file(self._cache_file, marshal.dumps((self._stamps, rows)))
                self._unsaved = 0


def _group_keys(note: NoteInfo) -> list[tuple[str, str]]:
    name = comparable(note.path.rpartition("/")[2]).removesuffix(".md")
    values = {"type": note.type, "id": note.id, "of": note.of, "source": note.text("source"), "name": name}
    values |= {"identity": note.identity, "problem": note.problem, "scope": note.text("scope")}
    return [(kind, value) for kind, value in values.items() if value]
