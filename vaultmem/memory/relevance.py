"""How much a memory bears on a cue: a message, a tool call or an error. It is a matter of shared words.

A word counts by how rare it is in the language, and by how rare it is among the memories.
"""

import math
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from vaultmem.memory import subjects, word_lists
from vaultmem.memory.subjects import Subject
from vaultmem.memory.term_index import TermIndex, is_character, terms_in, with_inner_words
from vaultmem.notes.memories import PASSING, Memory, memory_in
from vaultmem.search import commonness
from vaultmem.search.forms import base_forms
from vaultmem.search.matcher import rarity
from vaultmem.search.question import topic_words
from vaultmem.search.terms import RUN, is_pair, required_terms, search_form, terms_of
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.note_info import saved_view

# What a shared word is worth. One of the memory's text, or a whole keyword, is worth 1.
PART_OF_KEYWORD = 0.33
SUBJECT = 0.5
PAIR_SHARE = 0.7  # in Chinese text, a pair of characters may straddle two words
CHARACTER = 0.045
MOST_FOR_CHARACTERS = 0.135

# On the Zipf scale: a word this common is no evidence, and one this rare counts in full.
COMMON_WORD = 6.2
RARE_WORD = 4.7
MOST_EVIDENCE = 1.2  # for a word that is rarer still
KEYWORD_ALLOWANCE = 0.3  # a keyword was chosen for this memory, so it may be commoner

THRESHOLD = 0.33
THRESHOLD_GROWTH = 0.55  # the more memories there are, the more of them match by chance
LONG_CUE_SURCHARGE = 0.9
MOST_BY_CHARACTERS_ALONE = 2
SHORT_CUE_TERMS, LONG_CUE_TERMS = 15, 100
TINY_CUE_CHARACTERS = 3
MIN_POPULATION = 50  # among a few memories, no word is common
ROUNDING_ERROR = 1e-9


class Match(NamedTuple):
    memory: Memory
    score: float
    words: list[str]


class _Weighting(NamedTuple):
    """How readily a memory matches."""

    situation_share: float
    """How much its keywords and subjects count, as against the words of its text."""
    extra_rarity: float = 0.0
    """On the Zipf scale: how much rarer than usual a shared word must be."""


_IN_FULL = _Weighting(1)
# A passing memory is wanted when it is asked about, and seldom otherwise.
_PASSING_ASKED_ABOUT = _Weighting(0.75)
_PASSING = _Weighting(0.4)
_PASSING_IMPERSONAL = _Weighting(0.4, extra_rarity=1.0)


class _Profile(NamedTuple):
    text_weights: dict[str, float]
    """Of each term of its text."""
    keywords: list[tuple[str, frozenset[str]]]
    characters: frozenset[str]
    """Of unspaced scripts, in its text and keywords."""


def topic_terms(text: str) -> list[str]:
    return required_terms(topic_words(with_inner_words(text)))


def _profile(note: NoteInfo) -> _Profile:
    memory = note.view(memory_in)
    terms = note.view(terms_in)
    weights = {term: PAIR_SHARE if is_pair(term) else 1 for term in terms.of_text.split()}
    characters = frozenset("".join(RUN.findall(search_form(" ".join([memory.text, *memory.keywords])))))
    keywords = zip(memory.keywords, terms.of_each_keyword.split("\n"), strict=False)
    whole_keywords = [(word, frozenset(line.split())) for word, line in keywords if line]
    return _Profile(weights, whole_keywords, characters)


def _is_judged_passing(note: NoteInfo) -> bool:
    return bool(note.text("importance")) and note.view(memory_in).importance == PASSING


class Candidates:
    """The memories that cues are matched against. With a shared index, a cue need not be compared with each."""

    def __init__(
        self, memories: Sequence[Memory], known: Sequence[Subject] = (), index: TermIndex | None = None
    ) -> None:
        self.memories = memories
        self.subjects = known
        self._index = index or TermIndex()
        self._places = {memory.note: place for place, memory in enumerate(memories)}
        self._notes = frozenset(self._places)

    def index_now(self) -> None:
        self._index.take_in(self._notes)

    def shared_with(self, terms: set[str]) -> dict[NoteInfo, set[str]]:
        return self._index.shared_with(terms, self._notes)

    def memory_of(self, note: NoteInfo) -> Memory:
        return self.memories[self._places[note]]

    def place_of(self, memory: Memory) -> int:
        return self._places[memory.note]


