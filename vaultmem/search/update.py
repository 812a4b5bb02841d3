"""Writing to the index: changed notes in, stale passages out, small segments merged."""

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from vaultmem.errors import StorageError
from vaultmem.messages import about_note, marked, tr
from vaultmem.search import segments
from vaultmem.search.extract import passages_of, unreadable
from vaultmem.search.passage import FACETS, NAMES, TEXT, Passage, facets_of, number_for
from vaultmem.search.segments import Segment, SegmentBuilder, Snapshot
from vaultmem.search.terms import count_terms
from vaultmem.text import fold, printable

LOCK_SECONDS = 1800  # another process may be indexing a huge vault for the first time
MAX_WARNINGS = 10
SMALL_SEGMENT_TERMS = 1_000_000

log = logging.getLogger("vaultmem")


def _add(builder: SegmentBuilder, passage: Passage, stamp: int) -> None:
    text = count_terms(fold(passage.text))
    terms = {
        TEXT: text + count_terms(fold(passage.keywords)) if passage.keywords else text,
        NAMES: count_terms(fold("\n".join(passage.names))) if passage.names else {},
        FACETS: dict.fromkeys(facets_of(passage), 1),
    }
    numbers = {
        "stamp": stamp,
        "digest": 0 if stamp else number_for(repr(passage)),
        "time": datetime.fromisoformat(passage.time).timestamp(),
        "thread": number_for(passage.thread) if passage.thread else 0,
        "position": min(passage.position, 2**31 - 1),
        "length": text.total(),
        "category": passage.category,
    }
    builder.add(passage, terms, numbers)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A batch makes millions of lists. Looking through them for cycles is slow, and stops every thread."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Writer:
    """Has its own view of the index, so that searches go on while it works. One thread at a time."""

    def __init__(self, vault: Path, folder: Path) -> None:
        self._vault = vault
        self._folder = folder
        self._lock = FileLock(folder.with_suffix(".lock"), timeout=LOCK_SECONDS)
        self._snapshot: Snapshot | None = None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._lock.acquire(poll_interval=0.01):
                yield
        except Timeout as error:
            raise StorageError(
                tr("Another process has been indexing this vault for half an hour.")
            ) from error

    def _latest(self) -> Snapshot:
        previous, self._snapshot = self._snapshot, None
        self._snapshot = Snapshot(self._folder, previous)
        return self._snapshot

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.close()
            self._snapshot = None

    def erase(self) -> None:
        with self._locked():
            self.close()
            segments.erase(self._folder)

    def apply(self, changes: Sequence[tuple[str, int | None]], advance: Callable[[int], None]) -> list[str]:
        """Index each path at its stamp, or drop it for None. Returns the paths that could not be read."""
        unread: list[str] = []
        problems: list[str] = []
        remaining = iter(changes)
        with self._locked(), _without_collection():
            while self._apply_batch(remaining, advance, unread, problems):
                gc.collect()  # the batch's lists are gone by now
            self._merge(tolerated=12)
        for problem in problems[:MAX_WARNINGS]:
            log.warning("%s", printable(problem))
        if len(problems) > MAX_WARNINGS:
            unlisted = len(problems) - MAX_WARNINGS
            log.warning("%d more notes have problems; `vaultmem index` lists them.", unlisted)
        return unread

    def _apply_batch(
        self,
        remaining: Iterator[tuple[str, int | None]],
        advance: Callable[[int], None],
        unread: list[str],
        problems: list[str],
    ) -> bool:
        snapshot, builder = self._latest(), SegmentBuilder()
        deleted: set[int] = set()
        for path, stamp in remaining:
            advance(1)
            old = snapshot.documents_of(path)
            if stamp and stamp in map(snapshot.stamp, old):
                continue  # another process indexed it while we waited for the lock
            deleted |= old
            if not stamp:
                continue
            try:
                head, *rest = passages_of(self._vault, path)
            except OSError as error:
                unread.append(path)
                if not isinstance(error, FileNotFoundError):
                    problems.append(tr("{path} cannot be read: {reason}.", path=path, reason=error.strerror))
                continue
            except Exception as error:  # one note must never cost the whole index
                head, rest = (
                    unreadable(path, marked("it could not be parsed ({name})", name=type(error).__name__)),
                    [],
                )
            if head.problem:
                problems.append(about_note(path, head.problem))
            _add(builder, head, stamp)
            # Messages that did not change stay where they are, so an append indexes only the new ones.
            indexed = {snapshot.numbers("digest")[document]: document for document in old} if rest else {}
            for passage in rest:
                if indexed and (kept := indexed.pop(number_for(repr(passage)), None)) is not None:
                    deleted.remove(kept)
                else:
                    _add(builder, passage, 0)
            if builder.is_full:
                break
        if deleted or builder.passages:
            segments.commit(snapshot, deleted, builder)
        return builder.is_full

    def tidy(self) -> None:
        """Merge more eagerly than an update does, for when nobody is waiting."""
        with self._locked():
            self._merge(tolerated=3)

    def purge(self, holds_it: Callable[[Passage], bool]) -> None:
        with self._locked(), _without_collection():
            tainted = {
                segment.listed.segment_id()
                for segment in self._latest().segments
                if any(holds_it(segment.passage(document)) for document in segment.listed.deleted_docs())
            }
            while chosen := [each for each in self._latest().segments if each.listed.segment_id() in tainted]:
                self._rewrite(chosen)

    def _merge(self, tolerated: int) -> None:
        self._rewrite(_worth_merging(self._latest().segments, tolerated))

    def _rewrite(self, chosen: Sequence[Segment]) -> None:
        """Move their passages into one new segment, as far as it has room."""
        snapshot, builder = self._latest(), SegmentBuilder()
        moved: set[int] = set()
        for segment in chosen:
            start = snapshot.starts[snapshot.segments.index(segment)]
            for document in range(start, start + segment.size):
                if document not in snapshot.deleted and not builder.is_full:
                    _add(builder, snapshot.passage(document), snapshot.stamp(document))
                    moved.add(document)
        if chosen:
            segments.commit(snapshot, moved, builder)
            self._latest()


def _live_length(segment: Segment) -> float:
    return float((segment.total_length + 20 * segment.size) * segment.listed.doc_count() / segment.size)


def _worth_merging(candidates: Sequence[Segment], tolerated: int) -> list[Segment]:
    """The smallest, up to the first that dwarfs them: each passage is then rewritten only a few times."""
    roomy = (s for s in candidates if s.listed.doc_count() < SegmentBuilder.MAX_DOCUMENTS / 2)
    small = sorted((s for s in roomy if _live_length(s) < SMALL_SEGMENT_TERMS), key=_live_length)
    chosen: list[Segment] = []
    if len(small) > tolerated:
        for segment in small:
            dwarfs_them = _live_length(segment) > 2 * sum(map(_live_length, chosen))
            if dwarfs_them and len(small) - len(chosen) < tolerated:
                break
            chosen.append(segment)
    hollow = [s for s in candidates if s not in chosen and s.size > 500 and s.listed.doc_count() < s.size / 3]
    return chosen + hollow
