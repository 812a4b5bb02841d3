"""Telling the person of an error that nobody foresaw."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from vaultmem.errors import StorageError, VaultmemError
from vaultmem.translation import reason_for, tr

log = logging.getLogger("vaultmem")


def apology() -> str:
    return tr(
        "Something went wrong inside vaultmem, so that may not have been done. "
        "If it happens again, run vaultmem doctor in a terminal."
    )


@contextmanager
def in_plain_words(request: str) -> Iterator[None]:
    """Log any error of the block that is not one of ours, and raise one that can be shown in its place."""
    try:
        yield
    except VaultmemError:
        raise
    except OSError as error:
        log.exception("%s failed", request)
        raise StorageError(tr("A file cannot be used ({reason}).", reason=reason_for(error))) from error
    except Exception as error:
        log.exception("%s failed", request)
        raise VaultmemError(apology()) from error
