"""Settling what a sync leaves: conflict copies, git's conflict markers, and things that were forgotten elsewhere."""

import itertools
import json
import logging
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from vaultmem.errors import VaultmemError
from vaultmem.forgetting import execution
from vaultmem.notes import fields, memories, numbering, projects, session_header, times
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.schema import COMPANION, NOTE_TYPES
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.search.index import Index
from vaultmem.storage.catalog import BULKY_TYPES, NoteInfo, note_info
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import Link, stem, wikilink
from vaultmem.storage.markdown import conflict_sides
from vaultmem.storage.parsing import Scalar, parse_note
from vaultmem.storage.root import within
from vaultmem.notes import versions
from vaultmem.sync import repairs
from vaultmem.translation import listed, tr

CAUSE = "merge"
WORDING = "wording"
"""The type of a note that keeps the older of two wordings, until the person deletes it."""
_MADE_BY_THE_PERSON = re.compile(r" 1|(?: -)? (?:copy|副本)(?: \(?\d+\)?)?", re.IGNORECASE)
log = logging.getLogger("vaultmem")


def merge_conflicts(store: NoteStore, index: Index) -> None:
    """As a change of its own, so that undoing the next one leaves it. What fails here must not stop that one."""
    if store.writer.is_changing:
        return
    try:
        if is_needed(store):
            with store.writer.change(CAUSE):
                merge(store)
        execution.follow_other_machines(store, index)
    except VaultmemError as error:
        log.warning("What a sync has left could not be merged: %s", error)


def is_needed(store: NoteStore) -> bool:
    return bool(store.catalog.half_merged() or any(_pairs(store)) or projects.unjoined(store))


def merge(store: NoteStore) -> None:
    if not is_needed(store):
        return
    with store.writer.change(CAUSE) as change:
        # The settings come first: nothing else may be written while they are half merged, or of a newer format.
        for note in sorted(store.catalog.half_merged(), key=lambda note: note.type != "settings"):
            _split(store, change, note)
        store.require_writable()
        tried: set[tuple[str, str]] = set()
        while pair := next(
            (each for each in _pairs(store) if (each[0].path, each[1].path) not in tried), None
        ):
            tried.add((pair[0].path, pair[1].path))
            _settle(store, change, *pair, is_new_memory=_is_the_persons(*pair))
        for _ in projects.unjoined(store):
            for kept, joined in projects.unjoined(store)[:1]:
                projects.join(store, kept, joined)


def _pairs(store: NoteStore) -> Iterator[tuple[NoteInfo, NoteInfo]]:
    """Two notes that are one thing, the one to keep first. The portrait is last, since it is merged by the ledger."""
    for group in sorted(store.catalog.doubled(), key=lambda group: group[0].type == "portrait"):
        sound = sorted((note for note in group if not note.problem), key=lambda note: _standing(store, note))
        for kept, copy in itertools.combinations(sound, 2):
            if is_one_record(store, kept, copy) and (
                kept.type == "memory" or not _is_the_persons(kept, copy)
            ):
                yield kept, copy


def _standing(store: NoteStore, note: NoteInfo) -> tuple[bool, int, str]:
    settings = store.single("settings")
    return (
        not within(note.path, posixpath.dirname(settings.path) if settings else ""),
        len(note.path),
        note.path,
    )


def _is_the_persons(kept: NoteInfo, copy: NoteInfo) -> bool:
    return bool(_MADE_BY_THE_PERSON.fullmatch(stem(copy.path).removeprefix(stem(kept.path))))


