"""One open vault: its notes and its index. Doors hold it, and hand it to operations."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultmem.errors import VaultmemError
from vaultmem.search.index import Index, IndexReport, Progress, no_progress
from vaultmem.storage import home, state
from vaultmem.storage.home import choose_vault
from vaultmem.storage.root import VaultFolder, stamp_of
from vaultmem.translation import system_language
from vaultmem.typed_paths import expanded

if TYPE_CHECKING:
    from vaultmem.notes.store import NoteStore
    from vaultmem.search.follower import Follower


def local_now() -> datetime:
    return datetime.now().astimezone()


class OpenVault:
    """Safe to share between threads once `store` has been used."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        clock: Callable[[], datetime] = local_now,
        progress: Progress = no_progress,
        index_seconds: float | None = None,
    ) -> None:
        """While it is watched, a search waits at most `index_seconds` for indexing, and then takes what is there."""
        self.root = VaultFolder(choose_vault(path))
        self.path = self.root.path
        self.clock = clock
        self.index = Index(self.root, progress)
        self._index_seconds = index_seconds
        self._follower: Follower | None = None
        if state.PENDING_CHANGE.in_folder(self.root.state).exists():
            _ = self.store  # which undoes the change set that a killed writer left

    @cached_property
    def store(self) -> "NoteStore":
        """Open the notes on first use, since a search needs none of its imports."""
        from vaultmem.notes.store import NoteStore
        from vaultmem.storage.changes import VaultWriter

        store = NoteStore(VaultWriter(self.root, self.clock))
        store.merge_conflicts = partial(self._merge_conflicts, store)
        return store

    @property
    def has_opened_notes(self) -> bool:
        return "store" in vars(self)

    @property
    def language(self) -> str:
        if "store" in vars(self) and self.store.single("settings"):
            return self.store.settings.language
        return self._remembered_language()

    def _remembered_language(self) -> str:
        """Give the language without opening the store, unless the settings note has changed."""
        memo_file = state.LANGUAGE.in_folder(self.root.state)
        memo = home.read_state(memo_file)
        if not memo or self._stamp(memo["path"]) != memo["stamp"]:
            note = self.store.single("settings")
            path = note.path if note else ""  # a new memory folder changes the stamp of the vault's own
            memo = {
                "path": path,
                "stamp": self._stamp(path),
                "language": note and self.store.settings.language,
            }
            if note or not any(self.store.unreadable(path)):  # no stamp tells when it can be read again
                with suppress(OSError):
                    home.write_state(memo_file, memo)
        return str(memo["language"] or system_language())

    def _stamp(self, path: str) -> int:
        with suppress(OSError):
            return stamp_of(os.stat(self.root.disk_path / path))
        return 0

    def _merge_conflicts(self, store: "NoteStore") -> None:
        from vaultmem.sync import merging

        merging.merge_conflicts(store, self.index)

    def only_reading(self) -> AbstractContextManager[None]:
        """Look at the disk once for the index and the notes together, while a command reads and then ends."""
        return self.root.sharing_one_scan()

    def log_file(self, name: str) -> Path:
        """Give the path of a host's log."""
        return state.LOGS.in_folder(self.root.state) / f"{name}.log"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def watch(self, report: Callable[[IndexReport], None] | None = None) -> None:
        """Follow later changes, and index them in the background."""
        from vaultmem.search.follower import Follower

        self._follower = self._follower or Follower(self.root, self.index, report)

    @property
    def is_watched(self) -> bool:
        return self._follower is not None

    def close(self) -> None:
        if "store" in vars(self):
            self.store.catalog.save()
        if self._follower:
            self._follower.stop()
            self._follower = None
        self.index.close()

    def wait_for_index(self, seconds: float | None = None) -> bool:
        """Wait until the index is current, or the time is up. Returns whether it is."""
        limit = seconds or self._index_seconds
        if self._follower and limit is not None:
            return self._follower.wait_until_current(limit)
        self.index.catch_up()
        return True


def present_place(path: str | os.PathLike[str] | None) -> Path:
    """Give where a vault is now, for a command that an installer wrote before the vault was moved."""
    return home.present_place(Path(expanded(choose_vault(path))).resolve())


def language_of(path: str | os.PathLike[str] | None) -> str:
    """Give the vault's language, or the system's if there is no vault to ask."""
    try:
        with OpenVault(path) as vault:
            return vault.language
    except (VaultmemError, OSError):
        return system_language()
