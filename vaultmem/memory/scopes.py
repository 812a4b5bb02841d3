"""Scopes: which one a directory has, and what may pass from one to another."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from vaultmem.errors import InputError
from vaultmem.memory import word_lists
from vaultmem.memory.caller import Caller, informs_manner, leaves_companion, scopes_seen_from
from vaultmem.notes import projects
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.translation import tr

MAX_SHARED_CHARACTERS = 120


def project_path(directory: str) -> str:
    """The git repository that holds a directory, so that its worktrees share; else the directory."""
    if isinstance(foreign := _comparable(directory), PureWindowsPath) and sys.platform != "win32":
        return foreign.as_posix()
    start = Path(os.path.realpath(directory))
    checkout = next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)
    return (_main_checkout(checkout) if checkout else start).as_posix()


def _main_checkout(checkout: Path) -> Path:
    try:
        pointer = (checkout / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        private = checkout / pointer
        shared = (private / (private / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary repository or a submodule
        return checkout
    return shared.parent if shared.name == ".git" else shared


def parse_scope(store: NoteStore, text: str) -> str:
    """`global`, `companion`, or `project` for the current directory's. For a write: a new project gets its note."""
    if text.lower() in (GLOBAL, COMPANION):
        return text.lower()
    if text.lower() == "project" or text.startswith(projects.PREFIX):
        if note := projects.with_scope(store, text):
            return note.text("scope")
        path = project_path(text[len(projects.PREFIX) :] or os.getcwd())
        projects.register(store, path, scope := projects.scope_at(store, path))
        return scope
    raise InputError(tr("A scope is global, project or companion, not “{text}”.", text=text))


def _comparable(directory: str) -> PurePath:
    """Windows paths compare without case and with either slash, also in a vault synced from Windows."""
    expanded = os.path.expanduser(directory.strip().strip('"'))
    looks_like_windows = bool(re.match(r"[A-Za-z]:[\\/]|\\\\", expanded))
    if looks_like_windows and sys.platform != "win32":
        return PureWindowsPath(expanded)
    real = os.path.realpath(expanded)
    return PureWindowsPath(real) if sys.platform == "win32" else PurePosixPath(real)


def is_among(directory: str, listed: Iterable[str]) -> bool:
    return bool(directory) and any(_comparable(directory) == _comparable(other) for other in listed)


def is_below(directory: str, listed: Iterable[str]) -> bool:
    return bool(directory) and any(
        _comparable(other) in (here := _comparable(directory), *here.parents) for other in listed
    )


def project_scope(store: NoteStore, directory: str) -> str:
    return projects.scope_at(store, project_path(directory)) if directory else GLOBAL


def directory_scope(store: NoteStore, directory: str) -> str:
    return (
        COMPANION
        if is_among(directory, store.settings.bound_directories)
        else project_scope(store, directory)
    )


def likely_origin(store: NoteStore, directory: str) -> str:
    """The path of a project that seems to have moved to this directory."""
    scope = directory_scope(store, directory)
    origin = (
        projects.likely_origin(store, project_path(directory), scope)
        if scope.startswith(projects.PREFIX)
        else ""
    )
    return origin.removeprefix(projects.PREFIX)


def caller_in(store: NoteStore, directory: str, role: str) -> Caller:
    """It sees what is global or of the directory's scope, and the folders that the person shares."""
    scope = directory_scope(store, directory)
    return Caller(role, scope, scopes_seen_from(scope), store.settings.shared_folders, directory=directory)


def is_personal(settings: Settings, scope: str) -> bool:
    """Whether voice, dropped topics, relation and tact apply in a scope."""
    return scope == COMPANION or settings.companion_everywhere


def drawn_on(settings: Settings, scope: str, other: str) -> bool:
    """Whether those features, in one scope, use what was said in another. Confidences never leave theirs."""
    return informs_manner(other, scope, companion_everywhere=settings.companion_everywhere)


def scope_for_new_memory(text: str, session_scope: str, *, wants_global: bool) -> str:
    """From a companion session, only names, language and style go global, whatever a model says."""
    if not wants_global:
        return session_scope
    is_shareable = len(text) <= MAX_SHARED_CHARACTERS and word_lists.is_wholly("shareable", text)
    return session_scope if leaves_companion(session_scope, GLOBAL) and not is_shareable else GLOBAL


def keywords_for(scope: str, session_scope: str, keywords: Sequence[str]) -> Sequence[str]:
    """None leave a companion session. Such a memory gets its own later, from its text alone."""
    return () if leaves_companion(session_scope, scope) else keywords
