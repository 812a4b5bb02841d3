"""What reading and writing agree on: the files, the columns, and the bytes of a term's postings."""

import operator
import pickle
import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from vaultmem.search.passage import FIELDS, Passage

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

FIELD_NUMBERS = {field: number for number, field in enumerate(sorted(FIELDS))}
_FIELD_PREFIXES = {field: number.to_bytes(2) for field, number in FIELD_NUMBERS.items()}
hash_of = zlib.crc32
HASH_TYPE = 1  # Whoosh's number for that hash. Its default, MD5, is several times as slow.
RECORD_LENGTHS = struct.Struct("!ii")
"""Of a key and its value, in the table of terms."""
TERM_INFO = struct.Struct("!BfIBBfIIqi")
"""Whoosh's figures for a term, and then the offset and length of its postings."""
_BLOCK_MAGIC = b"W3Bl"
_BLOCK_LENGTH = struct.Struct("!i")
BLOCK_START = len(_BLOCK_MAGIC) + _BLOCK_LENGTH.size
_LONGEST_TUPLE = 40
_LONGEST_UNCOMPRESSED = 4000  # bytes; a shorter passage shrinks too little to be worth the time


def encoded(term: str) -> bytes:
    return term.encode("utf-8", "surrogatepass")


def key_for(field: str, term: str) -> bytes:
    """Make a term's key in the table of terms."""
    return _FIELD_PREFIXES[field] + encoded(term)


def contents_name(generation: int) -> str:
    """Name the file with a commit's table of contents."""
    return f"_{INDEX_NAME}_{generation}.toc"


def _block_header(count: int, last: int, heaviest: float) -> bytes:
    return pickle.dumps((count, last, heaviest, 0, 0, 0), 2)


def encode_postings(occurrences: list[int]) -> tuple[bytes, tuple[int, ...]]:
    """Encode a term's postings as Whoosh does, plus a checksum, and give its figures for the term table."""
    counted = Counter(occurrences)
    documents, counts = list(counted), list(counted.values())
    heaviest = max(counts)
    gaps = list(map(operator.sub, documents, [0, *documents]))
    data = pickle.dumps((_packed(gaps), _packed(counts) if heaviest > 1 else None, None), 3)
    content = _block_header(len(documents), documents[-1], heaviest) + data
    length = _BLOCK_LENGTH.pack(-len(content))  # negative for the last block
    block = _BLOCK_MAGIC + length + content + zlib.crc32(content).to_bytes(4)
    return block, (len(occurrences), len(documents), 0, 0, heaviest, documents[0], documents[-1])


def decode_postings(content: bytes) -> tuple[Sequence[int], Sequence[float] | None]:
    """Give the gaps and the counts of a block, from its bytes after `BLOCK_START`."""
    if zlib.crc32(memoryview(content)[:-4]).to_bytes(4) != content[-4:]:
        raise ValueError("a list of postings is damaged")
    header_length = len(_block_header(*pickle.loads(content)[:3]))
    gaps, counts, _ = pickle.loads(memoryview(content)[header_length:])
    return gaps, counts


def _packed(numbers: list[int]) -> Sequence[int]:
    """Put many numbers in an array, which is loaded and handed to numpy without a look at each."""
    return array("I", numbers) if len(numbers) > _LONGEST_TUPLE else tuple(numbers)


def write_stored(file: BinaryIO, passages: Iterable[Passage]) -> None:
    """Write Whoosh's column of stored fields: each document's, then their lengths and the type code of those."""
    lengths = []
    for passage in passages:
        pickled = pickle.dumps({"passage": tuple(passage)}, 4)
        level = 3 if len(pickled) > _LONGEST_UNCOMPRESSED else zlib.Z_NO_COMPRESSION
        lengths.append(file.write(zlib.compress(pickled, level)))
    file.write(struct.pack(f"!{len(lengths)}I", *lengths) + b"I")


def with_checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + content
