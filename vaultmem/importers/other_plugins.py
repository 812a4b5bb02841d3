"""Finding what whale-pal, headwater and memory-observer have left on this machine."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmem.errors import InputError, StorageError
from vaultmem.importers import whale_pal
from vaultmem.importers.text_file import read_text
from vaultmem.storage.home import read_state

WHALE_PAL, HEADWATER, OBSERVER = "whale-pal", "headwater", "memory-observer"

# headwater does not document its field names, so the usual ones are tried.
_USUAL_NAMES = {"time": ("time", "ts", "timestamp", "at", "t"), "role": ("role", "speaker", "who")}


class Source(NamedTuple):
    plugin: str
    path: Path

    @property
    def can_be_imported(self) -> bool:
        """memory-observer's records have no known format."""
        return self.plugin != OBSERVER


def find(dsh_home: Path) -> list[Source]:
    """whale-pal is first, because its memories keep their numbers only in a new vault."""
    found = []
    with suppress(InputError):
        found.append(Source(WHALE_PAL, whale_pal.find_data(dsh_home, None)))
    logs = (folder / ".composure/episodes.jsonl" for folder in _workspaces(dsh_home))
    found += [Source(HEADWATER, log) for log in logs if log.is_file()]
    if storage := min(dsh_home.glob("storages/observational_memory*"), default=None):
        found.append(Source(OBSERVER, storage))
    return found


def _workspaces(dsh_home: Path) -> list[Path]:
    listed = []
    with suppress(AttributeError, KeyError, TypeError, StorageError):
        records = read_state(dsh_home / "storages/workspace.json")["tables"]["workspaces"].values()
        listed = [Path(record["path"]) for record in records]
    return list(dict.fromkeys([*listed, Path.home(), Path.cwd()]))


def headwater_fields(log: Path) -> dict[str, str]:
    """Its names for our fields, going by the first line. The importer reports a line that does not fit."""
    with suppress(ValueError, TypeError):
        first = json.loads(read_text(log).lstrip().partition("\n")[0])
        return {ours: name for ours, names in _USUAL_NAMES.items() for name in names[::-1] if name in first}
    return {}
