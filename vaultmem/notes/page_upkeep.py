"""Keeping the vault good to browse after an upgrade, an undo, a sync, or the person's own edits."""

import re

from vaultmem.notes import pages, projects, session_header, subject_upkeep, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.session_header import KnownEndings
from vaultmem.notes.store import NoteStore, id_in_link, note_scope
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.relinking import linked_from, redirect_links
from vaultmem.translation import LANGUAGES

AT_ONCE = 25  # a turn waits while a change set is open


def is_due(store: NoteStore, endings: KnownEndings | None = None) -> bool:
    """Tell whether `keep_up` has anything to write."""
    if not store.single("settings"):
        return False
    if pages.outdated(store) or _without_page(store) or _stale(store, endings) or _renamed(store):
        return True
    return _are_subjects_due(store)


def keep_up(store: NoteStore, endings: KnownEndings | None = None) -> bool:
    """Write a part of what is out of date. Returns whether more is left."""
    if not store.single("settings"):
        return False
    pages.update(store)
    if _without_page(store):
        with store.change(pages.CAUSE) as change:
            for scope in _without_page(store):
                projects.ensure(store, change, scope)
    has_more_subjects = _mend_subjects(store)
    return mend_links(store, endings) or has_more_subjects


def _are_subjects_due(store: NoteStore) -> bool:
    return bool(subject_upkeep.outdated(store) or _misfiled(store))


def _misfiled(store: NoteStore) -> list[NoteInfo]:
    machines = Machines(store)
    notes = subject_upkeep.misfiled(store, store.readable("memory"))
    return [note for note in notes if note.id and machines.is_kept_here(note)]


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


def _own(store: NoteStore) -> list[NoteInfo]:
    """List the notes that this machine sees to, and no other, so that a sync has no conflict to report."""
    notes = (*store.readable("session"), *store.readable("memory"))
    machines = Machines(store)
    return [note for note in notes if note.id and machines.is_kept_here(note)]


def _without_page(store: NoteStore) -> list[str]:
    used = sorted({note_scope(note) for note in _own(store)})
    return [
        each for each in used if each.startswith(projects.PREFIX) and not projects.with_scope(store, each)
    ]


def _renamed(store: NoteStore) -> dict[str, str]:
    """Give the sessions' new paths by the old ones, which undo or a sync has brought back into links."""
    titled = {
        each.id: each.path
        for each in transcripts.sessions(store)
        if session_header.has_learned_name(each, each) and len(store.catalog.holding(each.id)) == 1
    }
    notes = store.catalog.of_type("memory", "ledger", "observations", "card") if titled else []
    targets = {target for note in notes for target in linked_from(note)}
    renamed = {}
    for target in targets:
        session_id = id_in_link(target)
        if session_id in titled and not store.catalog.named(target) and not _is_later_part(target):
            renamed[f"{target}.md"] = titled[session_id]
    return renamed


def _is_outdated(store: NoteStore, note: NoteInfo, endings: KnownEndings | None = None) -> bool:
    if note.type == "session":
        return bool(session_header.outdated(store, note, endings))
    return bool(projects.outdated_link(store, note))


def _is_later_part(target: str) -> bool:
    """Tell whether a link is to a later part, whose name has the session's id too."""
    words = (templates.wording(language)["part"].format(part=r"\d+") for language in LANGUAGES)
    return any(re.search(f" {each}$", target) for each in words)


def _stale(store: NoteStore, endings: KnownEndings | None = None) -> list[NoteInfo]:
    return [note for note in _own(store) if _is_outdated(store, note, endings)]


def mend_links(store: NoteStore, endings: KnownEndings | None = None) -> bool:
    """Mend links to projects and to renamed sessions, and each session's header. Return whether more is left."""
    stale = _stale(store, endings)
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
