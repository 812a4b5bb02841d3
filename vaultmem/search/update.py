"""Writing to the index: changed notes in, stale passages out, small segments merged."""

import gc
import logging
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vaultmem.errors import StorageError
from vaultmem.search import workers
from vaultmem.search.inverting import Troubles, add_passage
from vaultmem.search.passage import Passage, number_for
from vaultmem.search.segments import writing
from vaultmem.search.segments.reading import Segment, Snapshot
from vaultmem.search.segments.writing import SegmentBuilder
from vaultmem.storage import files
from vaultmem.text import printable
from vaultmem.translation import about_note, tr

LOCK_SECONDS = 1800  # another process may be indexing a huge vault for the first time
MAX_WARNINGS = 10
SMALL_SEGMENT_TERMS = 1_000_000

log = logging.getLogger("vaultmem")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the garbage collector.

    A segment makes millions of lists. Looking through them for cycles is slow, and stops every thread.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Writer:
    """Changes the index, for one thread at a time. Its view is its own, so searches go on meanwhile."""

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
        """Open the latest commit. The snapshot from before must not be used again."""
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
            writing.erase(self._folder)

    def wipe_unused(self) -> list[Path]:
        """Wipe the files that the latest commit does not use. List those that another program holds."""
        with self._locked():
            snapshot = self._latest()
            listed = [segment.listed for segment in snapshot.segments]
            return files.wipe(writing.unused_files(self._folder, snapshot.version[0], listed))

    def wipe(self) -> list[Path]:
        """Wipe all of the index. List the files that another program holds."""
        with self._locked():
            self.close()
            return files.wipe(writing.unused_files(self._folder))

    def differs(self, path: str) -> bool:
        """Tell whether a note now gives other passages than the index has."""
        snapshot = self._latest()
        indexed = set(map(snapshot.passage, snapshot.documents_of(path)))
        return indexed != set(Troubles().passages_of(self._vault, path))

    def apply(
        self,
        changes: Sequence[tuple[str, int | None]],
        advance: Callable[[int], None],
        forced: Container[str],
    ) -> list[str]:
        """Index each path at its stamp, or drop it for None. Returns the paths that could not be read.

        Those in `forced` are indexed even if the index has them at that stamp.
        """
        troubles = Troubles()
        with self._locked(), _without_collection():
            remaining = iter(self._add_in_parallel(changes, advance, troubles))
            while self._fill_segment(remaining, advance, troubles, forced):
                gc.collect()  # that segment's lists are gone by now
            self._merge(tolerated=12)
        for path, problem in troubles.problems[:MAX_WARNINGS]:
            log.warning("%s", printable(about_note(path, problem)))
        unlisted = len(troubles.problems) - MAX_WARNINGS
        if unlisted > 0:
            log.warning(
                "%s", tr("{count} more notes have problems; `vaultmem index` lists them.", count=unlisted)
            )
        return troubles.unread

    def _add_in_parallel(
        self, changes: Sequence[tuple[str, int | None]], advance: Callable[[int], None], troubles: Troubles
    ) -> Sequence[tuple[str, int | None]]:
        """Have workers index the new notes, if there are many. Give the changes that are left."""
        if not workers.count_for(len(changes)):
            return changes
        known = self._latest().stamps()
        new = [(path, stamp) for path, stamp in changes if stamp and path not in known]
        while count := workers.count_for(len(new)):
            size = count * workers.MAX_NOTES_EACH
            results = workers.write_segments(self._vault, self._folder, new[:size], count, advance)
            segments = []
            for written, theirs in results:
                segments += written
                troubles.problems += theirs.problems
                troubles.unread += theirs.unread
            writing.commit(self._latest(), set(), segments)
            new = new[size:]
        added = self._latest().stamps().keys() - known.keys()
        done = added | set(troubles.unread)
        return [(path, stamp) for path, stamp in changes if path not in done]

    def _fill_segment(
        self,
        remaining: Iterator[tuple[str, int | None]],
        advance: Callable[[int], None],
        troubles: Troubles,
        forced: Container[str],
    ) -> bool:
        """Apply changes until one segment is full, and commit them. Tell whether more may remain."""
        snapshot = self._latest()
        builder = SegmentBuilder()
        deleted: set[int] = set()
        for path, stamp in remaining:
            advance(1)
            old = snapshot.documents_of(path)
            if stamp and path not in forced and stamp in map(snapshot.stamp, old):
                continue  # another process indexed it while we waited for the lock
            deleted |= old
            if stamp:
                passages = troubles.passages_of(self._vault, path)
                deleted -= _add_note(builder, passages, stamp, snapshot, old)
            if builder.is_full:
                break
        if deleted or builder.passages:
            self._commit(snapshot, deleted, builder)
        return builder.is_full

    def _commit(self, snapshot: Snapshot, deleted: set[int], builder: SegmentBuilder) -> None:
        writing.commit(snapshot, deleted, [builder.write(self._folder)] if builder.passages else [])

    def tidy(self) -> None:
        """Merge more eagerly than an update does, for when nobody is waiting."""
        with self._locked():
            self._merge(tolerated=3)

    def purge(self, holds_it: Callable[[Passage], bool]) -> None:
        """Write again each segment in which a deleted passage `holds_it`."""
        with self._locked(), _without_collection():
            tainted = {
                segment.listed.id
                for segment in self._latest().segments
                if any(holds_it(segment.passage(document)) for document in segment.listed.deleted)
            }
            while chosen := [each for each in self._latest().segments if each.listed.id in tainted]:
                self._rewrite(chosen)

    def _merge(self, tolerated: int) -> None:
        self._rewrite(_worth_merging(self._latest().segments, tolerated))

    def _rewrite(self, chosen: Sequence[Segment]) -> None:
        """Move their passages into one new segment, as far as it has room."""
        snapshot = self._latest()
        builder = SegmentBuilder()
        moved: set[int] = set()
        for segment in chosen:
            start = snapshot.starts[snapshot.segments.index(segment)]
            for document in range(start, start + segment.size):
                if document not in snapshot.deleted and not builder.is_full:
                    add_passage(builder, snapshot.passage(document), snapshot.stamp(document))
                    moved.add(document)
        if chosen:
            self._commit(snapshot, moved, builder)
            self._latest()


