"""Refusing a save that was made from an old value."""

from vaultmem.errors import StaleSaveError
from vaultmem.translation import tr


def changed_meanwhile(label: str, now: dict[str, object]) -> StaleSaveError:
    """Give the error for a setting, a field or a memory that no longer has the value that the person saw."""
    message = tr("“{label}” was changed elsewhere meanwhile, so nothing was saved.", label=label)
    return StaleSaveError(message, now)
