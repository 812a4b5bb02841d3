"""The error family. Each message is a sentence that can be shown to a person as it is."""


class VaultmemError(Exception):
    """Base of every error that vaultmem raises on purpose."""


class InputError(VaultmemError, ValueError):
    """A query, id, value or file was not acceptable. Nothing was written."""


class StaleSaveError(InputError):
    """What a save would replace is no longer what its author saw. `now` has the present values by name."""

    def __init__(self, message: str, now: dict[str, object]) -> None:
        super().__init__(message)
        self.now = now


class NotFoundError(VaultmemError, LookupError):
    """An id gives no record. The message says why: never issued, deleted, forgotten or rolled back."""


class StorageError(VaultmemError):
    """The vault cannot be read or written as asked. Nothing was left half-written."""
