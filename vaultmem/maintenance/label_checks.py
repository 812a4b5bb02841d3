"""Checking that each memory's `importance` and `about` can be read. None of this makes a vault unsound."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from vaultmem.maintenance.findings import Finding, first_few
from vaultmem.notes import memories, subject_upkeep, subjects
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.changes import ChangeSet
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

_SHOWN_CHARACTERS = 40


def labels(store: NoteStore) -> Iterator[Finding]:
    """List the labels that cannot be read, and the links and pages that are yet to be mended."""
    yield from _importances(store)
    yield from _without_page(store)
    waiting = subject_upkeep.misfiled(store, store.readable("memory"))
    waiting += [page.note for page in subject_upkeep.outdated(store)]
    if waiting:
        names = first_few([note.id or note.path for note in waiting])
        text = tr("The links to and from subjects are yet to be brought up to date in {names}.", names=names)
        yield Finding("labels", text, is_problem=False, repair=partial(_mend, store))


def _mend(store: NoteStore, change: ChangeSet) -> None:
    subject_upkeep.refile(store, change, subject_upkeep.misfiled(store, store.readable("memory")))
    for page in subject_upkeep.outdated(store):
        subject_upkeep.refresh(store, change, page)


def _importances(store: NoteStore) -> Iterator[Finding]:
    for note in store.readable("memory"):
        written = note.text("importance")
        if written and not memories.importance_named(written):
            text = tr(
                "{path}: the importance “{written}” is passed over. Write one of {levels}.",
                path=note.path,
                written=shorten(written, _SHOWN_CHARACTERS),
                levels=listed(memories.IMPORTANCES),
            )
            yield Finding("labels", text, is_problem=False)


def _without_page(store: NoteStore) -> Iterator[Finding]:
    explain = cache(partial(_why_without_page, store))
    holders = defaultdict(list)
    for note in store.readable("memory"):
        for item in subjects.items_in(note):
            if why := explain(item, subjects.page_scope(note_scope(note))):
                holders[why].append(note.id or note.path)
    for why, names in holders.items():
        yield Finding("labels", f"{first_few(names)}: {why}", is_problem=False)


def _why_without_page(store: NoteStore, item: str, scope: str) -> str:
    """Say why an item of `about` has no page and will get none, if that is so."""
    if subjects.page_behind(store, item, scope):
        return ""
    name = subjects.name_in(item)
    shown = shorten(store.clean(name), _SHOWN_CHARACTERS)
    if namesakes := subjects.pages_called(store, name, scope):
        names = listed([page.name for page in namesakes])
        return tr("“{name}” in `about` could be any of {names}. Write one of those.", name=shown, names=names)
    if subject_upkeep.is_to_deleted_page(store, item):
        return tr(
            "The page of “{name}” was deleted. To use another page, add that name to its aliases.", name=shown
        )
    if not subject_upkeep.is_usable_name(store, item, scope):
        return tr("“{name}” in `about` cannot be the name of a page. Write a short name.", name=shown)
    return ""