class _Cue:
    """A text's terms and subjects, and how much each of them says."""

    def __init__(self, text: str, known: Sequence[Subject]) -> None:
        self.text = with_inner_words(text)
        self.subjects = subjects.named_in(self.text, known)
        self.for_passing = _PASSING
        folded = search_form(self.text)
        self.topical = topic_words(self.text)
        self.all_terms = base_forms(terms_of(folded))
        asked = base_forms(terms_of(self.topical))
        self.sought = asked | set(filter(is_pair, self.all_terms)) if asked else set()
        self.characters = set(filter(is_character, asked))
        self._commonness = commonness.of_terms(folded)

    def evidence(self, term: str, allowance: float = 0.0) -> float:
        """Say how much it means that a memory has this term too."""
        zipf = self._commonness.get(term, commonness.UNLISTED) - allowance
        return min(max((COMMON_WORD - zipf) / (COMMON_WORD - RARE_WORD), 0), MOST_EVIDENCE)

    def weighting_of(self, note: NoteInfo) -> _Weighting:
        return self.for_passing if note.view(_is_judged_passing) else _IN_FULL


def matches(text: str, candidates: Candidates) -> list[Match]:
    """List the memories that bear on a cue, best first."""
    cue = _Cue(text, candidates.subjects)
    if word_lists.has("own_life", text):
        cue.for_passing = _PASSING_ASKED_ABOUT
    elif not cue.subjects:
        cue.for_passing = _PASSING_IMPERSONAL
    return _above_threshold(cue, candidates)


def touched_on(summary: str, candidates: Candidates) -> list[Match]:
    """List the memories that a summary speaks of. However it is worded, it is about the person."""
    return _above_threshold(_Cue(summary, candidates.subjects), candidates)


def _above_threshold(cue: _Cue, candidates: Candidates) -> list[Match]:
    threshold = _threshold(len(required_terms(cue.topical)), len(candidates.memories))
    return _scored(cue, candidates, threshold) or _holding_characters(cue, candidates)


def closest(text: str, candidates: Candidates, count: int | None = None) -> list[Match]:
    """List the memories that share a telling word with a text, best first, for a model to judge."""
    cue = _Cue(text, candidates.subjects)
    return (_scored(cue, candidates, count=count) or _holding_characters(cue, candidates))[:count]


def _scored(cue: _Cue, candidates: Candidates, threshold: float = 0, count: int | None = None) -> list[Match]:
    """Score the memories that share a term or a subject with a cue. Give those that reach a score, best first.

    With a `count`, those that cannot be among so many of the best may be left out.
    """
    subject_gains = _subject_gains(cue)
    shared_terms = candidates.shared_with(cue.sought)
    population = max(len(candidates.memories), MIN_POPULATION)
    spread = Counter(chain.from_iterable(shared_terms.values()))
    rarities = {term: _rarity(holders, population) for term, holders in spread.items()}

    # Most share only a common word or two, and would fall short even if each counted in full.
    ceilings = {
        note: MOST_EVIDENCE * sum(map(rarities.__getitem__, shared)) for note, shared in shared_terms.items()
    }
    for note, by_name in subject_gains.items():
        ceilings[note] = ceilings.get(note, 0) + sum(by_name.values())

    found: list[Match] = []
    for note in sorted(ceilings, key=ceilings.__getitem__, reverse=True):
        if ceilings[note] + MOST_FOR_CHARACTERS + ROUNDING_ERROR < threshold:
            break
        gains = _gains(note, shared_terms.get(note, set()), cue, rarities)
        match = _match(candidates.memory_of(note), gains, subject_gains.get(note, {}), cue)
        if match.words and match.score >= threshold:
            insort(found, match, key=lambda each: (each.score, candidates.place_of(each.memory)))
            if count and len(found) >= count:
                threshold = found[-count].score
    return found[::-1]


