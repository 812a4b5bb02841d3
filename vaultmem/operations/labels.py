"""Giving a memory the importance, the subjects and the time that a caller asks for."""

from collections.abc import Sequence
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.memory import importance, subjects, timing
from vaultmem.memory.caller import PERSON, Caller, leaves_companion
from vaultmem.notes import given_time, memories, memory_time
from vaultmem.notes.given_time import NOT_GIVEN as NOT_GIVEN
from vaultmem.notes.given_time import GivenTime as GivenTime
from vaultmem.notes.memories import Memory
from vaultmem.notes.schedule import LunarDay, Schedule
from vaultmem.notes.store import NoteStore
from vaultmem.notes.subjects import name_from, name_in
from vaultmem.operations.reading import last_user_message
from vaultmem.operations.subjects import only_one
from vaultmem.operations.vault import OpenVault
from vaultmem.storage.parsing import Values
from vaultmem.text import shorten
from vaultmem.translation import tr
from vaultmem.values import Record


@dataclass(frozen=True, slots=True)
class Labels:
    """What is asked for. None leaves a label as it is, and an empty `about` takes the subjects off."""

    importance: str | None = None
    about: Sequence[str] | None = None
    time: GivenTime = NOT_GIVEN

    @property
    def level(self) -> str | None:
        return None if self.importance is None else importance.parse(self.importance)


UNCHANGED = Labels()


def apply(vault: OpenVault, caller: Caller, memory: Memory, asked: Labels, *, is_new: bool) -> Memory:
    """Write the labels that the caller may give. An agent may get less than it asked for."""
    if asked == UNCHANGED:
        return memory
    if memory.status == memories.SUPERSEDED:
        raise InputError(tr("{id} has been superseded.", id=memory.id))
    properties: Values = {}
    if level := asked.level:
        properties = _importance(vault, caller, memory, level, is_new=is_new)
    if properties.get("importance") == memories.CORE and memory.status == memories.DORMANT:
        properties = {**properties, "status": memories.ACTIVE, "status_changed": None, "status_reason": None}
    if asked.about is not None:
        properties = {**properties, **_about(vault.store, caller, memory, asked.about)}
    if asked.time != NOT_GIVEN:
        schedule = given_time.applied(asked.time, memory.schedule, vault.store.now().date())
        properties = {**properties, **timing.properties_for(memory, schedule)}
    return memories.update(vault.store, memory, properties) if properties else memory


def time_in_words(vault: OpenVault, words: str) -> GivenTime:
    """Read a whole time as the person puts it, such as "下周三", "every Saturday" or "none"."""
    return given_time.given_in_words(words, vault.store.now().date())


def time_of(record: Record) -> str:
    """Say in a few words when a memory happens and ends, in its own language. Without a time, nothing."""
    lunar = LunarDay(*map(int, record.lunar.split("-"))) if record.lunar else None
    schedule = Schedule(record.date, record.repeat or "", lunar, record.until)
    language = memory_time.language_of(record.text)
    return memory_time.in_words(schedule, language, is_task=record.kind in memories.TASK_KINDS)


def check_correction(vault: OpenVault, caller: Caller, old: Memory, new: Memory) -> Memory:
    """Keep an agent from putting words of its own into a core memory, or the old day on a cancelled plan."""
    if caller.role != PERSON and timing.unless_called_off(old, new.text, new.schedule) != new.schedule:
        new = memories.update(vault.store, new, timing.properties_for(new, Schedule()))
    if caller.role == PERSON or not new.is_core or importance.says_the_change(_said(vault, caller), old, new):
        return new
    return memories.update(vault.store, new, importance.as_judged(memories.CORE, may_be_core=False))


def _said(vault: OpenVault, caller: Caller) -> str:
    message = last_user_message(vault, caller)
    return message.text if message else ""


def _importance(vault: OpenVault, caller: Caller, memory: Memory, level: str, *, is_new: bool) -> Values:
    if caller.role == PERSON:
        return importance.as_chosen(level)
    is_spoken_of = importance.speaks_of(_said(vault, caller), memory) and not memory.is_from_a_teammate
    if is_spoken_of and not is_new:  # the agent passes on the person's wish, so no review takes it back
        return importance.as_chosen(level)
    if memory.is_importance_chosen or (memory.is_core and level == memories.CORE):
        return {}
    may_be_core = is_spoken_of or (not is_new and importance.rests_on_the_person(vault.store, memory))
    return importance.as_judged(level, may_be_core=may_be_core)


def _about(store: NoteStore, caller: Caller, memory: Memory, given: Sequence[str]) -> Values:
    items = [given] if isinstance(given, str) else given
    names = memories.split_keywords(map(name_in, items))
    if caller.role == PERSON:
        _check_names(store, caller, memory, names)
    if leaves_companion(caller.scope, memory.scope):
        return {}
    links = subjects.file_under(store, names, memory.scope)
    return {"about": links} if links or not names else {}


def _check_names(store: NoteStore, caller: Caller, memory: Memory, names: Sequence[str]) -> None:
    """Tell the person of a name that would be left out."""
    if leaves_companion(caller.scope, memory.scope):
        raise InputError(tr("Other sessions see {id}, so its subjects cannot be set here.", id=memory.id))
    if len(names) > subjects.MAX_FOR_A_MEMORY:
        raise InputError(tr("A memory can have at most {most} subjects.", most=subjects.MAX_FOR_A_MEMORY))
    known = subjects.seen_from(store, memory.scope)
    for name in names:
        if found := subjects.called(name, known):
            only_one(name, found)
        elif not name_from(name):
            raise InputError(tr("“{name}” cannot be the name of a page.", name=shorten(name, 40)))
