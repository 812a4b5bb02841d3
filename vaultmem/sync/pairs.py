"""Telling which notes are two versions of one thing."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator

from vaultmem.notes import subjects, times
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.registry import NOTE_TYPES, rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import stem
from vaultmem.storage.root import within

_MADE_BY_THE_PERSON = re.compile(r" 1|(?: -)? (?:copy|副本)(?: \(?\d+\)?)?", re.IGNORECASE)


def to_settle(store: NoteStore) -> Iterator[tuple[NoteInfo, NoteInfo]]:
    """Find each two notes that are one thing, the one to keep first."""
    # The portrait is last, since it is merged by what the ledger says.
    for group in sorted(store.catalog.doubled(), key=lambda group: group[0].type == "portrait"):
        sound = best_first(store, (note for note in group if not note.problem))
        for kept, copy in itertools.combinations(sound, 2):
            if is_the_persons_copy(kept, copy) and not rules_for(kept).can_be_duplicated:
                continue
            if is_one_record(store, kept, copy):
                yield kept, copy


def best_first(store: NoteStore, notes: Iterable[NoteInfo]) -> list[NoteInfo]:
    """Sort versions by which file to keep: one in the memory folder, and then the shortest path."""
    settings = store.single("settings")
    folder = posixpath.dirname(settings.path) if settings else ""
    return sorted(notes, key=lambda note: (not within(note.path, folder), len(note.path), note.path))


def is_the_persons_copy(kept: NoteInfo, copy: NoteInfo) -> bool:
    """Tell whether a copy is named as Obsidian or a file manager names one."""
    return bool(_MADE_BY_THE_PERSON.fullmatch(stem(copy.path).removeprefix(stem(kept.path))))


def is_one_record(store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
    """Tell whether two notes agree in what is fixed when a record is made. Two records may share an id."""
    if one.type != other.type or one.type not in NOTE_TYPES:
        return False
    if one.type == subjects.TYPE:
        return subjects.are_versions(one, other)
    if one.of:
        return _is_one_part(store, one, other)
    fixed = [key for key in ("checksum", "source") if one.text(key) and other.text(key)]
    if fixed:
        return all(one.text(key) == other.text(key) for key in fixed)
    if not one.id:
        return True
    return times.created(one) == times.created(other) and rules_for(one).could_be_versions(store, one, other)


def _is_one_part(store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
    if rules_for(one).holds_messages and _first_key(store, one) != _first_key(store, other):
        return False
    holders = store.catalog.holding(one.of)
    return all(is_one_record(store, holders[0], each) for each in holders[1:])


def _first_key(store: NoteStore, part: NoteInfo) -> str | None:
    pieces = fragments_in(store, part)
    return pieces[0].key if pieces else None
