"""The ways in which Windows, WSL, Git Bash and Cygwin spell one folder."""

import os
import posixpath
import re
import sys
from functools import lru_cache

from vaultmem.storage.names import comparable

_WINDOWS = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\|//")
_LONG_FORM = re.compile(r"^//[?.]/(UNC/)?", re.IGNORECASE)
_WSL_SHARE = re.compile(r"^//wsl(?:\$|\.localhost)/[^/]+/?", re.IGNORECASE)
_ON_A_DRIVE = re.compile(r"(?:([A-Za-z]):|(?:/mnt|/cygdrive)?/([A-Za-z]))(?:/(.*))?")


def _plain(path: str) -> str:
    """Write a path with forward slashes, and one in WSL's share as WSL itself does."""
    if _WINDOWS.match(path):
        path = _LONG_FORM.sub(lambda found: "//" if found[1] else "", path.replace("\\", "/"))
        path = _WSL_SHARE.sub("/", path)
    return posixpath.normpath(path)


def _on_a_drive(path: str) -> tuple[str, str] | None:
    """Split a path into its drive's letter and the rest."""
    found = _ON_A_DRIVE.fullmatch(_plain(path))
    return (found[1] or found[2], found[3] or "") if found else None


@lru_cache(maxsize=4096)
def folder_key(path: str) -> str:
    """Give the form that all spellings of a full path share. It is the same on every machine."""
    if place := _on_a_drive(path):
        return comparable("{}:/{}".format(*place))
    plain = _plain(path)
    return comparable(plain) if plain.startswith("//") else plain


def is_inside(key: str, top: str) -> bool:
    """Tell, by their keys, whether a folder is another or lies in it."""
    if top in ("/", "/mnt") and key[1:2] == ":":  # WSL has the drives there
        return True
    return f"{key}/".startswith(top.rstrip("/") + "/")


def spelled_here(path: str) -> str:
    """Spell a path as this system opens it. One that it cannot reach stays as it is."""
    place = _on_a_drive(path)
    if sys.platform == "win32":
        is_foreign = place and not _WINDOWS.match(path) and os.path.isdir(f"{place[0]}:/")
        return f"{place[0].upper()}:/{place[1]}" if place and is_foreign else path
    if os.path.exists(path):
        return path
    if place and os.path.isdir(f"/mnt/{place[0].lower()}"):
        return f"/mnt/{place[0].lower()}/{place[1]}"
    is_in_wsl = _WINDOWS.match(path) and not place and not _plain(path).startswith("//")
    return _plain(path) if is_in_wsl else path


def real_path(path: str) -> str:
    """Make a path full, with forward slashes, and follow its links if this system can."""
    here = spelled_here(path)
    if sys.platform != "win32" and _WINDOWS.match(here) and not os.path.exists(here):
        return _plain(here)
    return os.path.realpath(here).replace(os.sep, "/")


def keys_of(typed: str) -> set[str]:
    """Give the keys of the folders that a typed path may mean. On Windows, `/home/lin` may be WSL's."""
    path = os.path.expanduser(typed.strip().strip('"'))
    keys = {folder_key(real_path(path))}
    if sys.platform == "win32" and path.startswith("/"):
        keys.add(folder_key(path))
    if sys.platform == "win32":
        return {comparable(key) for key in keys}
    return keys
