"""Scopes: which sessions a record may reach."""

import os
import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from vaultmem.errors import InputError
from vaultmem.storage.catalog import NoteInfo

GLOBAL = "global"
COMPANION = "companion"
_PROJECT = "project:"


def note_scope(note: NoteInfo) -> str:
    written = note.text("scope")
    return written.lower() if written.lower() in (GLOBAL, COMPANION) else written or GLOBAL


@lru_cache(maxsize=256)  # asked many times in each turn
def project_scope(directory: str) -> str:
    """The git repository that holds a directory, so that its worktrees share; else the directory."""
    if not directory:
        return GLOBAL
    if isinstance(foreign := _comparable(directory), PureWindowsPath) and sys.platform != "win32":
        return _PROJECT + foreign.as_posix()
    start = Path(os.path.realpath(directory))
    checkout = next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)
    return _PROJECT + (_main_checkout(checkout) if checkout else start).as_posix()


def _main_checkout(checkout: Path) -> Path:
    try:
        pointer = (checkout / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        private = checkout / pointer
        shared = (private / (private / "commondir").read_text(encoding="utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary repository or a submodule
        return checkout
    return shared.parent if shared.name == ".git" else shared


def parse_scope(text: str, directory: str) -> str:
    """`global`, `companion`, or `project` for the given directory's."""
    if text.lower() in (GLOBAL, COMPANION):
        return text.lower()
    if text.lower() == "project" or text.startswith(_PROJECT):
        return project_scope(text[len(_PROJECT) :] or os.path.abspath(directory))
    raise InputError(f"A scope is global, project or companion, not “{text}”.")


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
