"""The tools that the model is offered."""

from typing import Any

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools import archive, companion, memories, search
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
FOR_CLIENTS = {tool.name: tool for tool in (search.SEARCH, search.READ, memories.REMEMBER, memories.LEDGER)}
"""Those that other agents are offered too. The rest need a live session."""
CONTEXT_NAME = "vault_context"
"""The tool that only the MCP server has."""


def definitions() -> list[dict[str, Any]]:
    """Give the definitions that a host sends with every request."""
    return [tool.definition(is_short=True) for tool in TOOLS.values()]


def _allowed(vault: OpenVault, scope: str, live: LiveSession | None) -> list[str]:
    """List the names of the tools that a session may call."""
    if live and not live.is_served:
        return []
    if live and live.is_only_briefed:
        return [search.SEARCH.name, search.READ.name]
    # By where it started, so that the tools on offer do not change in mid-session.
    is_recorded = not live or live.is_recorded_in(live.session.directory)
    usable = (tool for tool in TOOLS.values() if is_recorded or not tool.needs_recording)
    return [tool.name for tool in usable if tool.is_on(settings.current(vault, OWNER), scope)]


def offered(vault: OpenVault, scope: str, live: LiveSession | None = None) -> list[str]:
    """List the names of the tools that a session is offered: those that it may call and has a use for."""
    return [name for name in _allowed(vault, scope, live) if not live or TOOLS[name].is_needed(live)]


def run(call: Call, name: str, arguments: object) -> str:
    if name not in _allowed(call.vault, call.caller.scope, call.live):
        raise InputError(f"{name} is switched off in this session.")
    return TOOLS[name].call(call, arguments).text
