"""Which machine sees to a record: the one that issued its id, until that machine falls silent."""

from collections import defaultdict
from datetime import datetime, timedelta

from vaultmem.notes import numbering, times, transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo

SILENT_AFTER = timedelta(days=14)
DAYS_OF_USE_TO_TAKE_A_SESSION = 2


class Machines:
    """The machines of a vault as its notes show them now. Each is known by its blocks of ids."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._now = store.now()
        self._own_blocks = numbering.own_blocks(store)
        self._answers: dict[int, bool] = {}

    def issued_here(self, note: NoteInfo) -> bool:
        return block_of(note.id) in self._own_blocks

    def is_kept_here(self, note: NoteInfo) -> bool:
        """Tell whether this machine does the upkeep of a record.

        Two machines that cannot see each other may both answer yes, so the upkeep has to merge.
        """
        if self.issued_here(note):
            return True
        if self._is_recent(note.view(times.created)):
            return False
        return self._stands_in_for(block_of(note.id))

    def is_learned_here(self, session: NoteInfo) -> bool:
        """Tell whether this machine learns from a session.

        What two machines learn from one session does not merge. A holiday silences both, so this
        machine takes a session over only when it has been in use while the other stayed silent.
        """
        if self.issued_here(session):
            return True
        if not self.is_kept_here(session):
            return False
        past = [time for time in self._times_of_use(block_of(session.id)) if time <= self._now]
        silent_since = max(past, default=times.UNKNOWN) + SILENT_AFTER
        days_of_use = set()
        for block in self._own_blocks:
            days_of_use |= {time.date() for time in self._times_of_use(block) if time > silent_since}
        return len(days_of_use) >= DAYS_OF_USE_TO_TAKE_A_SESSION

    def _stands_in_for(self, block: int) -> bool:
        """Tell whether a block's machine is silent, and this is the first of those in use."""
        if block not in self._answers:
            known = self._store.catalog.derived("session", _times_of_use_by_block)
            in_use = [each for each in known if any(map(self._is_recent, known[each]))]
            is_first = not in_use or min(in_use) in self._own_blocks
            self._answers[block] = block not in in_use and is_first
        return self._answers[block]

    def _times_of_use(self, block: int) -> list[datetime]:
        return self._store.catalog.derived("session", _times_of_use_by_block).get(block, [])

    def _is_recent(self, time: datetime) -> bool:
        """Tell whether a time is near now. One far ahead comes from a wrong clock, and shows nothing."""
        return abs(self._now - time) < SILENT_AFTER


def block_of(record_id: str) -> int:
    """Give the block of ids that a record is from, which stands for the machine that issued it."""
    return ids.block_of(ids.number_of(record_id))


def _times_of_use_by_block(parts: list[NoteInfo]) -> dict[int, list[datetime]]:
    """List when each machine last wrote to each part of a live session. An import shows no use."""
    live = {part.id for part in parts if part.id and part.flag("learn")}
    found = defaultdict(list)
    for part in parts:
        session_id = part.id or part.of
        if session_id in live:
            found[block_of(session_id)].append(part.view(transcripts.last_written))
    return dict(found)
