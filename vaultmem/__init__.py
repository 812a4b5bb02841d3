"""An agent's memory, kept as ordinary notes in an Obsidian vault.

The names in `__all__` are the public interface. Every submodule is internal and may change.
"""

from vaultmem.api import VaultMemory, open
from vaultmem.errors import InputError, NotFoundError, StorageError, VaultmemError
from vaultmem.values import Hit, Record, Source

__version__ = "0.1.0"

__all__ = [
    "Hit",
    "InputError",
    "NotFoundError",
    "Record",
    "Source",
    "StorageError",
    "VaultMemory",
    "VaultmemError",
    "open",
]
