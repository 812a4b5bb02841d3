"""`recall`: ranking everything against a plain question.

BM25, in which a message also holds a share of its neighbours' terms, since an answer seldom repeats the
question's words. The speaker, the date and how well the whole session matches then scale the score.
"""

from array import array
from collections.abc import Collection, Container, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from vaultmem.search import arrays
from vaultmem.search.arrays import Documents, Floats, Mask
from vaultmem.search.dates import Period
from vaultmem.search.filters import Filters
from vaultmem.search.matcher import rarity
from vaultmem.search.names import Named
from vaultmem.search.passage import FACETS, NAMES, PARTS, TEXT, Category, Passage, facet, property_facet
from vaultmem.search.question import Question, Sought, only_asks, terms_in
from vaultmem.search.segments.reading import Block, Snapshot
from vaultmem.search.terms import search_form

K1 = 0.9
MESSAGE_B, NOTE_B = 0.2, 0.6
NEIGHBOURS = {-2: 0.25, -1: 0.5, 1: 0.25, 2: 0.15}
"""The share of its terms that a message takes from the one so many places away."""
NAME_COUNT = 2.0
WEAKEST_SHARE = 0.15  # of the best score, before priors
SPEAKER_BOOST = 0.5
SPEAKER_NAME_WEIGHT = 0.2  # people are named in messages to them, not in their own
OTHER_NAME_SHARE = 0.7  # of what the name that the question uses would count
ROLE_BOOST = 0.15
PERIOD_BOOST = 1.5
SESSION_BOOST = 0.5
MENTIONED_WITHIN_SECONDS = 7 * 86_400  # people mention things for some days after they happen
LENGTH_PREFERENCE = 0.1
ON_TOPIC_SHARE = 0.7  # of the most of a topic that any document has
PRIORS = {
    Category.NOTE: 1.1,  # notes have no neighbours or session to gain from
    Category.BELIEF: 1.5,
    Category.OUTDATED: 0.7,
    Category.ORIGINAL: 0.8,
    Category.TOOL: 0.45,
    Category.BOOKKEEPING: 0.0,
    Category.BLANK: 0.0,
}


