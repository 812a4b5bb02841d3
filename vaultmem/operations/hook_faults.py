"""The last fault of each agent's hooks, for `doctor`. A hook itself never fails.

It is kept outside any vault's folder, since the fault may be that there is no vault. So it holds the kind
of error and not its words, which may quote a conversation. Those are in the vault's log.
"""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.storage import home, state


class Fault(NamedTuple):
    time: str
    event: str
    """Empty if the hook failed before it knew."""
    kind: str


def note(agent: str, event: str, error: BaseException) -> None:
    time = datetime.now().astimezone().isoformat(" ", "minutes")
    _keep(agent, Fault(time, event, type(error).__name__))


def note_success(agent: str, event: str) -> None:
    """Drop the last fault, if what failed then has worked now."""
    fault = last(agent)
    if fault and fault.event in ("", event):
        _keep(agent, None)


def last(agent: str) -> Fault | None:
    with suppress(VaultmemError, OSError, KeyError, TypeError):
        return Fault(*home.read_state(state.HOOK_FAULTS.in_folder(home.folder()))[agent])
    return None


def _keep(agent: str, fault: Fault | None) -> None:
    file = state.HOOK_FAULTS.in_folder(home.folder())
    with suppress(VaultmemError, OSError):
        home.write_state(file, home.read_state(file) | {agent: fault})
