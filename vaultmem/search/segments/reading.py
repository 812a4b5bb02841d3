"""Reading the index as of one commit."""

import os
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property, lru_cache, wraps
from itertools import accumulate, chain, compress, filterfalse, islice, repeat
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from vaultmem.search.passage import FACETS, NAMES, PARTS, TEXT, Passage, facet
from vaultmem.search.segments.layout import (
    BLOCK_START,
    COLUMNS,
    TERM_INFO,
    contents_name,
    decode_postings,
    hash_of,
    key_for,
    with_checksum,
)
from vaultmem.search.segments.parts import Listed, SegmentFile, latest_generation, listed_segments

P = ParamSpec("P")
T = TypeVar("T")

CACHED_TERMS = 4000  # for each segment; questions share many of their terms

Block = tuple[int, Sequence[int], Sequence[float] | None]
"""A term's postings in one segment: the segment's first document, the gaps, and the counts unless all are 1."""


class DamagedIndexError(Exception):
    pass


def _reading(read: Callable[P, T]) -> Callable[P, T]:
    """Turn any error of a function into a DamagedIndexError, since a damaged pickle can raise anything."""

    @wraps(read)
    def guarded(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return read(*arguments, **options)
        except Exception as error:
            raise DamagedIndexError from error

    return guarded


class Segment:
    """One immutable segment file. Not safe to share between threads."""

    def __init__(self, folder: Path, listed: Listed) -> None:
        self.listed = listed
        self.size = listed.size
        self._file = SegmentFile(folder, listed)
        self.may_have = self._file.may_have
        self._cached_block = lru_cache(CACHED_TERMS)(self._read_block)

    @_reading
    def _column(self, name: str) -> bytes:
        content = self._file.column(name)
        if with_checksum(content[4:]) != content:
            raise ValueError(f"column {name} is damaged")
        return content[4:]

    def numbers(self, name: str) -> "array[Any]":
        return array(COLUMNS[name], self._column(name))

    @cached_property
    def _note_paths(self) -> list[str]:
        return self._column("path").decode("utf-8", "surrogatepass").split("\0")

    @cached_property
    def _notes(self) -> "array[int]":
        """Give each document's place in `_note_paths`."""
        return array("i", self._column("note"))

    @cached_property
    def paths(self) -> list[str]:
        return list(map(self._note_paths.__getitem__, self._notes))

    @cached_property
    def distinct_paths(self) -> set[str]:
        return set(self._note_paths)

    @_reading
    def live_stamps(self) -> Iterator[tuple[str, int]]:
        """List each note's path and stamp. Only its first passage has one, and the rest have 0."""
        stamps = self.stamps[:]
        for document in self.listed.deleted:
            stamps[document] = 0
        paths = map(self._note_paths.__getitem__, compress(self._notes, stamps))
        return zip(paths, filter(None, stamps), strict=True)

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

    @_reading
    def frequency(self, term: str) -> int:
        """Count the documents with a term, deleted ones too. It reads no postings."""
        info = self._file.term_info(key_for(TEXT, term))
        return int(TERM_INFO.unpack(info)[2]) if info else 0

    def dated(self, start: float, end: float) -> list[int]:
        """List the documents from one time to just before another, deleted ones too."""
        times = self._times
        if end <= self._span[0] or start > self._span[1]:
            return []
        first, last = (bisect_left(self._in_time, bound, key=times.__getitem__) for bound in (start, end))
        return self._in_time[first:last]

    @cached_property
    def _times(self) -> "array[float]":
        return self.numbers("time")

    @cached_property
    def _span(self) -> tuple[float, float]:
        return min(self._times), max(self._times)

    @cached_property
    def _in_time(self) -> list[int]:
        return sorted(range(self.size), key=self._times.__getitem__)

    def block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        if field in (NAMES, PARTS) and term[0] not in self._initials:
            return None
        return self._cached_block(field, term)

    @_reading
    def _read_block(self, field: str, term: str) -> tuple[Sequence[int], Sequence[float] | None] | None:
        info = self._file.term_info(key_for(field, term))
        if info is None:
            return None
        offset, length = TERM_INFO.unpack(info)[-2:]
        return decode_postings(self._file.postings(offset + BLOCK_START, length - BLOCK_START))

    @_reading
    def passage(self, document: int) -> Passage:
        return Passage(*self._file.stored(document)["passage"])

    @cached_property
    def _initials(self) -> frozenset[str]:
        """List the first characters of the terms in names and identifiers.

        Most Chinese terms are in neither, and this saves looking.
        """
        return frozenset(self._column("initials").decode("utf-8", "surrogatepass"))

    @cached_property
    def subject_terms(self) -> frozenset[str]:
        """List the terms in the names of subjects, those of deleted documents too."""
        return frozenset(self._column("subjects").decode("utf-8", "surrogatepass").split())

    @cached_property
    def vocabulary(self) -> str:
        """Give the segment's words as they are spelled, one to a line."""
        return self._column("vocabulary").decode("utf-8", "surrogatepass")

    def words_beginning(self, opening: str) -> list[str]:
        return self._words[
            bisect_left(self._words, opening) : bisect_left(self._words, opening + "\U0010ffff")
        ]

    @cached_property
    def _words(self) -> list[str]:
        return sorted(self.vocabulary.split())

    def close(self) -> None:
        self._cached_block.cache_clear()
        self._file.close()


def latest_version(folder: Path) -> tuple[int, int]:
    """Identify the latest commit. This also changes across a rebuild, which counts from 0 again."""
    while True:
        generation = latest_generation(folder)
        if generation < 0:  # a listing made during a commit can miss both its old file and its new one
            generation = latest_generation(folder)
        try:
            contents = os.path.join(folder, contents_name(generation))
            return generation, os.stat(contents).st_mtime_ns if generation >= 0 else 0
        except FileNotFoundError:
            continue  # another process committed in between


class Snapshot:
    """The index as of one commit. Documents are numbered across segments, deleted ones included."""

    def __init__(self, folder: Path, previous: "Snapshot | None" = None) -> None:
        """Takes over the open files of `previous`, which must not be used again."""
        self.folder = folder
        self.segments: list[Segment] = []
        reusable = {segment.listed.id: segment for segment in previous.segments} if previous else {}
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
            for document in segment.listed.deleted
        }
        self._numbers: dict[str, array[Any]] = {}

    @_reading
    def _open(self, reusable: dict[str, Segment]) -> None:
        while True:
            self.version = latest_version(self.folder)
            try:
                generation = self.version[0]
                listed = listed_segments(self.folder, generation) if generation >= 0 else []
                for entry in listed:
                    if entry.id not in reusable:
                        reusable[entry.id] = Segment(self.folder, entry)
                    reusable[entry.id].listed = entry
                self.segments = [reusable[entry.id] for entry in listed]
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
        return list(chain.from_iterable(segment.paths for segment in self.segments))

    def stamps(self) -> dict[str, int]:
        """Give the stamp that each note had when it was indexed."""
        return dict(chain.from_iterable(segment.live_stamps() for segment in self.segments))

    def blocks(self, field: str, term: str, among: Container[Segment] | None = None) -> Iterator[Block]:
        hashed = hash_of(key_for(field, term))
        for start, segment in zip(self.starts, self.segments, strict=False):
            is_asked = segment.may_have(hashed) and (among is None or segment in among)
            if is_asked and (found := segment.block(field, term)):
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

    def holders(self, field: str, term: str) -> Iterator[int]:
        """List the live documents that have a term, and read no further than is asked for."""
        for start, gaps, _ in self.blocks(field, term):
            documents = islice(accumulate(gaps, initial=start), 1, None)
            yield from filterfalse(self.deleted.__contains__, documents)

    def having(self, facet: str) -> set[int]:
        found: set[int] = set()
        for start, gaps, _ in self.blocks(FACETS, facet):
            found.update(islice(accumulate(gaps, initial=start), 1, None))
        found -= self.deleted & found
        return found

    def is_used(self, facet: str) -> bool:
        """Tell whether any live document has a facet."""
        return next(self.holders(FACETS, facet), None) is not None

    def dated(self, start: float, end: float) -> set[int]:
        """Find the documents from one time to just before another, deleted ones too."""
        placed = zip(self.starts, self.segments, strict=False)
        return {first + document for first, segment in placed for document in segment.dated(start, end)}

    def documents_of(self, path: str) -> set[int]:
        """Find the live documents of a note.

        A first index asks for every path and finds none, which a set answers faster than the segments.
        """
        holding = [segment for segment in self.segments if path in segment.distinct_paths]
        return set(self.counts(FACETS, facet("path", path), holding)) if holding else set()

    def locate(self, document: int) -> tuple[Segment, int]:
        index = bisect_right(self.starts, document) - 1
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

    def words_beginning(self, opening: str) -> set[str]:
        """Find the words that begin in one way, those of deleted documents too."""
        return set().union(*(segment.words_beginning(opening) for segment in self.segments))
