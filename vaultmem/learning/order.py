"""Whether a message came before something that happened to a memory, even if a clock was wrong."""

from datetime import datetime
from typing import NamedTuple

from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.records import source_ids
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids


class Event(NamedTuple):
    time: datetime
    message_id: str
    """The message that brought it about, if one is known."""


def writing_of(store: NoteStore, memory: Memory) -> Event:
    sources = source_ids(store, memory)
    return Event(memory.created, sources[0] if sources else "")


def ending_of(store: NoteStore, memory: Memory) -> Event | None:
    """Find when a memory was corrected or closed. None if the note does not say."""
    if not memory.status_changed:
        return None
    for link in memory.superseded_by:
        successor = store.follow(link, memory.note.path)
        if successor and successor.type == "memory":
            written = writing_of(store, successor.view(memories.memory_in))
            if written.time == memory.status_changed:  # else a correction was undone, by no message
                return written
    return Event(memory.status_changed, "")


def time_order(store: NoteStore, message: Message, event: Event, *, is_live: bool) -> int:
    """Give -1 if the message came before the event, 1 if after it, and 0 if that cannot be told.

    Within a session the numbers of the messages decide. An event that is dated in the future shows
    that a clock is or was wrong, and a live message with a possible time is then taken as the later.
    """
    cause = ids.numbered(event.message_id)
    if cause and cause.note == message.owner and cause.message and cause.message != message.number:
        return 1 if message.number > cause.message else -1
    if is_live and message.time <= store.writer.clock() < event.time:
        return 1
    if message.time == event.time:
        return 0
    return 1 if message.time > event.time else -1
