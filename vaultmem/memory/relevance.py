"""How much a memory bears on a cue: a message, a tool call or an error. It is a matter of shared words.

A word counts by how rare it is among the memories, and by where it stands: a whole keyword says the most.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vaultmem.memory.subjects import Subject
from vaultmem.notes.memories import Memory, memory_in
from vaultmem.search.forms import base_forms
from vaultmem.search.matcher import rarity
from vaultmem.search.question import topic_words
from vaultmem.search.terms import (
    RUN,
    identifier_words,
    index_terms,
    is_pair,
    required_terms,
    search_form,
    terms_of,
)
from vaultmem.storage.catalog import NoteInfo

KEYWORD, TEXT, PART = 1.0, 0.6, 0.3
PAIR_SHARE = 0.7  # in Chinese text, a pair of characters may straddle two words
CHARACTER = 0.06
MOST_FOR_CHARACTERS = 0.2
THRESHOLD = 0.3
LONG_CUE_THRESHOLD = 0.9
SHORT_CUE_TERMS, LONG_CUE_TERMS = 15, 100
TINY_CUE_CHARACTERS = 3
MIN_POPULATION = 50  # among a few memories, no word is common


class Match(NamedTuple):
    memory: Memory
    score: float
    words: list[str]


class _Profile(NamedTuple):
    terms: frozenset[str]
    weights: dict[str, float]
    keywords: list[tuple[str, frozenset[str]]]
    characters: frozenset[str]
    """Of unspaced scripts, in its text and keywords."""


def topic_terms(text: str) -> list[str]:
    return required_terms(topic_words(_with_inner_words(text)))


def _with_inner_words(text: str) -> str:
    return f"{text}\n{identifier_words(text)}"


def _found_by(text: str) -> set[str]:
    """List the terms by which a text is found. They are those by which `recall` finds it."""
    return base_forms(index_terms(text, characters=False))


def _profile(note: NoteInfo) -> _Profile:
    memory = note.view(memory_in)
    # Not by `topic_terms`: filler words would cut a keyword such as 有氧 apart.
    keywords = [(word, frozenset(base_forms(required_terms(search_form(word))))) for word in memory.keywords]
    weights = dict.fromkeys(_found_by(_with_inner_words("\n".join(memory.keywords))), PART)
    weights |= {
        term: TEXT * (PAIR_SHARE if is_pair(term) else 1)
        for term in _found_by(topic_words(_with_inner_words(memory.text)))
        if not _is_character(term)
    }
    characters = frozenset("".join(RUN.findall(search_form(" ".join([memory.text, *memory.keywords])))))
    return _Profile(frozenset(weights), weights, [each for each in keywords if each[1]], characters)


def _is_character(term: str) -> bool:
    return len(term) == 1 and bool(RUN.match(term))


class Candidates:
    """Memories by their terms, so that a cue need not be compared with each. Not safe to share between threads."""

    def __init__(self, memories: Sequence[Memory] = ()) -> None:
        self.memories: Sequence[Memory] = ()
        self._places: dict[NoteInfo, int] = {}
        self._by_term: defaultdict[str, list[NoteInfo]] = defaultdict(list)
        self.replace(memories)

    def replace(self, memories: Sequence[Memory], known: Sequence[Subject] = ()) -> None:
        """Only the notes that have come or gone are read."""
        places = {memory.note: place for place, memory in enumerate(memories)}
        gone = self._places.keys() - places.keys()
        for term in {term for note in gone for term in note.view(_profile).terms}:
            self._by_term[term] = [note for note in self._by_term[term] if note not in gone]
        for note in places.keys() - self._places.keys():
            for term in note.view(_profile).terms:
                self._by_term[term].append(note)
        self.memories, self._places = memories, places
        self.subjects = known

    def having_any(self, terms: set[str]) -> list[Memory]:
        """In the order in which they were given."""
        places = {self._places[note] for term in terms for note in self._by_term.get(term, ())}
        return [self.memories[place] for place in sorted(places)]


LENIENT = 0.3


def matches(cue: str, candidates: Candidates, threshold: float = 0.3) -> list[Match]:
    """Those that bear on it, best first. The longer the cue, the more they must share with it."""
    cue = _with_inner_words(cue)
    topical = topic_words(cue)
    asked, everything = base_forms(terms_of(topical)), base_forms(terms_of(search_form(cue)))
    if not asked:
        return []
    sought, characters = asked | set(filter(is_pair, everything)), set(filter(_is_character, asked))
    profiles = ((memory, memory.note.view(_profile)) for memory in candidates.having_any(sought))
    sharing = [(memory, each, sought & each.terms) for memory, each in profiles]
    population = max(len(candidates.memories), MIN_POPULATION)
    spread = Counter(term for _, _, shared in sharing for term in shared)
    rarities = {term: rarity(count, population) / rarity(1, population) for term, count in spread.items()}
    found = []
    for memory, profile, shared in sharing:
        gains = _gains(profile, shared, everything, rarities)
        # Single characters only tip the balance: by themselves they match nearly anything.
        loose = min(
            CHARACTER * len((characters & profile.characters).difference(*gains)), MOST_FOR_CHARACTERS
        )
        found.append(
            Match(memory, sum(gains.values()) + loose, sorted(gains, key=gains.__getitem__, reverse=True))
        )
    # But many Chinese words are one character, and in 我的猫叫什么 they are all that there is to go by.
    if not found and 0 < len(characters) == sum(map(str.isalnum, topical)) <= TINY_CUE_CHARACTERS:
        holding = [memory for memory in candidates.memories if _text_has_all(memory, characters)]
        found = [Match(memory, TEXT / len(holding), sorted(characters)) for memory in holding]
    threshold = _threshold(len(required_terms(topical)))
    return sorted((each for each in found if each.score >= threshold), key=lambda match: match.score)[::-1]


def _text_has_all(memory: Memory, characters: set[str]) -> bool:
    """Tell whether its text has these characters, in simplified or traditional form."""
    may_have_them = characters <= memory.note.view(_profile).characters  # quick, but counts keywords too
    return may_have_them and characters <= set(search_form(memory.text))


def _threshold(term_count: int) -> float:
    length = (term_count - SHORT_CUE_TERMS) / (LONG_CUE_TERMS - SHORT_CUE_TERMS)
    return THRESHOLD + (LONG_CUE_THRESHOLD - THRESHOLD) * math.sqrt(min(max(length, 0), 1))


def _gains(
    profile: _Profile, shared: set[str], everything: set[str], rarities: dict[str, float]
) -> dict[str, float]:
    """What each shared word adds. A keyword that is there whole counts once, in place of its parts."""
    gains, left = {}, set(shared)
    for word, terms in profile.keywords:
        if terms <= everything and (fresh := terms & left):
            gains[word] = KEYWORD * max(rarities[term] for term in fresh)
            left -= terms
    return gains | {term: profile.weights[term] * rarities[term] for term in sorted(left)}
