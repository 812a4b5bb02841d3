"""What git knows of a checkout's files and branches. It is slow, so only background work asks."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from vaultmem.storage.checkout import Checkout
from vaultmem.storage.git import GitError, run_git

GIT_SECONDS = 20
COMMITS_READ = 1000
"""Of those that rename or delete a file."""
_REMOVALS = ("-M", "--name-status", "--diff-filter=RD", "-z")


class Removal(NamedTuple):
    old: str
    new: str
    """Empty if the file was deleted."""


class CodeHistory:
    """Raises `GitError` if git fails, and `OSError` if it is not installed."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._trunk_tips = checkout.tips_of(checkout.trunk) if checkout.trunk else []

    def _ask(self, *arguments: str) -> str:
        return run_git(self._checkout.top, *arguments, seconds=GIT_SECONDS)

    def _names(self, *arguments: str) -> list[str]:
        return [name for name in self._ask(*arguments).split("\0") if name]

    @cached_property
    def files(self) -> set[str]:
        """The files of the work tree that git does not ignore."""
        listed = self._names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return set(listed) - set(self._names("ls-files", "-z", "--deleted"))

    @cached_property
    def trunk_files(self) -> set[str]:
        if not self._trunk_tips:
            return set()
        return set(self._names("ls-tree", "-r", "-z", "--name-only", self._trunk_tips[0]))

    @cached_property
    def removals(self) -> list[Removal]:
        """What was renamed or deleted on the way to this work tree, oldest first."""
        uncommitted = _removals_in(self._names("diff", *_REMOVALS, "HEAD", "--"))
        return self._committed("HEAD") + uncommitted

    @cached_property
    def trunk_removals(self) -> list[Removal]:
        return self._committed(self._trunk_tips[0]) if self._trunk_tips else []

    def _committed(self, tip: str) -> list[Removal]:
        options = ("--format=", "--no-show-signature", "--topo-order", "--reverse", f"-{COMMITS_READ}")
        return _removals_in(self._names("log", *options, *_REMOVALS, tip, "--"))

    def is_merged(self, branch: str) -> bool:
        """Tell whether the trunk has all of a branch's work, by a merge, a rebase or a squash."""
        tip = self._checkout.tips_of(branch)[0]
        for trunk in self._trunk_tips:
            if not self._ask("rev-list", "-1", tip, f"^{trunk}", "--"):
                return self._has_own_commits(branch)
            try:
                changed = set(self._names("diff", "--name-only", "-z", f"{trunk}...{tip}", "--"))
            except GitError:  # they share no history
                continue
            if changed and changed.isdisjoint(self._names("diff", "--name-only", "-z", trunk, tip, "--")):
                return True
        return False

    def _has_own_commits(self, branch: str) -> bool:
        """Tell a merged branch from one that has only been begun. The trunk contains both."""
        ref = f"refs/heads/{branch}"
        if not self._checkout.commit_of(ref):
            return True
        steps = self._ask("log", "--walk-reflogs", "--format=%gs", ref, "--").splitlines()
        return any(step.startswith(("commit", "cherry-pick")) for step in steps)


def _removals_in(fields: list[str]) -> list[Removal]:
    found = []
    remaining = iter(fields)
    for status in remaining:
        old = next(remaining, "")
        new = next(remaining, "") if status.strip().startswith("R") else ""
        found.append(Removal(old, new))
    return found


def holding(path: str, files: Collection[str]) -> list[str]:
    """List the files that a path may mean or contain. It may be written from a package's folder."""
    return [name for name in files if f"/{path}/" in f"/{name}/"]


def new_path(path: str, removals: list[Removal], files: Collection[str]) -> str:
    """Follow a file or a folder through its renames. Gives nothing unless they lead to one place."""
    places: dict[str, str] = {}
    for old, new in removals:
        places = {first: new if now == old else now for first, now in places.items()}
        if holding(path, [old]):
            places[old] = new
    meant = [old for old in places if f"{old}/".startswith(f"{path}/")] or list(places)
    splits = {old: f"/{old}/".partition(f"/{path}/") for old in meant}
    if len({package for package, _, _ in splits.values()}) > 1:
        return ""
    found = set()
    for old, (package, _, inside) in splits.items():
        now = f"/{places[old]}/"
        if places[old] in files and now.endswith(f"/{inside}"):
            found.add(now.removesuffix(inside).removeprefix(f"{package}/").strip("/"))
    return found.pop() if len(found) == 1 else ""
