"""Reading a path that a person typed or pasted."""

import os
import re
import unicodedata

from vaultmem.errors import InputError
from vaultmem.translation import tr

_NAMED_HOME = re.compile(r"~[^\\/]+")
_DIRECTION_MARKS = "\u202a\u202c"  # Windows puts them around a path copied from Properties
_QUOTED = re.compile(r"“(.*)”|'(.*)'")
_FULL_WIDTH_START = re.compile(r"^(?:～|[A-Za-z]：)(?=[\\/])")


def unwrapped(typed: str) -> str:
    """Take off the quotes around a path, and mend a start such as `D：` from a Chinese input method."""
    path = typed.strip().strip(f'"{_DIRECTION_MARKS}')
    if quoted := _QUOTED.fullmatch(path):
        path = quoted[1] or quoted[2] or ""
    return _FULL_WIDTH_START.sub(lambda start: unicodedata.normalize("NFKC", start[0]), path)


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
