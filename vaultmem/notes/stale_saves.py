"""Refusing a save that was made from an old value."""

from vaultmem.errors import InputError
from vaultmem.translation import tr


def changed_meanwhile(label: str) -> InputError:
    """Give the error for a setting or a field that no longer has the value that the person saw."""
    return InputError(tr("“{label}” was changed elsewhere meanwhile, so nothing was saved.", label=label))
