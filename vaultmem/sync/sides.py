"""Telling which side of a conflict inside one file is the newer."""

from contextlib import suppress
from pathlib import Path

from vaultmem.notes import times
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.git import GitError, run_git

_INCOMING = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


def is_first_newer(store: NoteStore, first: NoteInfo, second: NoteInfo) -> bool:
    """Go by the commits that git is merging, or else by `updated`. With neither, the second counts as newer."""
    vault = store.root.path
    if any((folder / ".git").exists() for folder in (vault, *vault.parents)):
        incoming = (_last_change(vault, revision, first.path) for revision in _INCOMING)
        theirs = next(filter(None, incoming), 0)
        ours = _last_change(vault, "HEAD", first.path) if theirs else 0
        if ours != theirs:
            return ours > theirs
    first_time = times.time_of(first, "updated") or times.UNKNOWN
    second_time = times.time_of(second, "updated") or times.UNKNOWN
    return first_time > second_time


def _last_change(vault: Path, revision: str, path: str) -> int:
    """Give the time at which a file was last changed up to a revision, or 0 if git cannot say."""
    with suppress(GitError, OSError, ValueError):
        return int(run_git(vault, "log", "-1", "--format=%at", revision, "--", path, seconds=5))
    return 0
