"""What the last check of each checkout found. It is true of this machine only, so it is kept per user."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.checkout import Checkout, checkout_at
from vaultmem.storage.saved import Saved
from vaultmem.text import digest, inline

UNMERGED, MERGED, BRANCH_GONE = "unmerged", "merged", "branch_gone"
MOVED, GONE, NOT_HERE = "moved", "gone", "not_here"


class Finding(msgspec.Struct, frozen=True):
    kind: str
    """Its key under `[code]` in `wording.toml`."""
    name: str
    """A path or a branch."""
    new_name: str = ""

    @property
    def is_about_a_branch(self) -> bool:
        return self.kind in (UNMERGED, MERGED, BRANCH_GONE)


class Findings(msgspec.Struct):
    stamp: str = ""
    """Stands for all that the check depended on."""
    branch: str = ""
    by_memory: dict[str, list[Finding]] = {}
    seen_paths: set[str] = set()
    seen_branches: set[str] = set()


class Handled(msgspec.Struct):
    """The memories, by id, for which something that happens once has happened."""

    renamed: set[str] = set()
    brought_up: set[str] = set()


HANDLED = Saved(state.CODE_HANDLED, Handled, is_durable=False)


def file_of(checkout: Checkout) -> Saved[Findings]:
    name = digest(checkout.top.as_posix(), length=16)
    return Saved(state.CODE_FINDINGS, Findings, member=f"{name}.json", is_durable=False)


def in_directory(store: NoteStore, directory: str) -> dict[str, list[Finding]]:
    """Give the findings that hold in a directory, by memory."""
    checkout = checkout_at(directory)
    if not checkout:
        return {}
    found = file_of(checkout).read_or_default(store.root)
    if found.branch == checkout.branch:
        return found.by_memory
    # What was found of the files is about the branch that has been left.
    return {name: [each for each in own if each.is_about_a_branch] for name, own in found.by_memory.items()}


def with_remark(store: NoteStore, memory: Memory, found: Sequence[Finding]) -> Memory:
    """Give a memory whose line also says what was found. Its version changes, so a running session is told."""
    if not found:
        return memory
    words = store.words["code"]
    remark = inline("; ".join(words[each.kind].format(name=each.name, new=each.new_name) for each in found))
    return replace(memory, remark=remark, version=digest(memory.version, remark, length=8))
