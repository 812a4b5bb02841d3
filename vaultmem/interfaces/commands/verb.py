"""One word after `/vault`."""

from collections.abc import Callable
from dataclasses import dataclass

from vaultmem.interfaces.call import Call


@dataclass(frozen=True, slots=True)
class Verb:
    name: str
    arguments: str
    """The arguments as the help shows them. Optional ones are in brackets."""
    description: str
    run: Callable[[Call, str], str]

    @property
    def usage(self) -> str:
        return f"/vault {self.name} {self.arguments}".strip()

    @property
    def needs_arguments(self) -> bool:
        return bool(self.arguments) and not self.arguments.startswith("[")


def split_offset(rest: str) -> tuple[str, int]:
    """Split an id from the offset after it. "M-003 2000" has an offset, but "M 3" is only an id."""
    first, _, last = rest.rpartition(" ")
    is_series_letter = len(first) <= 1 and first.isascii()
    if last.isdecimal() and not is_series_letter:
        return first, int(last)
    return rest, 0


def split_first(rest: str) -> tuple[str, str]:
    """Split the first word from the others. Either may be empty."""
    words = rest.split(maxsplit=1)
    first = words[0] if words else ""
    others = words[1] if len(words) > 1 else ""
    return first, others
