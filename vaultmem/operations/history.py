"""Learning from history. The running plugin does the reading; these say what is to be read."""

from vaultmem.forgetting import execution
from vaultmem.learning.history import plans, runs, undoing
from vaultmem.learning.history.plans import Cost as Cost
from vaultmem.learning.history.undoing import Undone as Undone
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import HistoryProgress


def propose(vault: OpenVault, caller: Caller, *, again: bool = False, session_id: str = "") -> Cost:
    """Plan a run and give its cost. Nothing is read until `start`."""
    caller.require_person()
    store = vault.store
    plan = plans.second_reading(store, session_id) if again else plans.first_reading(store)
    runs.propose(store, plan)
    return plans.cost_of(store, plan)


def start(vault: OpenVault, caller: Caller) -> HistoryProgress | None:
    caller.require_person()
    runs.start(vault.store)
    return runs.progress(vault.store)


def stop(vault: OpenVault, caller: Caller) -> None:
    caller.require_person()
    runs.stop(vault.store)


def undo(vault: OpenVault, caller: Caller) -> Undone:
    caller.require_person()
    execution.follow_other_machines(vault.store, vault.index)  # or this could bring back what they forgot
    return undoing.undo(vault.store)
