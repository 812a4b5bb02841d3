"""Which subjects are due for a review, and which of their memories it shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.learning import health
from vaultmem.learning.model import is_refused
from vaultmem.learning.tidying import marks
from vaultmem.memory import memory_groups, relevance, subjects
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
    refused = health.refused(store.root)
    now = store.now()
    idle_time = timedelta(minutes=store.settings.idle_minutes)
    for review in store.catalog.kept(_Reviews).current(store, refused):
        if _has_enough(review, now, idle_time) and _can_change_anything(review):
            yield review


class _Reviews:
    """The review of each subject in each scope, made again only when what it is made from has changed."""

    def __init__(self) -> None:
        self._made: dict[tuple[str, str], tuple[object, Review]] = {}

    def current(self, store: NoteStore, refused: dict[str, str]) -> list[Review]:
        with memory_groups.held(store) as grouped:
            by_scope = grouped.by(_scope_if_filed)
            scopes = sorted(by_scope, key=lambda scope: grouped.place_of(by_scope[scope][0]))
        made: dict[tuple[str, str], tuple[object, Review]] = {}
        for scope in scopes:
            for subject in subjects.in_scopes(store, scope.__eq__):
                inputs = subject.memories, subject.pages, refused
                earlier = self._made.get((scope, subject.name))
                review = earlier[1] if earlier and earlier[0] == inputs else _review_of(subject, refused)
                made[scope, subject.name] = inputs, review
        self._made = made
        return [review for _, review in made.values()]


def _scope_if_filed(memory: Memory) -> list[str]:
    return [memory.scope] if memory.about else []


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
