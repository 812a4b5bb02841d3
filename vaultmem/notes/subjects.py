"""A subject's page: the names of one person or continuing topic, and views of the memories about it.

The companion's subjects have pages of their own, in a folder below the others. So no name that was said in
confidence is ever written on a page that work sessions can draw on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from vaultmem.notes import memories, pages, times
from vaultmem.notes.rules import Statement
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import WIKILINK, Link, resolve, stem, wikilink
from vaultmem.storage.names import comparable, is_device_name, title_from
from vaultmem.storage.note_info import saved_view
from vaultmem.storage.parsing import Properties, Values
from vaultmem.text import digest, fold, one_line
from vaultmem.translation import LANGUAGES

TYPE = "subject"
MAX_ALIASES = 24
MAX_ALIAS_CHARACTERS = 40
OWN_NOTES = "see_also"
"""The property that links to the person's own notes on the subject."""

_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
_UNQUOTED_LINK = re.compile(r"[^:]+/[^:]+[/|][^:]+")  # YAML reads its brackets as a list
_ADDED_BY_A_SYNC = re.compile(r"^[-.]|\d|theirs|conflict|冲突")
_PAGE_PROPERTIES = {"vaultmem", "scope", "named", "created", "utc_offset", "aliases", "offered", OWN_NOTES}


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

    @property
    def marks(self) -> list[str]:
        """List the marks of the names that it has had."""
        return [self.note.text("named"), *self.note.items("renamed")]

    @property
    def has_additions(self) -> bool:
        """Whether the person has renamed it, or given it a text, a property, an alias or a link."""
        note = self.note
        added = {offer_mark(each) for each in (*self.aliases, *note.items(OWN_NOTES))}
        has_own_items = not added.issubset(note.items("offered"))
        has_own_properties = not _PAGE_PROPERTIES.issuperset(note.properties)
        return has_own_items or has_own_properties or bool(written_in(note.body))


@lru_cache(maxsize=20_000)
def key_of(name: str) -> str:
    """Give a name the form in which to compare it."""
    return one_line(fold(name))


def name_from(text: str) -> str:
    """Make a name that a file can have. It is empty if nothing of the text is left."""
    return title_from(text.replace(".", " "))


def without_qualifier(name: str) -> str:
    """Give "Sam" for "Sam (neighbour)"."""
    return _QUALIFIER.sub("", name)


def items_in(memory: NoteInfo) -> list[str]:
    """List the items of a memory's `about`. Several plain names are often typed as one."""
    return memory.view(_items_in)


@saved_view
def _items_in(memory: NoteInfo) -> list[str]:
    items: list[str] = []
    for item in memory.items("about"):
        if "[[" in item:
            items += [link[0] for link in WIKILINK.finditer(item)] if _is_only_links(item) else [item]
        elif _UNQUOTED_LINK.fullmatch(item):
            items.append(f"[[{item}]]")
        else:
            items += memories.split_keywords([item]) if len(item) <= MAX_ALIAS_CHARACTERS else [item]
    return items


def _is_only_links(text: str) -> bool:
    return not WIKILINK.sub("", text).strip(" ,，、;；")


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


@lru_cache(maxsize=20_000)
def mark_of(name: str) -> str:
    """Make the mark of a page's first name, by which it is known after a renaming and on another machine."""
    return "n" + digest(key_of(name), length=8)


def page_behind(store: NoteStore, link: str, scope: str) -> Page | None:
    """Find the page that an item of `about` means, for a memory of this scope.

    Only Obsidian mends links when a page is renamed or merged into another, so names are tried too.
    """
    with store.catalog.mutex:
        known = store.catalog.derived(TYPE, _no_pages_behind_links)
        if (link, scope) not in known:
            known[link, scope] = _find_page_behind(store, link, scope)
        return known[link, scope]


def _no_pages_behind_links(_notes: list[NoteInfo]) -> dict[tuple[str, str], Page | None]:
    """Start the table of the links that were followed, which holds until a page changes."""
    return {}


def _find_page_behind(store: NoteStore, link: str, scope: str) -> Page | None:
    target = Link.parse(link).target
    if "/" in target:  # a bare name may be that of a page on either side
        namesakes = {note.path: note for note in store.catalog.named(target) if note.type == TYPE}
        if path := resolve(target, "", namesakes):
            return namesakes[path].view(page_in)
    name = name_in(link)
    found = pages_called(store, name, scope)
    by_name = [page for page in found if key_of(page.name) == key_of(name)]
    by_earlier_name = [page for page in found if mark_of(name) in page.marks]
    if by_name:
        return by_name[0]
    for candidates in (by_earlier_name, found):
        if len(candidates) == 1:
            return candidates[0]
    return None


def pages_called(store: NoteStore, name: str, scope: str) -> list[Page]:
    """List the pages for a memory of this scope that have this name or alias, or once had the name."""
    return store.catalog.derived(TYPE, _by_mark).get((page_scope(scope), mark_of(name)), [])


def shared_page(store: NoteStore, page: Page) -> Page | None:
    """Find the page that work sessions have for a subject of the companion's, even if it has been renamed."""
    if page.scope != COMPANION:
        return None
    found = pages_called(store, page.name, GLOBAL)
    by_name = [each for each in found if key_of(each.name) == key_of(page.name)]
    by_earlier_name = [each for each in found if mark_of(page.name) in each.marks]
    return next(iter(by_name or by_earlier_name), None)


