"""Reading and writing a per-user state file as a typed value."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec

from vaultmem.errors import StorageError
from vaultmem.storage import files, state
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.state import StateFile

if TYPE_CHECKING:
    from filelock import FileLock

T = TypeVar("T")


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str.__str__)  # for what `marked` gives


def state_lock(root: VaultFolder) -> "FileLock":
    """Make the lock for changing a state file. It is not reentrant, and no other lock is taken inside it."""
    from filelock import FileLock  # slow to import, and only writers need it

    return FileLock(state.LOCKS.in_folder(root.state, "state"))


@dataclass(frozen=True)
class Saved(Generic[T]):
    """The value in one state file. A missing or damaged file reads as `shape()`."""

    file: StateFile
    shape: type[T]
    earlier: StateFile | None = None
    """The file in which an earlier release kept the same fields."""
    member: str = ""
    """The name of a file in `file`, if that is a folder."""
    is_durable: bool = True
    """False for what is written on a turn's path, which must not wait for the disk."""

    def path(self, root: VaultFolder) -> Path:
        return self.file.in_folder(root.state) / self.member

    def read(self, root: VaultFolder) -> T:
        """Read the value. Raises `StorageError` if the file is there and cannot be read."""
        content = files.read_or_empty(self.path(root))
        if not content and self.earlier:
            content = files.read_or_empty(self.earlier.in_folder(root.state))
        try:
            return msgspec.json.decode(content, type=self.shape)
        except msgspec.DecodeError:
            return self.shape()

    def read_or_default(self, root: VaultFolder) -> T:
        """Read the value for a caller that can do without it."""
        try:
            return self.read(root)
        except StorageError:
            return self.shape()

    def write(self, root: VaultFolder, value: T) -> None:
        """Replace the file. The caller holds a lock if it has read the value first."""
        path = self.path(root)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        files.replace_file(path, _encoded(value), is_durable=self.is_durable)

    @contextmanager
    def changing(self, root: VaultFolder) -> Iterator[T]:
        """Read the value, and write it back if the block has changed it. Other processes wait meanwhile."""
        with state_lock(root):
            value = self.read(root)
            before = _encoded(value)
            yield value
            if _encoded(value) != before:
                self.write(root, value)
