"""Durable, atomic file operations."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from vaultmem.errors import StorageError
from vaultmem.translation import reason_for, tr

T = TypeVar("T")

# On Windows an editor, indexer or virus scanner that holds a file open blocks it for a moment.
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)
TEMPORARY_PATTERN = ".vaultmem-*.tmp"


def extended(folder: Path) -> Path:
    """Give an absolute path the form that lifts Windows' limit of 259 characters. It is not for showing."""
    if sys.platform == "win32":
        plain = str(folder)
        if plain.startswith("\\\\?\\"):
            return folder
        if plain.startswith("\\\\"):  # a network share
            return Path("\\\\?\\UNC" + plain[1:])
        return Path("\\\\?\\" + plain)
    return folder


def retry_if_locked(operation: Callable[[], T]) -> T:
    """Run a file operation, and try again for about two seconds while it is denied."""
    for pause in RETRY_PAUSES:
        try:
            return operation()
        except PermissionError:
            time.sleep(pause)
    return operation()


def read_if_present(file: Path) -> bytes | None:
    """Read a file. Give None if there is none."""
    try:
        return retry_if_locked(file.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_or_empty(file: Path, name: str = "") -> bytes:
    """Read a file, or stop and name it.

    Only a missing file is empty. To take an unreadable one so would lose what it holds, or overlook it.
    """
    try:
        return read_if_present(file) or b""
    except OSError as error:
        raise unreadable(name or str(file), error) from error


def unreadable(name: str, error: OSError) -> StorageError:
    """Make the error that names a file which cannot be read."""
    return StorageError(tr("{path} cannot be read: {reason}.", path=name, reason=reason_for(error)))


def temporary_name() -> str:
    """Make a unique file name. It is hidden, so that Obsidian and sync tools pass over it."""
    return TEMPORARY_PATTERN.replace("*", os.urandom(6).hex())


def write_new(file: Path, content: bytes, like: Path | None = None) -> None:
    """Write and flush a file that does not exist yet, with the permissions of `like` if that exists."""
    with file.open("xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    if like:
        with suppress(OSError):
            file.chmod(stat.S_IMODE(like.stat().st_mode) | stat.S_IWUSR)


def rename(source: Path, target: Path) -> None:
    retry_if_locked(lambda: os.replace(source, target))


def remove(file: Path) -> None:
    retry_if_locked(lambda: file.unlink(missing_ok=True))


def wipe(doomed: Iterable[Path]) -> list[Path]:
    """Remove files whose content must not stay. List those that another program keeps as they are."""
    held = []
    for file in doomed:
        try:
            file.unlink(missing_ok=True)
        except OSError:  # Windows deletes no open file, but most programs let it be emptied
            held += empty([file])
    return held


def wipe_folder(folder: Path) -> list[Path]:
    """Wipe the files in a folder, and remove it. List those that another program keeps as they are."""
    held = wipe([file for file in folder.rglob("*") if file.is_file()])
    import shutil  # it loads three compression libraries, which a search does without

    shutil.rmtree(folder, ignore_errors=True)
    return held


def empty(doomed: Iterable[Path]) -> list[Path]:
    """Cut files to no length. List those that another program keeps as they are."""
    held = []
    for file in doomed:
        try:
            if file.stat().st_size:
                retry_if_locked(partial(os.truncate, file, 0))
        except FileNotFoundError:
            continue
        except OSError:
            held.append(file)
    return held


def flush_folder(folder: Path) -> None:
    """Make renames in a folder durable. Windows cannot open a folder, and some shares refuse."""
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def replace_file(file: Path, content: bytes, *, is_durable: bool = True) -> None:
    """Replace a file in one step. Unless it is to be durable, a power cut may leave it empty."""
    temporary = file.with_name(temporary_name())
    try:
        if is_durable:
            write_new(temporary, content, like=file)
        else:
            temporary.write_bytes(content)
        rename(temporary, file)
    finally:
        remove(temporary)
    if is_durable:
        flush_folder(file.parent)
