"""Moving imported sessions or memories to another scope, with what repeats them."""

from collections.abc import Collection, Iterator

from vaultmem.memory import lifecycle, subjects
from vaultmem.notes import ledger, memories, observations, projects, subject_upkeep, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.records import source_ids
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.translation import marked

AWAITS_JUDGING = "awaits_judging"
"""The property of an imported chat that is private until learning has judged it."""
IMPORTED_HOST = "chat"


def needing_move(store: NoteStore, session_ids: Collection[str], scope: str) -> list[str]:
    """List the sessions that have a part in another scope, or whose scope learning may still change."""
    found = []
    for session_id in session_ids:
        parts = transcripts.parts_of(store, session_id)
        if any(note_scope(part) != scope or part.flag(AWAITS_JUDGING) for part in parts):
            found.append(session_id)
    return found


def move(store: NoteStore, session_ids: Collection[str], scope: str, *, only_private: bool = False) -> None:
    """Give sessions a scope for good. Their observations, memories and ledger entries follow."""
    if not session_ids:
        return
    with store.change(marked("change the scope of imported chats")) as change:
        left: dict[str, set[str]] = {}
        for session_id in session_ids:
            left[session_id] = set()
            for note in (*transcripts.parts_of(store, session_id), *observations.notes_of(store, session_id)):
                values: Values = {AWAITS_JUDGING: None}
                if note_scope(note) == COMPANION or not only_private:
                    left[session_id].add(note_scope(note))
                    values = {**values, "scope": scope}
                    if note.id:
                        values = {**values, "project": projects.link_for(store, scope)}
                change.edit(note.path, values)
        with subject_upkeep.following_memories(store):
            moving = _memories_to_move(store, left, scope)
            if scope == COMPANION:
                moving += _later_wordings(store, moving)
                _hide_entries_about(store, moving)
            entries = list(_entries_to_move(store, left, moving, scope))
            for memory in moving:
                _move_memory(store, memory, scope)
            for entry in entries:
                change.edit(entry.path, {"scope": scope})


def make_private(store: NoteStore, memory: Memory) -> list[Memory]:
    """Make a memory private, with all its versions and their ledger entries. List those that were not."""
    by_id = {each.id: each for each in memories.everything(store)}
    waiting = [by_id.pop(memory.id, memory)]
    taken_back = []
    with store.change("unshare"):
        while waiting:
            version = waiting.pop()
            if version.scope != COMPANION:
                taken_back.append(memories.update(store, version, {"scope": COMPANION, "project": None}))
            waiting += [by_id.pop(name) for name in lifecycle.versions(store, version) if name in by_id]
        _hide_entries_about(store, taken_back)
    return taken_back


def _hide_entries_about(store: NoteStore, private: Collection[Memory]) -> None:
    """Make the ledger entries about these memories private, since a correction or an unpinning repeats the text."""
    ids = {memory.id for memory in private}
    with store.change("unshare") as change:
        for entry in ledger.everything(store):
            if entry.scope != COMPANION and ledger.subject_id(store, entry) in ids:
                change.edit(entry.note.path, {"scope": COMPANION})


def _later_wordings(store: NoteStore, moving: Collection[Memory]) -> list[Memory]:
    """List the later versions that cite nothing, as a correction on the command line or the page does."""
    unsourced = {memory.id: memory for memory in memories.everything(store) if not memory.sources}
    found = []
    waiting = list(moving)
    while waiting:
        memory = waiting.pop()
        successors = [store.id_behind(link, memory.note.path) for link in memory.superseded_by]
        later = [unsourced.pop(name) for name in successors if name in unsourced]
        found += later
        waiting += later
    return found


def _session_of(message_id: str) -> str:
    return message_id.partition(".")[0]


def _cites_any(links: Collection[str], session_ids: Collection[str]) -> bool:
    """Tell by the links' text alone whether they may lead to these sessions. Following links is slow."""
    return any(session_id in link for link in links for session_id in session_ids)


def _memories_to_move(store: NoteStore, left: dict[str, set[str]], scope: str) -> list[Memory]:
    """List the memories first learned from these sessions. `left` has the scopes that each session had."""
    found = {}
    for memory in memories.everything(store):
        if memory.scope == scope or memory.is_dropped_topic or not _cites_any(memory.sources[:1], left):
            continue
        former = left.get(_session_of(source_ids(store, memory)[0]))
        if former is not None and (scope == COMPANION or memory.scope in former):
            found[memory.id] = memory
    if scope == COMPANION:
        return list(found.values())
    # A memory names its other versions, so it stays private as long as one of them does.
    private = {memory.id for memory in memories.everything(store) if memory.scope == COMPANION}
    while held := [each for each in found.values() if _is_held(store, each, private.difference(found))]:
        for memory in held:
            del found[memory.id]
    return list(found.values())


def _is_held(store: NoteStore, memory: Memory, staying_private: set[str]) -> bool:
    """Tell whether a private memory also rests on something that stays private."""
    if memory.scope != COMPANION:
        return False
    cited = [store.follow(link, memory.note.path) for link in memory.sources]
    cites_private = any(note and note_scope(note) == COMPANION for note in cited)
    return cites_private or bool(lifecycle.versions(store, memory) & staying_private)


def _entries_to_move(
    store: NoteStore, session_ids: Collection[str], moving: list[Memory], scope: str
) -> Iterator[NoteInfo]:
    """Give the ledger entries that these sessions led to. They repeat memories, so they only ever narrow."""
    if scope != COMPANION or not moving:
        return
    for entry in store.readable("ledger"):
        cited = [store.follow(link, entry.path) for link in entry.items("sources")]
        if any(note and (note.id or note.of) in session_ids for note in cited):
            yield entry


def _move_memory(store: NoteStore, memory: Memory, scope: str) -> None:
    values: Values = {"scope": scope, "project": projects.link_for(store, scope)}
    if names := [subject.name for subject in subjects.of(store, [memory])]:
        values = {**values, "about": subjects.file_under(store, names, scope)}
    memories.update(store, memory, values)
