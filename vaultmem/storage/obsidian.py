"""What Obsidian's own configuration says. It is only ever read."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vaultmem.errors import StorageError
from vaultmem.storage.home import read_state
from vaultmem.storage.names import comparable

APP_CONFIG = ".obsidian/app.json"


def _registry_folders() -> list[Path]:
    """List the folders in which Obsidian may keep its list of vaults on this system."""
    user = Path.home()
    by_platform = {
        "win32": [Path(os.environ.get("APPDATA") or user / "AppData/Roaming")],
        "darwin": [user / "Library/Application Support"],
    }
    linux = [
        Path(os.environ.get("XDG_CONFIG_HOME") or user / ".config"),
        user / ".var/app/md.obsidian.Obsidian/config",
        user / "snap/obsidian/current/.config",
    ]
    return by_platform.get(sys.platform, linux)


def known_vaults() -> list[Path]:
    """List the vaults that Obsidian knows and that still exist, most recently opened first."""
    listed = []
    for folder in _registry_folders():
        with suppress(AttributeError, KeyError, TypeError, ValueError, StorageError):
            vaults = read_state(folder / "obsidian" / "obsidian.json")["vaults"].values()
            listed += [(float(vault.get("ts", 0)), Path(vault["path"])) for vault in vaults]
    return list(dict.fromkeys(path for _, path in sorted(listed, reverse=True) if path.is_dir()))


def exclusion_test(vault: Path) -> Callable[[str], bool] | None:
    """Make a test for Obsidian's "Excluded files", if any are set.

    A rule of the form `/.../` is a pattern, and anything else is a prefix of the path.
    """
    filters = read_state(vault / APP_CONFIG).get("userIgnoreFilters")
    if not filters or not isinstance(filters, list):
        return None
    prefixes = []
    patterns = []
    for written in filters:
        rule = str(written).strip()
        if len(rule) > 2 and rule[0] == rule[-1] == "/":
            with suppress(re.error):
                patterns.append(re.compile(rule[1:-1], re.IGNORECASE))
        elif rule:
            prefixes.append(comparable(rule))
    starts = tuple(prefixes)

    def is_excluded(path: str) -> bool:
        return comparable(path).startswith(starts) or any(pattern.search(path) for pattern in patterns)

    return is_excluded
