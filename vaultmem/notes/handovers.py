"""Which session took over from which. Each handover is a ledger entry with `from` and `to`."""

from collections.abc import Iterator

from vaultmem.notes import ledger, transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

KIND = "handover"


def successor_of(store: NoteStore, source: str) -> str:
    """Give the host's id of the session that took over from this one."""
    found = (each.note.text("to") for each in ledger.of_kind(store, KIND) if each.note.text("from") == source)
    return next(found, "").partition(":")[2]


def lineage(store: NoteStore, source: str) -> Iterator[str]:
    """Give a session's source, then those of the sessions that it continues, latest first."""
    earlier = {each.note.text("to"): each.note.text("from") for each in ledger.of_kind(store, KIND)}
    while source:
        yield source
        source = earlier.pop(source, "")


def sessions_behind(store: NoteStore, source: str) -> list[NoteInfo]:
    """List the transcripts of a lineage."""
    sessions = [transcripts.session_from(store, each) for each in lineage(store, source)]
    return [session for session in sessions if session]
