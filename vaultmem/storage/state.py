"""The one list of the files that are kept per user, outside the vault.

`forget` and `move` go through this list. A file that is not in it is deleted by `forget`, and left
behind by `move`. A search loads this module, so it imports nothing heavy.
"""

from enum import Enum
from pathlib import Path
from typing import NamedTuple


class Purge(Enum):
    """What forgetting does to a file."""

    KEEP = "it holds no text of a conversation or a note"
    DELETE = "it is deleted"
    EMPTY = "it is emptied, since a running engine has it open"
    FILTER = "what may hold the text is taken out, by a function in `forgetting/purging.py`"


class StateFile(NamedTuple):
    name: str
    """Of a file, or of a folder with all that is in it. A `*` stands for a version or a random part."""
    purge: Purge
    moves: bool
    """Whether `move` takes it to the new vault. What stays behind is made again there, or is of no use."""

    def in_folder(self, folder: Path, variant: object = "") -> Path:
        """Give its path in a per-user folder, with `variant` in place of the `*`."""
        return folder / self.name.replace("*", str(variant))

    def existing(self, folder: Path) -> list[Path]:
        """List what a per-user folder has under this name."""
        return list(folder.glob(self.name))


# One for each vault, in `VaultFolder.state`.

INDEX = StateFile("index-*", Purge.FILTER, moves=False)
CATALOG = StateFile("catalog-*.bin", Purge.DELETE, moves=False)
LANGUAGE = StateFile("language.json", Purge.KEEP, moves=False)
KNOWN_SETTINGS = StateFile("settings.json", Purge.KEEP, moves=True)

JOURNAL = StateFile("journal", Purge.FILTER, moves=True)
PENDING_CHANGE = StateFile("pending", Purge.KEEP, moves=False)  # a writer undoes it before it forgets
COMMITS = StateFile("git.json", Purge.DELETE, moves=False)  # git's error may name a note

SESSIONS = StateFile("sessions", Purge.KEEP, moves=True)
BOOKMARKS = StateFile("bookmarks.json", Purge.KEEP, moves=True)
DELIVERY = StateFile("delivery.json", Purge.KEEP, moves=True)

CODE_FINDINGS = StateFile("checkouts", Purge.DELETE, moves=False)  # it repeats paths from memories
CODE_HANDLED = StateFile("code.json", Purge.KEEP, moves=True)

SPENDING = StateFile("spending.json", Purge.KEEP, moves=True)
CALLS = StateFile("calls.json", Purge.DELETE, moves=True)  # a provider's error may quote the request
ATTEMPTS = StateFile("attempts.json", Purge.KEEP, moves=True)
REFUSALS = StateFile("refusals.json", Purge.KEEP, moves=True)
DROPPED_CLAIMS = StateFile("dropped.json", Purge.DELETE, moves=True)  # any may say it in other words
RUNS = StateFile("runs.json", Purge.KEEP, moves=True)
FIRST_WORDINGS = StateFile("traces.json", Purge.FILTER, moves=True)

FINGERPRINTS = StateFile("forgotten.json", Purge.KEEP, moves=True)
FOLLOWED = StateFile("followed.json", Purge.KEEP, moves=True)  # else the other files are purged again

LOGS = StateFile("logs", Purge.EMPTY, moves=False)
LOCKS = StateFile("*.lock", Purge.KEEP, moves=False)

# Earlier releases wrote these. They are read until the files that replace them exist.
OLD_HEALTH = StateFile("health.json", Purge.DELETE, moves=True)
OLD_POSITIONS = StateFile("recorded", Purge.KEEP, moves=True)

OF_A_VAULT = (
    INDEX,
    CATALOG,
    LANGUAGE,
    KNOWN_SETTINGS,
    JOURNAL,
    PENDING_CHANGE,
    COMMITS,
    SESSIONS,
    BOOKMARKS,
    DELIVERY,
    CODE_FINDINGS,
    CODE_HANDLED,
    SPENDING,
    CALLS,
    ATTEMPTS,
    REFUSALS,
    DROPPED_CLAIMS,
    RUNS,
    FIRST_WORDINGS,
    FINGERPRINTS,
    FOLLOWED,
    LOGS,
    LOCKS,
    OLD_HEALTH,
    OLD_POSITIONS,
)

# One for all vaults, in `home.folder()`. They hold paths and the ids of a host's sessions.

CONFIG = StateFile("config.json", Purge.KEEP, moves=False)
ENDPOINT = StateFile("endpoint.json", Purge.KEEP, moves=False)  # with its key; only the owner reads it
HOOK_FAULTS = StateFile("hooks.json", Purge.KEEP, moves=False)
PLUGINS = StateFile("plugins", Purge.KEEP, moves=False)
VAULTS = StateFile("vaults", Purge.FILTER, moves=False)  # a folder for each, with the files above

OF_THE_USER = (CONFIG, HOOK_FAULTS, ENDPOINT, PLUGINS, VAULTS)


def undeclared(folder: Path) -> list[Path]:
    """List what is in a vault's per-user folder and not in the list, such as a killed writer's leavings."""
    declared = {path for file in OF_A_VAULT for path in file.existing(folder)}
    return [path for path in folder.iterdir() if path not in declared]
