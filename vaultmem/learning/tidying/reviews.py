"""Which subjects are due for a review, and which of their memories it shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.learning import health
from vaultmem.learning.model import is_refused
from vaultmem.learning.tidying import marks
from vaultmem.memory import relevance, subjects
from vaultmem.memory.subjects import Subject
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.notes.subjects import mark_of
from vaultmem.text import estimate_tokens

ENOUGH = ((5, timedelta()), (2, timedelta(days=14)), (1, timedelta(days=60)))
"""A subject is due with so many new memories, once the oldest of them has waited so long."""

REQUEST_TOKENS = 6_000
TOKENS_BESIDE_A_TEXT = 25
MAX_CHARACTERS = 1_000  # a longer memory is left out, since a part of it could be misjudged


@dataclass(frozen=True, slots=True)
class Review:
    """One subject's memories in one scope, oldest first."""

    name: str
    subject_mark: str
    scope: str
    first: Memory
    """Of any status, so that it stays the same. The machine that sees to it does the review."""
    new: tuple[Memory, ...]
    earlier: tuple[Memory, ...]
    """Those that have been reviewed before."""


def due(store: NoteStore) -> Iterator[Review]:
    by_scope = defaultdict(list)
    for memory in memories.everything(store):
        if memory.about:
            by_scope[memory.scope].append(memory)
    refused = health.refused(store.root)
    now = store.now()
    idle_time = timedelta(minutes=store.settings.idle_minutes)
    for in_scope in by_scope.values():
        for subject in subjects.of(store, in_scope):
            review = _review_of(subject, refused)
            if _can_change_anything(review) and _has_enough(review, now, idle_time):
                yield review


def _review_of(subject: Subject, refused: dict[str, str]) -> Review:
    first_name_mark = subject.pages[0].note.text("named") if subject.pages else ""
    subject_mark = first_name_mark or mark_of(subject.name)
    oldest_first = sorted(subject.memories, key=lambda memory: memory.created)
    written = {mark for memory in oldest_first for mark in marks.of(memory)}
    new: list[Memory] = []
    earlier: list[Memory] = []
    for memory in oldest_first:
        if can_be_shown(memory) and not is_refused(memory, refused):
            is_reviewed = marks.for_review(subject_mark, memory) in written
            (earlier if is_reviewed else new).append(memory)
    first = oldest_first[0]
    return Review(subject.name, subject_mark, first.scope, first, tuple(new), tuple(earlier))


def can_be_shown(memory: Memory) -> bool:
    if not memory.is_believed or memory.is_dropped_topic:
        return False
    return len(memory.text) <= MAX_CHARACTERS and not marks.was_brought_back(memory)


def _can_change_anything(review: Review) -> bool:
    both = (*review.new, *review.earlier)
    return len(both) > 1 and not all(map(marks.is_left_alone, both))


def _has_enough(review: Review, now: datetime, idle_time: timedelta) -> bool:
    """Tell whether enough is new. While the subject is still being talked about, more may come."""
    if not review.new or abs(now - review.new[-1].created) < idle_time:
        return False
    waited = abs(now - review.new[0].created)
    return any(len(review.new) >= count and waited >= time for count, time in ENOUGH)


def to_show(review: Review) -> list[Memory]:
    """Choose what fits in a request, oldest first. New memories that do not fit stay due.

    The new get up to half of the room, and the rest goes to those that share most words with them.
    """
    new = _fitting(list(review.new), REQUEST_TOKENS // 2)
    terms = {term for memory in new for term in relevance.topic_terms(memory.text)}

    def closeness(memory: Memory) -> tuple[int, datetime]:
        return len(terms.intersection(relevance.topic_terms(memory.text))), memory.created

    others = sorted([*review.earlier, *review.new[len(new) :]], key=closeness, reverse=True)
    chosen = {memory.id for memory in _fitting([*new, *others], REQUEST_TOKENS)}
    both = sorted([*review.earlier, *review.new], key=lambda memory: memory.created)
    return [memory for memory in both if memory.id in chosen]


def _fitting(wanted: list[Memory], tokens: int) -> list[Memory]:
    fitting = []
    for memory in wanted:
        tokens -= estimate_tokens(memory.text) + TOKENS_BESIDE_A_TEXT
        if tokens < 0:
            break
        fitting.append(memory)
    return fitting


def note_as_done(store: NoteStore, review: Review, shown: list[Memory]) -> None:
    """Mark the new memories that were shown. The marks of the person's own go on another of the subject."""
    shown_ids = {memory.id for memory in shown}
    present = {memory.id: memory for memory in memories.everything(store)}
    members = [present[each.id] for each in (*review.earlier, *review.new) if each.id in present]
    writable = {memory.id: memory for memory in members if not marks.is_left_alone(memory)}
    if not writable:
        return
    last = list(writable.values())[-1]
    for memory in review.new:
        if memory.id in shown_ids:
            marks.add(store, writable.get(memory.id, last), [marks.for_review(review.subject_mark, memory)])
