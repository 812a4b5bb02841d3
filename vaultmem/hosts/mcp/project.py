"""Finding the directory that a client works in."""

import os
import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from vaultmem.folder_lists import full_path
from vaultmem.memory import scopes
from vaultmem.operations import clients


def working_directory(roots: Sequence[str]) -> str:
    """Choose among the client's roots, `CLAUDE_PROJECT_DIR` and the folder that the server was started in.

    If none is a project, give one all the same, since it may be excluded or the companion's.
    """
    folders = list(filter(os.path.isdir, map(folder_at, roots)))
    named = os.environ.get("CLAUDE_PROJECT_DIR", "")
    hints = [full_path(hint) for hint in (named, os.curdir) if os.path.isdir(hint) and _exists(hint)]
    if folders:
        hints = [hint for hint in hints if scopes.is_below(hint, folders)] + folders
    return next(filter(clients.is_project, hints), hints[0] if hints else "")


def _exists(folder: str) -> bool:
    """Tell whether a folder has a path. The current one has none once it is deleted."""
    try:
        return bool(os.path.abspath(folder))
    except OSError:
        return False


def folder_at(address: str) -> str:
    """Give the path in a `file:` address, or "" for any other."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    if parts.scheme != "file":
        return ""
    host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
    return re.sub(r"^/+(?=[A-Za-z]:)", "", unquote(host + parts.path))  # a drive has no slash before it
