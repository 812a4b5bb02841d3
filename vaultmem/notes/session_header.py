"""What a transcript opens with: a line on what happened, and the way to its observations and its project.

These are properties of the session's first note, since a view can show nothing else. They come only from messages
of that note's scope, so a session that turns private shows nothing of it.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Protocol

from vaultmem.notes import observations, pages, projects
from vaultmem.notes.messages import USER
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem, wikilink
from vaultmem.storage.names import note_name, title_from
from vaultmem.storage.parsing import Values, edit_note, list_of, render_note
from vaultmem.storage.relinking import is_linked_by_the_person, move_notes
from vaultmem.text import one_line, shorten

MAX_SUMMARY_CHARACTERS = 240
MAX_LISTED = 12
LISTED_KINDS = ("decision", "unfinished")
WORDS = ("title", "summary", "decisions", "unfinished")
"""The properties that repeat or retell the conversation."""
_FIRST = ("summary", "since_changed", "observations", "project", "decisions", "unfinished")


class KnownEndings(Protocol):
    """Tells what no longer holds."""

    def standing(self, found: Iterable[observations.Observation]) -> list[observations.Observation]: ...

    def remark_on_summary(self, session: NoteInfo) -> str: ...


def _plain(text: str) -> str:
    """Make a text inert for a property, where only a link or Templater's tag would do anything."""
    return one_line(re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()|(?<=<)(?=%)", " ", text))


def _write(change: ChangeSet, session: NoteInfo, changes: Values) -> None:
    """Write properties above the bookkeeping, where the person sees them first."""
    values = {key: session.properties.get(key) for key in _FIRST} | dict(changes)
    rest = edit_note(change.read(session.path), dict.fromkeys(values))
    opening = render_note(values, "").removesuffix("---\n")
    change.write(session.path, opening + rest.partition("\n")[2])


def outdated(store: NoteStore, session: NoteInfo, endings: KnownEndings | None = None) -> Values:
    """Give the changes that bring a session's links and lists into line with its observations and scope.

    Without `endings`, nothing is added to lists that have been written, since it may have been taken out.
    """
    scope = note_scope(session)
    notes = [note for note in observations.notes_of(store, session.id) if note_scope(note) == scope]
    noted = [each for note in notes for each in note.view(observations.observations_in)]
    changes = dict(projects.outdated_link(store, session))
    listed = [each for each in noted if each.kind in LISTED_KINDS]
    if endings:
        listed = endings.standing(listed)
        remark = endings.remark_on_summary(session)
        if remark != session.text("since_changed"):
            changes["since_changed"] = remark or None
    elif session.text("observations"):
        written = {*session.items("decisions"), *session.items("unfinished")}
        listed = [each for each in listed if _plain(each.text) in written]
    for key, kind in (("decisions", "decision"), ("unfinished", "unfinished")):
        texts = list(dict.fromkeys(_plain(each.text) for each in listed if each.kind == kind))[-MAX_LISTED:]
        if texts != list_of(session.properties.get(key)):
            changes[key] = texts or None
    first = notes[0] if noted else None
    link = session.text("observations")
    linked = store.follow(link, session.path) if link else None
    if linked is not first or (link and not first):
        changes["observations"] = wikilink(first.path, label=stem(first.path)) if first else None
    return changes


def refresh(
    store: NoteStore, change: ChangeSet, session_id: str, endings: KnownEndings | None = None
) -> None:
    for session in store.catalog.holding(session_id):
        if not session.problem and (changes := outdated(store, session, endings)):
            _write(change, session, changes)


def summarise(store: NoteStore, change: ChangeSet, session: NoteInfo, summary: str) -> None:
    if text := shorten(_plain(store.clean(summary)), MAX_SUMMARY_CHARACTERS):
        _write(change, session, {"summary": text})


def has_learned_name(note: NoteInfo, session: NoteInfo) -> bool:
    """Tell whether a transcript or its observations are named by the session's learned title."""
    title = session.text("title")
    return bool(title) and title_from(title) in stem(note.path)


def take_names_back(store: NoteStore, change: ChangeSet, titled: NoteInfo) -> None:
    """Rename the notes named by a title that a merge has dropped, because something in it was forgotten."""
    for note in (*store.catalog.holding(titled.id), *store.catalog.belonging_to(titled.id)):
        if has_learned_name(note, titled):
            name = note.id or f"{store.words['folders']['observations']} ({note.of})"
            move_notes(
                store.catalog, change, {note.path: change.free_path(posixpath.dirname(note.path), name)}
            )


def lacks_title(store: NoteStore, session: NoteInfo) -> bool:
    """Tell whether a session is still named by its opening words. The host's or the person's name is a title."""
    opening = next((piece.text for piece in fragments_in(store, session) if piece.role == USER), "")
    return not session.text("title") and stem(session.path) in (session.id, note_name(session.id, opening))


def give_title(
    store: NoteStore, session_id: str, title: str, still_holds: Callable[[NoteInfo], bool]
) -> None:
    """Title a session and rename its notes, in a change set of its own.

    It is done once, so that a name which the person has seen or linked to stays.
    """
    session = store.find(session_id)
    title = title_from(store.clean(title))
    if not title or not lacks_title(store, session):
        return
    old = title_from(stem(session.path).removeprefix(session.id)) or store.words["folders"]["observations"]
    names = {session.path: note_name(session.id, title)}
    for note in observations.notes_of(store, session.id):
        if stem(note.path).startswith(f"{old} ({session.id})") and note_scope(note) == note_scope(session):
            names[note.path] = title + stem(note.path).removeprefix(old)
    # Reading all of the person's notes is slow, so it is done before the lock is taken.
    names = {
        path: name
        for path, name in names.items()
        if name.casefold() != stem(path).casefold()
        and not is_linked_by_the_person(store.catalog, store.writer.peek, path)
    }
    with store.change(pages.CAUSE) as change:
        current = store.find(session_id)
        if current.path == session.path and still_holds(current):
            change.edit(session.path, {"title": title})
            moves = {path: change.free_path(posixpath.dirname(path), name) for path, name in names.items()}
            move_notes(store.catalog, change, {old: new for old, new in moves.items() if change.content(old)})
