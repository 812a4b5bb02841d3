"""What a session's model has been told, as plain data that outlives the engine. It holds ids and digests, no text."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from vaultmem.notes.memories import Memory
from vaultmem.storage.root import VaultFolder
from vaultmem.text import digest

KEPT_SECONDS = 7 * 86_400


class Told(msgspec.Struct):
    section: str = ""
    """A digest of the section that the rest is relative to."""
    known: dict[str, str] = {}
    """For each memory in scope, its version when the model last had news."""
    shown: set[str] = set()
    """Given in full."""
    mentioned: set[str] = set()
    profile: dict[str, str] = {}

    def add(self, memory: Memory) -> None:
        self.known[memory.id] = memory.version
        self.shown.add(memory.id)
        self.mentioned.add(memory.id)


def _file(root: VaultFolder, source: str) -> Path:
    return root.state / "told" / digest(source, length=16)


def save(root: VaultFolder, source: str, told: Told) -> None:
    """Not flushed: this is on a turn's path, and `restore` can do without."""
    with suppress(OSError):
        _file(root, source).parent.mkdir(exist_ok=True)
        _file(root, source).write_bytes(msgspec.msgpack.encode(told))


def restore(root: VaultFolder, source: str, section: str, in_scope: Sequence[Memory]) -> Told:
    """If nothing was saved for this section, whatever it does not say counts as news."""
    with suppress(OSError, msgspec.DecodeError):
        if (told := msgspec.msgpack.decode(_file(root, source).read_bytes(), type=Told)).section == digest(
            section
        ):
            return told
    mentioned = set(re.findall(r"^- (M-\d+)", section, re.MULTILINE))
    held = {
        memory.id: memory.version
        for memory in in_scope
        if memory.is_current and f"{memory.line}\n" in section
    }
    return Told(digest(section), dict.fromkeys(mentioned, "") | held, set(held), mentioned)


def remove_old(root: VaultFolder) -> None:
    for file in (root.state / "told").glob("*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()
