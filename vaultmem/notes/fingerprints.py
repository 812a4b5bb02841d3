"""Recognising a forgotten text in an old copy that arrives later, without keeping the text.

A short text could be guessed from its fingerprint, so these are kept per user and never in the vault,
which is synced and shared.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import msgspec

from vaultmem.notes.phrases import LETTER, Phrases, plainly_spelled
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.saved import Saved
from vaultmem.text import fold, one_line

MAX_FINGERPRINTS = 300
JUST_NOW = timedelta(minutes=30)
_WORD = re.compile(rf"{LETTER}+|\S")
_WIDTH = 4  # bytes to a character, so that a place in the bytes gives a place in the text


class _Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    time: int
    length: int
    checksum: int
    opening: int | None = None
    """Eight bits of the first word's checksum, which rule out nearly every place in a text."""


class _Fingerprints(msgspec.Struct):
    phrases: list[_Fingerprint] = []
    """Those of earlier releases, which have no opening."""
    texts: list[_Fingerprint] = []


_SAVED = Saved(state.FINGERPRINTS, _Fingerprints)


@contextmanager
def adding(store: NoteStore, texts: Iterable[str]) -> Iterator[None]:
    """Save the fingerprints of some texts, and take them back if the block fails."""
    before = _SAVED.read(store.root)
    now = int(store.now().timestamp())
    forms = dict.fromkeys(one_line(fold(text)) for text in texts)
    fresh = [_fingerprint_of(form, now) for form in forms if form]
    kept = [*before.texts, *fresh][-MAX_FINGERPRINTS:]
    _SAVED.write(store.root, _Fingerprints(before.phrases, kept))
    try:
        yield
    except BaseException:
        with suppress(OSError):
            _SAVED.write(store.root, before)
        raise


def recognised_in(store: NoteStore, text: str, since: datetime) -> Phrases:
    """Recover, from a text that holds them, the phrases that have been forgotten since a time."""
    saved = _SAVED.read(store.root)
    wanted = [each for each in (*saved.phrases, *saved.texts) if each.time >= int(since.timestamp())]
    if abs(store.now() - since) <= JUST_NOW:
        # A forgetting that is dated well after now shows a wrong clock. It came before what is said now.
        latest = (store.now() + 2 * JUST_NOW).timestamp()
        wanted = [each for each in wanted if each.time <= latest]
    found: set[str] = set()
    if wanted:
        for reading in {re.sub(r"\s", " ", fold(text)), plainly_spelled(text)}:
            found.update(_stretches_with(wanted, reading))
    return Phrases(found)


def _fingerprint_of(text: str, time: int) -> _Fingerprint:
    first_word = _WORD.findall(text)[0]
    return _Fingerprint(time, len(text), zlib.crc32(_encoded(text)), _opening(first_word))


def _stretches_with(fingerprints: list[_Fingerprint], text: str) -> Iterator[str]:
    """Find the runs of whole words that have one of these fingerprints."""
    starts_by_word: defaultdict[str, list[int]] = defaultdict(list)
    ends = set()
    for word in _WORD.finditer(text):
        starts_by_word[word[0]].append(word.start())
        ends.add(word.end())
    starts_by_opening: defaultdict[int | None, list[int]] = defaultdict(list)
    for spelling, starts in starts_by_word.items():
        starts_by_opening[_opening(spelling)] += starts
        starts_by_opening[None] += starts
    checksums: defaultdict[tuple[int | None, int], set[int]] = defaultdict(set)
    for each in fingerprints:
        checksums[each.opening, each.length].add(each.checksum)

    content = _encoded(text)
    for (opening, length), wanted in checksums.items():
        for start in starts_by_opening[opening]:
            end = start + length
            if end in ends and zlib.crc32(content[_WIDTH * start : _WIDTH * end]) in wanted:
                yield text[start:end]


def _opening(word: str) -> int:
    return zlib.crc32(_encoded(word)) % 256


def _encoded(text: str) -> bytes:
    return text.encode("utf-32-le", "surrogatepass")
