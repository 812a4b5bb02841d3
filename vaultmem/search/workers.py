"""Indexing many new notes on several cores. Each worker writes whole segments, and the parent commits them.

They are plain subprocesses: multiprocessing would run the calling program's main module again. They have low
priority, so that a chat does not wait for a core.
"""

import gc
import logging
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vaultmem.search.inverting import Troubles, add_passage
from vaultmem.search.segments.parts import Listed
from vaultmem.search.segments.writing import SegmentBuilder
from vaultmem.storage.processes import LOW_PRIORITY, NO_WINDOW

MIN_NOTES_EACH = 750  # fewer take less time than starting a worker
MAX_NOTES_EACH = 6_000  # then the parent commits, so that searches see a huge vault fill up
MAX_WORKERS = 3  # each takes about 125 MB, and all must stay under 500
NOTES_PER_STEP = 50

log = logging.getLogger("vaultmem")

Stamped = Sequence[tuple[str, int]]


def count_for(notes: int) -> int:
    """Tell how many workers are worth starting. 0 means that this process had better do it alone."""
    count = min(os.cpu_count() or 1, MAX_WORKERS, notes // MIN_NOTES_EACH)
    return count if count > 1 else 0


def write_segments(
    vault: Path, folder: Path, notes: Stamped, count: int, advance: Callable[[int], None]
) -> list[tuple[list[Listed], Troubles]]:
    """Share notes among workers, and list the segments and troubles of each that finished.

    The notes of a worker that failed are left to the caller.
    """
    size = math.ceil(len(notes) / count)
    shares = [notes[start : start + size] for start in range(0, len(notes), size)]
    with ThreadPoolExecutor(count) as pool:
        results = pool.map(lambda share: _run((vault, folder, share), advance), shares)
        return [result for result in results if result]


def _run(task: object, advance: Callable[[int], None]) -> tuple[list[Listed], Troubles] | None:
    """Run one worker, passing on its progress. Give its result, or None if it failed."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=NO_WINDOW | LOW_PRIORITY,
        ) as worker:
            assert worker.stdin and worker.stdout
            with worker.stdin:
                pickle.dump(task, worker.stdin)
            while isinstance(message := pickle.load(worker.stdout), int):
                advance(message)
            written, troubles = message
            return written, troubles
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        log.info("A worker did not finish indexing: %r", error)
        return None


def _send(message: object) -> None:
    """Send a message to the parent. This fails once the parent has gone, which ends the worker."""
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _work() -> None:
    """Be a worker: read a task from stdin, write its segments, and report on stdout."""
    if sys.platform != "win32":
        os.nice(10)
    gc.disable()
    vault, folder, notes = pickle.load(sys.stdin.buffer)
    builder = SegmentBuilder()
    written = []
    troubles = Troubles()
    for number, (path, stamp) in enumerate(notes, 1):
        for position, passage in enumerate(troubles.passages_of(vault, path)):
            add_passage(builder, passage, 0 if position else stamp)
        if builder.passages and (builder.is_full or number == len(notes)):
            written.append(builder.write(folder))
            builder = SegmentBuilder()
            gc.collect()  # else the cycles that parsing leaves would grow with the share
        if number % NOTES_PER_STEP == 0:
            _send(NOTES_PER_STEP)
    _send((written, troubles))
    os._exit(0)  # freeing millions of objects would only keep the parent waiting


if __name__ == "__main__":
    _work()
