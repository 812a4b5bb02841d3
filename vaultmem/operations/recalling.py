"""Answering a plain question: by ranking, by an overview of a period, or by a list."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from vaultmem.memory.caller import MODEL, Caller
from vaultmem.operations import hits, listing
from vaultmem.operations.hits import MOST_LISTED, RANKED, Results
from vaultmem.operations.vault import OpenVault
from vaultmem.search import query, selection, snippets
from vaultmem.search.filters import Filters
from vaultmem.search.names import Named, may_name_a_subject
from vaultmem.search.overview import overview
from vaultmem.search.passage import Passage, facet
from vaultmem.search.question import Question, read_question, with_words, without_filler
from vaultmem.search.recall import Ranker
from vaultmem.search.segments.reading import Snapshot
from vaultmem.search.spelling import Speller
from vaultmem.search.terms import search_form
from vaultmem.translation import labelled, listed, sentences, term, tr

if TYPE_CHECKING:
    from vaultmem.notes.messages import Message

QUESTION_CHARACTERS = 500
"""A longer message is more than a question, and may be looked for once it has left the context."""
MENTIONS = 3
_MENTIONS_AMONG = 30


def recall(
    vault: OpenVault, caller: Caller, text: str, limit: int | None, filters: Filters, offset: int
) -> Results:
    if text.strip() or not filters.period:
        query.check_length(text)
    hits.check_limit(limit)
    is_complete = vault.wait_for_index()
    question = read_question(text, vault.clock())
    if question.wants_unfinished and not filters.status:
        filters = replace(filters, status="open")
    if question.wants_beginning:
        return listing.first_conversation(vault, caller)._replace(is_complete=is_complete)
    if filters.period:  # one that is given overrules the question's, and admits nothing else
        question = replace(question, period=filters.period)
    is_a_list = filters.kind or filters.status or "session" in filters.types or filters.since
    if is_a_list and not question.topic and not question.period:
        return listing.newest(vault, caller, limit, filters, offset)

    # Most questions name no subject, and a complete index tells that without a look at the notes.
    if not is_complete or vault.index.ask(lambda snapshot: may_name_a_subject(snapshot, text)):
        question = replace(question, subjects=_subjects_named_in(vault, caller, text))
    search = _Recall(vault, caller, question, filters)
    if question.period and not question.topic:
        found = vault.index.ask(lambda snapshot: search.summed_up(snapshot, limit, offset))
    else:
        found = vault.index.ask(lambda snapshot: search.ranked(snapshot, limit, offset))
    results = search.results(found)._replace(is_complete=is_complete)
    return (
        results if question.period else hits.current_first(results)
    )  # of a period, what held then is wanted


@dataclass(frozen=True, slots=True)
class _Page:
    """What the index gave for a question."""

    passages: list[Passage]
    next_offset: int = 0
    """0 if there is no more."""
    outside: Collection[Passage] = ()
    remark: str = ""
    left_out: str = ""
    needles: Sequence[str] = ()
    mended: Sequence[tuple[str, str]] = ()


class _Recall:
    """One question of one caller."""

    def __init__(self, vault: OpenVault, caller: Caller, question: Question, filters: Filters) -> None:
        self._vault = vault
        self._question = question
        self._visible = hits.narrowed(vault, caller, Filters())
        self._in_period = hits.narrowed(vault, caller, replace(filters, period=question.period))
        self._filters = replace(self._in_period, period=filters.period)
        self._asked = _message_being_answered(vault, caller)

    def results(self, page: _Page) -> Results:
        found = hits.results_of(self._vault, page.passages, page.needles, self._question.period)
        pairs = zip(found.hits, page.passages, strict=True)
        return found._replace(
            has_more=bool(page.next_offset),
            next_offset=page.next_offset,
            heading=sentences([found.heading, page.remark]),
            left_out=page.left_out,
            mended=page.mended,
            outside=frozenset(hit for hit, passage in pairs if passage in page.outside),
        )

    def ranked(self, snapshot: Snapshot, limit: int | None, offset: int) -> _Page:
        """Give the best matches. If a period has nothing on the topic, the room that is left shows what it has."""
        inside = self._inside(snapshot)
        ranker = Ranker(snapshot, inside, self._asking(snapshot))
        allowed = ranker.allowed_by(self._filters)
        visible = allowed if self._filters == self._visible else ranker.allowed_by(self._visible)
        question, mended = self._with_typos_mended(Speller(snapshot, visible.__getitem__))
        count = limit or RANKED

        def best(count: int) -> list[Passage]:
            if self._filters.types == ("session",):
                heads = self._in_period.allowed(snapshot) or set()
                messages = replace(self._in_period, types=("message",)).allowed(snapshot) or set()
                return list(islice(selection.distinct(ranker.sessions(question, heads, messages)), count))
            return selection.best(ranker.passages(question, allowed), count)

        # Tool output moves to the end of any ranking, so a page is not a slice of a longer one.
        earlier = best(offset) if offset else []
        passages = [passage for passage in best(offset + count) if passage not in earlier][:count]
        passages.sort(key=lambda passage: bool(self._asked and passage.id == self._asked.id))
        needles = [*snippets.needles_in(question.wording)]
        needles += [search_form(name) for subject in question.subjects for name in subject.other_names]
        page = _Page(
            passages, offset + count if len(passages) == count else 0, needles=needles, mended=mended
        )
        if not question.period or self._filters.types == ("session",):
            return page
        page = replace(page, outside=_not_among(snapshot, passages, inside))
        if offset or ranker.is_answered_in_period(question, allowed):
            return page
        return self._with_overview(snapshot, page, limit)

    def _with_overview(self, snapshot: Snapshot, page: _Page, limit: int | None) -> _Page:
        # The words may have been only a way to ask "what happened?".
        whole = self._overview(snapshot, limit, 0)
        others = [passage for passage in whole.passages if passage not in page.passages]
        return replace(
            page,
            passages=[*page.passages, *others][:limit],
            remark=tr("Nothing of that period matches the words well."),
            left_out="" if limit else whole.left_out,
        )

    def summed_up(self, snapshot: Snapshot, limit: int | None, offset: int) -> _Page:
        """Give a period's overview, and after it a few texts of other times that write out its date."""
        page = self._overview(snapshot, limit, offset)
        room = min(MENTIONS, limit - len(page.passages)) if limit else MENTIONS
        mentions = [] if offset else self._mentions(snapshot)[:room]
        remark = tr("Nothing is recorded of that period.") if mentions and not page.passages else ""
        return replace(page, passages=[*page.passages, *mentions], outside=mentions, remark=remark)

    def _overview(self, snapshot: Snapshot, limit: int | None, offset: int) -> _Page:
        assert self._question.period
        whole = overview(snapshot, self._in_period, self._question.period, self._asking(snapshot))
        passages = [
            snapshot.passage(each) for each in whole.documents[offset : offset + (limit or MOST_LISTED)]
        ]
        if not limit:
            passages = passages[: hits.fitting(passages)]
        end = offset + len(passages)
        counts = whole.left_out(whole.documents[:end])
        left_out = ""
        if counts:
            counted = listed(labelled(term(name), count) for name, count in sorted(counts.items()))
            left_out = tr("Left out ({counts}). A shorter period or a type shows them.", counts=counted)
        in_time = sorted(selection.distinct(passages), key=self._place_in_time)
        return _Page(in_time, end if end < len(whole.documents) else 0, left_out=left_out)

    def _place_in_time(self, passage: Passage) -> tuple[bool, float, int]:
        """What happens in the period comes first, and then what was said in it, in order."""
        happens = passage.path in self._in_period.happening
        return not happens, datetime.fromisoformat(passage.time).timestamp(), passage.position

    def _mentions(self, snapshot: Snapshot) -> list[Passage]:
        period = self._question.period
        if not period or period.is_relative or self._filters.period:
            return []
        written = re.compile(rf"(?<![0-9]){re.escape(without_filler(period.words).strip())}(?![0-9a-z])")
        ranker = Ranker(snapshot, self._inside(snapshot), self._asking(snapshot))
        elsewhen = ranker.outside(ranker.allowed_by(self._filters))
        best = selection.best(
            ranker.passages(replace(self._question, period=None), elsewhen), _MENTIONS_AMONG
        )
        return [each for each in best if written.search(search_form(f"{each.title}\n{each.text}"))]

    def _inside(self, snapshot: Snapshot) -> set[int]:
        return (self._in_period.allowed(snapshot) or set()) if self._question.period else set()

    def _asking(self, snapshot: Snapshot) -> set[int]:
        """Find the question that is being answered, which is recorded before the model can search."""
        if not self._asked or len(self._asked.text) > QUESTION_CHARACTERS:
            return set()
        positions = snapshot.numbers("position")
        in_its_note = snapshot.having(facet("path", self._asked.path))
        return {document for document in in_its_note if positions[document] == self._asked.number}

    def _with_typos_mended(self, speller: Speller) -> tuple[Question, list[tuple[str, str]]]:
        question = self._question
        names_said = search_form(" ".join(subject.said for subject in question.subjects)).split()
        typos = dict(speller.typos_in(question.wording))
        mended = {typed: known for typed, known in typos.items() if typed not in names_said}
        return with_words(question, mended.values()), list(mended.items())


def _not_among(snapshot: Snapshot, passages: Sequence[Passage], documents: set[int]) -> list[Passage]:
    """List the passages that are none of these documents."""
    paths = {passage.path for passage in passages}
    among = {snapshot.passage(each) for path in paths for each in snapshot.documents_of(path) & documents}
    return [passage for passage in passages if passage not in among]


def _message_being_answered(vault: OpenVault, caller: Caller) -> "Message | None":
    if caller.role != MODEL or not caller.session:
        return None
    from vaultmem.operations.reading import last_user_message

    return last_user_message(vault, caller)


def _subjects_named_in(vault: OpenVault, caller: Caller, text: str) -> tuple[Named, ...]:
    """Find the people and topics that a question names, among those that the caller knows of."""
    from vaultmem.operations.subjects import named_in

    found = []
    for subject, said in named_in(vault, caller, text).items():
        # A single character is a part of too many other words.
        others = tuple(name for name in subject.names if name != said and len(name) > 1)
        found.append(Named(said, others, tuple(memory.note.path for memory in subject.memories)))
    return tuple(found)
