"""Refusing an edit of a memory that was made from an old value."""

from collections.abc import Mapping

import msgspec

from vaultmem.errors import InputError
from vaultmem.memory.caller import Caller
from vaultmem.operations.labels import time_of
from vaultmem.operations.reading import read
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import listed, tr
from vaultmem.values import Record

Fields = Mapping[str, object]
"""Some of a record's fields by name, as JSON has them."""


class StaleEditError(InputError):
    """What an edit would replace is no longer what its author saw. `now` has the present values."""

    def __init__(self, message: str, now: Fields) -> None:
        super().__init__(message)
        self.now = now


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
    changed = [name for name in was if was[name] != now[name]]
    if not changed:
        return
    message = tr(
        "{id} was changed meanwhile, so nothing was saved. It now has: “{value}”. Save again to replace that.",
        id=record.id,
        value=_in_words(record, changed[0]) or tr("nothing"),
    )
    raise StaleEditError(message, now)


def _in_words(record: Record, field: str) -> str:
    texts = {"text": record.text, "keywords": listed(record.keywords), "about": listed(record.about)}
    return texts.get(field, time_of(record))
