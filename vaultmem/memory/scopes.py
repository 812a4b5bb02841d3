"""Scopes: which one a directory has, and what may pass from one to another."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from vaultmem.errors import InputError
from vaultmem.memory import word_lists
from vaultmem.memory.caller import Caller, folders_around, informs_manner, leaves_companion, scopes_seen_from
from vaultmem.notes import projects
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.storage.names import comparable
from vaultmem.storage.spellings import is_inside, keys_of, real_path
from vaultmem.translation import listed, tr

MAX_SHARED_CHARACTERS = 120


def project_path(directory: str) -> str:
    """Find the git repository that holds a directory, so that its worktrees are one project. Else the directory."""
    start = Path(real_path(directory.strip('"')))
    if not start.is_absolute():  # a drive that this system does not have
        return start.as_posix()
    checkout = checkout_around(start)
    return (_main_checkout(checkout) if checkout else start).as_posix()


def checkout_around(start: Path) -> Path | None:
    """Find the top of the git checkout that holds a folder."""
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


def _main_checkout(checkout: Path) -> Path:
    try:
        pointer = (checkout / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        private = checkout / pointer
        shared = (private / (private / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary repository or a submodule
        return checkout
    return shared.parent if shared.name == ".git" else shared


def parse_scope(store: NoteStore, text: str) -> str:
    """Read `global`, `companion` or `project` as the scope of a write. A new project gets its note."""
    if text.lower() in (GLOBAL, COMPANION):
        return text.lower()
    if text.lower() == "project" or text.startswith(projects.PREFIX):
        if note := projects.with_scope(store, text):
            return note.text("scope")
        path = project_path(text[len(projects.PREFIX) :] or os.getcwd())
        scope = projects.scope_at(store, path)
        projects.register(store, path, scope)
        return scope
    raise InputError(tr("A scope is global, project or companion, not “{text}”.", text=text))


def is_among(directory: str, listed: Iterable[str]) -> bool:
    """Tell whether a directory is one of those listed, however each is spelled."""
    return bool(directory) and any(keys_of(directory) & keys_of(other) for other in listed)


def is_below(directory: str, listed: Iterable[str]) -> bool:
    """Tell whether a directory is one of those listed, or inside one."""
    tops = [key for other in listed for key in keys_of(other)]
    if not (directory and tops):
        return False
    return any(is_inside(key, top) for key in keys_of(directory) for top in tops)


def project_scope(store: NoteStore, directory: str) -> str:
    return projects.scope_at(store, project_path(directory)) if directory else GLOBAL


def directory_scope(store: NoteStore, directory: str) -> str:
    if is_among(directory, store.settings.bound_directories):
        return COMPANION
    return project_scope(store, directory)


def likely_origin(store: NoteStore, directory: str) -> str:
    """Find the old path of a project that seems to have moved here."""
    scope = directory_scope(store, directory)
    if not scope.startswith(projects.PREFIX):
        return ""
    return projects.likely_origin(store, project_path(directory), scope).removeprefix(projects.PREFIX)


def caller_in(store: NoteStore, directory: str, role: str) -> Caller:
    """Describe a caller in a directory. It sees what is global or of that scope, and the shared folders."""
    scope = directory_scope(store, directory)
    return Caller(
        role,
        scope,
        scopes_seen_from(scope),
        store.settings.shared_folders,
        directory=directory,
        companion_folders=(*store.settings.companion_folders, *folders_in_doubt(store)),
    )


def folders_in_doubt(store: NoteStore) -> list[str]:
    """List the shared folders in which a companion folder is missing. It may be there under a new name."""
    settings = store.settings
    found = []
    for private in settings.companion_folders:
        around = folders_around(private, settings.shared_folders)
        if around and not _has_folder(store, private):
            found += around
    return list(dict.fromkeys(found))


def _has_folder(store: NoteStore, typed: str) -> bool:
    """Tell whether the vault has a folder, which may be typed in another case than the disk has."""
    path = store.root.path
    for name in typed.replace("\\", "/").split("/"):
        if os.path.isdir(path / name):
            path /= name
            continue
        try:
            path /= next(each for each in os.listdir(path) if comparable(each) == comparable(name))
        except (OSError, StopIteration):
            return False
    return os.path.isdir(path)


def about_folders_in_doubt(store: NoteStore) -> str:
    """Say which shared folders are withheld from work sessions, if any."""
    folders = folders_in_doubt(store)
    if not folders:
        return ""
    return tr(
        "Work sessions cannot read {folders} for now, since a folder in it that is for the companion alone "
        "is missing. If you renamed or deleted that folder, correct companion_folders.",
        folders=listed(folders),
    )


def is_personal(settings: Settings, scope: str) -> bool:
    """Tell whether voice, dropped topics, relation and tact apply in a scope."""
    return scope == COMPANION or settings.companion_everywhere


def drawn_on(settings: Settings, scope: str, other: str) -> bool:
    """Tell whether those features, in one scope, use what was said in another."""
    return informs_manner(other, scope, companion_everywhere=settings.companion_everywhere)


def scope_for_new_memory(text: str, session_scope: str, *, wants_global: bool) -> str:
    """Choose a new memory's scope. From a companion session, only names, language and style go global."""
    if not wants_global:
        return session_scope
    is_shareable = len(text) <= MAX_SHARED_CHARACTERS and word_lists.is_wholly("shareable", text)
    return session_scope if leaves_companion(session_scope, GLOBAL) and not is_shareable else GLOBAL


def keywords_for(scope: str, session_scope: str, keywords: Sequence[str]) -> Sequence[str]:
    """Drop keywords that would leave a companion session. Such a memory gets its own later, from its text."""
    return () if leaves_companion(session_scope, scope) else keywords
