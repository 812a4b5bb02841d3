"""The pages that a person browses: Home, the companion's page, project pages, and the views that they embed.

A page holds no memory, only embedded views, so it is written once and never goes out of date.
"""

import json
import re
from contextlib import suppress
from functools import cache

from vaultmem.errors import StorageError
from vaultmem.notes.rules import TemplateRules
from vaultmem.notes.schedule import LunarDay, solar_day
from vaultmem.notes.schema import OUR_PROPERTIES
from vaultmem.notes.store import NoteStore
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import edit_note, render_note
from vaultmem.text import digest
from vaultmem.translation import LANGUAGES

CAUSE = "pages"
"""Of the change sets that only keep pages, names and links current. They are no edit, so undo looks past them."""

SNIPPET = "vaultmem.css"
_LUNAR_YEARS_SHOWN = range(2025, 2051)
_WORTH_SEEING = """
    created date expires follows about keywords kind observations pin_proposed pinned scope status
    status_reason superseded_by supersedes paths written_by changed_by importance see_also aliases
    repeat lunar until export
"""
_FINGERPRINTS = """
    9d1423ab51c5 d179baf767db e60958f37200 0e9174c3824c 5586aa60f5ab f756d21dcbf5 717ac5e361e3
    58c59c2d14f3 62e3006cd40c e11f4ad26151 8cc2aae6955a 5c6b67c31e5d 43f0d8bb8136 b205b8f9cc89
    c4d1719d6355 72d2ac5da2f1 896c2fad12c4 55c4e4388bc9 3c71a35b13a7 8a1b87427da0
    83a3f5057b04 df7e01a4aac9 a0edd542a387 08e9e8f2150e 34bf7ac46c6c 440de0f28b01
    30af56439b0e 82097a5d11cb 2e5e09ac840c d6008d2a84ea 712bc0498ec3 617799bdc822 cf86fc3d74ed
    458abea82c96
"""
_EARLIER = frozenset(_FINGERPRINTS.split())
"""The fingerprints of Home and the views as earlier versions wrote them. Add to it when a template changes."""
_EARLIER_PROJECT_PAGES = (
    "The properties above tell vaultmem which folders are this project.",
    "上面的属性告诉 vaultmem 哪些文件夹是这个项目。",
)


def fingerprint(text: str) -> str:
    """Digest a page without its spacing and the folders in its links, which other programs change."""
    return digest(*re.sub(r"(?<=\[\[)[^\[\]|#\n]*/", "", text).split())


def _view_paths(store: NoteStore) -> dict[str, str]:
    words = templates.wording(store.folder_language)
    names = {name: words["folders"][name] for name in ("memories", "sessions", "ledger", "archive")}
    names |= {name: words["names"][name] for name in ("home", "companion")}
    names["project"] = words["folders"]["projects"]
    names["subject"] = words["folders"]["subjects"]
    names["calendar"] = words["calendar"]["name"]
    return {view: f"{store.folder('views')}/{name}.base" for view, name in names.items()}


def render(store: NoteStore, page: str, **values: object) -> str:
    """Render a page in the language of the folders, since it links to them by name."""
    folder = f"{store.folder()}/".lstrip("/")
    note = store.single("companion")
    companion = note.path if note else _free_path(store, "companion")
    return templates.render(
        store.folder_language,
        f"notes/{page}.md",
        folder=folder,
        companion=companion.removesuffix(".md"),
        views=_view_paths(store),
        **values,
    )


def outdated(store: NoteStore) -> dict[str, str]:
    """Give the new text, by path, of each page or view that is missing, or is as an earlier version wrote it."""
    return _outdated_views(store) | _outdated_pages(store)


def _outdated_views(store: NoteStore) -> dict[str, str]:
    language = store.folder_language
    texts = {}
    for view, path in _view_paths(store).items():
        with suppress(StorageError):  # one that cannot be read stays as it is
            if not (store.root.disk_path / path).exists() or fingerprint(store.writer.peek(path)) in _EARLIER:
                texts[path] = templates.render(language, f"views/{view}.base", **_values_for(view))
    path = f"{store.folder('views')}/{SNIPPET}"
    if not (store.root.disk_path / path).exists():
        hidden = sorted(OUR_PROPERTIES - set(_WORTH_SEEING.split()))
        texts[path] = templates.render(language, "views/snippet.css", hidden=hidden)
    return texts


def _values_for(view: str) -> dict[str, str]:
    return {"lunar_months": _lunar_months()} if view == "calendar" else {}


@cache
def _lunar_months() -> str:
    """Make the table by which Obsidian converts a lunar day: for each month, its start and length each year."""

    def start_and_length(month: int, year: int) -> tuple[str, int]:
        first = solar_day(LunarDay(month, 1), year)
        last = solar_day(LunarDay(month, 30), year)
        return first.isoformat(), (last - first).days + 1

    months = range(1, 13)
    return json.dumps([[start_and_length(month, year) for year in _LUNAR_YEARS_SHOWN] for month in months])


def _outdated_pages(store: NoteStore) -> dict[str, str]:
    texts = {}
    for page in ("home", "companion"):
        note = store.single(page)
        if not note:
            texts[_free_path(store, page)] = render_note({"vaultmem": page}, render(store, page))
        elif not note.problem and fingerprint(note.body) in _EARLIER:
            texts[note.path] = edit_note(store.writer.read(note.path), {}, render(store, page))
    for note in store.readable("project"):
        if old := next((each for each in _EARLIER_PROJECT_PAGES if each in note.body), None):
            body = note.body.replace(old, render(store, "project").rstrip(), 1)
            texts[note.path] = edit_note(store.writer.read(note.path), {}, body)
    return texts


def _free_path(store: NoteStore, page: str) -> str:
    name = f"{store.folder()}/{templates.wording(store.folder_language)['names'][page]}".lstrip("/")
    number = 1
    path = f"{name}.md"
    while (store.root.disk_path / path).exists():
        number += 1
        path = f"{name} {number}.md"
    return path


def update(store: NoteStore) -> None:
    if outdated(store):
        with store.change(CAUSE) as change:
            for path, text in outdated(store).items():
                change.write(path, text)


@cache
def _our_lines() -> set[str]:
    pages = [templates.wording(language)["project"] for language in LANGUAGES]
    headings = {f"## {text}" for page in pages for name, text in page.items() if name != "introduction"}
    return {*headings, *(page["introduction"] for page in pages), *_EARLIER_PROJECT_PAGES}


def written_in(project_page: str) -> str:
    """Give what the person has added to the body of a project's page."""
    views = "|".join(templates.wording(language)["folders"]["projects"] for language in LANGUAGES)
    theirs = (
        line
        for line in project_page.split("\n")
        if line.strip() not in _our_lines() and not re.fullmatch(rf"!\[.*(?:{views})\.base#.*[\])]\s*", line)
    )
    return re.sub(r"\n{3,}", "\n\n", "\n".join(theirs)).strip()


class PageRules(TemplateRules):
    """A page is our own wording throughout, so nothing is cut out of it."""

    is_page = True

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        return []


HOME_RULES = PageRules("home")
COMPANION_RULES = PageRules("companion")
