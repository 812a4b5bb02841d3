"""The extract job's title and summary for a session."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vaultmem.learning import pieces
from vaultmem.learning.model import Line
from vaultmem.learning.pieces import Piece
from vaultmem.notes import session_header
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem
from vaultmem.text import digest

KEY = "session"


@dataclass(frozen=True, slots=True)
class Description:
    title: str
    summary: str
    piece: Piece
    replaces: str
    """The summary that the model was shown."""


def is_wanted(session: NoteInfo, piece: Piece) -> bool:
    """Tell whether a piece is to be described. What is said after a change of scope stays out."""
    return piece.scope == note_scope(session)


def so_far(store: NoteStore, session: NoteInfo) -> list[Line]:
    """Make the lines that show the model the present title and summary."""
    title = session.text("title") or stem(session.path).removeprefix(session.id).strip()
    known = {
        "title": "" if session_header.lacks_title(store, session) else title,
        "summary": session.text("summary"),
    }
    return [
        Line(f"{session.id} {key}", f"{key}: {text}", digest(text)) for key, text in known.items() if text
    ]


def found_in(answer: Mapping[str, Any], session: NoteInfo, piece: Piece) -> Description | None:
    """Take the title and the summary from an answer."""
    given = answer.get(KEY)
    if isinstance(given, list) and given:  # as under every other key
        given = given[-1]
    if not isinstance(given, dict) or not is_wanted(session, piece):
        return None
    return Description(_text(given.get("title")), _text(given.get("summary")), piece, session.text("summary"))


def _text(given: object) -> str:
    """Give a field's text, or nothing if it is no text or only the dots of the example."""
    if isinstance(given, str) and given.strip(" .…"):
        return given
    return ""


def _still_holds(store: NoteStore, session: NoteInfo, described: Description) -> bool:
    """Tell whether what was described is unchanged. The person may have forgotten some of it meanwhile."""
    messages = described.piece.messages
    is_whole = len(pieces.still_there(store, messages)) == len(messages)
    return is_whole and session.text("summary") == described.replaces


def save_title(store: NoteStore, session_id: str, described: Description) -> None:
    """Give a session its title. Do so before the claims are saved, so that their links have the new name."""
    session_header.give_title(
        store, session_id, described.title, lambda session: _still_holds(store, session, described)
    )


def save_summary(store: NoteStore, change: ChangeSet, session: NoteInfo, described: Description) -> None:
    if _still_holds(store, session, described):
        session_header.summarise(store, change, session, described.summary)
