"""Keeping subjects' pages, and the memories' links to them, in step with what the person does to either.

A link to a deleted page is left as it is: the page may be on its way in a sync, or its name may be about to
become an alias of another.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from vaultmem.notes import pages, subjects
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.notes.subjects import OWN_NOTES, Page
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import Link, label_of, resolve, stem, wikilink
from vaultmem.storage.parsing import Values

MAX_OWN_NOTES = 5


def misfiled(store: NoteStore, notes: Iterable[NoteInfo]) -> list[NoteInfo]:
    """List the memories whose `about` has a plain name, or a link that is out of date."""
    needs_mending = cache(partial(_needs_mending, store))
    found = []
    for note in notes:
        if note.type != "memory":
            continue
        items = subjects.items_in(note)
        scope = subjects.page_scope(note_scope(note))
        if len(set(items)) < len(items) or any(needs_mending(item, scope) for item in items):
            found.append(note)
    return found


def _needs_mending(store: NoteStore, item: str, scope: str) -> bool:
    page = subjects.page_behind(store, item, scope)
    if page:
        return page.scope != scope or page.link != item
    return not is_to_deleted_page(store, item) and is_usable_name(store, item, scope)


def is_to_deleted_page(store: NoteStore, item: str) -> bool:
    """Tell whether an item that has no page behind it once had one. Our links have a folder, and typed ones seldom."""
    target = Link.parse(item).target
    return "[[" in item and "/" in target and not _opens(store, item)


def is_usable_name(store: NoteStore, item: str, scope: str) -> bool:
    """Tell whether an item that has no page can be given one. A sentence cannot, nor a name that two share."""
    name = subjects.name_in(item)
    file_name = subjects.name_from(name)
    is_whole = len(name) <= subjects.MAX_ALIAS_CHARACTERS and not file_name.endswith("…")
    is_name = is_whole and bool(file_name) and "://" not in name and store.clean(name) == name
    return is_name and not subjects.pages_called(store, name, scope)


def refile(store: NoteStore, change: ChangeSet, notes: list[NoteInfo]) -> None:
    """Link these memories to the pages that they mean, and write the pages that are missing."""
    if not notes:
        return
    with following_memories(store):
        for note in notes:
            scope = subjects.page_scope(note_scope(note))
            links = [_mended(store, item, scope) for item in subjects.items_in(note)]
            change.edit(note.path, {"about": list(dict.fromkeys(links))})


def _mended(store: NoteStore, item: str, scope: str) -> str:
    if not _needs_mending(store, item, scope):
        return item
    name = subjects.name_in(item)
    page = subjects.page_behind(store, item, scope)
    if page and page.scope != scope:  # the memory's scope has changed, and it takes only the name along
        return subjects.ensure(store, page.name, scope).link
    if not page:
        shared = subjects.page_behind(store, name, GLOBAL)
        page = subjects.ensure(store, shared.name if shared else subjects.name_from(name), scope)
    # After a renaming or a merge, the link is the last place that has the earlier name.
    subjects.offer_aliases(store, page, [label_of(item) or name])
    return page.link


@contextmanager
def following_memories(store: NoteStore) -> Iterator[None]:
    """Remove the pages that lose their last memory within the block, and write those whose links come back.

    A page that the person has added to stays.
    """
    about_before = {note.id: subjects.items_in(note) for note in store.readable("memory")}
    used_before = subjects.in_use(store, store.readable("memory"))
    yield
    notes = store.readable("memory")
    emptied = used_before - subjects.in_use(store, notes)
    with store.change(pages.CAUSE) as change:
        for page in subjects.everything(store):
            if page.note.path in emptied and not page.has_additions:
                change.put(page.note.path, None)
        for note in notes:
            for item in subjects.items_in(note):
                if item not in about_before.get(note.id, ()):
                    _restore_page(store, item, note_scope(note))


def _restore_page(store: NoteStore, item: str, scope: str) -> None:
    name = subjects.name_from(subjects.name_in(item))
    if name and not subjects.page_behind(store, item, scope) and is_to_deleted_page(store, item):
        subjects.ensure(store, name, scope)


def outdated(store: NoteStore) -> list[Page]:
    """List the pages that `refresh` would change."""
    return [
        page
        for page in subjects.everything(store)
        if page.note.view(_has_repeats) or _new_properties(store, page)
    ]


def refresh(store: NoteStore, change: ChangeSet, page: Page) -> None:
    """Note a page's new name, link it to the person's notes, and take out the views that a merge has doubled."""
    change.edit(page.note.path, _new_properties(store, page), subjects.without_repeats)


def _has_repeats(note: NoteInfo) -> bool:
    return subjects.without_repeats(note.body) != note.body


def _new_properties(store: NoteStore, page: Page) -> Values:
    return {**_new_marks(store, page), **_new_links(store, page)}


def _new_marks(store: NoteStore, page: Page) -> Values:
    """Mark the page's present name, by which links find it after the next renaming."""
    if _is_renamed_copy(store, page):
        return {"named": subjects.free_mark(store, page.name, page.scope), "renamed": None}
    mark = subjects.mark_of(page.name)
    if mark in page.marks:
        return {}
    return {"renamed": [*page.note.items("renamed"), mark]}


def _is_renamed_copy(store: NoteStore, page: Page) -> bool:
    """Tell whether the person has made this page from a copy of another, whose mark it still has."""
    for group in store.catalog.doubled():
        if page.note in group:
            alike = [note.view(subjects.page_in) for note in group]
            first = min(alike, key=lambda each: (subjects.mark_of(each.name) not in each.marks, each.name))
            return not subjects.are_versions(first.note, page.note)
    return False


def _new_links(store: NoteStore, page: Page) -> Values:
    """Link to each note that has one of the page's names, once, so that a link that the person removes stays out."""
    # Another machine may have a note that this one lacks, and would put the link back each time.
    has_every_note = len(store.catalog.of_type("counters")) < 2
    links = []
    marks = list(page.note.items("offered"))
    for link in page.note.items(OWN_NOTES):
        mark = subjects.offer_mark(link)
        if has_every_note and mark in marks and not _opens(store, link):
            marks.remove(mark)
        else:
            links.append(link)
    for path in _namesakes(store, page):
        link = wikilink(path)
        is_linked = any(resolve(Link.parse(each).target, "", [path]) for each in links)
        can_be_linked = Link.parse(link).target == path.removesuffix(".md")
        if can_be_linked and not is_linked and subjects.offer_mark(link) not in marks:
            links.append(link)
            marks.append(subjects.offer_mark(link))
    if links == page.note.items(OWN_NOTES):
        return {}
    return {OWN_NOTES: links or None, "offered": marks or None}


def _namesakes(store: NoteStore, page: Page) -> list[str]:
    """List the person's notes of a subject. The companion's page also leads to the one that work sessions have."""
    paths = [path for name in (page.name, *page.aliases) for path in store.catalog.others_named(name)]
    paths = list(dict.fromkeys(paths))[:MAX_OWN_NOTES]
    if shared := subjects.shared_page(store, page):
        paths.append(shared.note.path)
    return paths


def _opens(store: NoteStore, link: str) -> bool:
    target = Link.parse(link).target
    ours = [note.path for note in store.catalog.named(target)]
    return resolve(target, "", [*ours, *store.catalog.others_named(stem(target))]) is not None
