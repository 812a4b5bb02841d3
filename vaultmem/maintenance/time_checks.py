"""Checking that each memory's time can be read. None of this makes a vault unsound."""

from collections.abc import Iterator

from vaultmem.maintenance.findings import Finding
from vaultmem.notes import memories, memory_time, text_time, times
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import shorten
from vaultmem.translation import labelled, tr


def memory_times(store: NoteStore) -> Iterator[Finding]:
    for note in store.readable("memory"):
        for problem in _problems(note.view(memories.memory_in)):
            yield Finding("times", labelled(note.path, store.clean(problem)), is_problem=False)


def _problems(memory: Memory) -> Iterator[str]:
    note = memory.note
    for name in ("created", times.SAID):
        if note.text(name) and not times.time_of(note, name):
            yield tr(
                "“{written}” cannot be read as `{name}`. Write it like this: {example}.",
                written=shorten(note.text(name), 40),
                name=name,
                example="2026-03-09T14:05:00",
            )
    yield from memory_time.read_properties(note, memory.text, memory.kind)[1]
    if memory.reworded and memory.is_believed and memory.day and not text_time.is_relative(memory.text):
        named = text_time.read(memory.text, memory.kind, memory.said).day
        if named and memory.schedule.next_day(named) != named:
            yield tr(
                "Its text names {named}, but `date` is {day}, and that counts.", named=named, day=memory.day
            )
