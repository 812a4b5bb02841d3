"""Reading the index as of one commit."""

import pickle
import zlib
from array import array
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any

from whoosh.codec.whoosh3 import W3Codec
from whoosh.index import TOC
from whoosh.reading import SegmentReader

from vaultmem.search.passage import FACETS, NAMES, PARTS, TEXT, Passage, facet
from vaultmem.search.segments.layout import (
    BLOCK_START,
    COLUMNS,
    INDEX_NAME,
    TERM_INFO,
    Storage,
    block_header,
    encoded,
    index_schema,
    with_checksum,
)

CACHED_TERMS = 4000  # for each segment; questions share many of their terms

Block = tuple[int, Sequence[int], Sequence[float] | None]
"""A term's postings in one segment: the segment's first document, the gaps, and the counts unless all are 1."""


@contextmanager
def _opening(folder: Path) -> Iterator[Storage]:
    """Give a storage whose files are closed after a failure.

    Whoosh leaves a damaged file open, and Windows would then not let it be deleted.
    """
    storage = Storage(folder)
    try:
        yield storage
    except BaseException:
        for stream in storage.opened:
            stream.file.close()
        raise


class DamagedIndexError(Exception):
    pass


@contextmanager
def _reading() -> Iterator[None]:
    """Turn any error into a DamagedIndexError.

    Whoosh raises anything over a damaged file, even a bare TypeError.
    """
    try:
        yield
    except Exception as error:
        raise DamagedIndexError from error


class Segment:
    """One immutable segment file. Not safe to share between threads."""

    def __init__(self, storage: Any, schema: Any, listed: Any) -> None:
        self.listed = listed
        self.size: int = listed.doc_count_all()
        self._reader = SegmentReader(storage, schema, listed)
        self._terms = self._reader._terms
        self._cached_block = lru_cache(CACHED_TERMS)(self._read_block)

    @_reading()
    def _column(self, name: str) -> bytes:
        storage, file_name = self._reader.storage(), W3Codec.column_filename(self.listed, name)
        content = bytes(storage.open_file(file_name).read(storage.file_length(file_name)))
        if with_checksum(content[4:]) != content:
            raise ValueError(f"column {name} is damaged")
        return content[4:]

    def numbers(self, name: str) -> "array[Any]":
        return array(COLUMNS[name], self._column(name))

    @cached_property
    def paths(self) -> list[str]:
        return self._column("path").decode("utf-8", "surrogatepass").split("\0")

    @cached_property
    def distinct_paths(self) -> set[str]:
        return set(self.paths)

    @cached_property
    def stamps(self) -> "array[int]":
        return self.numbers("stamp")

    @cached_property
    def total_length(self) -> int:
        return int(sum(self.numbers("length")))

    @cached_property
    def kinds(self) -> set[tuple[int, int]]:
        """List each pair of a category and a thread that the segment holds."""
        return set(zip(self.numbers("category"), self.numbers("thread"), strict=True))

    @_reading()
    def frequency(self, term: str) -> int:
        """Count the documents with a term, deleted ones too. It reads no postings."""
        info = self._terms._tindex.get(self._terms._keycoder(TEXT, encoded(term)))
        return int(TERM_INFO.unpack(info)[2]) if info else 0

    def block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        if field in (NAMES, PARTS) and term[0] not in self._initials:
            return None
        return self._cached_block(field, term)

    @_reading()
    def _read_block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        info = self._terms._tindex.get(self._terms._keycoder(field, encoded(term)))
        if info is None:
            return None
        offset, length = TERM_INFO.unpack(info)[-2:]
        content = self._terms._postfile.get(offset + BLOCK_START, length - BLOCK_START)
        if zlib.crc32(content[:-4]).to_bytes(4) != content[-4:]:
            raise ValueError("a list of postings is damaged")
        gaps, counts, _ = pickle.loads(content[len(block_header(*pickle.loads(content)[:3])) :])
        return gaps, counts

    @_reading()
    def passage(self, document: int) -> Passage:
        return Passage(*self._reader._perdoc.stored_fields(document)["passage"])

    @cached_property
    def _initials(self) -> frozenset[str]:
        """List the first characters of the terms in names and identifiers.

        Most Chinese terms are in neither, and this saves looking.
        """
        return frozenset(self._column("initials").decode("utf-8", "surrogatepass"))

    @cached_property
    def vocabulary(self) -> str:
        """Give the segment's words as they are spelled, one to a line."""
        return self._column("vocabulary").decode("utf-8", "surrogatepass")

    def close(self) -> None:
        self._cached_block.cache_clear()
        self._reader.close()


