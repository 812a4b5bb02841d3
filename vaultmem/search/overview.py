"""What stands for a period when a question has no topic, and how far back the conversations go."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import zip_longest
from typing import NamedTuple

from vaultmem.search.dates import Period
from vaultmem.search.filters import TYPES, Filters, memories_at
from vaultmem.search.passage import Category, facet, property_facet
from vaultmem.search.segments.reading import Snapshot

SHORT_PERIOD = timedelta(days=3)
"""In a longer one, a session's summary stands for its messages."""
OVERHANG_SECONDS = 6 * 3600
"""A session that goes on for longer outside a period has a summary that tells of other days too."""

_UNLISTED = (Category.BLANK, Category.BOOKKEEPING, Category.TOOL, Category.OUTDATED, Category.ORIGINAL)


class Overview(NamedTuple):
    documents: list[int]
    """The most telling first, so that any number of them covers the whole period."""
    types: dict[int, str]
    """The type of each document of the period, also of those that are not offered."""

    def left_out(self, shown: Iterable[int]) -> Counter[str]:
        return Counter(self.types[document] for document in sorted(self.types.keys() - set(shown)))


def overview(snapshot: Snapshot, filters: Filters, period: Period, unwanted: set[int]) -> Overview:
    """Choose and order the documents that tell of a period. The filters have that period."""
    passing = (filters.allowed(snapshot) or set()) - unwanted
    categories = snapshot.numbers("category")
    threads = snapshot.numbers("thread")
    sessions = passing & snapshot.having(facet("type", "session"))
    if not filters.chooses_records:
        sessions = _told_by_summary(snapshot, sessions, period)
    asked_for = {Category.TOOL} if filters.role else set()
    if filters.status or "original" in filters.types:
        asked_for |= {Category.OUTDATED, Category.ORIGINAL}
    unlisted = set(_UNLISTED) - asked_for
    listed = {each for each in passing if categories[each] not in unlisted}
    of_type = {name: listed & snapshot.having(facet("type", name)) for name in TYPES} | {"session": sessions}

    happening = listed & memories_at(snapshot, filters.happening)
    summarised = {threads[session] for session in sessions}
    users = of_type["message"] & snapshot.having(facet("role", "user"))
    unsummarised = {message for message in users if threads[message] not in summarised}
    ranks = [[happening, sessions, unsummarised], [of_type["memory"], of_type["note"]]]
    if filters.chooses_records or period.end - period.start <= SHORT_PERIOD:
        ranks += [[users], list(of_type.values())]

    ordered: list[int] = []
    for groups in ranks:
        by_turns = zip_longest(*(_spread(snapshot, group) for group in groups))
        ordered += [document for turn in by_turns for document in turn if document is not None]
    types = {document: name for name, documents in of_type.items() for document in documents}
    return Overview(list(dict.fromkeys(ordered)), types)


def _told_by_summary(snapshot: Snapshot, sessions: set[int], period: Period) -> set[int]:
    """Keep the sessions that have a summary, and lie within the period."""
    start = period.start.timestamp() - OVERHANG_SECONDS
    end = period.end.timestamp() + OVERHANG_SECONDS
    summarised = sessions & snapshot.having(property_facet("summary"))
    if not summarised:
        return summarised
    threads = snapshot.numbers("thread")
    dated = zip(threads, snapshot.numbers("time"), snapshot.numbers("position"), strict=True)
    beyond = {thread for thread, time, position in dated if position and not start <= time < end}
    return {each for each in summarised if threads[each] not in beyond}


def _spread(snapshot: Snapshot, documents: set[int]) -> list[int]:
    """Order documents so that each day and session has its turn, and the first few reach over all the time.

    Within one day of a session, the longer come first.
    """
    times = snapshot.numbers("time")
    threads = snapshot.numbers("thread")
    lengths = snapshot.numbers("length")
    sittings = defaultdict(list)
    for document in sorted(documents, key=lambda each: (-lengths[each], each)):
        sittings[times[document] // 86_400, threads[document]].append(document)
    in_time = [sittings[key] for key in sorted(sittings)]
    # Read backwards, binary numbers count 0, 1/2, 1/4, 3/4 and so on.
    places = sorted(range(len(in_time)), key=lambda place: f"{place:032b}"[::-1])
    by_turns = zip_longest(*(in_time[place] for place in places))
    return [document for turn in by_turns for document in turn if document is not None]


class Beginning(NamedTuple):
    first_message: int
    sessions: int


def beginning(snapshot: Snapshot, messages: set[int]) -> Beginning | None:
    """Find the first of some messages, and count their sessions."""
    times = snapshot.numbers("time")
    threads = snapshot.numbers("thread")
    positions = snapshot.numbers("position")
    spoken = [message for message in messages if positions[message]]
    if not spoken:
        return None
    first = min(spoken, key=lambda message: (times[message], positions[message]))
    return Beginning(first, len({threads[message] for message in spoken}))
