"""Refusing an edit of a memory that was made from an old value."""

from collections.abc import Mapping

import msgspec

from vaultmem.memory.caller import Caller
from vaultmem.notes.stale_saves import changed_meanwhile
from vaultmem.operations.reading import read
from vaultmem.operations.vault import OpenVault

Fields = Mapping[str, object]
"""Some of a record's fields by name, as JSON has them."""


def require_unchanged(vault: OpenVault, caller: Caller, memory_id: str, was: Fields | None) -> None:
    """Raise unless a memory's fields are as they were. Call it in the change set that replaces them."""
    if not was:
        return
    store = vault.store
    with store.change("check") as change:
        change.content(store.find(memory_id).path)  # the commit refuses if the file changes from here on
        record = read(vault, caller, memory_id, with_sources=False)
    present = msgspec.json.decode(msgspec.json.encode(record))
    now = {name: present.get(name) for name in was}
    if now != was:
        raise changed_meanwhile(record.id, now)
