"""What reading and writing agree on: the files, the columns, and the bytes of a term's postings."""

import operator
import pickle
import struct
import zlib
from array import array
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from whoosh import fields, formats
from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3TermInfo
from whoosh.filedb.filestore import FileStorage, RamStorage

from vaultmem.search.passage import FIELDS
from vaultmem.storage import files

INDEX_NAME = "MAIN"
COLUMNS = {
    "stamp": "q",
    "digest": "q",
    "time": "d",
    "thread": "q",
    "position": "i",
    "length": "i",
    "category": "b",
}
"""Numbers kept for each passage, with their `array` type codes."""

TERM_INFO = struct.Struct(W3TermInfo._struct.format + "qi")
_BLOCK_LENGTH = struct.Struct("!i")
BLOCK_START = len(WHOOSH3_HEADER_MAGIC) + _BLOCK_LENGTH.size
_LONGEST_TUPLE = 40


def encoded(term: str) -> bytes:
    return term.encode("utf-8", "surrogatepass")


class Storage(FileStorage):  # type: ignore[misc]
    """Waits for a program, such as a virus scanner, that holds a file which was just written."""

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), supports_mmap=False)  # mapping copies each segment into memory
        self.opened: list[Any] = []

    def open_file(self, name: str, **options: Any) -> Any:
        self.opened.append(files.retry_if_locked(partial(super().open_file, name, **options)))
        return self.opened[-1]

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        files.retry_if_locked(partial(super().rename_file, oldname, newname, safe))

    def delete_file(self, name: str) -> None:
        files.remove(Path(self.folder, name))

    def temp_storage(self, name: str | None = None) -> Any:
        return RamStorage()  # no file for a scanner to hold, or for a crash to leave text in


def index_schema() -> Any:
    counted = {name: fields.FieldType(formats.Frequency(), None) for name in FIELDS}
    return fields.Schema(passage=fields.STORED(), **counted)


def block_header(count: int, last: int, heaviest: float) -> bytes:
    return pickle.dumps((count, last, heaviest, 0, 0, 0), 2)


def encode_postings(occurrences: list[int]) -> tuple[bytes, tuple[int, ...]]:
    """Encode a term's postings as Whoosh does, plus a checksum, and give its figures for the term table."""
    counted = Counter(occurrences) if len(occurrences) > 1 else {occurrences[0]: 1}
    documents = list(counted)
    heaviest = max(counted.values())
    gaps = map(operator.sub, documents, [0, *documents])
    # An array is loaded, and handed to numpy, without a look at each number.
    pack: Any = partial(array, "I") if len(documents) > _LONGEST_TUPLE else tuple
    data = pickle.dumps((pack(gaps), pack(counted.values()) if heaviest > 1 else None, None), 3)
    content = block_header(len(documents), documents[-1], heaviest) + data
    length = _BLOCK_LENGTH.pack(-len(content))  # negative for the last block
    block = WHOOSH3_HEADER_MAGIC + length + content + zlib.crc32(content).to_bytes(4)
    return block, (len(occurrences), len(documents), 0, 0, heaviest, documents[0], documents[-1])


def with_checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + content