def _match(memory: Memory, gains: dict[str, float], by_subject: dict[str, float], cue: _Cue) -> Match:
    """Add up what a memory gains by its words, its subjects and its characters."""
    # Single characters only tip the balance: by themselves they match nearly anything.
    loose_characters = (cue.characters & memory.note.view(_profile).characters).difference(*gains)
    gains = gains | {name: gains.get(name, 0) + gain for name, gain in by_subject.items()}
    score = sum(gains.values()) + min(CHARACTER * len(loose_characters), MOST_FOR_CHARACTERS)
    words = sorted((word for word in gains if gains[word]), key=gains.__getitem__, reverse=True)
    return Match(memory, score, words)


def _rarity(count: int, population: int) -> float:
    """Weigh a term by how few memories have it. The root spares a thing that the person often speaks of."""
    return math.sqrt(rarity(count, population) / rarity(1, population))


def _gains(note: NoteInfo, shared: set[str], cue: _Cue, rarities: dict[str, float]) -> dict[str, float]:
    """Work out what each shared word adds. A keyword that is there whole counts once, in place of its parts."""
    profile = note.view(_profile)
    share, extra_rarity = cue.weighting_of(note)

    def worth(term: str, allowance: float = 0.0) -> float:
        return rarities[term] * cue.evidence(term, allowance - extra_rarity)

    def worth_alone(term: str) -> float:
        return profile.text_weights.get(term, PART_OF_KEYWORD * share) * worth(term)

    gains = {}
    left = set(shared)
    for word, terms in profile.keywords:
        fresh = terms & left
        if fresh and terms <= cue.all_terms:
            as_keyword = share * max(worth(term, KEYWORD_ALLOWANCE * len(terms)) for term in fresh)
            as_text = max(map(worth_alone, fresh))
            gains[word] = max(as_keyword, as_text)
            left -= terms
    for term in sorted(left):
        gains[term] = worth_alone(term)
    return gains


def _subject_gains(cue: _Cue) -> dict[NoteInfo, dict[str, float]]:
    """Work out what each memory gains by being about a subject that the cue names, and by which name."""
    gains = {}
    for subject, name in cue.subjects.items():
        terms = subjects.terms_of_name(name)
        gain = SUBJECT * max(cue.evidence(term, KEYWORD_ALLOWANCE) for term in terms)
        for memory in subject.memories:
            gains[memory.note] = {name: gain * cue.weighting_of(memory.note).situation_share}
    return gains


def _holding_characters(cue: _Cue, candidates: Candidates) -> list[Match]:
    """Match a cue such as 我的猫叫什么, where words of one character are all that there is to go by."""
    characters = cue.characters
    if not 0 < len(characters) == sum(map(str.isalnum, cue.topical)) <= TINY_CUE_CHARACTERS:
        return []
    holding = []
    for memory in candidates.memories:
        text = memory.note.view(_folded_text)
        if all(map(text.__contains__, characters)):
            holding.append(memory)
        if len(holding) > MOST_BY_CHARACTERS_ALONE:
            return []
    return [Match(memory, 1 / len(holding), sorted(characters)) for memory in reversed(holding)]


@saved_view
def _folded_text(note: NoteInfo) -> str:
    """Give a memory's text with the traditional characters as simplified."""
    return search_form(note.view(memory_in).text)


def _threshold(term_count: int, memory_count: int) -> float:
    """Give the score that a match needs. A long cue, like a large vault, shares more by chance."""
    size = math.log(max(memory_count / MIN_POPULATION, 1))
    length = (term_count - SHORT_CUE_TERMS) / (LONG_CUE_TERMS - SHORT_CUE_TERMS)
    return THRESHOLD * (1 + THRESHOLD_GROWTH * size) + LONG_CUE_SURCHARGE * math.sqrt(min(max(length, 0), 1))
