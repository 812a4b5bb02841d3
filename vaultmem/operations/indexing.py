"""Keeping the index current at the person's request. It imports little, so that a first index begins at once."""

from collections.abc import Callable

from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.search.index import IndexReport as IndexReport


def update_index(vault: OpenVault, caller: Caller, *, rebuild: bool) -> tuple[IndexReport, dict[str, str]]:
    """Bring the index up to date. Also give what is wrong with each note that was indexed only in part."""
    caller.require_person()
    report = vault.index.rebuild() if rebuild else vault.index.catch_up()
    vault.index.tidy()
    return report, vault.index.problems()


def watch(vault: OpenVault, caller: Caller, report: Callable[[IndexReport], None]) -> None:
    """Keep the index current and the memory folder committed, in the background."""
    from vaultmem.maintenance.git import Committer

    caller.require_person()
    vault.watch(report)
    Committer(vault.store).start()