class Layout:
    """What ranking needs to know of every document, worked out once for a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.size = snapshot.size
        self.times = np.asarray(snapshot.numbers("time"))
        self.live = np.ones(self.size, dtype=bool)
        self.live[list(snapshot.deleted)] = False
        self.population = int(self.live.sum())
        self.categories = np.asarray(snapshot.numbers("category"))
        positions = np.asarray(snapshot.numbers("position"))
        self.spoken = self.live & (positions > 0)
        self.threads = arrays.numbered(np.asarray(snapshot.numbers("thread")))
        lengths = np.asarray(snapshot.numbers("length"), dtype=float)
        typical = np.where(
            self.spoken, arrays.mean(lengths[self.spoken]), arrays.mean(lengths[self.live & ~self.spoken])
        )
        b = np.where(self.spoken, MESSAGE_B, NOTE_B)
        self.damping = K1 * (1 - b + b * lengths / typical)
        self.priors = (
            np.array([PRIORS.get(category, 1.0) for category in Category])[self.categories] * self.live
        )
        self.priors *= np.where(self.spoken, np.clip(lengths / typical, 0.1, 2) ** LENGTH_PREFERENCE, 1)
        self.receivers = self._receivers(positions) if self.spoken.any() else {}
        thread_lengths = arrays.sums(self.threads, lengths * self.spoken, 0)
        self.thread_count = np.count_nonzero(thread_lengths)
        self.thread_damping = 1.2 * (0.25 + 0.75 * thread_lengths / arrays.mean(thread_lengths))

    def _receivers(self, positions: Documents) -> dict[int, Documents]:
        """Find, for each distance, the message that takes a share of each document's terms.

        Where there is none, it is `size`.
        """
        spoken = np.flatnonzero(self.spoken)
        # A stable sort is quick here, since most messages are in order already.
        order = spoken[np.argsort((self.threads[spoken] << 32) + positions[spoken], kind="stable")]
        threads = self.threads[order]
        receivers = {}
        for distance in NEIGHBOURS:
            earlier, later = slice(-abs(distance)), slice(abs(distance), None)
            givers, takers = (earlier, later) if distance < 0 else (later, earlier)
            receivers[distance] = np.full(self.size, self.size)
            receivers[distance][order[givers]] = np.where(
                threads[givers] == threads[takers], order[takers], self.size
            )
        return receivers


_layouts: WeakKeyDictionary[Snapshot, Layout] = WeakKeyDictionary()


class Ranker:
    """Ranks the documents of one snapshot against questions."""

    def __init__(
        self, snapshot: Snapshot, inside: Collection[int] = (), asking: Collection[int] = ()
    ) -> None:
        """`inside` is what belongs to the question's period. `asking` is the question itself, as recorded."""
        if snapshot not in _layouts:
            _layouts[snapshot] = Layout(snapshot)
        self._snapshot = snapshot
        self._layout = _layouts[snapshot]
        self._inside = self._mask_of(inside)
        self._counted = self._layout.live & ~self._mask_of(asking)
        self._counts_all = bool(self._counted.all())
        self._found: dict[Sought, tuple[Documents, Floats]] = {}
        self._tally = np.zeros(self._layout.size + 1)
        """Room for adding up by document. Between uses it is zero, but for the spare last place."""

    def allowed_by(self, filters: Filters) -> Mask:
        """Find the documents that pass filters, without the cost of a set of them."""
        allowed = self._layout.live.copy()
        for condition in filters.conditions(self._snapshot):
            meeting = self._mask_of(condition.documents)
            for name in condition.facets:
                meeting[self._postings(FACETS, name)[0]] = True
            allowed &= meeting
        return allowed

    def outside(self, allowed: Mask) -> Mask:
        """Leave out what belongs to the question's period."""
        return allowed & ~self._inside

    def passages(self, question: Question, allowed: Mask) -> Iterator[Passage]:
        """List the passages, best first, without those far weaker than the best.

        What is on the topic comes before the rest if it is of the period, or if the latest is asked for.
        """
        passing = self._passing(allowed)
        scores = self.scores(question) * passing
        scores *= self._layout.priors * (scores >= WEAKEST_SHARE * scores.max(initial=0))
        if question.wants_latest and not question.period:
            for document in self._news(question, passing):
                passage = self._snapshot.passage(document)
                if not (passage.role and only_asks(passage.text)):
                    scores[document] = 0
                    yield passage
        elif question.period:
            first = self._on_topic(question, passing) & self._inside
            yield from self._in_order(scores * first)
            scores *= ~first
        yield from self._in_order(scores)

    def is_answered_in_period(self, question: Question, allowed: Mask) -> bool:
        """Tell whether anything of a question's period is on its topic."""
        return bool((self._on_topic(question, self._passing(allowed)) & self._inside).any())

    def sessions(self, question: Question, heads: set[int], messages: set[int]) -> Iterator[Passage]:
        """Rank sessions by their best message, and by the words of their titles and summaries."""
        layout = self._layout
        best = np.zeros(len(layout.thread_damping))
        np.maximum.at(best, layout.threads, self._word_scores(question, ()) * self._mask_of(messages))
        scores = best[layout.threads]
        for term in question.topic:
            facets = [property_facet(key, form) for key in ("title", "summary") for form in term.forms]
            having = set().union(*map(self._snapshot.having, facets))
            scores += term.weight * rarity(len(having), layout.population) * self._mask_of(having)
        scores *= self._mask_of(heads)
        return self._in_order(scores * (scores >= WEAKEST_SHARE * scores.max(initial=0)))

    def _passing(self, allowed: Mask) -> Mask:
        passing: Mask = allowed & self._counted & (self._layout.priors > 0)
        return passing

    def _on_topic(self, question: Question, passing: Mask) -> Mask:
        """Find the documents that themselves have most of a question's topic, its rarer words above all."""
        held = np.zeros(self._layout.size)
        speakers = self._speakers(question)
        names = [
            (terms_in(search_form(subject.said)), self._mask_of(subject.documents(self._snapshot)))
            for subject in question.subjects
        ]
        for term in question.topic:
            if term in speakers:
                continue
            having = self._mask(self._occurrences(term)[0])
            for terms, is_about_it in names:
                if term in terms:
                    having |= is_about_it
            held += having * term.weight * rarity(int(having.sum()), self._layout.population)
        held *= passing & (self._layout.categories != Category.TOOL)
        on_topic: Mask = (held > 0) & (held >= ON_TOPIC_SHARE * held.max(initial=0))
        return on_topic

    def _news(self, question: Question, passing: Mask) -> list[int]:
        """List what is on a question's topic, newest first. Of a message and its memory, the memory is first."""
        if self._speakers(question):  # in other people's talk, "lately" is not counted from today
            return []
        layout = self._layout
        is_news = self._on_topic(question, passing) & (layout.categories != Category.OUTDATED)
        if question.role != "assistant":  # a reply only repeats the news
            is_news &= ~self._mask(self._postings(FACETS, facet("role", "assistant"))[0])
        news = np.flatnonzero(is_news)
        return [int(each) for each in news[np.lexsort((-layout.priors[news], -layout.times[news]))]]

    def _in_order(self, scores: Floats) -> Iterator[Passage]:
        """List the passages that have a score, best first."""
        remaining = np.flatnonzero(scores > 0)
        count = 64
        while len(remaining):
            # Sorting everything would cost more than scoring it.
            threshold = np.partition(scores[remaining], -count)[-count] if len(remaining) > count else 0
            best = remaining[scores[remaining] >= threshold]
            remaining = remaining[scores[remaining] < threshold]
            for document in best[np.lexsort((-self._layout.times[best], -scores[best]))]:
                yield self._snapshot.passage(int(document))
            count *= 8

    def scores(self, question: Question) -> Floats:
        """Score every document by its words, and scale that by speaker, date and role."""
        speakers = self._speakers(question)
        scores = self._word_scores(question, speakers)
        if speakers:
            first_named = next(iter(speakers.values()))
            scores *= 1 + SPEAKER_BOOST * self._mask(first_named)
        if question.period:
            scores = self._scaled_by_period(scores, question.period)
        if question.role and not speakers:
            in_role, _ = self._postings(FACETS, facet("role", question.role))
            scores *= 1 + ROLE_BOOST * self._mask(in_role)
        return scores

    def _word_scores(self, question: Question, speakers: Container[Sought]) -> Floats:
        """Score every document by BM25, and scale a message by how well its whole session matches."""
        layout = self._layout
        scores = np.zeros(layout.size)
        by_thread = np.zeros(len(layout.thread_damping))
        for term in question.terms:
            documents, counts = self._occurrences(term)
            if not len(documents):
                continue
            weight = term.weight * (SPEAKER_NAME_WEIGHT if term in speakers else 1)
            scored, gains = self._term_scores(documents, counts, weight)
            scores[scored] += gains
            if layout.receivers:
                by_thread += weight * self._thread_scores(documents, counts)
        if question.subjects:  # two people with one name count once
            scores += np.max([self._other_name_scores(subject) for subject in question.subjects], axis=0)
        if by_thread.any():
            scores *= 1 + SESSION_BOOST * layout.spoken * (by_thread / by_thread.max())[layout.threads]
        return scores

    def _other_name_scores(self, subject: Named) -> Floats:
        """Give what is about a subject the score that it lacks for not having the question's name for it."""
        layout = self._layout
        about_it = subject.documents(self._snapshot)
        terms = terms_in(search_form(subject.said))
        weight = OTHER_NAME_SHARE * sum(term.weight for term in terms)
        weight *= (K1 + 1) * rarity(len(about_it), layout.population)
        is_about_it = self._mask_of(about_it)
        lacking: Floats = weight * is_about_it / (1 + layout.damping)
        for term in terms:
            scored, gains = self._term_scores(*self._occurrences(term), term.weight)
            lacking[scored] -= gains
        return lacking.clip(min=0)

    def _scaled_by_period(self, scores: Floats, period: Period) -> Floats:
        times = self._layout.times
        end = period.end.timestamp()
        inside = self._inside
        soon_after = ~inside & (times >= end) & (times < end + MENTIONED_WITHIN_SECONDS)
        lateness = 0.0 if period.is_relative else 0.5
        # Whatever is from then is a weak match even without any of the words.
        scaled: Floats = (scores + 0.1 * inside) * (1 + PERIOD_BOOST * (inside + lateness * soon_after))
        return scaled

    def _speakers(self, question: Question) -> dict[Sought, Documents]:
        """Find the terms of a question that name a speaker, each with that speaker's messages."""
        if not self._layout.receivers:
            return {}
        speakers = {}
        for term in question.terms:
            name = term.forms[0]
            if len(name) > 1:
                spoken, _ = self._postings(FACETS, facet("speaker", name))
                if len(spoken):
                    speakers[term] = spoken
        return speakers

    def _mask_of(self, documents: Collection[int]) -> Mask:
        return self._mask(np.fromiter(documents, np.intp, len(documents)))

    def _mask(self, documents: Documents) -> Mask:
        mask = np.zeros(self._layout.size, dtype=bool)
        mask[documents] = True
        return mask

    def _postings(self, field: str, term: str) -> tuple[Documents, Floats]:
        """List the documents that have a term in a field, deleted ones too, and how often."""
        return arrays.joined(list(self._snapshot.blocks(field, term)))

    def _occurrences(self, term: Sought) -> tuple[Documents, Floats]:
        """Find the live documents that hold any form of a term, each once, and how often."""
        if term not in self._found:
            self._found[term] = self._look_up(term)
        return self._found[term]

    def _look_up(self, term: Sought) -> tuple[Documents, Floats]:
        blocks: list[Block] = []
        for form in term.forms:
            blocks += self._snapshot.blocks(TEXT, form)
            if form.isascii():
                blocks += self._snapshot.blocks(PARTS, form)
            for start, gaps, _ in self._snapshot.blocks(NAMES, form):
                blocks.append((start, gaps, array("d", [NAME_COUNT]) * len(gaps)))
        documents, counts = arrays.joined(blocks)
        if len({start for start, _, _ in blocks}) < len(blocks):  # two of one segment may share documents
            documents, counts = arrays.added_up(documents, counts)
        if self._counts_all:
            return documents, counts
        live = self._counted[documents]
        return documents[live], counts[live]

    def _term_scores(self, documents: Documents, counts: Floats, weight: float) -> tuple[Documents, Floats]:
        """Score the documents that have a term, and their neighbours, which count a share of it.

        A document may be listed more than once, with its whole score each time.
        """
        layout = self._layout
        weight *= (K1 + 1) * rarity(len(documents), layout.population)
        if layout.receivers:
            reached = [documents]
            self._tally[documents] = counts
            for distance, receivers in layout.receivers.items():
                reached.append(receivers[documents])
                self._tally[reached[-1]] += NEIGHBOURS[distance] * counts
            documents = np.concatenate(reached)
            documents = documents[documents < layout.size]
            counts = self._tally[documents]
            self._tally[documents] = 0
        return documents, weight * (counts / (counts + layout.damping[documents]))

    def _thread_scores(self, documents: Documents, counts: Floats) -> Floats:
        """Score every session for one term, as if it were one document."""
        layout = self._layout
        spoken_counts = counts * layout.spoken[documents]
        total = arrays.sums(layout.threads[documents], spoken_counts, len(layout.thread_damping))
        weight = rarity(int(np.count_nonzero(total)), int(layout.thread_count))
        return weight * total / (total + layout.thread_damping)
