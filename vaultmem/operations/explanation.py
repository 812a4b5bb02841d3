"""Why a memory is there: its evidence, its history and its strength."""

from dataclasses import dataclass
from datetime import datetime

from vaultmem.memory import strength
from vaultmem.notes import ledger, memories, records
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.text import counted, shorten
from vaultmem.values import Record


@dataclass(frozen=True, slots=True)
class Explanation:
    record: Record
    strength: float | None
    """None for anything but a memory."""
    because: str
    history: list[tuple[datetime, str]]

    @property
    def lines(self) -> list[str]:
        rated = [] if self.strength is None else [f"Strength {self.strength:.2f}: {self.because}."]
        return [*rated, "History:", *(f"  {records.minute(time)} {event}" for time, event in self.history)]


def explain(store: NoteStore, record_id: str) -> Explanation:
    record = records.read(store, record_id)
    history = [(change.time, change.cause) for change in store.writer.journal.changes_to(record.id)]
    history += [
        (entry.created, f"{entry.id} {shorten(entry.text, 160)}")
        for entry in ledger.everything(store)
        if (about := entry.note.text("about")) and store.id_behind(about, entry.note.path) == record.id
    ]
    history.sort(key=lambda event: event[0])
    if record.type != "memory":
        return Explanation(record, None, "", history)
    memory, days = memories.get(store, record.id), strength.session_days(store)
    return Explanation(
        record, round(strength.strength(memory, days, store.settings), 3), _because(memory, days), history
    )


def _because(memory: Memory, days: strength.SessionDays) -> str:
    if strength.is_kept(memory):
        return "it does not fade, since it was asked for, edited or pinned"
    start = strength.STARTING_STRENGTH[memory.kind]
    grounds = f"{memory.kind} starts at {start}; {counted(memory.mentions, 'mention')}"
    if memory.status == memories.LASTING:
        return f"{grounds}; lasting, so it does not fade"
    return f"{grounds}; {counted(strength.quiet_sessions(memory, days), 'session')} since the last"
