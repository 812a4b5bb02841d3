"""How much a memory bears on a cue: a message, a tool call or an error. It is a matter of shared words.

A word counts by how rare it is among the memories, and by where it stands: a whole keyword says the most.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vaultmem.notes.memories import Memory, memory_in
from vaultmem.search.matcher import rarity
from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, is_pair, required_terms, terms_of
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import fold

KEYWORD, TEXT, PART = 1.0, 0.6, 0.3
PAIR_SHARE = 0.7  # in Chinese text, a pair of characters may straddle two words
CHARACTER = 0.1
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
    weights: dict[str, float]
    keywords: list[tuple[str, frozenset[str]]]


def topic_terms(text: str) -> list[str]:
    return required_terms(topic_words(text))


def _profile(note: NoteInfo) -> _Profile:
    memory = note.view(memory_in)
    # Not by `topic_terms`: filler words would cut a keyword such as 有氧 apart.
    keywords = [(word, frozenset(required_terms(fold(word)))) for word in memory.keywords]
    characters = "".join(RUN.findall(fold(" ".join([memory.text, *memory.keywords]))))
    weights = dict.fromkeys(characters, CHARACTER)
    weights |= {term: PART for _, terms in keywords for term in terms}
    weights |= {
        term: TEXT * (PAIR_SHARE if is_pair(term) else 1)
        for term in topic_terms(memory.text)
        if not _is_character(term)
    }
    return _Profile(weights, [(word, terms) for word, terms in keywords if terms])


def _is_character(term: str) -> bool:
    return len(term) == 1 and bool(RUN.match(term))


def matches(cue: str, candidates: Sequence[Memory]) -> list[Match]:
    """Those that bear on it, best first. The longer the cue, the more they must share with it."""
    topical = topic_words(cue)
    asked, everything = set(terms_of(topical)), set(terms_of(fold(cue)))
    if not asked:
        return []
    sought = asked | set(filter(is_pair, everything))
    profiles = ((memory, memory.note.view(_profile)) for memory in candidates)
    sharing = [
        (memory, profile, shared)
        for memory, profile in profiles
        if (shared := sought & profile.weights.keys())
    ]
    population = max(len(candidates), MIN_POPULATION)
    spread = Counter(term for _, _, shared in sharing for term in shared)
    rarities = {term: rarity(count, population) / rarity(1, population) for term, count in spread.items()}
    length = (len(required_terms(topical)) - SHORT_CUE_TERMS) / (LONG_CUE_TERMS - SHORT_CUE_TERMS)
    threshold = THRESHOLD + (LONG_CUE_THRESHOLD - THRESHOLD) * math.sqrt(min(max(length, 0), 1))
    found = [_match(memory, profile, shared, everything, rarities) for memory, profile, shared in sharing]
    # Many Chinese words are one character. In 我的猫叫什么 they are all that there is to go by.
    if 0 < len(characters := "".join(filter(str.isalnum, topical))) <= TINY_CUE_CHARACTERS:
        found = [_match_characters(match, characters, rarities) for match in found]
    return sorted((m for m in found if m.words and m.score >= threshold), key=lambda match: match.score)[::-1]


def _match(
    memory: Memory, profile: _Profile, shared: set[str], everything: set[str], rarities: dict[str, float]
) -> Match:
    gains: dict[str, float] = {}
    left, characters = set(shared), set(filter(_is_character, shared))
    for word, terms in profile.keywords:
        if terms <= everything and (fresh := terms & left):
            gains[word] = KEYWORD * max(rarities[term] for term in fresh)
            left -= terms
    gains |= {term: profile.weights[term] * rarities[term] for term in sorted(left - characters)}
    # Single characters only tip the balance: by themselves they match nearly anything.
    loose = sum(CHARACTER * rarities[term] for term in characters & left if term not in "".join(gains))
    return Match(
        memory, sum(gains.values()) + min(loose, 2 * CHARACTER), sorted(gains, key=lambda word: -gains[word])
    )


def _match_characters(match: Match, characters: str, rarities: dict[str, float]) -> Match:
    if match.words or not all(each in rarities and each in match.memory.text for each in characters):
        return match
    return Match(match.memory, TEXT * max(rarities[each] for each in characters), list(characters))
