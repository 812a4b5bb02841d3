"""Finding memories by id, by a session that they cite, or by a word of one that is no longer believed."""

from collections.abc import Sequence
from functools import lru_cache

from vaultmem.memory import memory_groups
from vaultmem.notes import memories, records
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.notes.messages import number_in
from vaultmem.notes.store import NoteStore, id_in_link
from vaultmem.search.forms import base_forms
from vaultmem.search.question import topic_words
from vaultmem.search.terms import terms_of
from vaultmem.storage.links import Link
from vaultmem.storage.note_info import NoteInfo, saved_view

Words = frozenset[str]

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


class Lookup:
    """The memories at one moment, each list oldest first. It never changes, so threads may share it."""

    def __init__(self, store: NoteStore) -> None:
        with memory_groups.held(store) as grouped:
            self.everything = memories.everything(store)
            self._by_word = grouped.by(_words_if_disbelieved)
            self._by_session = dict(grouped.by(_written_sessions))
            # Where such a link leads depends on other notes, so no grouping can keep it.
            for memory in self._by_session.pop(_UNNAMED, ()):
                for session_id in set(map(session_of, cited(store, memory.sources, memory.note.path))):
                    self._by_session[session_id] = grouped.in_order([self.citing(session_id), [memory]])
        self.by_id = {memory.id: memory for memory in self.everything}

    def citing(self, session_id: str) -> Sequence[Memory]:
        return self._by_session.get(session_id, ())

    def disbelieved_with(self, word: str) -> Sequence[Memory]:
        return self._by_word.get(word, ())


def current(store: NoteStore) -> Lookup:
    with store.catalog.mutex:
        latest = store.catalog.kept(_Latest)
        if not latest.lookup or latest.lookup.everything is not memories.everything(store):
            latest.lookup = Lookup(store)
        return latest.lookup


class _Latest:
    lookup: Lookup | None = None


def _words_if_disbelieved(memory: Memory) -> Words:
    return frozenset() if memory.is_believed else memory.note.view(words_in)


def _written_sessions(memory: Memory) -> frozenset[str]:
    if memory is memory.note.view(memory_in):
        return memory.note.view(_sessions_in_note)
    return _sessions_in(memory.sources)  # another machine has added to them


@saved_view
def _sessions_in_note(note: NoteInfo) -> frozenset[str]:
    return _sessions_in(note.view(memory_in).sources)


def _sessions_in(links: Sequence[str]) -> frozenset[str]:
    return frozenset(session_of(_id_written_in(link)) for link in links)
