"""Expanding the `~` in a path that a person typed."""

import os
import re

from vaultmem.errors import InputError
from vaultmem.translation import tr

_NAMED_HOME = re.compile(r"~[^\\/]+")


def expanded(typed: str | os.PathLike[str]) -> str:
    """Put the home folder in place of a leading `~`. Refuse `~Vault`, unless it is a user or a file here."""
    path = os.fspath(typed)
    named = _NAMED_HOME.match(path)
    if not named:
        return os.path.expanduser(path)
    # Windows makes up a home folder for any name, so that folder has to exist.
    if os.path.isdir(os.path.expanduser(named[0])):
        return os.path.expanduser(path)
    if os.path.exists(named[0]):
        return path
    raise InputError(
        tr(
            "“{path}” names no folder. For one in your home folder, put a slash after the ~: {meant}",
            path=path,
            meant=f"~/{path[1:]}",
        )
    )
