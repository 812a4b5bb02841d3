"""Reading Whoosh's files: the table of contents, and the parts of a segment.

Importing Whoosh's readers would be a third of a command-line search, and they are slow to look up a term.
"""

import io
import os
import pickle
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path
from typing import Any

from vaultmem.search.segments.layout import INDEX_NAME, RECORD_LENGTHS, TERM_INFO, contents_name, hash_of
from vaultmem.storage.files import retry_if_locked

_CONTENTS_NAME = re.compile(rf"_{INDEX_NAME}_([0-9]+)\.toc")
_SCHEMA_START = 14  # after the sizes of numbers, the byte order and the versions
_RANGE = struct.Struct("!qi")  # a position and a length
_SLOT = struct.Struct("!Iq")  # a key's hash and the position of its record
_BUCKETS = 256
_FEW_TERMS = 2000


@dataclass(slots=True)
class Listed:
    """A segment as the table of contents lists it."""

    id: str
    size: int
    """The number of its documents, deleted ones too."""
    deleted: set[int] = field(default_factory=set)

    @property
    def name(self) -> str:
        """Give what the names of its file and of that file's parts begin with."""
        return f"{INDEX_NAME}_{self.id}"

    @property
    def live_count(self) -> int:
        return self.size - len(self.deleted)


def latest_generation(folder: Path) -> int:
    """Give the number of the latest commit, or -1 if there is none."""
    try:
        names = map(_CONTENTS_NAME.fullmatch, os.listdir(folder))
    except FileNotFoundError:
        return -1
    return max((int(name[1]) for name in names if name), default=-1)


class _Attributes:
    """Holds the attributes of a pickled object of Whoosh's."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Attributes if module.startswith("whoosh.") else super().find_class(module, name)


def listed_segments(folder: Path, generation: int) -> list[Listed]:
    """Read the table of contents of a commit."""
    stream = io.BytesIO(retry_if_locked((folder / contents_name(generation)).read_bytes))
    stream.seek(_SCHEMA_START)
    stream.read(_read_varint(stream))
    stated_generation, _unused = struct.unpack("!ii", stream.read(8))
    if stated_generation != generation:
        raise ValueError("the table of contents is damaged")
    segments = _Unpickler(stream).load()
    return [Listed(each.segid, each._doccount, set(each._deleted or ())) for each in segments]


def _read_varint(stream: io.BytesIO) -> int:
    """Read a number that is written seven bits to a byte, the lowest first."""
    number = 0
    for shift in count(0, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


class SegmentFile:
    """The one file of a segment, held open. Not safe to share between threads."""

    def __init__(self, folder: Path, listed: Listed) -> None:
        self._name = listed.name
        self._size = listed.size
        self._file = retry_if_locked(lambda: (folder / f"{listed.name}.seg").open("rb", buffering=0))
        try:
            self._parts = pickle.loads(self._read(*_RANGE.unpack(self._read(0, _RANGE.size))))
            self._postings_start, _ = self._range("pst")
            self._terms_start, _ = self._range("trm")
            self._buckets = self._read_buckets()
            self._hashes = self._few_hashes()
        except BaseException:
            self.close()  # else Windows would not let the damaged file be deleted
            raise

    def close(self) -> None:
        self._file.close()

    def column(self, name: str) -> bytes:
        start, end = self._range(f"{name}.col")
        return self._read(start, end - start)

    def postings(self, offset: int, length: int) -> bytes:
        return self._read(self._postings_start + offset, length)

    def stored(self, document: int) -> Any:
        """Give the stored fields of a document."""
        start, end = self._stored_bounds[document : document + 2]
        return pickle.loads(zlib.decompress(self._read(start, end - start)))

    def may_have(self, hashed: int) -> bool:
        """Tell, without reading, whether a key with this hash may be in the table of terms."""
        return self._hashes is None or hashed in self._hashes

    def term_info(self, key: bytes) -> bytes | None:
        """Look a key up in the table of terms."""
        opening = RECORD_LENGTHS.pack(len(key), TERM_INFO.size) + key
        for position in self._records_with_hash(hash_of(key)):
            self._file.seek(position)
            record = self._file.read(len(opening) + TERM_INFO.size)  # another key's may be shorter
            if record.startswith(opening):
                return record[len(opening) :]
        return None

    def _records_with_hash(self, wanted: int) -> Iterator[int]:
        """List the positions of the records with a hash. They are in the slots from its own to an empty one."""
        bucket, slot_count = self._buckets[wanted % _BUCKETS]
        first = wanted // _BUCKETS
        for slot in range(first, first + slot_count):
            place = self._terms_start + bucket + slot % slot_count * _SLOT.size
            hashed, position = _SLOT.unpack(self._read(place, _SLOT.size))
            if not position:
                return
            if hashed == wanted:
                yield self._terms_start + position

    def _read_buckets(self) -> list[tuple[int, int]]:
        """List each bucket's position and number of slots. Only the table's extras and their length follow."""
        _, end = self._range("trm")
        extras_length = int.from_bytes(self._read(end - 4, 4))
        length = _BUCKETS * _RANGE.size
        return list(_RANGE.iter_unpack(self._read(end - 4 - extras_length - length, length)))

    def _few_hashes(self) -> set[int] | None:
        """Give the hashes of all terms, if there are few. Each write adds a segment, and most lack most terms."""
        slot_count = sum(slots for _, slots in self._buckets)
        if slot_count > 2 * _FEW_TERMS:
            return None
        slots = self._read(self._terms_start + self._buckets[0][0], slot_count * _SLOT.size)
        return {hashed for hashed, position in _SLOT.iter_unpack(slots) if position}

    @cached_property
    def _stored_bounds(self) -> list[int]:
        """List where each document's stored fields begin. The column ends in their lengths and a type code."""
        start, end = self._range("_stored.col")
        lengths = struct.Struct(f"!{self._size}Ix")
        return list(accumulate(lengths.unpack(self._read(end - lengths.size, lengths.size)), initial=start))

    def _range(self, ending: str) -> tuple[int, int]:
        """Give where a part of the file begins and ends."""
        part = self._parts[f"{self._name}.{ending}"]
        return part["offset"], part["offset"] + part["length"]

    def _read(self, position: int, length: int) -> bytes:
        self._file.seek(position)
        content = self._file.read(length)
        if len(content) != length:
            raise ValueError("the segment is cut short")
        return content