def is_one_record(store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
    """By what is fixed when a record is made. The first release could give two records one id."""
    if one.type != other.type or one.type not in NOTE_TYPES:
        return False
    if one.of:
        first = (
            [[p.key for p in fragments_in(store, part)[:1]] for part in (one, other)]
            if one.type in BULKY_TYPES
            else [0, 0]
        )
        holders = store.catalog.holding(one.of)
        return first[0] == first[1] and all(is_one_record(store, holders[0], each) for each in holders[1:])
    if fixed := [key for key in ("checksum", "source") if one.text(key) and other.text(key)]:
        return all(one.text(key) == other.text(key) for key in fixed)
    if not one.id:
        return True
    shorter, longer = sorted((fields.read_fields(note.body)[fields.LEAD] for note in (one, other)), key=len)
    is_same_time = times.created(one) == times.created(other)
    return is_same_time and (
        shorter in longer or one.type == "memory" or store.words["forgotten"] in shorter + longer
    )


def _split(store: NoteStore, change: ChangeSet, note: NoteInfo) -> None:
    """Into a note and a conflict copy, which are then settled like any other pair."""
    sides = conflict_sides(change.read(note.path))
    if sides and all(
        (found := note_info(note.path, parse_note(side))) and not found.problem for side in sides
    ):
        change.write(note.path, sides[0])
        change.write(change.free_path(posixpath.dirname(note.path), f"{stem(note.path)} (theirs)"), sides[1])


def settle_by_request(store: NoteStore, one: NoteInfo, other: NoteInfo, change: ChangeSet) -> None:
    """Here a copy that the person made and has not changed is merged too."""
    kept, copy = sorted((one, other), key=lambda note: _standing(store, note))
    is_unchanged = kept.type != "memory" or memories.memory_in(kept).text == memories.memory_in(copy).text
    _settle(store, change, kept, copy, is_new_memory=_is_the_persons(kept, copy) and not is_unchanged)


def _settle(
    store: NoteStore, change: ChangeSet, kept: NoteInfo, copy: NoteInfo, *, is_new_memory: bool
) -> None:
    if is_new_memory:  # "Make a copy": they mean to write another memory
        name = numbering.issue(store, change, "M")
        change.edit(
            copy.path,
            {"id": name, "aliases": [name], "pinned": False, "supersedes": None, "superseded_by": None},
        )
        return
    older, newer = sorted((kept, copy), key=lambda note: _modified(store, note))
    newer, older = (replace(note, body=parse_note(change.read(note.path)).body) for note in (newer, older))
    if not (result := versions.merged(store, newer, older)):
        return
    changed = {
        key: _typed(value) for key, value in result.properties.items() if value != kept.properties.get(key)
    }
    change.edit(kept.path, changed, lambda _body: result.body)
    repairs.drop_copy(store, kept, copy, change)
    if kept.type == "session" and not result.properties.get("title"):
        for version in (kept, copy):
            session_header.take_names_back(store, change, version)
    if result.other_wording:
        name = store.words["other_wording"].format(name=kept.id or stem(kept.path))
        scope = COMPANION if kept.type == "portrait" else note_scope(kept)
        properties = {"vaultmem": WORDING, "about": wikilink(kept.path), "scope": scope}
        store.create(change, store.folder(), name, properties, result.other_wording)


def _modified(store: NoteStore, note: NoteInfo) -> float:
    file = store.root.disk_path / note.path
    return file.stat().st_mtime if file.exists() else float("inf")


def _typed(value: str | list[str] | None) -> Scalar | list[str] | None:
    """Properties are read as text, and Obsidian would show a quoted number or flag as a type error."""
    if isinstance(value, str) and re.fullmatch(r"true|false|(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?", value):
        parsed: Scalar = json.loads(value)
        return parsed
    is_time = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", value)
    return datetime.fromisoformat(str(value)) if is_time else value


def has_leftovers(store: NoteStore) -> bool:
    return bool(store.catalog.doubled() or store.catalog.of_type(WORDING))


def about_wording(note: NoteInfo) -> str:
    return tr(
        "“{target}” was worded differently on two machines. The newer wording is in use. Take what you "
        "want from {path}, and delete that note.",
        target=stem(Link.parse(note.text("about")).target),
        path=note.path,
    )


def left_to_the_person(store: NoteStore, sees: Callable[[str], bool]) -> list[str]:
    told = [about_wording(note) for note in store.catalog.of_type(WORDING) if sees(note_scope(note))]
    if doubled := [group[0].id for group in store.catalog.doubled() if group[0].id]:
        told.append(
            tr(
                "More than one note has the id {doubled}. Run `vaultmem doctor --fix`.",
                doubled=listed(doubled[:5]),
            )
        )
    return told
