"""The tools that the model is offered."""

from typing import Any

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools import archive, companion, context, memories, search
from vaultmem.memory.caller import OWNER
from vaultmem.operations import settings
from vaultmem.operations.vault import OpenVault
from vaultmem.session.live import LiveSession

TOOLS = {
    tool.name: tool
    for tool in (
        search.SEARCH,
        search.READ,
        memories.REMEMBER,
        memories.LEDGER,
        archive.ARCHIVE,
        companion.PROFILE,
        companion.CHECK,
        companion.PROGRESS,
        search.STATUS,
    )
}
FOR_CLIENTS = {
    tool.name: tool
    for tool in (context.CONTEXT, search.SEARCH, search.READ, memories.REMEMBER, memories.LEDGER)
}
"""The tools that other agents are offered. The rest need a live session."""


def definitions() -> list[dict[str, Any]]:
    return [tool.definition() for tool in TOOLS.values()]


def offered(vault: OpenVault, scope: str, live: LiveSession | None = None) -> list[str]:
    """List the names of the tools that a session is offered."""
    if live and not live.is_served:
        return []
    # By where it started, so that the tools on offer do not change in mid-session.
    is_recorded = not live or live.is_recorded_in(live.session.directory)
    usable = (tool for tool in TOOLS.values() if is_recorded or not tool.needs_recording)
    return [tool.name for tool in usable if tool.is_on(settings.current(vault, OWNER), scope)]


def run(call: Call, name: str, arguments: object) -> str:
    if name not in offered(call.vault, call.caller.scope, call.live):
        raise InputError(f"{name} is switched off in this session.")
    return TOOLS[name].call(call, arguments).text
