"""Postings and columns as numpy arrays, for ranking."""

import numpy as np
from numpy.typing import NDArray

from vaultmem.search.segments.reading import Block

Floats = NDArray[np.float64]
Documents = NDArray[np.intp]
Mask = NDArray[np.bool_]


def added_up(documents: Documents, counts: Floats) -> tuple[Documents, Floats]:
    """List each document once, with the sum of its counts."""
    order = documents.argsort(kind="stable")  # which merges runs that are in order already
    documents = documents[order]
    is_first = np.ones(len(documents), dtype=bool)
    is_first[1:] = documents[1:] != documents[:-1]
    return documents[is_first], sums(is_first.cumsum() - 1, counts[order], 0)


def joined(blocks: list[Block]) -> tuple[Documents, Floats]:
    """Decode blocks of postings into one list of documents and one of counts."""
    size = sum(len(gaps) for _, gaps, _ in blocks)
    documents = np.empty(size, np.intp)
    counts = np.empty(size)
    end = 0
    for start, gaps, block_counts in blocks:
        place = slice(end, end + len(gaps))
        counts[place] = block_counts or 1
        decoded = documents[place]
        decoded[:] = gaps
        decoded[0] += start
        np.add.accumulate(decoded, out=decoded)
        end = place.stop
    return documents, counts


def sums(places: Documents, amounts: Floats, length: int) -> Floats:
    """Add up the amounts at each place, in an array of at least this length."""
    return np.asarray(np.bincount(places, amounts, length), dtype=float)


def mean(values: Floats) -> float:
    """Average the values that are not zero. Without any, give 1."""
    return float(values.sum() / np.count_nonzero(values)) if values.any() else 1.0


def numbered(threads: NDArray[np.int64]) -> NDArray[np.int64]:
    """Number the threads from 0, in the order in which they first appear. A thread's documents come in runs."""
    starts = np.flatnonzero(np.diff(threads, prepend=-1))
    _, firsts, of_run = np.unique(threads[starts], return_index=True, return_inverse=True)
    numbers = firsts.argsort().argsort().astype(np.int64)
    return np.repeat(numbers[of_run], np.diff(starts, append=len(threads)))
