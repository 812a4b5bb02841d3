"""Building a segment, and committing it."""

import os
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from vaultmem.search.passage import FIELDS, NAMES, PARTS, Passage, subject_terms
from vaultmem.search.segments.layout import (
    COLUMNS,
    FIELD_NUMBERS,
    INDEX_NAME,
    TERM_INFO,
    contents_name,
    encode_postings,
    encoded,
    key_for,
    with_checksum,
    write_stored,
)
from vaultmem.search.segments.parts import Listed
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.segments.whoosh_writers import Storage, TermTableWriter, whoosh_segment, write_contents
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
            postings = self._postings[field]
            for term in occurrences:
                postings[term].append(document)

    def write(self, folder: Path) -> Listed:
        """Write the segment's file. It is no part of the index until what this returns is committed."""
        storage = Storage(folder)
        # Whoosh would name it by `random`, which the calling program may have seeded.
        listed = Listed(os.urandom(8).hex(), len(self.passages))
        segment = whoosh_segment(listed)
        with segment.create_file(storage, "._stored.col") as file:
            write_stored(file.file, self.passages)
        columns = {name: column.tobytes() for name, column in self._numbers.items()}
        places: dict[str, int] = {}
        notes = array("i", (places.setdefault(passage.path, len(places)) for passage in self.passages))
        columns["note"] = notes.tobytes()
        columns["path"] = encoded("\0".join(places))
        columns["vocabulary"] = encoded("".join(f"{word}\n" for word in self.vocabulary))
        initials = {term[0] for field in (NAMES, PARTS) for term in self._postings[field]}
        columns["initials"] = encoded("".join(initials))
        subjects = {term for passage in self.passages for term in subject_terms(passage)}
        columns["subjects"] = encoded(" ".join(subjects))
        for name, content in columns.items():
            with segment.create_file(storage, f".{name}.col") as file:
                file.write(with_checksum(content))
        self._write_terms(storage, segment)
        segment.create_compound_file(storage)  # one file, which a reader can hold open across a merge
        return listed

    def _write_terms(self, storage: Storage, segment: Any) -> None:
        table = TermTableWriter(segment.create_file(storage, ".trm"))
        table.extras["fieldmap"] = FIELD_NUMBERS
        with segment.create_file(storage, ".pst") as file:
            table.add_sorted(self._write_postings(file.file))
        table.close()

    def _write_postings(self, file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
        """Write the postings, and list each term's key with its record in the table, in the keys' order."""
        # Half of all terms occur once, and those of one document can share their postings.
        of_single: dict[int, bytes] = {}
        offset = 0
        for field in FIELD_NUMBERS:
            postings = self._postings[field]
            for term in sorted(postings):
                occurrences = postings[term]
                is_single = len(occurrences) == 1
                info = of_single.get(occurrences[0]) if is_single else None
                if not info:
                    block, summary = encode_postings(occurrences)
                    info = TERM_INFO.pack(0, *summary, offset, len(block))
                    offset += file.write(block)
                if is_single:
                    of_single[occurrences[0]] = info
                yield key_for(field, term), info


def commit(snapshot: Snapshot, deleted: set[int], written: Sequence[Listed]) -> None:
    """Write the generation after `snapshot`, which is then out of date. The caller holds the index's lock."""
    for document in deleted:
        segment, local = snapshot.locate(document)
        segment.listed.deleted.add(local)
    listed = [segment.listed for segment in snapshot.segments if segment.listed.live_count]
    listed += written
    generation = snapshot.version[0] + 1
    write_contents(snapshot.folder, generation, listed)
    for file in unused_files(snapshot.folder, generation, listed):
        with suppress(OSError):  # on Windows, one that a reader holds goes at a later commit
            file.unlink()


def unused_files(folder: Path, generation: int = -1, listed: Sequence[Listed] = ()) -> list[Path]:
    """List the index's files, except those of one generation. The caller holds the index's lock."""
    kept = {contents_name(generation), *(segment.name for segment in listed)}
    return [file for file in folder.glob(f"*{INDEX_NAME}_*") if not {file.name, file.stem} & kept]


def erase(folder: Path) -> None:
    """Leave an empty index. Segments that a reader holds are then unused, and go at a later commit."""
    for file in unused_files(folder):
        if file.suffix == ".toc":
            files.remove(file)
        else:
            with suppress(OSError):
                file.unlink()