def subject_name(store: NoteStore, page: Page) -> str:
    """Give the name of a page's subject. A subject with two pages goes by the one that work sessions have."""
    return (shared_page(store, page) or page).name


def _by_mark(notes: list[NoteInfo]) -> dict[tuple[str, str], list[Page]]:
    found = defaultdict(list)
    for page in _pages_in(notes):
        names = [page.name, without_qualifier(page.name), *page.aliases]
        for mark in {*map(mark_of, names), *page.marks}:
            found[page.scope, mark].append(page)
    return dict(found)


def in_use(store: NoteStore, notes: Iterable[NoteInfo]) -> set[str]:
    """Give the paths of the pages that these memories are filed under."""
    items = {(item, page_scope(note_scope(note))) for note in notes for item in items_in(note)}
    found = (page_behind(store, item, scope) for item, scope in items)
    return {page.note.path for page in found if page}


def are_versions(one: NoteInfo, other: NoteInfo) -> bool:
    """Tell whether two pages with one mark are a sync's doing, and not a copy that the person has renamed."""
    shorter, longer = sorted((key_of(note.view(page_in).name) for note in (one, other)), key=len)
    ending = longer.removeprefix(shorter)
    return longer.startswith(shorter) and (not ending or bool(_ADDED_BY_A_SYNC.search(ending)))


def free_mark(store: NoteStore, name: str, scope: str) -> str:
    """Make the mark for a new page. That of its name may be held by a page that has been renamed since."""
    taken = {page.note.text("named") for page in everything(store) if page.scope == scope}
    mark = mark_of(name)
    while mark in taken:
        mark = mark_of(mark)
    return mark


def ensure(store: NoteStore, name: str, scope: str) -> Page:
    """Give the page of this name for a memory of this scope, and write it if there is none."""
    scope = page_scope(scope)
    for page in pages_called(store, name, scope):
        if key_of(page.name) == key_of(name):
            return page
    for page in everything(store):
        if page.scope == scope == COMPANION and key_of(subject_name(store, page)) == key_of(name):
            return page
    mark = free_mark(store, name, scope)
    properties: Values = {"vaultmem": TYPE, "scope": scope, "named": mark, **times.creation(store.now())}
    with store.change(pages.CAUSE) as change:
        body = pages.render(store, "subject")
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
    theirs = [path for path in store.catalog.others_named(name) if comparable(stem(path)) == comparable(name)]
    is_taken = theirs or any(note.type != TYPE for note in store.catalog.named(name))
    if is_taken or is_device_name(name):
        return name + str(templates.wording(store.folder_language)["subject"]["suffix"])
    return name


def offer_mark(item: str) -> str:
    """Make the mark of an alias or a link that we have added. It is too short to give away a forgotten name."""
    return "a" + digest(key_of(item), length=3)


def offer_aliases(store: NoteStore, page: Page, offered: list[str]) -> None:
    """Add the other names that a model has found. Each is offered once, so one that the person removes stays out."""
    aliases = list(page.aliases)
    marks = page.note.items("offered")
    for alias in memories.split_keywords(map(store.clean, offered)):
        mark = offer_mark(alias)
        is_known = key_of(alias) in map(key_of, [page.name, *aliases]) or mark in marks
        if not is_known and len(alias) <= MAX_ALIAS_CHARACTERS and len(aliases) < MAX_ALIASES:
            aliases.append(alias)
            marks = [*marks, mark]
    if len(aliases) > len(page.aliases):
        with store.change(pages.CAUSE) as change:
            change.edit(page.note.path, {"aliases": aliases, "offered": marks})


@cache
def _our_lines() -> re.Pattern[str]:
    patterns = []
    for language in LANGUAGES:
        words = templates.wording(language)["subject"]
        patterns.append(re.escape(words["introduction"]))
        for view in (words["now"], words["timeline"]):
            patterns += [f"## {view}", rf"!\[\[.*\.base#{view}\]\]"]
    return re.compile("|".join(patterns))


def _is_ours(line: str) -> bool:
    return bool(_our_lines().fullmatch(one_line(line)))


def written_in(body: str) -> str:
    """Give what the person has added to the body of a page."""
    return "\n".join(line for line in body.split("\n") if not _is_ours(line)).strip()


def without_repeats(body: str) -> str:
    """Keep the first of each of our own lines. Obsidian merges two notes by appending one to the other."""
    lines = body.split("\n")
    kept: list[str] = []
    for line in lines:
        if not (_is_ours(line) and line in kept):
            kept.append(line)
    if kept == lines:
        return body
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).rstrip() + "\n"


class _SubjectRules(pages.PageRules):
    """A page goes when its name is forgotten. If one of its other names is, it loses that."""

    naming_properties = ("aliases", OWN_NOTES)

    def statements(self, note: NoteInfo) -> list[Statement]:
        name = note.view(page_in).name
        return [Statement(note, "", name, wordings=[name])]

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        return [written_in(note.body)]

    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        """Unite the aliases and the links, but for those that one side was offered and has removed."""
        result = super().merge_properties(newer, older)
        for key in self.naming_properties:
            removed = set()
            for note in (newer, older):
                removed |= set(note.items("offered")) - set(map(offer_mark, note.items(key)))
            items = dict.fromkeys([*older.items(key), *newer.items(key)])
            result[key] = [item for item in items if offer_mark(item) not in removed] or None
        return result


RULES = _SubjectRules(TYPE)