def latest_version(folder: Path) -> tuple[int, int]:
    """Identify the latest commit. This also changes across a rebuild, which counts from 0 again."""
    while True:
        generation = TOC._latest_generation(Storage(folder), INDEX_NAME)
        if generation < 0:  # a listing made during a commit can miss both its old file and its new one
            generation = TOC._latest_generation(Storage(folder), INDEX_NAME)
        try:
            contents = folder / TOC._filename(INDEX_NAME, generation)
            return generation, contents.stat().st_mtime_ns if generation >= 0 else 0
        except FileNotFoundError:
            continue  # another process committed in between


class Snapshot:
    """The index as of one commit. Documents are numbered across segments, deleted ones included."""

    def __init__(self, folder: Path, previous: "Snapshot | None" = None) -> None:
        """Takes over the open files of `previous`, which must not be used again."""
        self.folder = folder
        self.segments: list[Segment] = []
        reusable = {segment.listed.segment_id(): segment for segment in previous.segments} if previous else {}
        try:
            self._open(reusable)
        finally:
            for segment in reusable.values():
                if segment not in self.segments:
                    segment.close()
        self.starts = [0, *accumulate(segment.size for segment in self.segments)]
        self.size = self.starts[-1]
        self.deleted = {
            start + document
            for start, segment in zip(self.starts, self.segments, strict=False)
            for document in segment.listed.deleted_docs()
        }
        self._numbers: dict[str, array[Any]] = {}

    @_reading()
    def _open(self, reusable: dict[str, Segment]) -> None:
        schema = index_schema()
        while True:
            self.version = latest_version(self.folder)
            try:
                generation = self.version[0]
                with _opening(self.folder) as storage:
                    listed = TOC.read(storage, INDEX_NAME, generation).segments if generation >= 0 else []
                for entry in listed:
                    if entry.segment_id() not in reusable:
                        with _opening(self.folder) as storage:
                            reusable[entry.segment_id()] = Segment(storage, schema, entry)
                    reusable[entry.segment_id()].listed = entry
                self.segments = [reusable[entry.segment_id()] for entry in listed]
                return
            except OSError:
                if self.version == latest_version(self.folder):
                    raise  # not a newer commit that removed the files, so they are missing

    def close(self) -> None:
        while self.segments:
            self.segments.pop().close()

    def numbers(self, name: str) -> "array[Any]":
        if name not in self._numbers:
            self._numbers[name] = joined = array(COLUMNS[name])
            for segment in self.segments:
                joined.extend(segment.numbers(name))
        return self._numbers[name]

    @cached_property
    def paths(self) -> list[str]:
        return [path for segment in self.segments for path in segment.paths]

    def stamps(self) -> dict[str, int]:
        """Give the stamp that each note had when it was indexed. Its first passage carries it."""
        stamped = enumerate(zip(self.paths, self.numbers("stamp"), strict=True))
        return {path: stamp for document, (path, stamp) in stamped if stamp and document not in self.deleted}

    def blocks(self, field: str, term: str, among: Container[Segment] | None = None) -> Iterator[Block]:
        for start, segment in zip(self.starts, self.segments, strict=False):
            if (among is None or segment in among) and (found := segment.block(field, term)):
                yield start, *found

    def counts(self, field: str, term: str, among: Container[Segment] | None = None) -> dict[int, float]:
        """Count a term's occurrences in each live document that has it."""
        found: dict[int, float] = {}
        for start, gaps, counts in self.blocks(field, term, among):
            documents = accumulate(gaps, initial=start)
            next(documents)
            found.update(zip(documents, counts or repeat(1.0), strict=False))
        for document in self.deleted & found.keys():
            del found[document]
        return found

    def having(self, facet: str) -> set[int]:
        return set(self.counts(FACETS, facet))

    def documents_of(self, path: str) -> set[int]:
        """Find the live documents of a note.

        A first index asks for every path and finds none, which a set answers faster than the segments.
        """
        is_known = any(path in segment.distinct_paths for segment in self.segments)
        return self.having(facet("path", path)) if is_known else set()

    def locate(self, document: int) -> tuple[Segment, int]:
        index = next(index for index, end in enumerate(self.starts[1:]) if document < end)
        return self.segments[index], document - self.starts[index]

    def stamp(self, document: int) -> int:
        segment, local = self.locate(document)
        return segment.stamps[local]

    def passage(self, document: int) -> Passage:
        segment, local = self.locate(document)
        return segment.passage(local)

    def words_holding(self, part: str) -> set[str]:
        found = set()
        for listing in (segment.vocabulary for segment in self.segments):
            at = listing.find(part)
            while at >= 0:
                end = listing.index("\n", at)
                found.add(listing[listing.rfind("\n", 0, at) + 1 : end])
                at = listing.find(part, end)
        return found

    @cached_property
    def words(self) -> list[str]:
        """List the words of all documents, deleted ones too."""
        return sorted({word for segment in self.segments for word in segment.vocabulary.split()})
