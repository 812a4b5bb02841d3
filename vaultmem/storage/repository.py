"""What identifies a git repository, wherever it is checked out."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vaultmem.storage.git import GitError, run_git

GIT_SECONDS = 3  # a session's first turn waits for this
EMPTY_ASKED_EVERY = 5

_REMOTE = re.compile(r"(?:\w[\w+]*://)?(?:.*@)?(?P<host>[\w.-]{2,})(?::\d+(?=/))?[:/](?!//)(?P<path>[^?#]+)")


class Repository(NamedTuple):
    roots: tuple[str, ...] = ()
    """Its first commits."""
    remotes: tuple[str, ...] = ()
    is_known: bool = False
    """Whether git could say. It cannot for a plain folder, or a shallow clone's roots."""


def repository_at(checkout: str) -> Repository:
    """Identify the repository in a folder. Git is asked again only when its answer may have changed."""
    try:
        marker = Path(checkout, ".git")
        status = os.stat(marker / "config" if marker.is_dir() else marker)
    except (OSError, ValueError):
        return Repository()
    found = _ask_git(checkout, (status.st_ino, status.st_mtime_ns))
    if found.is_known and not found.roots:  # its first commit may come at any time
        return _ask_git(checkout, (status.st_ino, _commit_stamp(marker)))
    return found


def _commit_stamp(marker: Path) -> int:
    """Give a number that changes with the first commit, or every few seconds if that cannot be seen."""
    try:
        return os.stat(marker / "logs").st_mtime_ns
    except OSError:
        return int(time.monotonic() / EMPTY_ASKED_EVERY)


@lru_cache(maxsize=256)
def _ask_git(checkout: str, _stamp: object) -> Repository:
    """Ask git for a checkout's roots and remotes. The stamp is only a key of the cache."""

    def ask(*arguments: str) -> list[str]:
        return run_git(Path(checkout), *arguments, seconds=GIT_SECONDS).splitlines()

    try:
        urls = [line.split("\t")[1].rpartition(" (")[0] for line in ask("remote", "-v")]
        remotes = tuple(dict.fromkeys(map(plain_remote, urls)))
        if ask("rev-parse", "--is-shallow-repository") == ["true"]:
            return Repository((), remotes)
        # Not by second parents, which may be the history of a library that several projects have merged in.
        roots = ask("rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", "--branches", "HEAD")
    except (GitError, OSError):
        return Repository()
    return Repository(tuple(root[:16] for root in roots), tuple(filter(None, remotes)), is_known=True)


def plain_remote(url: str) -> str:
    """Reduce a remote to its host and path, without credentials.

    A local path gives nothing, since it means nothing on another machine.
    """
    found = _REMOTE.match(url)
    if not found or url.startswith((".", "file:")):
        return ""
    path = found["path"].strip("/").removesuffix(".git")
    return f"{found['host']}/{path}".lower()
