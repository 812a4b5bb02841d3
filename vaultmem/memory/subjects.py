"""Subjects: the people and continuing topics that memories are about.

A caller knows of a subject only through the memories that it may see.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import chain

from vaultmem.memory import memory_groups
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.notes import subjects
from vaultmem.notes.memories import Memory, split_keywords
from vaultmem.notes.store import NoteStore
from vaultmem.notes.subjects import Page, key_of
from vaultmem.search.forms import base_forms
from vaultmem.search.terms import required_terms, search_form, terms_of
from vaultmem.storage.links import label_of

MAX_FOR_A_MEMORY = 2


@dataclass(eq=False, slots=True)
class Subject:
    name: str
    pages: list[Page] = field(default_factory=list)
    """Empty for a plain name. The companion sees two if work sessions know the subject too."""
    memories: list[Memory] = field(default_factory=list)
    """Of any status, oldest first."""
    earlier_names: list[str] = field(default_factory=list)
    """Those in links that are yet to be mended after a renaming or a merge. Mending makes them aliases."""

    @property
    def aliases(self) -> list[str]:
        """List its other names. "Sam (neighbour)" is also called Sam."""
        of_each_page = [(*page.aliases, page.name) for page in self.pages]
        return list(_other_names(self.name, *of_each_page, tuple(self.earlier_names)))

    @property
    def is_believed(self) -> bool:
        """Whether any of its memories still holds."""
        return any(memory.is_believed for memory in self.memories)

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]


@lru_cache(maxsize=20_000)  # each turn asks for those of every subject
def _other_names(name: str, *of_each_page: tuple[str, ...]) -> tuple[str, ...]:
    names = chain([subjects.without_qualifier(name)], *of_each_page)
    by_key = {key_of(each): each for each in names if each}
    by_key.pop(key_of(name), None)
    return tuple(by_key.values())


def of(store: NoteStore, visible: Iterable[Memory]) -> list[Subject]:
    """List the subjects of the memories that a caller sees, in the order in which they first came up."""
    found: dict[str, Subject] = {}
    subject_behind = cache(partial(_subject_behind, store, found))
    for memory in visible:
        for link in subjects.items_in(memory.note):
            subject = subject_behind(link, memory.scope)
            if not subject.memories or subject.memories[-1] is not memory:
                subject.memories.append(memory)
    found.pop("", None)
    return list(found.values())


def _subject_behind(store: NoteStore, found: dict[str, Subject], link: str, memory_scope: str) -> Subject:
    """Give the subject that an item of `about` means. A new one is added to those that were `found`."""
    scope = subjects.page_scope(memory_scope)
    page = subjects.page_behind(store, link, scope)
    if page and page.scope != scope:
        page = None  # the memory has changed scope, and the other side's names are not its own
    name = subjects.subject_name(store, page) if page else subjects.name_in(link)
    subject = found.setdefault(key_of(name), Subject(name))
    if page and page not in subject.pages:
        subject.pages.append(page)
    if page and link != page.link:
        subject.earlier_names.append(label_of(link) or subjects.name_in(link))
    return subject


def in_scopes(store: NoteStore, sees: Callable[[str], bool]) -> list[Subject]:
    """Give what `of` does for all memories of the scopes that are seen, without looking at each."""
    found: dict[str, Subject] = {}
    with memory_groups.held(store) as grouped:
        filed = grouped.by(_filings)

        def first_use(filing: tuple[str, str]) -> tuple[int, int]:
            first = filed[filing][0]
            return grouped.place_of(first), subjects.items_in(first.note).index(filing[0])

        groups_of: dict[Subject, list[list[Memory]]] = {}
        for link, scope in sorted((each for each in filed if sees(each[1])), key=first_use):
            subject = _subject_behind(store, found, link, scope)
            groups_of.setdefault(subject, []).append(filed[link, scope])
        for subject, groups in groups_of.items():
            subject.memories = grouped.in_order(groups) if len(groups) > 1 else list(groups[0])
    found.pop("", None)
    return list(found.values())


def _filings(memory: Memory) -> list[tuple[str, str]]:
    return [(link, memory.scope) for link in subjects.items_in(memory.note)]


def seen_from(store: NoteStore, scope: str) -> list[Subject]:
    """List the subjects that a model knows of, when it works or learns in one scope."""
    return in_scopes(store, scopes_seen_from(scope).__contains__)


def called(name: str, known: Sequence[Subject]) -> list[Subject]:
    """List the subjects that have this name or alias, those with the name first. Two people can share one."""
    wanted = _form_of(name)
    by_name = [subject for subject in known if _form_of(subject.name) == wanted]
    by_alias = [subject for subject in known if wanted in map(_form_of, subject.aliases)]
    return by_name + by_alias or [subject for subject in known if _is_made_of_names(wanted, subject)]


def _is_made_of_names(wanted: str, subject: Subject) -> bool:
    """Tell whether a name only joins those of one subject, as "Mum (mother)" and "neighbour Sam" do."""
    qualifier = subject.name.removeprefix(subjects.without_qualifier(subject.name)).strip(" ()（）")
    rest = wanted
    for name in sorted(map(_form_of, subject.names), key=len, reverse=True):
        rest = rest.replace(name, " ")
    return rest != wanted and not rest.replace(_form_of(qualifier), "").strip(" ():,、/")


@lru_cache(maxsize=20_000)
def _form_of(name: str) -> str:
    return search_form(key_of(name))


def named_in(text: str, known: Sequence[Subject]) -> dict[Subject, str]:
    """Find the subjects that a text names, each with the longest of its names that is there."""
    terms = base_forms(terms_of(search_form(text)))
    found = {}
    for subject in known:
        present = [name for name in subject.names if terms_of_name(name) and terms_of_name(name) <= terms]
        if present:
            found[subject] = max(present, key=len)
    return found


@lru_cache(maxsize=20_000)
def terms_of_name(name: str) -> frozenset[str]:
    return frozenset(base_forms(required_terms(search_form(name))))


def file_under(store: NoteStore, names: Sequence[str], scope: str, text: str = "") -> list[str]:
    """Make the `about` of a memory of this scope, and write the pages that are missing.

    A known subject is found by any of its names. An alias that two subjects share files it under neither,
    unless the memory's `text` tells them apart.
    """
    known = seen_from(store, scope) if names else []
    links: list[str] = []
    for given in chain.from_iterable(_one_by_one(store.clean(each), known) for each in names):
        name = _usual_name(given, known, text)
        if name and len(set(links)) < MAX_FOR_A_MEMORY:
            links.append(subjects.ensure(store, name, scope).link)
    return list(dict.fromkeys(links))


def _one_by_one(given: str, known: Sequence[Subject]) -> Sequence[str]:
    """Split an item that lists several names, unless a subject is called just that."""
    name = subjects.name_in(given)
    return [name] if called(name, known) else split_keywords([name])


def _usual_name(given: str, known: Sequence[Subject], text: str = "") -> str:
    name = subjects.name_from(subjects.name_in(given))
    found = called(given, known) or called(name, known)
    if not found:
        return name
    if len(found) > 1 and key_of(found[0].name) != key_of(name):
        found = [each for each, said in named_in(text, found).items() if _form_of(said) != _form_of(name)]
        if len(found) != 1:
            return ""
    return subjects.name_from(found[0].name) if not found[0].pages else found[0].name


def add_aliases(store: NoteStore, name: str, aliases: Sequence[str], scope: str) -> None:
    """Note other names that a model has found in a scope, if a memory of that scope is about the subject."""
    known = seen_from(store, scope)
    usual = key_of(_usual_name(store.clean(name), known))
    for subject in known:
        for page in subject.pages:
            if key_of(subject.name) == usual and page.scope == subjects.page_scope(scope):
                subjects.offer_aliases(store, page, list(aliases))
