"""The rules for when a session is to be learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.learning import pieces
from vaultmem.notes import transcripts
from vaultmem.notes.observations import Observation
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

AHEAD_FACTOR = 4  # how much sooner messages are observed when a compaction is near
NEW_OBSERVATIONS_TO_REFLECT_AGAIN = 3


@dataclass(frozen=True, slots=True)
class Activity:
    """What a process knows of a session beyond its notes. The defaults leave everything to the notes."""

    last_heard: datetime | None = None
    is_mid_turn: bool | None = None
    is_wanted: bool = False
    """All of it is to be learned now: it was left from an earlier run, or a compaction is waiting."""
    is_under_pressure: bool = False
    may_change_portrait: bool = False
    """Something was said or learned since the last look at the portrait, which means reading transcripts."""
    is_cap_reported: bool = False


def quiet_time(store: NoteStore, session_id: str, activity: Activity) -> timedelta:
    """Measure how long a session has been quiet. A clock that is set back does not make it wait."""
    last_heard = activity.last_heard
    if last_heard is None:
        parts = transcripts.parts_of(store, session_id)
        if not parts:
            return timedelta.max
        last_heard = parts[-1].view(transcripts.last_written)
    return abs(store.writer.clock() - last_heard)


def is_idle(store: NoteStore, session_id: str, activity: Activity) -> bool:
    return quiet_time(store, session_id, activity) >= timedelta(minutes=store.settings.idle_minutes)


def extraction_is_due(store: NoteStore, session: NoteInfo, activity: Activity) -> bool:
    settings = store.settings
    if settings.extraction == "off" or not pieces.unread_count(store, session):
        return False
    if activity.is_wanted or is_idle(store, session.id, activity):
        return True

    backlog = pieces.backlog_of(store, session)
    enough_tokens: float = settings.observe_tokens
    if activity.is_under_pressure:
        enough_tokens /= AHEAD_FACTOR
    if backlog.tokens >= enough_tokens:
        return True

    is_mid_turn = activity.is_mid_turn
    if is_mid_turn is None:
        is_mid_turn = not backlog.ends_with_reply
    if is_mid_turn or quiet_time(store, session.id, activity).total_seconds() < settings.debounce_seconds:
        return False
    is_important = backlog.has_both_sides and backlog.spoken_characters >= settings.min_characters
    return is_important or settings.extraction == "every-turn"


def has_more_to_reflect_on(found: Sequence[Observation]) -> bool:
    """Tell whether enough has been observed since the last reflection, so that not every pause costs a call."""
    new_count = 0
    for observation in reversed(found):
        if observation.is_reflection:
            return new_count >= NEW_OBSERVATIONS_TO_REFLECT_AGAIN
        new_count += 1
    return new_count > 0
