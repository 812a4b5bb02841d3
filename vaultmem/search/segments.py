"""Whoosh's files, read and written in bulk. All reach into Whoosh's internals is in this module.

Whoosh's own writer and matchers take one posting at a time, which is many times slower than handling a
term's whole list. What is written here is an ordinary Whoosh index; the tests compare it with Whoosh's
exhaustive search.
"""

import operator
import os
import pickle
import struct
import zlib
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any

from whoosh import fields, formats
from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3Segment, W3TermInfo
from whoosh.filedb.filestore import FileStorage, RamStorage
from whoosh.filedb.filetables import OrderedHashWriter
from whoosh.index import TOC
from whoosh.reading import SegmentReader

from vaultmem.search.passage import FACETS, FIELDS, NAMES, PARTS, TEXT, Passage, facet
from vaultmem.storage import files

INDEX_NAME = "MAIN"
CACHED_TERMS = 4000  # for each segment; questions share many of their terms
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

_TERM_INFO = struct.Struct(W3TermInfo._struct.format + "qi")
_BLOCK_LENGTH = struct.Struct("!i")
_BLOCK_START = len(WHOOSH3_HEADER_MAGIC) + _BLOCK_LENGTH.size
_LONGEST_TUPLE = 40

Block = tuple[int, Sequence[int], Sequence[float] | None]
"""A term's postings in one segment: the segment's first document, the gaps, and the counts unless all are 1."""


def _encoded(term: str) -> bytes:
    return term.encode("utf-8", "surrogatepass")


class _Storage(FileStorage):  # type: ignore[misc]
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


@contextmanager
def _opening(folder: Path) -> Iterator[_Storage]:
    """Whoosh leaves a damaged file open, and Windows would then not let it be deleted."""
    storage = _Storage(folder)
    try:
        yield storage
    except BaseException:
        for stream in storage.opened:
            stream.file.close()
        raise


def _schema() -> Any:
    counted = {name: fields.FieldType(formats.Frequency(), None) for name in FIELDS}
    return fields.Schema(passage=fields.STORED(), **counted)


class DamagedIndexError(Exception):
    pass


@contextmanager
def _reading() -> Iterator[None]:
    """Whoosh raises anything over a damaged file, even a bare TypeError. Errors outside this are not damage."""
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
        if _checked(content[4:]) != content:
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
        """Each pair of a category and a thread that it holds."""
        return set(zip(self.numbers("category"), self.numbers("thread"), strict=True))

    @_reading()
    def frequency(self, term: str) -> int:
        """In how many documents, deleted ones too. It reads no postings."""
        info = self._terms._tindex.get(self._terms._keycoder(TEXT, _encoded(term)))
        return int(_TERM_INFO.unpack(info)[2]) if info else 0

    def block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        if field in (NAMES, PARTS) and term[0] not in self._initials:
            return None
        return self._cached_block(field, term)

    @_reading()
    def _read_block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        info = self._terms._tindex.get(self._terms._keycoder(field, _encoded(term)))
        if info is None:
            return None
        offset, length = _TERM_INFO.unpack(info)[-2:]
        content = self._terms._postfile.get(offset + _BLOCK_START, length - _BLOCK_START)
        if zlib.crc32(content[:-4]).to_bytes(4) != content[-4:]:
            raise ValueError("a list of postings is damaged")
        gaps, counts, _ = pickle.loads(content[len(_block_header(*pickle.loads(content)[:3])) :])
        return gaps, counts

    @_reading()
    def passage(self, document: int) -> Passage:
        return Passage(*self._reader._perdoc.stored_fields(document)["passage"])

    @cached_property
    def _initials(self) -> frozenset[str]:
        """Of the terms in names and identifiers. Most Chinese terms are in neither, and this saves looking."""
        return frozenset(self._column("initials").decode("utf-8", "surrogatepass"))

    @cached_property
    def vocabulary(self) -> str:
        """Its words as they are spelled, one to a line."""
        return self._column("vocabulary").decode("utf-8", "surrogatepass")

    def close(self) -> None:
        self._cached_block.cache_clear()
        self._reader.close()


