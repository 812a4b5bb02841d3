"""Settling what a sync leaves: conflict copies, merges in place, lost restrictions and forgotten things."""

import json
import logging
import math
import posixpath
import re
from collections.abc import Callable
from datetime import datetime

from vaultmem.errors import VaultmemError
from vaultmem.forgetting import followed
from vaultmem.memory import duplicates
from vaultmem.notes import (
    forgotten,
    known_settings,
    memories,
    numbering,
    projects,
    restrictions,
    versions,
    wordings,
)
from vaultmem.notes.callouts import find_callouts
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.search.index import Index
from vaultmem.settings import stored_name
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import Link, stem
from vaultmem.storage.parsing import Scalar, Values, parse_note
from vaultmem.storage.recognition import merged_sides, note_info
from vaultmem.storage.relinking import redirect_links
from vaultmem.sync import corrections, pairs, sides
from vaultmem.sync.pairs import is_one_record as is_one_record
from vaultmem.translation import listed, tr

CAUSE = "merge"
WORDING = wordings.TYPE
_FLAG_OR_NUMBER = re.compile(r"true|false|(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
log = logging.getLogger("vaultmem")


def merge_conflicts(store: NoteStore, index: Index) -> None:
    """Merge what a sync has left, and follow the other machines' forgetting.

    It is a change of its own, so that undoing the next one leaves it. What fails here must not stop that one.
    """
    if store.writer.is_changing:
        return
    store.root.check_watcher()
    try:
        merge(store)
    except VaultmemError as error:
        log.warning("What a sync has left could not be merged: %s", error)
    try:
        if followed.has_something_to_follow(store):
            from vaultmem.forgetting import execution  # slow to import, and seldom needed

            execution.follow_other_machines(store, index)
    except VaultmemError as error:
        log.warning("What another machine has forgotten could not be taken out: %s", error)


def is_needed(store: NoteStore) -> bool:
    if duplicates.exist(store) or store.lost_restrictions():
        return True
    return bool(store.catalog.half_merged() or any(pairs.to_settle(store)) or projects.unjoined(store))


def merge(store: NoteStore) -> None:
    """Make one note of each two versions, and one project of two that are the same."""
    if not is_needed(store):
        return
    with store.writer.change(CAUSE) as change:
        # The settings come first: nothing else may be written while they are half merged, or of a newer format.
        for note in sorted(store.catalog.half_merged(), key=lambda note: note.type != "settings"):
            _split(store, change, note)
        store.require_writable()
        duplicates.join(store, change)
        tried: set[tuple[str, str]] = set()
        while _settle_next_pair(store, change, tried):
            pass
        restored = _restore_restrictions(store, change)
        for _ in projects.unjoined(store):
            unjoined = projects.unjoined(store)  # each join changes the list
            if unjoined:
                projects.join(store, *unjoined[0])
    if restored and not change.is_dry_run:
        known_settings.note_restored(store.root, restored)
        log.warning("%s", about_restored(store))


def _restore_restrictions(store: NoteStore, change: ChangeSet) -> list[str]:
    """Put back the restrictions that a sync has lost by keeping another machine's file, and name them."""
    note = store.require_writable()
    lost = store.lost_restrictions()
    if lost:
        values = {stored_name(note.properties, name): value for name, value in lost.items()}
        known = known_settings.read(store.root).properties
        earlier = [stamp for stamp in restrictions.stamps_in(known) if stamp.startswith(tuple(lost))]
        stamps = restrictions.stamped(note.properties, lost, store.writer.clock())
        change.edit(note.path, {**values, "changes": list(dict.fromkeys([*earlier, *stamps]))})
    return list(lost)


def about_restored(store: NoteStore) -> str:
    """Say which restrictions a sync has lost, if any."""
    names = list(store.lost_restrictions()) or known_settings.read(store.root).restored
    if not names:
        return ""
    return tr(
        "A sync replaced the settings with a copy that loosened {names}. The stricter values still hold. "
        "Check them, and set your sync to keep both files in a conflict.",
        names=listed(names),
    )


def settle_by_request(store: NoteStore, one: NoteInfo, other: NoteInfo, change: ChangeSet) -> None:
    """Settle two versions for `doctor`. Here a copy that the person made and has not changed is merged too."""
    kept, copy = pairs.best_first(store, (one, other))
    is_duplicate = rules_for(kept).can_be_duplicated and pairs.is_the_persons_copy(kept, copy)
    if is_duplicate and memories.memory_in(kept).text != memories.memory_in(copy).text:
        _make_new_memory(store, change, copy)
    else:
        _merge_pair(store, change, kept, copy)


def _split(store: NoteStore, change: ChangeSet, note: NoteInfo) -> None:
    """Split a note that holds two versions into a note and a conflict copy, to be settled like any other pair."""
    texts = merged_sides(change.read(note.path))
    if not texts:
        return
    first, second = (note_info(note.path, parse_note(text)) for text in texts)
    if not first or not second or first.problem or second.problem:
        return
    older, newer = reversed(texts) if sides.is_first_newer(store, first, second) else texts
    change.write(note.path, older)
    # A file that is not on disk yet counts as the newer.
    change.write(change.free_path(posixpath.dirname(note.path), f"{stem(note.path)} (theirs)"), newer)


def _settle_next_pair(store: NoteStore, change: ChangeSet, tried: set[tuple[str, str]]) -> bool:
    """Settle one pair that has not been tried. Return whether there was one."""
    for kept, copy in pairs.to_settle(store):
        if (kept.path, copy.path) in tried:
            continue
        tried.add((kept.path, copy.path))
        if pairs.is_the_persons_copy(kept, copy):
            _make_new_memory(store, change, copy)
        else:
            _merge_pair(store, change, kept, copy)
        return True
    return False


def _make_new_memory(store: NoteStore, change: ChangeSet, copy: NoteInfo) -> None:
    """Give the person's copy of a memory an id of its own. They mean to write another memory."""
    name = numbering.issue(store, change, "M")
    own: Values = {"id": name, "aliases": [name], "pinned": False, "supersedes": None, "superseded_by": None}
    change.edit(copy.path, own)


def _merge_pair(store: NoteStore, change: ChangeSet, kept: NoteInfo, copy: NoteInfo) -> None:
    rules = rules_for(kept)
    by_age = sorted((kept, copy), key=lambda note: _modified(store, note))
    older, newer = (_with_body(change, note) for note in by_age)
    merged = rules.merge(store, newer, older)
    if merged is None:
        return
    if not change.is_dry_run and _may_hold_forgotten_text(store, newer, older):
        followed.note_text_came_back(store)  # the journal keeps the version that is dropped
    changed = {}
    for key, value in merged.properties.items():
        if value != kept.properties.get(key):
            changed[key] = _typed(value)
    change.edit(kept.path, changed, lambda _body: merged.body)
    change.put(copy.path, None)
    redirect_links(store.catalog, change, {copy.path: kept.path})
    rules.after_merging(store, change, merged, (kept, copy))
    if kept.type == "memory":
        corrections.settle(store, kept, copy)
    if merged.other_wording:
        wordings.add(store, change, kept, merged.other_wording, rules.scope_of_wording(kept))


def _may_hold_forgotten_text(store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
    """Tell whether one of two versions is from before a forgetting."""
    if versions.count_markers(one.body) != versions.count_markers(other.body):
        return True
    if one.items("sources") != other.items("sources") and one.id in forgotten.spared(store):
        return True  # a link to the forgotten message has its session's old title
    return any(
        store.was_forgotten(callout.block) for callout, _ in find_callouts(f"{one.body}\n{other.body}")
    )


def _with_body(change: ChangeSet, note: NoteInfo) -> NoteInfo:
    return NoteInfo.read(note.path, note.properties, parse_note(change.read(note.path)).body, note.problem)


def _modified(store: NoteStore, note: NoteInfo) -> float:
    file = store.root.disk_path / note.path
    return file.stat().st_mtime if file.exists() else math.inf


def _typed(value: str | list[str] | None) -> Scalar | list[str] | None:
    """Give a property its type back. It was read as text, and Obsidian would show a quoted number as an error."""
    if not isinstance(value, str):
        return value
    if _FLAG_OR_NUMBER.fullmatch(value):
        parsed: Scalar = json.loads(value)
        return parsed
    return datetime.fromisoformat(value) if _TIME.fullmatch(value) else value


def has_leftovers(store: NoteStore) -> bool:
    """Tell whether merging may have left something to the person."""
    return bool(store.catalog.doubled() or store.catalog.of_type(WORDING) or about_restored(store))


def about_wording(note: NoteInfo) -> str:
    return tr(
        "“{target}” was worded differently on two machines. The newer wording is in use. Take what you "
        "want from {path}, and delete that note.",
        target=stem(Link.parse(note.text("about")).target),
        path=note.path,
    )


def left_to_the_person(store: NoteStore, sees: Callable[[str], bool]) -> list[str]:
    """List notices of wordings that were set aside, of lost restrictions, and of the ids that two notes hold."""
    notices = [about_wording(note) for note in store.catalog.of_type(WORDING) if sees(note_scope(note))]
    if restored := about_restored(store):
        notices.append(restored)
    doubled = [group[0].id for group in store.catalog.doubled() if group[0].id]
    if doubled:
        notices.append(
            tr(
                "More than one note has the id {doubled}. Run `vaultmem doctor --fix`.",
                doubled=listed(doubled[:5]),
            )
        )
    return notices
