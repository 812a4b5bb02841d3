"""Naming what was found in a file of an unknown shape, without quoting what it says."""

from collections.abc import Sequence

from vaultmem.text import printable, shorten
from vaultmem.translation import listed

NAMES_SHOWN = 8


def some_of(names: Sequence[str], total: int = 0, most: int = NAMES_SHOWN) -> str:
    """List the first few names, with an ellipsis if there are more."""
    shown = list(names[:most])
    if max(total, len(names)) > len(shown):
        shown.append("…")
    return listed(shown)


def fields_of(value: object) -> str:
    """List the keys of a JSON object. Anything else has none."""
    if not isinstance(value, dict):
        return ""
    return some_of([printable(shorten(key, 30)) for key in value])
