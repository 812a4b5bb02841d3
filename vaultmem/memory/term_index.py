"""The terms by which each memory is found, and the memories that have a term."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

from vaultmem.notes.memories import memory_in
from vaultmem.search.forms import base_forms
from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, identifier_words, index_terms, required_terms, search_form
from vaultmem.storage.note_info import NoteInfo, saved_view


class Terms(NamedTuple):
    """A memory's terms. Each group is joined by spaces, which is far quicker to load than a set."""

    of_text: str
    only_in_keywords: str
    of_each_keyword: str
    """A line for each keyword: what a cue must have, to have the whole of it."""


def with_inner_words(text: str) -> str:
    return f"{text}\n{identifier_words(text)}"


def is_character(term: str) -> bool:
    return len(term) == 1 and bool(RUN.match(term))


def _found_by(text: str) -> set[str]:
    """List the terms by which a text is found. They are those by which `recall` finds it."""
    return base_forms(index_terms(text, characters=False))


@saved_view
def terms_in(note: NoteInfo) -> Terms:
    memory = note.view(memory_in)
    found = _found_by(topic_words(with_inner_words(memory.text)))
    of_text = {term for term in found if not is_character(term)}
    of_keywords = _found_by(with_inner_words("\n".join(memory.keywords)))
    # Not by `topic_words`: filler words would cut a keyword such as 有氧 apart.
    wholes = (" ".join(base_forms(required_terms(search_form(word)))) for word in memory.keywords)
    return Terms(" ".join(of_text), " ".join(of_keywords - of_text), "\n".join(wholes))


def _all_terms(note: NoteInfo) -> list[str]:
    terms = note.view(terms_in)
    return f"{terms.of_text} {terms.only_in_keywords}".split()


class TermIndex:
    """Memories' notes by their terms. Threads may share one. It takes in a note when first asked about it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._notes: set[NoteInfo] = set()
        self._by_term: defaultdict[str, list[NoteInfo]] = defaultdict(list)
        self._was_asked = False

    def update(self, gone: list[NoteInfo], _come: list[NoteInfo], /) -> None:
        """Drop the notes that have gone, for `Catalog.following`."""
        with self._lock:
            leaving = self._notes.intersection(gone)
            self._notes -= leaving
            for term in {term for note in leaving for term in _all_terms(note)}:
                self._by_term[term] = [note for note in self._by_term[term] if note not in leaving]

    def take_in(self, notes: Set[NoteInfo]) -> None:
        """Index notes ahead of the first question."""
        with self._lock:
            self._add(notes - self._notes)
            self._was_asked = True

    def shared_with(self, terms: set[str], among: Set[NoteInfo]) -> dict[NoteInfo, set[str]]:
        """Give those of some notes that have any of the terms, each with the terms that it has."""
        if not self._was_asked:  # a command asks once, and for one answer the index is the slower way
            self._was_asked = True
            return {note: shared for note in among if (shared := terms.intersection(_all_terms(note)))}
        found = defaultdict(set)
        with self._lock:
            self._add(among - self._notes)
            for term in terms:
                for note in self._by_term.get(term, ()):
                    if note in among:
                        found[note].add(term)
        return dict(found)

    def _add(self, notes: Iterable[NoteInfo]) -> None:
        for note in notes:
            for term in _all_terms(note):
                self._by_term[term].append(note)
            self._notes.add(note)
