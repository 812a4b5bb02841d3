"""Keeping the vault good to browse after an upgrade, an undo, a sync, or the person's own edits."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from vaultmem.notes import groups, pages, projects, session_header, subject_upkeep, subjects, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.session_header import KnownEndings
from vaultmem.notes.store import NoteStore, id_in_link, note_scope
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.note_info import name_key, saved_view
from vaultmem.storage.relinking import linked_from, redirect_links
from vaultmem.translation import LANGUAGES

AT_ONCE = 25  # a turn waits while a change set is open


def is_due(
    store: NoteStore, endings: KnownEndings | None = None, sessions: Sequence[NoteInfo] | None = None
) -> bool:
    """Tell whether `keep_up` has anything to write."""
    if not store.single("settings"):
        return False
    if pages.outdated(store) or _without_page(store) or _stale(store, endings, sessions) or _renamed(store):
        return True
    return _are_subjects_due(store)


def keep_up(
    store: NoteStore, endings: KnownEndings | None = None, sessions: Sequence[NoteInfo] | None = None
) -> bool:
    """Write a part of what is out of date. Returns whether more is left.

    If `sessions` are given, the headers of all others are known to be right.
    """
    if not store.single("settings"):
        return False
    pages.update(store)
    if _without_page(store):
        with store.change(pages.CAUSE) as change:
            for scope in _without_page(store):
                projects.ensure(store, change, scope)
    has_more_subjects = _mend_subjects(store)
    return mend_links(store, endings, sessions) or has_more_subjects


def _are_subjects_due(store: NoteStore) -> bool:
    return bool(subject_upkeep.outdated(store) or _misfiled(store))


def _misfiled(store: NoteStore) -> list[NoteInfo]:
    """List this machine's misfiled memories. Those with the same `about` are all right, or all wrong."""
    filed_alike = {group[0]: group for group in groups.notes_by(store, "memory", _filing).values()}
    wrong = subject_upkeep.misfiled(store, filed_alike)
    return _own(store, [note for first in wrong for note in filed_alike[first]])


def _filing(note: NoteInfo) -> list[tuple[str, ...]]:
    return [(subjects.page_scope(note_scope(note)), *subjects.items_in(note))]


def _mend_subjects(store: NoteStore) -> bool:
    """Mend some of the subjects' pages and the links to them. Return whether more may be left."""
    if not _are_subjects_due(store):
        return False
    with store.change(pages.CAUSE) as change:
        misfiled = _misfiled(store)
        subject_upkeep.refile(store, change, misfiled[:AT_ONCE])
        outdated = subject_upkeep.outdated(store)
        for page in outdated[:AT_ONCE]:
            subject_upkeep.refresh(store, change, page)
    return max(len(misfiled), len(outdated)) > AT_ONCE


def _own(store: NoteStore, notes: Sequence[NoteInfo]) -> list[NoteInfo]:
    """Pick the notes that this machine sees to, and no other, so that a sync has no conflict to report.

    Sessions come first, and each type is in the order of its ids.
    """
    machines = Machines(store)
    own = {note for note in notes if note.id and machines.is_kept_here(note)}
    return sorted(own, key=lambda note: (note.type != "session", note.id_number, note.path))


def _linked_alike(store: NoteStore) -> Iterator[list[NoteInfo]]:
    """Give the sessions and memories in groups whose links to a project are all right, or all wrong."""
    for note_type in ("session", "memory"):
        yield from groups.notes_by(store, note_type, _project_link).values()


def _project_link(note: NoteInfo) -> list[tuple[str, str, str]]:
    link = note.text("project")
    folder = posixpath.dirname(note.path) if "./" in link else ""  # only a relative link depends on it
    return [(note_scope(note), link, folder)] if note.id else []


def _without_page(store: NoteStore) -> list[str]:
    found = set()
    for group in _linked_alike(store):
        scope = note_scope(group[0])
        if scope.startswith(projects.PREFIX) and not projects.with_scope(store, scope) and _own(store, group):
            found.add(scope)
    return sorted(found)


def _renamed(store: NoteStore) -> dict[str, str]:
    """Give the sessions' new paths by the old ones, which undo or a sync has brought back into links."""
    present = groups.notes_by(store, "session", _own_name)
    targets: set[str] = set()
    for note_type in ("memory", "ledger", "observations", "card"):
        linking = groups.notes_by(store, note_type, _names_of_linked_sessions)
        for name in linking.keys() - present.keys():
            targets.update(each for note in linking[name] for each in linked_from(note))
    renamed = {}
    for target in targets:
        holders = store.catalog.holding(id_in_link(target))
        if len(holders) != 1 or store.catalog.named(target) or _is_later_part(target):
            continue
        (session,) = holders
        is_sound = session.type == "session" and not session.problem
        if is_sound and session_header.has_learned_name(session, session):
            renamed[f"{target}.md"] = session.path
    return renamed


def _own_name(note: NoteInfo) -> list[str]:
    return [note.name]


def _names_of_linked_sessions(note: NoteInfo) -> list[str]:
    return note.view(_linked_sessions_in)


@saved_view
def _linked_sessions_in(note: NoteInfo) -> list[str]:
    return [name_key(target) for target in linked_from(note) if id_in_link(target).startswith("S")]


def _is_later_part(target: str) -> bool:
    """Tell whether a link is to a later part, whose name has the session's id too."""
    words = (templates.wording(language)["part"].format(part=r"\d+") for language in LANGUAGES)
    return any(re.search(f" {each}$", target) for each in words)


def _stale(
    store: NoteStore, endings: KnownEndings | None, sessions: Sequence[NoteInfo] | None
) -> list[NoteInfo]:
    """List this machine's notes whose header, or link to a project, is out of date."""
    in_doubt = _own(store, transcripts.sessions(store) if sessions is None else sessions)
    stale = [session for session in in_doubt if session_header.outdated(store, session, endings)]
    for group in _linked_alike(store):
        if projects.outdated_link(store, group[0]):
            stale += group
    return _own(store, stale)


def mend_links(
    store: NoteStore, endings: KnownEndings | None = None, sessions: Sequence[NoteInfo] | None = None
) -> bool:
    """Mend links to projects and to renamed sessions, and each session's header. Return whether more is left."""
    stale = _stale(store, endings, sessions)
    if not stale and not _renamed(store):  # as is usual, and then no lock is taken
        return False
    with store.change(pages.CAUSE) as change:
        for note in stale[:AT_ONCE]:
            if note.type == "session":
                session_header.refresh(store, change, note.id, endings)
            elif store.catalog.at(note.path) is note:
                change.edit(note.path, projects.outdated_link(store, note))
        redirect_links(store.catalog, change, _renamed(store))
    return len(stale) > AT_ONCE