def _add_note(
    builder: SegmentBuilder, passages: list[Passage], stamp: int, snapshot: Snapshot, old: set[int]
) -> set[int]:
    """Add the passages of a note, and give those of its `old` documents that stay.

    Messages that did not change stay where they are, so an append indexes only the new ones.
    """
    if not passages:
        return set()
    head, *rest = passages
    add_passage(builder, head, stamp)
    by_digest = {snapshot.numbers("digest")[document]: document for document in old} if rest else {}
    kept = set()
    for passage in rest:
        same = by_digest.pop(number_for(repr(passage)), None) if by_digest else None
        if same is None:
            add_passage(builder, passage, 0)
        else:
            kept.add(same)
    return kept


def _live_length(segment: Segment) -> float:
    """Estimate the work of writing a segment's live passages again, in terms."""
    return float((segment.total_length + 20 * segment.size) * segment.listed.live_count / segment.size)


def _worth_merging(segments: Sequence[Segment], tolerated: int) -> list[Segment]:
    """Choose the segments to merge: small ones if there are too many, and those that are mostly deleted."""
    chosen = _smallest(segments, tolerated)
    for segment in segments:
        is_mostly_deleted = segment.size > 500 and segment.listed.live_count < segment.size / 3
        if is_mostly_deleted and segment not in chosen:
            chosen.append(segment)
    return chosen


def _smallest(segments: Sequence[Segment], tolerated: int) -> list[Segment]:
    """Choose the smallest, up to the first that dwarfs them. A passage is then rewritten only a few times."""
    small = sorted(filter(_is_small, segments), key=_live_length)
    if len(small) <= tolerated:
        return []
    chosen: list[Segment] = []
    for segment in small:
        dwarfs_them = _live_length(segment) > 2 * sum(map(_live_length, chosen))
        if dwarfs_them and len(small) - len(chosen) < tolerated:
            break
        chosen.append(segment)
    return chosen


def _is_small(segment: Segment) -> bool:
    has_room = segment.listed.live_count < SegmentBuilder.MAX_DOCUMENTS / 2
    return bool(has_room) and _live_length(segment) < SMALL_SEGMENT_TERMS
