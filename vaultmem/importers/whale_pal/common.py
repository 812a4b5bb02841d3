"""What the parts of a whale-pal import share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.notes import forgotten, times
from vaultmem.notes.store import NoteStore
from vaultmem.text import digest
from vaultmem.translation import tr

Json = dict[str, Any]


@dataclass(slots=True)
class Job:
    """One import, with the counts for its report."""

    store: NoteStore
    origin: str
    imported: dict[str, int] = field(default_factory=dict)
    already_there: int = 0
    renumbered: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def source(self, *identity: str) -> str:
        """Make the `source` by which a later import recognises an item."""
        return f"whale-pal:{digest(self.origin, *identity, length=16)}"

    def is_new(self, source: str) -> bool:
        """Tell whether an item was never imported. One that was is counted as already there."""
        is_known = bool(self.store.catalog.from_source(source)) or forgotten.has_import(self.store, source)
        if is_known:
            self.already_there += 1
        return not is_known

    def count(self, what: str, number: int = 1) -> None:
        self.imported[what] = self.imported.get(what, 0) + number

    def leave(self, what: str) -> None:
        """Report something as left out."""
        self.left_out.append(self.store.clean(what))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Import one item. If it makes no sense, report it as left out and go on with the others."""
        try:
            yield
        except InputError as error:
            self.leave(f"{what}: {error}")
        except (AttributeError, KeyError, TypeError, ValueError):
            self.leave(tr("{what}: not in a form that is known", what=what))

    def time(self, *candidates: object) -> datetime:
        """Read the first candidate that is epoch milliseconds or starts with a date. With none, give now."""
        for candidate in filter(None, candidates):
            for text in (str(candidate), str(candidate)[:10]):
                with suppress(InputError):
                    return times.parse_time(text).astimezone()
        return self.store.now()


def read_object(file: Path) -> Json:
    """Read a file that holds one JSON object. A missing file is an empty one."""
    if not file.exists():
        return {}
    try:
        found = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise InputError(
            tr(
                "{file} is not valid JSON at line {lineno}, so nothing was imported.",
                file=file,
                lineno=error.lineno,
            )
        ) from error
    if not isinstance(found, dict):
        raise InputError(tr("{file} is not a JSON object, so nothing was imported.", file=file))
    return found


def dig(found: object, path: str) -> Any:
    """Follow a dotted path into nested objects. Give None where it leads nowhere."""
    for key in path.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return found
