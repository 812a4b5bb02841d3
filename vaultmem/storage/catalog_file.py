"""The catalog's file, which spares a new process from parsing the notes again.

It has a table of contents, a section with the notes, and one for each saved view, which is read on first use.
"""

import itertools
import marshal
import os
import re
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import IO, Any, NamedTuple

from vaultmem.storage import files, state
from vaultmem.storage.note_info import SAVED_FIELDS, NoteInfo, highest_numbers
from vaultmem.storage.root import Stamps, VaultFolder, stamp_of

CACHE_VERSION = 7
_NOTES = "notes"
_NUMBER_BYTES = 4
_DAMAGE = (OSError, EOFError, ValueError, TypeError, KeyError)
_LIBRARY_FOLDER = re.compile(
    r"(borax|markdown_it_py|opencc|python_dateutil|regex|rjieba|whoosh)-.+\.dist-info"
)
"""The libraries whose results are in saved views: dates, Markdown and terms."""

Table = dict[int, bytes]
"""One view of each note, encoded, by the note's mark."""


class Saved(NamedTuple):
    stamps: Stamps
    entries: dict[str, NoteInfo]
    aliases: dict[str, list[str]]
    highest: dict[tuple[str, int], int]


class CatalogFile:
    """Whatever is missing or damaged is passed over. Other processes may replace the file at any time."""

    def __init__(self, root: VaultFolder) -> None:
        self._path = state.CATALOG.in_folder(root.state, CACHE_VERSION)
        self._conditions = _conditions()
        self._tables: dict[str, Table] = {}

    def stamp(self) -> int:
        """Give the file's stamp, or 0 if there is no file."""
        with suppress(OSError):
            return stamp_of(self._path.stat())
        return 0

    def load(self) -> Saved:
        with suppress(*_DAMAGE):
            stamps, columns, aliases, highest = self._section(_NOTES)
            notes = map(NoteInfo, *columns, itertools.repeat(self.view))
            return Saved(stamps, dict(zip(columns[0], notes, strict=True)), aliases, highest)
        return Saved({}, {}, {}, {})

    def view(self, name: str, mark: int) -> bytes | None:
        """Give a saved view of the note that has this mark."""
        table = self._tables.get(name)  # another thread may be saving, which empties them
        if table is None:
            table = self._table(name)
            self._tables[name] = table
        return table.get(mark)

    def save(self, stamps: Stamps, notes: Collection[NoteInfo], aliases: dict[str, list[str]]) -> None:
        """Write the file. A failure only makes the next start slower."""
        for note in notes:
            note.pack()
        columns = [list(map(attrgetter(name), notes)) for name in SAVED_FIELDS]
        sections: dict[str, Any] = {_NOTES: (stamps, columns, aliases, highest_numbers(notes))}
        sections |= self._tables_for(notes)
        self._tables = {}
        packed = {name: marshal.dumps(value) for name, value in sections.items()}
        starts = itertools.accumulate((2 * _NUMBER_BYTES + len(each) for each in packed.values()), initial=0)
        contents = marshal.dumps((self._conditions, dict(zip(packed, starts, strict=False))))
        framed = b"".join(part for each in (contents, *packed.values()) for part in (_frame_of(each), each))
        with suppress(OSError):
            is_first = not self._path.exists()
            files.replace_file(self._path, framed, is_durable=False)
            if is_first:
                self._remove_other_versions()

    def _remove_other_versions(self) -> None:
        """Remove the files of other releases, in which the text of deleted notes would stay."""
        for file in state.CATALOG.existing(self._path.parent):
            if file != self._path:
                file.unlink()

    def _tables_for(self, notes: Collection[NoteInfo]) -> dict[str, Table]:
        """Unite the views in the file with the new ones, and leave out those of any other notes."""
        marks = set(map(attrgetter("mark"), notes))
        tables: defaultdict[str, Table] = defaultdict(dict)
        for name in self._section_names() - {_NOTES}:
            tables[name] = {mark: view for mark, view in self._table(name).items() if mark in marks}
        for note in filter(attrgetter("has_unsaved_view"), notes):
            for name, view in note.take_unsaved_views():
                tables[name][note.mark] = view
        return tables

    def _table(self, name: str) -> Table:
        with suppress(*_DAMAGE):
            table: Table = self._section(name)
            return table
        return {}

    def _section(self, name: str) -> Any:
        with self._path.open("rb") as stream:
            stream.seek(self._starts(stream)[name], os.SEEK_CUR)
            return _read_framed(stream)

    def _section_names(self) -> set[str]:
        with suppress(*_DAMAGE), self._path.open("rb") as stream:
            return set(self._starts(stream))
        return set()

    def _starts(self, stream: IO[bytes]) -> dict[str, int]:
        """Read the table of contents, without views that might now read otherwise."""
        conditions, starts = _read_framed(stream)
        return dict(starts) if conditions == self._conditions else {_NOTES: starts[_NOTES]}


def _frame_of(packed: bytes) -> bytes:
    """Make what precedes a section: its length, and a checksum, since most of it is decoded only later."""
    return len(packed).to_bytes(_NUMBER_BYTES) + zlib.crc32(packed).to_bytes(_NUMBER_BYTES)


def _read_framed(stream: IO[bytes]) -> Any:
    frame = stream.read(2 * _NUMBER_BYTES)
    length = int.from_bytes(frame[:_NUMBER_BYTES])
    packed = stream.read(min(length, os.fstat(stream.fileno()).st_size))
    if _frame_of(packed) != frame:
        raise ValueError("damaged")
    return marshal.loads(packed)


def _conditions() -> str:
    """Name what a saved view depends on besides its note: the time zone, our code and some libraries."""
    return repr((time.timezone, time.altzone, time.tzname, _code_mark(), _library_versions()))


def _library_versions() -> list[str]:
    """Name the installed versions by their folders, since `importlib.metadata` is slow to import."""
    found: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            names = map(str.lower, os.listdir(folder))
            found.update(filter(_LIBRARY_FOLDER.fullmatch, names))
    return sorted(found)


@cache
def _code_mark() -> int:
    """Make a number from the sizes of our files, which tells builds of one version apart but not its copies."""
    from vaultmem import __version__

    sizes = []
    for folder, folders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        folders[:] = [name for name in folders if name not in ("__pycache__", "hosts")]
        sizes += [os.path.getsize(os.path.join(folder, name)) for name in names]
    return zlib.crc32(repr((__version__, sorted(sizes))).encode())
