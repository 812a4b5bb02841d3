"""What a check reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vaultmem.storage.changes import ChangeSet
from vaultmem.translation import listed, tr

_NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    text: str
    is_problem: bool = True
    """Whether something is wrong. If not, it is only worth knowing."""
    repair: Callable[[ChangeSet], None] | None = None


def first_few(names: Sequence[str]) -> str:
    """List the first names, and count the rest."""
    text = listed(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        text += tr(" and {count} more", count=len(names) - _NAMES_SHOWN)
    return text
