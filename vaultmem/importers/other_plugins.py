"""Finding what whale-pal, headwater and memory-observer have left on this machine."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmem.errors import InputError, StorageError
from vaultmem.importers import whale_pal
from vaultmem.importers.text_file import read_text
from vaultmem.storage.home import read_state

WHALE_PAL = "whale-pal"
HEADWATER = "headwater"
OBSERVER = "memory-observer"

# headwater does not document its field names, so the usual ones are tried.
_USUAL_NAMES = {"time": ("time", "ts", "timestamp", "at", "t"), "role": ("role", "speaker", "who")}


class Source(NamedTuple):
    plugin: str
    path: Path

    @property
    def can_be_imported(self) -> bool:
        """Whether its format is known. That of memory-observer's records is not."""
        return self.plugin != OBSERVER


def find(dsh_home: Path) -> list[Source]:
    """List the other plugins' data. whale-pal is first: its memories keep their numbers only in a new vault."""
    found = []
    with suppress(InputError):
        found.append(Source(WHALE_PAL, whale_pal.find_data(dsh_home, None)))
    for folder in _workspaces(dsh_home):
        log = folder / ".composure/episodes.jsonl"
        if log.is_file():
            found.append(Source(HEADWATER, log))
    storages = sorted(dsh_home.glob("storages/observational_memory*"))
    if storages:
        found.append(Source(OBSERVER, storages[0]))
    return found


def _workspaces(dsh_home: Path) -> list[Path]:
    """List the folders that DSH may have worked in: those that it names, the home folder and this one."""
    listed = []
    with suppress(AttributeError, KeyError, TypeError, StorageError):
        records = read_state(dsh_home / "storages/workspace.json")["tables"]["workspaces"].values()
        listed = [Path(record["path"]) for record in records]
    return list(dict.fromkeys([*listed, Path.home(), Path.cwd()]))


def headwater_fields(log: Path) -> dict[str, str]:
    """Find headwater's names for our fields in its first line. The importer reports a line that does not fit."""
    first_line = read_text(log).lstrip().partition("\n")[0]
    fields = {}
    with suppress(ValueError, TypeError):
        first_message = json.loads(first_line)
        for ours, names in _USUAL_NAMES.items():
            present = [name for name in names if name in first_message]
            if present:
                fields[ours] = present[0]
    return fields
