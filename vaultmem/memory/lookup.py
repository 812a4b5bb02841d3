"""Finding memories by id, by a session that they cite, or by a word of one that is no longer believed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from vaultmem.notes import memories, records
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.messages import number_in
from vaultmem.notes.store import NoteStore, id_in_link
from vaultmem.search.forms import base_forms
from vaultmem.search.question import topic_words
from vaultmem.search.terms import terms_of
from vaultmem.storage.following import Differences
from vaultmem.storage.links import Link
from vaultmem.storage.note_info import NoteInfo, saved_view

Words = frozenset[str]
_Groups = Mapping[str, Sequence[Memory]]

_UNNAMED = ""
"""Stands for the session behind a link whose name has lost its id."""


@lru_cache(maxsize=20_000)
def words_of(text: str) -> Words:
    """Give the words by which two wordings are compared."""
    terms = terms_of(topic_words(text), characters=False)
    return frozenset(base_forms(terms)) - {"s", "user", "用户"}  # a belief says "the user's" for "my"


@saved_view
def words_in(note: NoteInfo) -> Words:
    return words_of(note.view(memory_in).text)


def session_of(message_id: str) -> str:
    return message_id.partition(".")[0]


def cited(store: NoteStore, links: Sequence[str], origin: str) -> list[str]:
    """Give the ids behind links. Only a link whose name has lost its id is followed, since that is slow."""
    return [_id_written_in(link) or records.cited_id(store, link, origin) for link in links]


@lru_cache(maxsize=50_000)
def _id_written_in(link: str) -> str:
    owner = id_in_link(link)
    block = Link.parse(link).block
    number = number_in(block)
    if number is None:
        return block or owner
    return f"{owner}.{number}" if owner else ""


@dataclass(frozen=True, slots=True)
class Lookup:
    """The memories at one moment. It never changes, so threads may share it."""

    by_id: dict[str, Memory] = field(default_factory=dict)
    _places: dict[str, int] = field(default_factory=dict)
    _by_session: _Groups = field(default_factory=dict)
    _by_word: _Groups = field(default_factory=dict)

    def citing(self, session_id: str) -> list[Memory]:
        return self._in_order(self._by_session.get(session_id, ()))

    def disbelieved_with(self, word: str) -> list[Memory]:
        return self._in_order(self._by_word.get(word, ()))

    def _in_order(self, found: Iterable[Memory]) -> list[Memory]:
        return sorted(found, key=lambda memory: self._places[memory.id])


def current(store: NoteStore) -> Lookup:
    with store.catalog.mutex:
        return store.catalog.kept(_Latest).updated(store)


class _Latest:
    """Makes each `Lookup` from the one before it."""

    def __init__(self) -> None:
        self._differences = Differences[Memory]()
        self._everything: Sequence[Memory] = ()
        self._by_written_session: _Groups = {}
        self._by_word: _Groups = {}
        self._lookup = Lookup()

    def updated(self, store: NoteStore) -> Lookup:
        everything = memories.everything(store)
        if everything is self._everything:
            return self._lookup
        gone, come = self._differences.take(everything)
        self._by_written_session = _regrouped(self._by_written_session, gone, come, _written_sessions)
        self._by_word = _regrouped(self._by_word, gone, come, _words_if_disbelieved)

        # Where such a link leads depends on other notes, so it is followed each time.
        unnamed = self._by_written_session.get(_UNNAMED, ())
        by_session = _regrouped(self._by_written_session, unnamed, unnamed, partial(_cited_sessions, store))
        by_id = {memory.id: memory for memory in everything}
        places = {name: place for place, name in enumerate(by_id)}
        self._lookup = Lookup(by_id, places, by_session, self._by_word)
        self._everything = everything
        return self._lookup


def _regrouped(
    groups: _Groups,
    gone: Sequence[Memory],
    come: Sequence[Memory],
    keys_of: Callable[[Memory], Iterable[str]],
) -> _Groups:
    """Copy groups, without the memories that have gone and with those that have come."""
    changed = defaultdict(list, {key: [] for memory in gone for key in keys_of(memory)})
    for memory in come:
        for key in keys_of(memory):
            changed[key].append(memory)
    leaving = set(map(id, gone))
    for key in changed.keys() & groups.keys():
        changed[key] += [memory for memory in groups[key] if id(memory) not in leaving]
    return {**groups, **changed}


def _words_if_disbelieved(memory: Memory) -> Words:
    return frozenset() if memory.is_believed else memory.note.view(words_in)


def _cited_sessions(store: NoteStore, memory: Memory) -> set[str]:
    return set(map(session_of, cited(store, memory.sources, memory.note.path)))


def _written_sessions(memory: Memory) -> frozenset[str]:
    if memory is memory.note.view(memory_in):
        return memory.note.view(_sessions_in_note)
    return _sessions_in(memory.sources)  # another machine has added to them


@saved_view
def _sessions_in_note(note: NoteInfo) -> frozenset[str]:
    return _sessions_in(note.view(memory_in).sources)


def _sessions_in(links: Sequence[str]) -> frozenset[str]:
    return frozenset(session_of(_id_written_in(link)) for link in links)
