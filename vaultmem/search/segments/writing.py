"""Building a segment, and committing it."""

import os
import struct
from array import array
from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Any

from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filetables import OrderedHashWriter
from whoosh.index import TOC

from vaultmem.search.passage import FIELDS, NAMES, PARTS, Passage
from vaultmem.search.segments.layout import (
    COLUMNS,
    INDEX_NAME,
    TERM_INFO,
    Storage,
    encode_postings,
    encoded,
    index_schema,
    with_checksum,
)
from vaultmem.search.segments.reading import Snapshot
from vaultmem.storage import files


class SegmentBuilder:
    """Inverts passages in memory, up to a size that bounds the memory of a first index."""

    MAX_DOCUMENTS = 12_000  # also how much forgetting one message may have to write again
    MAX_POSTINGS = 6_000_000
    MAX_TERMS = 400_000

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._numbers: dict[str, array[Any]] = {name: array(code) for name, code in COLUMNS.items()}
        self.vocabulary: set[str] = set()
        # For each term, a document once for each occurrence in it.
        self._postings = {field: defaultdict[str, list[int]](list) for field in FIELDS}
        self._posting_count = 0

    @property
    def is_full(self) -> bool:
        return (
            len(self.passages) >= self.MAX_DOCUMENTS
            or self._posting_count >= self.MAX_POSTINGS
            or sum(map(len, self._postings.values())) >= self.MAX_TERMS
        )

    def add(
        self, passage: Passage, terms: Mapping[str, Collection[str]], numbers: Mapping[str, float]
    ) -> None:
        document = len(self.passages)
        self.passages.append(passage)
        for name, column in self._numbers.items():
            column.append(numbers[name])
        for field, occurrences in terms.items():
            self._posting_count += len(occurrences)
            # Millions of appends, with no loop in Python.
            lists = map(self._postings[field].__getitem__, occurrences)
            deque(map(list.append, lists, repeat(document)), maxlen=0)

    def write(self, folder: Path) -> Any:
        """Write the segment's file. It is no part of the index until what this returns is committed."""
        storage = Storage(folder)
        codec = W3Codec(compression=0)
        # Whoosh would name it by `random`, which the calling program may have seeded.
        listed = W3Segment(codec, INDEX_NAME, segid=os.urandom(8).hex())
        listed.set_doc_count(len(self.passages))
        stored = codec.per_document_writer(storage, listed)
        for document, passage in enumerate(self.passages):
            stored.start_doc(document)
            stored.add_field("passage", None, tuple(passage), 0)
            stored.finish_doc()
        stored.close()
        columns = {name: column.tobytes() for name, column in self._numbers.items()}
        columns["path"] = encoded("\0".join(passage.path for passage in self.passages))
        columns["vocabulary"] = encoded("".join(f"{word}\n" for word in self.vocabulary))
        initials = {term[0] for field in (NAMES, PARTS) for term in self._postings[field]}
        columns["initials"] = encoded("".join(initials))
        for name, content in columns.items():
            with storage.create_file(W3Codec.column_filename(listed, name)) as file:
                file.write(with_checksum(content))
        self._write_terms(storage, listed)
        listed.create_compound_file(storage)  # one file, which a reader can hold open across a merge
        return listed

    def _write_terms(self, storage: Any, listed: Any) -> None:
        table = OrderedHashWriter(listed.create_file(storage, W3Codec.TERMS_EXT))
        table.extras["fieldmap"] = {field: number for number, field in enumerate(sorted(FIELDS))}
        offset = 0
        with listed.create_file(storage, W3Codec.POSTS_EXT) as file:
            write = file.file.write
            for field, number in table.extras["fieldmap"].items():
                prefix = struct.pack("!H", number)
                postings = self._postings[field]
                for term in sorted(postings):
                    block, summary = encode_postings(postings[term])
                    write(block)
                    table.add(prefix + encoded(term), TERM_INFO.pack(0, *summary, offset, len(block)))
                    offset += len(block)
        table.close()


def commit(snapshot: Snapshot, deleted: set[int], written: Sequence[Any]) -> None:
    """Write the generation after `snapshot`, which is then out of date. The caller holds the index's lock."""
    storage = Storage(snapshot.folder)
    for document in deleted:
        segment, local = snapshot.locate(document)
        segment.listed.delete_document(local)
    listed = [segment.listed for segment in snapshot.segments if segment.listed.doc_count()]
    listed += written
    generation = snapshot.version[0] + 1
    TOC(index_schema(), listed, generation).write(storage, INDEX_NAME)
    for file in unused_files(snapshot.folder, generation, listed):
        with suppress(OSError):  # on Windows, one that a reader holds goes at a later commit
            file.unlink()


def unused_files(folder: Path, generation: int = -1, listed: Sequence[Any] = ()) -> list[Path]:
    """List the index's files, except those of one generation. The caller holds the index's lock."""
    kept = {TOC._filename(INDEX_NAME, generation), *(segment.segment_id() for segment in listed)}
    return [file for file in folder.glob(f"*{INDEX_NAME}_*") if not {file.name, file.stem} & kept]


def erase(folder: Path) -> None:
    """Leave an empty index. Segments that a reader holds are then unused, and go at a later commit."""
    for file in unused_files(folder):
        if file.suffix == ".toc":
            files.remove(file)
        else:
            with suppress(OSError):
                file.unlink()
