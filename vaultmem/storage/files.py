"""Durable, atomic file operations."""

import os
import secrets
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# On Windows an editor, indexer or virus scanner that holds a file open blocks it for a moment.
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)
TEMPORARY_PATTERN = ".vaultmem-*.tmp"


def retry_if_locked(operation: Callable[[], T]) -> T:
    for pause in RETRY_PAUSES:
        try:
            return operation()
        except PermissionError:
            time.sleep(pause)
    return operation()


def read_if_present(file: Path) -> bytes | None:
    try:
        return retry_if_locked(file.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None


def temporary_name() -> str:
    """Hidden, so that Obsidian and sync tools pass over it."""
    return TEMPORARY_PATTERN.replace("*", secrets.token_hex(6))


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


def flush_folder(folder: Path) -> None:
    """Make renames in a folder durable. Windows cannot open a folder, and some shares refuse."""
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def replace_file(file: Path, content: bytes) -> None:
    temporary = file.with_name(temporary_name())
    try:
        write_new(temporary, content, like=file)
        rename(temporary, file)
    finally:
        remove(temporary)
    flush_folder(file.parent)
