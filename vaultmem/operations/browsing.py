"""Looking through memories: by project and kind, those learned lately, and those named by id.

Others may see the screen, so what was said to the companion is left out until it is asked for.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from vaultmem.errors import InputError, VaultmemError
from vaultmem.maintenance import undo_log
from vaultmem.memory.caller import Caller, is_shown_on_screen
from vaultmem.notes import memories, projects
from vaultmem.notes.memories import Memory
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.operations import search, status
from vaultmem.operations.reading import read
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Dropped
from vaultmem.search.filters import Filters
from vaultmem.storage.journal import ChangeRecord
from vaultmem.translation import term, tr
from vaultmem.values import Record, Source

MOST_MATCHES = 500


@dataclass(frozen=True, slots=True)
class Selection:
    query: str = ""
    scope: str = ""
    kind: str = ""
    state: Literal["", "current", "pinned", "ended"] = ""
    """Unless it is given, a query finds any memory and a plain list has the current ones."""
    companion: bool = False

    def admits(self, memory: Memory) -> bool:
        states = {"current": memory.is_current, "pinned": memory.pinned, "ended": not memory.is_current}
        return (
            is_shown(memory.scope, companion=self.companion)
            and self.scope in ("", memory.scope)
            and self.kind in ("", memory.public_kind)
            and states.get(self.state, bool(self.query) or memory.is_current)
        )


class Learned(NamedTuple):
    memory: Record
    what: Literal["new", "corrected", "closed"]
    time: datetime
    replaces: str
    """The text that it corrected."""
    change: int | None
    """The change to undo. None once the memory has changed again, or if another machine learned it."""


is_shown = is_shown_on_screen


def scope_name(scope: str) -> str:
    return term(scope) if scope in (GLOBAL, COMPANION) else projects.name_of(scope)


def scopes(vault: OpenVault, caller: Caller, *, companion: bool) -> dict[str, str]:
    """A name for each scope that has memories. Projects of one name are told apart by their paths."""
    found = {memory.scope for memory in _visible(vault, caller, companion=companion)}
    names = {scope: scope_name(scope) for scope in found}
    taken = list(names.values())
    return {
        scope: names[scope] if taken.count(names[scope]) == 1 else scope.removeprefix(projects.PREFIX)
        for scope in sorted(found, key=lambda each: (each != GLOBAL, each == COMPANION, names[each], each))
    }


def browse(vault: OpenVault, caller: Caller, selection: Selection, limit: int) -> tuple[list[Record], int]:
    """The best matches, or with no query the newest; and how many there are in all."""
    admitted = {m.id: m for m in _visible(vault, caller, companion=True) if selection.admits(m)}
    names = list(reversed(admitted))
    if selection.query.upper() in admitted:
        names = [selection.query.upper()]
    elif selection.query:
        seeker = replace(caller, visible=frozenset(memory.scope for memory in admitted.values()))
        hits = search.recall(vault, seeker, selection.query, MOST_MATCHES, Filters(("memory",))).hits
        names = list(dict.fromkeys(hit.id for hit in hits if hit.id and hit.id in admitted))
    return _records(vault, caller, names[:limit], companion=selection.companion), len(names)


def among(vault: OpenVault, caller: Caller, ids: Iterable[str], *, companion: bool) -> list[Record]:
    """The memories among these ids, newest first, without their sources."""
    wanted, found = set(ids), []
    for memory in reversed(_visible(vault, caller, companion=companion)):
        if memory.id in wanted:
            with suppress(VaultmemError):  # gone or in conflict since it was listed
                found.append(read(vault, caller, memory.id, with_sources=False))
    return found


def learned_lately(vault: OpenVault, caller: Caller, limit: int, *, companion: bool) -> list[Learned]:
    """What a model wrote, corrected or closed, newest first."""
    store, visible = vault.store, _visible(vault, caller, companion=companion)
    texts = {memory.id: memory.text for memory in visible}
    last_changes = {
        edit.id: change
        for change in store.writer.journal.changes()
        if change.cause != memories.KEYWORDS_CAUSE
        for edit in change.edits
    }
    closed = {m.id for m in visible if m.status == memories.DONE and _is_learning(last_changes.get(m.id))}
    times = {
        memory.id: (memory.id in closed and memory.status_changed) or memory.created
        for memory in visible
        if memory.id in closed or (memory.is_believed and _was_written_by_a_model(memory))
    }
    newest, found = sorted(times, key=times.__getitem__)[::-1][:limit], []
    for record in _records(vault, caller, newest, companion=companion):
        memory, change = memories.get(store, record.id), last_changes.get(record.id)
        number = change.number if change and (record.id in closed or _creates(change, record.id)) else None
        old = [texts.get(store.id_behind(link, memory.note.path), "") for link in memory.supersedes]
        if record.id in closed:
            found.append(Learned(record, "closed", times[record.id], "", number))
        else:
            found.append(
                Learned(record, "corrected" if old else "new", memory.created, " ".join(old), number)
            )
    return found


def dropped_lately(vault: OpenVault, caller: Caller, limit: int, *, companion: bool) -> list[Dropped]:
    return [each for each in status.dropped(vault, caller) if is_shown(each.scope, companion=companion)][
        :limit
    ]


def last_change(vault: OpenVault, caller: Caller, memory_id: str) -> int:
    """The number of the change that undoing this memory would take back."""
    caller.require_person()
    return undo_log.find(vault.store, memory_id)[0].number


def undo(vault: OpenVault, caller: Caller, memory_id: str, change: int) -> None:
    """What that change did to one memory. A list may be stale, and must not undo a later change instead."""
    with vault.store.writer.locked():
        name = memories.get(vault.store, memory_id).id
        if last_change(vault, caller, name) != change:
            raise InputError(tr("{id} has changed since, so nothing was undone.", id=name))
        undo_log.undo(vault.store, name)


def _visible(vault: OpenVault, caller: Caller, *, companion: bool) -> list[Memory]:
    caller.require_person()
    found = memories.everything(vault.store)
    return [each for each in found if caller.sees(each.scope) and is_shown(each.scope, companion=companion)]


def _records(vault: OpenVault, caller: Caller, ids: Iterable[str], *, companion: bool) -> list[Record]:
    """Each with its first source. A name can go global, but not the confidence that it was told in."""
    found = []
    for name in ids:
        with suppress(VaultmemError):  # gone or in conflict since it was listed
            record = read(vault, caller, name)
            sources = tuple(
                each
                for each in record.sources[:1]
                if _is_source_shown(vault, caller, each, companion=companion)
            )
            found.append(replace(record, sources=sources))
    return found


def _is_source_shown(vault: OpenVault, caller: Caller, source: Source, *, companion: bool) -> bool:
    if not source.uri:  # it only says why the source is missing
        return True
    try:
        scope = read(vault, caller, source.id, with_sources=False).scope
    except VaultmemError:  # one of the person's own notes has no id
        return True
    return is_shown(scope, companion=companion)


def _was_written_by_a_model(memory: Memory) -> bool:
    """What the model's tool writes cites a message or names a client. What the person writes does neither."""
    is_by_tool = memory.origin == memories.ASKED and bool(memory.sources or memory.note.text("written_by"))
    return is_by_tool or memory.origin in (memories.LEARNED, memories.AUTOMATIC)


def _is_learning(change: ChangeRecord | None) -> bool:
    return change is not None and change.cause.startswith(undo_log.LEARNING_CAUSES)


def _creates(change: ChangeRecord, memory_id: str) -> bool:
    is_undo = change.cause.startswith("undo")
    return not is_undo and any(edit.id == memory_id and not edit.before for edit in change.edits)
