"""Where a directory stands in its git checkout. It is read from git's files, so a turn can afford it."""

import os
from pathlib import Path
from typing import NamedTuple

_BRANCH = "ref: refs/heads/"
_REMOTE_BRANCH = "ref: refs/remotes/origin/"
_USUAL_TRUNKS = ("main", "master", "trunk")


class Checkout(NamedTuple):
    top: Path
    """The top of the work tree, or the plain folder itself."""
    folder: str = ""
    """The directory, from the top."""
    branch: str = ""
    """Empty in a plain folder, and when no branch is checked out."""
    git_folder: Path | None = None
    """The one that all worktrees share."""

    def commit_of(self, ref: str) -> str:
        """Give the commit of a full name such as `refs/heads/main`, or nothing."""
        if not self.git_folder:
            return ""
        if loose := _read(self.git_folder / ref):
            return loose
        packed = _read(self.git_folder / "packed-refs").splitlines()
        return next((line.partition(" ")[0] for line in packed if line.endswith(f" {ref}")), "")

    def tips_of(self, branch: str) -> list[str]:
        """List a branch's commits: the local one, then that of `origin`."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [commit for commit in map(self.commit_of, refs) if commit]

    @property
    def trunk(self) -> str:
        """Name the branch that others are merged into, or nothing if that cannot be told."""
        default = self.commit_of("refs/remotes/origin/HEAD").removeprefix(_REMOTE_BRANCH)
        return next((name for name in (default, *_USUAL_TRUNKS) if name and self.tips_of(name)), "")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""


def checkout_at(directory: str) -> Checkout | None:
    """Describe a directory, unless this machine does not have it."""
    if not os.path.isdir(directory):
        return None
    start = Path(os.path.realpath(directory))
    top = next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)
    if not top:
        return Checkout(start)
    own = top / ".git"
    if not os.path.isdir(own):  # a worktree or a submodule
        own = top / _read(own).removeprefix("gitdir:").strip()
    head = _read(own / "HEAD")
    is_on_a_branch = head.startswith(_BRANCH) and not head.endswith("/.invalid")  # a reftable's placeholder
    branch = head.removeprefix(_BRANCH) if is_on_a_branch else ""
    return Checkout(top, "/".join(start.relative_to(top).parts), branch, own / _read(own / "commondir"))
