"""Keeping the vault good to browse after an upgrade, an undo, a sync, or the person's own edits."""

import re

from vaultmem.notes import numbering, pages, projects, session_header, transcripts
from vaultmem.notes.store import NoteStore, id_in_link, note_scope
from vaultmem.storage import ids, templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.relinking import linked_from, redirect_links
from vaultmem.translation import LANGUAGES

AT_ONCE = 25  # a turn waits while a change set is open


def keep_up(store: NoteStore) -> bool:
    """Write a part of what is out of date. Returns whether more is left."""
    if not store.single("settings"):
        return False
    pages.update(store)
    if _without_page(store):
        with store.change(pages.CAUSE) as change:
            for scope in _without_page(store):
                projects.ensure(store, change, scope)
    return mend_links(store)


def _own(store: NoteStore) -> list[NoteInfo]:
    """Each machine sees to the notes that it made, so that a sync has no conflict to report."""
    notes = (*store.readable("session"), *store.readable("memory"))
    blocks = numbering.own_blocks(store)
    return [note for note in notes if note.id and ids.block_of(ids.number_of(note.id)) in blocks]


def _without_page(store: NoteStore) -> list[str]:
    used = sorted({note_scope(note) for note in _own(store)})
    return [
        each for each in used if each.startswith(projects.PREFIX) and not projects.with_scope(store, each)
    ]


def _renamed(store: NoteStore) -> dict[str, str]:
    """New paths by the old ones that links still have: undo or a sync brings those from before a title was given."""
    titled = {
        each.id: each.path
        for each in transcripts.sessions(store)
        if session_header.has_learned_name(each, each) and len(store.catalog.holding(each.id)) == 1
    }
    notes = store.catalog.of_type("memory", "ledger", "observations", "card") if titled else []
    targets = {target for note in notes for target in linked_from(note)}
    return {
        f"{target}.md": titled[name]
        for target in targets
        if (name := id_in_link(target)) in titled
        and not store.catalog.named(target)
        and not _is_later_part(target)
    }


def _is_later_part(target: str) -> bool:
    """A later part has the session's id in its name too, and a link to a deleted one is not to the first."""
    words = (templates.wording(language)["part"].format(part=r"\d+") for language in LANGUAGES)
    return any(re.search(f" {each}$", target) for each in words)


def mend_links(store: NoteStore) -> bool:
    """Links to projects and to renamed sessions, and each session's overview. Returns whether more is left."""
    stale = [
        note
        for note in _own(store)
        if (session_header.outdated if note.type == "session" else projects.outdated_link)(store, note)
    ]
    if not stale and not _renamed(store):  # as is usual, and then no lock is taken
        return False
    with store.change(pages.CAUSE) as change:
        for note in stale[:AT_ONCE]:
            if note.type == "session":
                session_header.refresh(store, change, note.id)
            elif store.catalog.at(note.path) is note:
                change.edit(note.path, projects.outdated_link(store, note))
        redirect_links(store.catalog, change, _renamed(store))
    return len(stale) > AT_ONCE
