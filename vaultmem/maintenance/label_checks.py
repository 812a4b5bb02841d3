"""Checking that the properties that a person types in a memory can be read. None of this makes a vault unsound."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from vaultmem.maintenance.findings import Finding, first_few
from vaultmem.notes import memories, projects, subject_upkeep, subjects
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

_SHOWN_CHARACTERS = 40


def labels(store: NoteStore) -> Iterator[Finding]:
    """List the labels that cannot be read, and the links and pages that are yet to be mended."""
    yield from _importances(store)
    for note in store.readable("memory"):
        yield from _kind_and_status(note)
        yield from _scope(note)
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


def _kind_and_status(note: NoteInfo) -> Iterator[Finding]:
    """List a kind or status that cannot be read, or that we read and Obsidian's views do not."""
    for name, named, values in (
        ("kind", memories.kind_named, memories.KINDS),
        ("status", memories.status_named, memories.STATUSES),
    ):
        written = note.text(name)
        value = named(written)
        if written and not value:
            text = tr(
                "{path}: “{written}” in `{name}` is passed over. Write one of {values}.",
                path=note.path,
                written=shorten(written, _SHOWN_CHARACTERS),
                name=name,
                values=listed(values),
            )
            yield Finding("labels", text, is_problem=False)
        elif written != value:
            text = tr(
                "{path}: “{written}” in `{name}` is understood, but Obsidian's views need “{value}”.",
                path=note.path,
                written=written,
                name=name,
                value=value,
            )
            yield Finding("labels", text, is_problem=False, repair=partial(_rewrite, note.path, name, value))


def _rewrite(path: str, name: str, value: str, change: ChangeSet) -> None:
    change.edit(path, {name: value})


def _scope(note: NoteInfo) -> Iterator[Finding]:
    scope = note_scope(note)
    if scope not in (GLOBAL, COMPANION) and not scope.startswith(projects.PREFIX):
        text = tr(
            "{path}: “{written}” is not a scope, so no session is given this memory. "
            "Write global, or companion to keep it private.",
            path=note.path,
            written=shorten(scope, _SHOWN_CHARACTERS),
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
