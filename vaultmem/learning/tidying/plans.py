"""Checking a review's answer. Nothing is written here."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from vaultmem.learning.evidence import RejectedError
from vaultmem.learning.replies import Answer
from vaultmem.learning.tidying import marks
from vaultmem.notes import memories
from vaultmem.notes.memories import CORE, USEFUL, Memory
from vaultmem.storage import ids
from vaultmem.text import fold
from vaultmem.translation import marked

KEYS = ("duplicates", "overtaken", "changed")

MAX_REPLACED = 10
ALWAYS_ALLOWED = 2
"""So many may be replaced however small the subject. Beyond that, half of what was shown."""
MAX_LEAVING_CORE = 2

_Asked = dict[str, tuple[str, str]]
"""By a memory's id, the id that the answer puts in its place, and the reason."""


class Replacement(NamedTuple):
    old: Memory
    successor: Memory
    reason: str


class Plan:
    """What an answer asks for and may have, and why the rest is dropped."""

    def __init__(self, shown: Sequence[Memory], is_stated: Callable[[Memory], bool]) -> None:
        """`is_stated` tells whether a memory rests on the person's own words."""
        self.replacements: dict[str, Replacement] = {}
        self.importances: dict[str, str] = {}
        self.dropped: list[tuple[str, str]] = []
        """Each item, by its ids alone, with the reason."""
        self._shown = {memory.id: memory for memory in shown}
        self._is_stated = is_stated
        self._limit = min(max(len(shown) // 2, ALWAYS_ALLOWED), MAX_REPLACED)

    def take(self, answer: Answer) -> None:
        asked = {old: (_id_in(new), marks.MERGED) for old, new in _pairs(answer, "duplicates", "keep")}
        asked |= {old: (_id_in(new), marks.OVERTAKEN) for old, new in _pairs(answer, "overtaken", "by")}
        for old_id, (named_id, _) in asked.items():
            try:
                self._replace(self._changeable(old_id), asked)
            except RejectedError as error:
                self.dropped.append((f"{old_id} → {named_id}", str(error)))
        for memory_id, named in _pairs(answer, "changed", "importance"):
            level = memories.importance_named(named)
            try:
                self._change_importance(self._changeable(memory_id), level)
            except RejectedError as error:
                self.dropped.append((f"{memory_id} → {level or '?'}", str(error)))

    def _known(self, memory_id: str) -> Memory:
        if memory_id not in self._shown:
            raise RejectedError(marked("it names a memory that was not reviewed, or has changed since"))
        return self._shown[memory_id]

    def _changeable(self, memory_id: str) -> Memory:
        memory = self._known(memory_id)
        if marks.is_left_alone(memory):
            raise RejectedError(marked("tidying leaves alone what you wrote, edited or pinned"))
        return memory

    def _replace(self, old: Memory, asked: _Asked) -> None:
        successor, reason = self._end_of_chain(old, asked)
        if reason == marks.MERGED and not _says_as_much(successor, old):
            raise RejectedError(marked("the two differ in a number, a date or their kind"))
        if reason == marks.OVERTAKEN and successor.last_mentioned < old.last_mentioned:
            raise RejectedError(marked("an earlier memory cannot overtake a later one"))
        if not self._may_stand_for(successor, old, reason):
            raise RejectedError(marked("the memory that would stay carries less weight"))
        if len(self.replacements) >= self._limit:
            raise RejectedError(marked("one review may change only so much"))
        self.replacements[old.id] = Replacement(old, successor, reason)

    def _end_of_chain(self, old: Memory, asked: _Asked) -> tuple[Memory, str]:
        """Find the memory that stays in the end, and why. What repeats an overtaken memory is overtaken too."""
        passed = set()
        reason = marks.MERGED
        memory = old
        while memory.id in asked and not marks.is_left_alone(memory):
            if memory.id in passed:
                raise RejectedError(marked("no memory would be left in its place"))
            passed.add(memory.id)
            named_id, named_reason = asked[memory.id]
            if named_reason == marks.OVERTAKEN:
                reason = marks.OVERTAKEN
            memory = self._known(named_id)
        return memory, reason

    def _may_stand_for(self, successor: Memory, old: Memory, reason: str) -> bool:
        """Tell whether the successor will be in the prompt as surely, and has the person's word if it needs it."""
        if old.is_current and not successor.is_current:
            return False
        cannot_become_core = marks.is_left_alone(successor) and not (successor.is_core or successor.pinned)
        if reason == marks.MERGED and old.is_core and cannot_become_core:
            return False
        needs_the_persons_word = old.is_core or old.kind == "preference"
        return not needs_the_persons_word or self._is_stated(successor)

    def _change_importance(self, memory: Memory, level: str) -> None:
        if not level:
            raise RejectedError(marked("it names no importance"))
        if memory.is_core and level != CORE:
            level = USEFUL  # one step at a time, so that a mistake costs little
        may_inherit_another = any(each.successor is memory for each in self.replacements.values())
        if memory.id in self.replacements or (level == memory.importance and not may_inherit_another):
            return
        if marks.earlier_importance(memory):
            raise RejectedError(marked("tidying has changed its importance before"))
        if level == CORE and not self._is_stated(memory):
            raise RejectedError(marked("only your own words can make a memory core"))
        leaving_core = sum(self._shown[memory_id].is_core for memory_id in self.importances)
        if memory.is_core and leaving_core >= MAX_LEAVING_CORE:
            raise RejectedError(marked("one review may change only so much"))
        self.importances[memory.id] = level


def _says_as_much(kept: Memory, other: Memory) -> bool:
    """Tell whether two memories can be duplicates, as far as code can see."""
    if kept.can_be_finished != other.can_be_finished:
        return False
    if kept.schedule.until and kept.schedule.until < (other.schedule.until or date.max):
        return False
    since = max(kept.day or kept.created.date(), other.day or other.created.date())
    repeats = kept.schedule.repeats or other.schedule.repeats
    days = {each.schedule.next_day(since) if repeats else each.day for each in (kept, other)}
    if len(days - {None}) > 1:
        return False
    return _numbers_in(other) <= _numbers_in(kept)


def _numbers_in(memory: Memory) -> set[int]:
    return set(map(int, re.findall(r"\d+", fold(memory.text))))


def _pairs(answer: Answer, key: str, field: str) -> Iterator[tuple[str, str]]:
    """Give the id and one other field of each item under a key. An item may list several ids."""
    for item in _as_list(answer.get(key) or []):
        fields = item if isinstance(item, dict) else {}
        for named in _as_list(fields.get("id")):
            yield _id_in(str(named)), str(fields.get(field))


def _as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _id_in(text: str) -> str:
    return str(ids.numbered(text) or "?")
