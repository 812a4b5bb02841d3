"""Finding the sessions whose headers are out of date, without checking those that no change can concern.

A header that was found to be right is kept with the *keys* of all that it rests on: the ids of sessions and
of to-dos, and its words. Each change has keys too, and only a header that shares one is checked again.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from vaultmem.memory import memory_groups
from vaultmem.memory.endings import Endings
from vaultmem.memory.lookup import session_of, words_of
from vaultmem.memory.retelling import COMPARED_CHARACTERS, Ending
from vaultmem.notes import memories, observations, records, session_header
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore, id_in_link
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.following import LastSeen

T = TypeVar("T")


def outdated(store: NoteStore) -> list[NoteInfo]:
    """List the sessions of any machine that `session_header.refresh` would change."""
    checked = store.catalog.kept(_Checked)
    return [session for session in checked.in_doubt(store) if not checked.check(store, session)]


class _Checked:
    def __init__(self) -> None:
        self._keys_of_right: dict[NoteInfo, frozenset[str]] = {}
        self._day_and_settings: object = None
        self._sessions = LastSeen[NoteInfo]()
        self._observations = LastSeen[NoteInfo]()
        self._memories = LastSeen[Memory]()
        self._endings: dict[str, Ending] = {}

    def in_doubt(self, store: NoteStore) -> list[NoteInfo]:
        with store.catalog.mutex:
            self._catch_up(store)
            return [note for note in store.readable("session") if note not in self._keys_of_right and note.id]

    def check(self, store: NoteStore, session: NoteInfo) -> bool:
        """Tell whether a header is right. The mutex is taken for each, so that no turn waits for them all."""
        with store.catalog.mutex:
            self._catch_up(store)
            if store.catalog.at(session.path) is not session:
                return True  # its new version is in doubt at the next round
            if session_header.outdated(store, session, Endings(store)):
                return False
            self._keys_of_right[session] = frozenset(_keys_of_header(store, session))
            return True

    def _catch_up(self, store: NoteStore) -> None:
        """Drop the headers that a change concerns. A new day or a setting may concern any."""
        day_and_settings = store.now().date(), store.settings
        is_new_start = day_and_settings != self._day_and_settings
        self._day_and_settings = None  # so that a failure below leaves all in doubt
        parts = _changed(self._sessions.take(store.catalog.derived("session", list)))
        noted = _changed(self._observations.take(store.catalog.derived("observations", list)))
        changed = _changed(self._memories.take(memories.everything(store)))
        if is_new_start:
            self._keys_of_right = {}
            self._endings = _endings_of(
                store, (each.id for each in memory_groups.where(store, _may_have_ended))
            )
        elif parts or noted or changed:
            keys = {part.id or part.of for part in parts}
            for note in noted:
                keys.update(_sessions_of_observations(store, note))
            for memory in changed:
                keys.update([memory.id, *_sessions_of(records.source_ids(store, memory))])
            for ending in self._changed_endings(store, changed):
                keys.update([ending.id, *_sessions_of(ending.sources), *ending.dropped_words])
            for session in [
                session for session, own in self._keys_of_right.items() if not own.isdisjoint(keys)
            ]:
                del self._keys_of_right[session]
        self._day_and_settings = day_and_settings

    def _changed_endings(self, store: NoteStore, changed: list[Memory]) -> list[Ending]:
        """List the earlier and the later endings of some memories, and of those that they have replaced."""
        concerned = _with_predecessors(store, changed)
        earlier = [self._endings.pop(name) for name in concerned if name in self._endings]
        later = _endings_of(store, concerned)
        self._endings |= later
        return [*earlier, *later.values()]


def _changed(gone_and_come: tuple[list[T], list[T]]) -> list[T]:
    gone, come = gone_and_come
    return gone + come


def _may_have_ended(memory: Memory) -> bool:
    return not memory.is_believed or memory.schedule.until is not None


def _endings_of(store: NoteStore, memory_ids: Iterable[str]) -> dict[str, Ending]:
    endings = Endings(store)
    return {name: ending for name in memory_ids if (ending := endings.of_memory(name))}


def _with_predecessors(store: NoteStore, changed: list[Memory]) -> set[str]:
    """Give the ids of some memories, and of all whose line of successors may lead to them."""
    by_successor = memory_groups.by(store, _successors)
    waiting = [*changed, *by_successor.get("", ())]  # a link that has lost its id may lead to any
    found = set()
    while waiting:
        memory = waiting.pop()
        if memory.id not in found:
            found.add(memory.id)
            waiting += by_successor.get(memory.id, ())
    return found


def _successors(memory: Memory) -> list[str]:
    return [id_in_link(link) for link in memory.superseded_by]


def _keys_of_header(store: NoteStore, session: NoteInfo) -> Iterator[str]:
    yield session.id
    yield from words_of(session.text("summary")[:COMPARED_CHARACTERS])
    for note in observations.notes_of(store, session.id):
        yield from _sessions_of_observations(store, note)
        for observation in note.view(observations.observations_in):
            if observation.kind in session_header.LISTED_KINDS:
                yield observation.to_do
                yield from words_of(observation.text[:COMPARED_CHARACTERS])


def _sessions_of_observations(store: NoteStore, note: NoteInfo) -> set[str]:
    """Name the session that a note of observations is of, and those that it cites."""
    links = (link for each in note.view(observations.observations_in) for link in each.sources)
    return {note.of, *_sessions_of(records.cited_id(store, link, note.path) for link in links)}


def _sessions_of(message_ids: Iterable[str]) -> set[str]:
    return {session_of(name) for name in message_ids if name}
