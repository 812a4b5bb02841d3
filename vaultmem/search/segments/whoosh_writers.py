"""Whoosh's own writers, adapted. Only a process that changes the index imports them."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from whoosh import fields, formats
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filestore import FileStorage, RamStorage
from whoosh.filedb.filetables import HashWriter, OrderedHashWriter
from whoosh.index import TOC
from whoosh.util.numlists import GrowableArray

from vaultmem.search.passage import FIELDS
from vaultmem.search.segments.layout import HASH_TYPE, INDEX_NAME, RECORD_LENGTHS, hash_of
from vaultmem.search.segments.parts import Listed
from vaultmem.storage import files


class Storage(FileStorage):  # type: ignore[misc]
    """Waits for a program, such as a virus scanner, that holds a file which was just written."""

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), supports_mmap=False)  # mapping copies each segment into memory

    def open_file(self, name: str, **options: Any) -> Any:
        return files.retry_if_locked(partial(super().open_file, name, **options))

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        files.retry_if_locked(partial(super().rename_file, oldname, newname, safe))

    def delete_file(self, name: str) -> None:
        files.remove(Path(self.folder, name))

    def temp_storage(self, name: str | None = None) -> Any:
        return RamStorage()  # no file for a scanner to hold, or for a crash to leave text in


class TermTableWriter(OrderedHashWriter):  # type: ignore[misc]
    """Writes the table of terms from many records at once."""

    def __init__(self, file: Any) -> None:
        HashWriter.__init__(self, file, hashtype=HASH_TYPE)
        self.index = GrowableArray("I")

    def add_sorted(self, records: Iterable[tuple[bytes, bytes]]) -> None:
        """Add keys with their values. Each key must be greater than all before it."""
        position = self.dbfile.tell()
        write = self.dbfile.file.write
        for key, value in records:
            hashed = hash_of(key)
            self.buckets[hashed % len(self.buckets)].append((hashed, position))
            self.index.array.append(position)
            position += write(RECORD_LENGTHS.pack(len(key), len(value)) + key + value)


def whoosh_segment(listed: Listed) -> Any:
    return W3Segment(W3Codec(compression=0), INDEX_NAME, listed.size, listed.id, listed.deleted or None)


def write_contents(folder: Path, generation: int, listed: Sequence[Listed]) -> None:
    """Write a table of contents, which commits the segments that it lists."""
    counted = {name: fields.FieldType(formats.Frequency(), None) for name in FIELDS}
    schema = fields.Schema(passage=fields.STORED(), **counted)
    segments = list(map(whoosh_segment, listed))
    for segment in segments:
        segment.compound = True
    TOC(schema, segments, generation).write(Storage(folder), INDEX_NAME)
