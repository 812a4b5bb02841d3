"""The branch and the folder in which each message of a session was recorded.

A session's `places` has an entry for each change: `12 fix/csp:packages/web` holds from message 12 on.
"""

import re
from typing import NamedTuple

from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.checkout import checkout_at

_ENTRY = re.compile(r"([0-9]{1,9}) ([^\s:]*):(.*)")  # git allows no blank or colon in a branch's name


class Place(NamedTuple):
    branch: str = ""
    folder: str = ""
    """From the top of the repository."""


def of_session(session: NoteInfo) -> dict[int, Place]:
    """Give a session's places in order, by the number of the first message in each."""
    entries = filter(None, map(_ENTRY.fullmatch, session.items("places")))
    return dict(sorted((int(entry[1]), Place(entry[2], entry[3])) for entry in entries))


def of_message(session: NoteInfo, number: int) -> Place:
    begun = [place for first, place in session.view(of_session).items() if first <= number]
    return begun[-1] if begun else Place()


def note(store: NoteStore, session_id: str, directory: str, count: int) -> None:
    """Note where a session's last `count` messages were recorded, if that is a new place."""
    checkout = checkout_at(directory)
    if not checkout:
        return
    session = store.find(session_id)
    first = transcripts.last_number(store, session_id) - count + 1
    place = Place(store.clean(checkout.branch), store.clean(checkout.folder))
    if place == of_message(session, first):
        return
    entries = [*session.items("places"), f"{first} {place.branch}:{place.folder}"]
    with store.change("record") as change:
        change.edit(session.path, {"branch": place.branch or None, "places": entries})


def this_branch_first(store: NoteStore, session_ids: list[str], directory: str) -> list[str]:
    """Move the sessions that ended on a directory's branch to the front."""
    checkout = checkout_at(directory)
    if not checkout or not checkout.branch:
        return session_ids
    here = {each.id for each in transcripts.sessions(store) if each.text("branch") == checkout.branch}
    return sorted(session_ids, key=lambda session_id: session_id not in here)


def label(store: NoteStore, session_id: str, directory: str) -> str:
    """Give a session's id, with its branch if the directory is on another."""
    checkout = checkout_at(directory)
    branch = next((each.text("branch") for each in store.catalog.holding(session_id)), "")
    if not branch or (checkout and checkout.branch == branch):
        return session_id
    return str(store.words["code"]["session"].format(id=session_id, branch=branch))
