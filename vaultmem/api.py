"""The Python API."""

import os
from datetime import datetime
from typing import TYPE_CHECKING, Self

from vaultmem.errors import StorageError
from vaultmem.values import Hit, Record

if TYPE_CHECKING:
    from vaultmem.operations.vault import OpenVault
    from vaultmem.search.filters import Filters

# Imports are inside the functions because the command line imports this package on every run.


class VaultMemory:
    """An open vault. Get one from `vaultmem.open`."""

    def __init__(self, engine: "OpenVault") -> None:
        self._open_engine: OpenVault | None = engine

    @property
    def _engine(self) -> "OpenVault":
        if self._open_engine is None:
            raise StorageError("This vault has been closed.")
        return self._open_engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._open_engine:
            self._open_engine.close()
            self._open_engine = None

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        type: str | None = None,
        role: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Hit]:
        """Search in Obsidian's syntax, with all terms required. `until` is exclusive."""
        return self._engine.search(query, limit, _filters(type, role, since, until))

    def recall(
        self,
        question: str,
        limit: int = 10,
        *,
        type: str | None = None,
        role: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Hit]:
        """The best matches for a question in plain language, which has no syntax."""
        return self._engine.recall(question, limit, _filters(type, role, since, until))

    def read(self, id: str) -> Record:
        """The record with this id. Raises `NotFoundError`, with the reason, if there is none."""
        from vaultmem.notes import records

        return records.read(self._engine.store, id)

    def remember(self, text: str, kind: str = "fact") -> Record:
        """Write a new global memory: a fact, preference, event, open (unfinished) item or promise."""
        from vaultmem.notes import memories

        return self.read(memories.add(self._engine.store, text, kind).id)


def _filters(type: str | None, role: str | None, since: datetime | None, until: datetime | None) -> "Filters":
    from vaultmem.search.filters import Filters

    return Filters((type,) if type else (), role, since, until)


def open(path: str | os.PathLike[str] | None = None, *, watch: bool = False) -> VaultMemory:
    """Open a vault: by default `$VAULTMEM_VAULT`, else the one that `vaultmem init` last set up.

    It is current as of opening, and shows its own writes at once. With `watch` it follows other changes too.
    """
    from vaultmem.operations.vault import OpenVault
    from vaultmem.storage.home import choose_vault

    engine = OpenVault(choose_vault(path))
    if watch:
        engine.watch()
    return VaultMemory(engine)
