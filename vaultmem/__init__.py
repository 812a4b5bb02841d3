"""An agent's memory, kept as ordinary notes in an Obsidian vault.

The names in `__all__` are the public interface. Every submodule is internal and may change.
"""

import importlib
from typing import TYPE_CHECKING

from vaultmem.errors import InputError, NotFoundError, StorageError, VaultmemError
from vaultmem.values import Hit, Record, Source

if TYPE_CHECKING:
    from vaultmem.api import VaultMemory, open
    from vaultmem.reports import (
        Batch,
        Card,
        Change,
        ChatImport,
        Context,
        Dropped,
        Explanation,
        Forgetting,
        HistoryProgress,
        Leftover,
        LooseEnd,
        Status,
        SubjectSummary,
        WhalePalImport,
    )

__version__ = "0.2.0"

__all__ = [
    "Batch",
    "Card",
    "Change",
    "ChatImport",
    "Context",
    "Dropped",
    "Explanation",
    "Forgetting",
    "HistoryProgress",
    "Hit",
    "InputError",
    "Leftover",
    "LooseEnd",
    "NotFoundError",
    "Record",
    "Source",
    "Status",
    "StorageError",
    "SubjectSummary",
    "VaultMemory",
    "VaultmemError",
    "WhalePalImport",
    "open",
]


def __getattr__(name: str) -> object:
    """The API is loaded on first use, since the command line imports this package on every run."""
    if name not in __all__:
        raise AttributeError(f"module 'vaultmem' has no attribute {name!r}")
    module = "api" if name in ("VaultMemory", "open") else "reports"
    return getattr(importlib.import_module(f"vaultmem.{module}"), name)
