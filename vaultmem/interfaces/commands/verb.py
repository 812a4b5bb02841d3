"""One word after `/vault`."""

from collections.abc import Callable
from dataclasses import dataclass

from vaultmem.interfaces.call import Call


@dataclass(frozen=True, slots=True)
class Verb:
    name: str
    arguments: str
    """For the help. Optional ones are in brackets."""
    description: str
    run: Callable[[Call, str], str]

    @property
    def usage(self) -> str:
        return f"/vault {self.name} {self.arguments}".strip()


def split_offset(rest: str) -> tuple[str, int]:
    """ "M-003 2000" is an id and an offset, but "M 3" is only an id."""
    first, _, last = rest.rpartition(" ")
    return (first, int(last)) if last.isdecimal() and len(first) > 1 else (rest, 0)


def split_id(rest: str) -> tuple[str, str]:
    first, others = [*rest.split(maxsplit=1), ""][:2]
    return first, others
