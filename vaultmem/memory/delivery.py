"""How the section last reached a model, for `status`."""

from contextlib import suppress

import msgspec

from vaultmem.errors import StorageError
from vaultmem.storage import state
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.saved import Saved
from vaultmem.translation import marked

IN_SECTION = marked("in the system prompt")
AT_TAIL = marked("at the tail")
NOT_DELIVERED = marked("not delivered")


class _Delivery(msgspec.Struct):
    prompt: str = ""


_SAVED = Saved(state.DELIVERY, _Delivery, earlier=state.OLD_HEALTH, is_durable=False)


def last(root: VaultFolder) -> str:
    return _SAVED.read_or_default(root).prompt


def note(root: VaultFolder, channel: str) -> None:
    with suppress(StorageError, OSError), _SAVED.changing(root) as delivery:  # a turn can do without
        delivery.prompt = channel
