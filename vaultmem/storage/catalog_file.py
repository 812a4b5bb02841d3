"""The catalog's file, which spares a new process from parsing the notes again."""

import marshal
import os
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from vaultmem.storage import files, state
from vaultmem.storage.note_info import SAVED_FIELDS, NoteInfo, highest_numbers
from vaultmem.storage.root import Stamps, VaultFolder, stamp_of

CACHE_VERSION = 6
_CHECKSUM_BYTES = 4


class Saved(NamedTuple):
    stamps: Stamps
    entries: dict[str, NoteInfo]
    aliases: dict[str, list[str]]
    highest: dict[tuple[str, int], int]


def load(root: VaultFolder) -> Saved:
    """Read the file. A missing or damaged one is passed over, and so are views that may read otherwise now."""
    with suppress(OSError, EOFError, ValueError, TypeError):
        content = memoryview(_path(root).read_bytes())
        packed = content[_CHECKSUM_BYTES:]
        # Checked as a whole, since most of it is decoded only later.
        if content[:_CHECKSUM_BYTES] == _checksum(packed):
            conditions, stamps, columns, aliases, highest = marshal.loads(packed)
            if conditions != _conditions():
                del columns[SAVED_FIELDS.index("packed_views")]
            entries = dict(zip(columns[0], map(NoteInfo, *columns), strict=True))
            return Saved(stamps, entries, aliases, highest)
    return Saved({}, {}, {}, {})


def save(
    root: VaultFolder, stamps: Stamps, notes: Collection[NoteInfo], aliases: dict[str, list[str]]
) -> None:
    """Write the file. A failure only makes the next start slower."""
    for note in notes:
        note.pack()
    columns = [list(map(attrgetter(name), notes)) for name in SAVED_FIELDS]
    packed = marshal.dumps((_conditions(), stamps, columns, aliases, highest_numbers(notes)))
    with suppress(OSError):
        files.replace_file(_path(root), _checksum(packed) + packed, is_durable=False)


def stamp(root: VaultFolder) -> int:
    """Give the file's stamp, or 0 if there is no file."""
    with suppress(OSError):
        return stamp_of(_path(root).stat())
    return 0


def _path(root: VaultFolder) -> Path:
    return state.CATALOG.in_folder(root.state, CACHE_VERSION)


def _checksum(packed: bytes | memoryview) -> bytes:
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES)


def _conditions() -> tuple[object, ...]:
    """Name what a saved view depends on besides its note: the time zone and our code."""
    return time.timezone, time.altzone, time.tzname, _code_mark()


@cache
def _code_mark() -> int:
    """Make a number from the sizes of our files, which tells builds of one version apart but not its copies."""
    from vaultmem import __version__

    sizes = []
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = [name for name in folders if name not in ("__pycache__", "hosts")]
        sizes += [os.path.getsize(os.path.join(folder, name)) for name in names]
    return zlib.crc32(repr((__version__, sorted(sizes))).encode())
