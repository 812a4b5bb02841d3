"""A subject's page: the names of one person or continuing topic, and views of the memories about it.

The companion's subjects have pages of their own, in a folder below the others. So no name that was said in
confidence is ever written on a page that work sessions can draw on.
"""

from dataclasses import dataclass

from vaultmem.notes import memories, pages, times
from vaultmem.notes.rules import Statement
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import Link, resolve, stem, wikilink
from vaultmem.storage.names import comparable, is_device_name, title_from
from vaultmem.storage.parsing import Values
from vaultmem.text import digest, fold, one_line
from vaultmem.translation import LANGUAGES

TYPE = "subject"
MAX_ALIASES = 24
MAX_ALIAS_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class Page:
    name: str
    aliases: tuple[str, ...]
    scope: str
    """`companion`, or else `global`, whatever projects its memories are of."""
    note: NoteInfo

    @property
    def link(self) -> str:
        return wikilink(self.note.path, label=self.name)


def key_of(name: str) -> str:
    """Give a name the form in which to compare it."""
    return one_line(fold(name))


def name_from(text: str) -> str:
    """Make a name that a file can have. It is empty if nothing of the text is left."""
    return title_from(text.replace(".", " "))


def name_in(link: str) -> str:
    """Give the name that an item of a memory's `about` stands for, whether it is a link or plain."""
    if "[[" not in link:
        return one_line(link)
    return _without_suffix(stem(Link.parse(link).target))


def _without_suffix(file_name: str) -> str:
    for language in LANGUAGES:
        file_name = file_name.removesuffix(templates.wording(language)["subject"]["suffix"])
    return file_name


def page_scope(memory_scope: str) -> str:
    """Give the scope of the pages under which a memory is filed."""
    return COMPANION if memory_scope == COMPANION else GLOBAL


def page_in(note: NoteInfo) -> Page:
    aliases = memories.split_keywords(note.items("aliases"))
    return Page(_without_suffix(stem(note.path)), aliases, page_scope(note_scope(note)), note)


def everything(store: NoteStore) -> list[Page]:
    """List the pages by path. The list is shared: do not change it."""
    return store.catalog.derived(TYPE, _pages_in)


def _pages_in(notes: list[NoteInfo]) -> list[Page]:
    return [note.view(page_in) for note in sorted(notes, key=lambda note: note.path) if not note.problem]


def mark_of(name: str) -> str:
    """Make the mark of a page's first name, by which it is known after a renaming and on another machine."""
    return "n" + digest(key_of(name), length=8)


def page_behind(store: NoteStore, link: str, scope: str) -> Page | None:
    """Find the page that an item of `about` means, for a memory of this scope.

    Only Obsidian mends links when a page is renamed or merged into another, so names are tried too.
    """
    if "[[" in link:
        target = Link.parse(link).target
        namesakes = {note.path: note for note in store.catalog.named(target) if note.type == TYPE}
        path = resolve(target, "", namesakes)
        if path and "/" in target:  # a bare name may be that of a page on either side
            return namesakes[path].view(page_in)
    name = name_in(link)
    candidates = [page for page in everything(store) if page.scope == page_scope(scope)]
    by_name = [page for page in candidates if key_of(page.name) == key_of(name)]
    by_first_name = [page for page in candidates if page.note.text("named") == mark_of(name)]
    by_alias = [page for page in candidates if key_of(name) in map(key_of, page.aliases)]
    if by_name:
        return by_name[0]
    for found in (by_first_name, by_alias):
        if len(found) == 1:
            return found[0]
    return None


def ensure(store: NoteStore, name: str, scope: str) -> Page:
    """Give the page of this name for a memory of this scope, and write it if there is none."""
    scope = page_scope(scope)
    for page in everything(store):
        if page.scope == scope and key_of(page.name) == key_of(name):
            return page
    taken = {page.note.text("named") for page in everything(store) if page.scope == scope}
    mark = mark_of(name)
    while mark in taken:  # by a page that has been renamed since
        mark = mark_of(mark)
    properties: Values = {"vaultmem": TYPE, "scope": scope, "named": mark, **times.creation(store.now())}
    with store.change(pages.CAUSE) as change:
        body = pages.render(store, "subject", is_private=scope == COMPANION)
        path = store.create(change, _folder(store, scope), _file_name(store, name), properties, body)
        note = store.catalog.at(path)
    assert note
    return note.view(page_in)


def _folder(store: NoteStore, scope: str) -> str:
    if scope == COMPANION:
        return f"{store.folder('subjects')}/{templates.wording(store.folder_language)['names']['companion']}"
    return store.folder("subjects")


def _file_name(store: NoteStore, name: str) -> str:
    """Name a page's file so that it takes over no link to a note that the person has."""
    theirs = (path for path in store.catalog.paths() if comparable(stem(path)) == comparable(name))
    is_taken = any(not _is_page(store.catalog.at(path)) for path in theirs)
    if is_taken or is_device_name(name):
        return name + str(templates.wording(store.folder_language)["subject"]["suffix"])
    return name


def _is_page(note: NoteInfo | None) -> bool:
    return note is not None and note.type == TYPE


def offer_aliases(store: NoteStore, page: Page, offered: list[str]) -> None:
    """Add the other names that a model has found. Each is offered once, so one that the person removes stays out."""
    aliases = list(page.aliases)
    marks = page.note.items("offered")
    for alias in memories.split_keywords(map(store.clean, offered)):
        mark = "a" + digest(key_of(alias), length=3)  # too short to give away a name that is forgotten
        is_known = key_of(alias) in map(key_of, [page.name, *aliases]) or mark in marks
        if not is_known and len(alias) <= MAX_ALIAS_CHARACTERS and len(aliases) < MAX_ALIASES:
            aliases.append(alias)
            marks = [*marks, mark]
    if len(aliases) > len(page.aliases):
        with store.change(pages.CAUSE) as change:
            change.edit(page.note.path, {"aliases": aliases, "offered": marks})


class _SubjectRules(pages.PageRules):
    """A page goes when its name is forgotten. If one of its other names is, it loses that."""

    naming_properties = ("aliases",)

    def statements(self, note: NoteInfo) -> list[Statement]:
        name = note.view(page_in).name
        return [Statement(note, "", name, wordings=[name])]


RULES = _SubjectRules(TYPE)