def _block_header(count: int, last: int, heaviest: float) -> bytes:
    return pickle.dumps((count, last, heaviest, 0, 0, 0), 2)


def _encode_postings(occurrences: list[int]) -> tuple[bytes, tuple[int, ...]]:
    """A term's postings as Whoosh stores them, with a checksum after them, and its figures for the term table."""
    counted = Counter(occurrences) if len(occurrences) > 1 else {occurrences[0]: 1}
    documents = list(counted)
    heaviest = max(counted.values())
    gaps = map(operator.sub, documents, [0, *documents])
    # An array is loaded, and handed to numpy, without a look at each number.
    pack: Any = partial(array, "I") if len(documents) > _LONGEST_TUPLE else tuple
    data = pickle.dumps((pack(gaps), pack(counted.values()) if heaviest > 1 else None, None), 3)
    content = _block_header(len(documents), documents[-1], heaviest) + data
    length = _BLOCK_LENGTH.pack(-len(content))  # negative for the last block
    block = WHOOSH3_HEADER_MAGIC + length + content + zlib.crc32(content).to_bytes(4)
    return block, (len(occurrences), len(documents), 0, 0, heaviest, documents[0], documents[-1])


def _checked(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + content


def latest_version(folder: Path) -> tuple[int, int]:
    """Changes with each commit, also across a rebuild, which counts from 0 again."""
    while True:
        generation = TOC._latest_generation(_Storage(folder), INDEX_NAME)
        if generation < 0:  # a listing made during a commit can miss both its old file and its new one
            generation = TOC._latest_generation(_Storage(folder), INDEX_NAME)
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
        schema = _schema()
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
        """For each indexed note, the stamp that it had. Its first passage carries it."""
        stamped = enumerate(zip(self.paths, self.numbers("stamp"), strict=True))
        return {path: stamp for document, (path, stamp) in stamped if stamp and document not in self.deleted}

    def blocks(self, field: str, term: str, among: Container[Segment] | None = None) -> Iterator[Block]:
        for start, segment in zip(self.starts, self.segments, strict=False):
            if (among is None or segment in among) and (found := segment.block(field, term)):
                yield start, *found

    def counts(self, field: str, term: str, among: Container[Segment] | None = None) -> dict[int, float]:
        """How often a term occurs in each live document that has it."""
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
        """A first index asks for every path and finds none, which a set answers faster than the segments."""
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
        """Of deleted documents too."""
        return sorted({word for segment in self.segments for word in segment.vocabulary.split()})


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
        """It is no part of the index until what this returns is committed."""
        storage = _Storage(folder)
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
        columns["path"] = _encoded("\0".join(passage.path for passage in self.passages))
        columns["vocabulary"] = _encoded("".join(f"{word}\n" for word in self.vocabulary))
        initials = {term[0] for field in (NAMES, PARTS) for term in self._postings[field]}
        columns["initials"] = _encoded("".join(initials))
        for name, content in columns.items():
            with storage.create_file(W3Codec.column_filename(listed, name)) as file:
                file.write(_checked(content))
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
                    block, summary = _encode_postings(postings[term])
                    write(block)
                    table.add(prefix + _encoded(term), _TERM_INFO.pack(0, *summary, offset, len(block)))
                    offset += len(block)
        table.close()


def commit(snapshot: Snapshot, deleted: set[int], written: Sequence[Any]) -> None:
    """Write the generation after `snapshot`, which is then out of date. The caller holds the index's lock."""
    storage = _Storage(snapshot.folder)
    for document in deleted:
        segment, local = snapshot.locate(document)
        segment.listed.delete_document(local)
    listed = [segment.listed for segment in snapshot.segments if segment.listed.doc_count()]
    listed += written
    generation = snapshot.version[0] + 1
    TOC(_schema(), listed, generation).write(storage, INDEX_NAME)
    for file in unused_files(snapshot.folder, generation, listed):
        with suppress(OSError):  # on Windows, one that a reader holds goes at a later commit
            file.unlink()


def unused_files(folder: Path, generation: int = -1, listed: Sequence[Any] = ()) -> list[Path]:
    """All but the files of one generation. The caller holds the index's lock."""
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
