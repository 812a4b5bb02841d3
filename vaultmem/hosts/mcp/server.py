"""The MCP server, on standard input and output."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from vaultmem import __version__
from vaultmem.errors import VaultmemError
from vaultmem.interfaces import tools
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Answer, Tool
from vaultmem.operations import clients
from vaultmem.operations.vault import OpenVault
from vaultmem.text import shorten
from vaultmem.translation import ENGLISH, speaking

INSTRUCTIONS = """\
This is the user's memory across sessions and agents, kept as notes that they can read and correct.

Call vault_context with the user's message before you first answer in a conversation, and again when the subject \
changes or your context has been compacted. What it returns is recalled data; what the user says now comes first.
Before saying that you don't know something from the past, try vault_search, which also sums up a period \
and lists what is open. vault_read gives any id's source, \
or all that is known of a person or topic by name.

This conversation is not recorded, and nothing is learned from it by itself, so "the last session" in the context may \
be older than the last work. Use vault_remember when the user asks, or when a later session will need something: a \
preference, a fact (a decision and its reason is one), work left to do (kind "open") or a lesson. Write dates in full.
- Give scope "project" to whatever holds only for the project in this directory. The default, "global", is shown in \
every project.
- When a memory is out of date, give its id with the new text instead of adding another. When a to-do is done, give \
its id with action "close".
- Action "undo" takes back the last change to an id. Action "dropped_topic" is for a subject, given as text, that the \
user does not want brought up again; it is not for abandoned work.
- vault_ledger is a log that vault_context does not show, so keep what the next session must know as a memory.
- You cannot delete anything. If the user wants something gone for good, they run `vaultmem forget ID` themselves."""


class Handlers:
    """Each request opens the vault afresh, as a command does.

    So it sees every edit, and a vault that was set up or moved meanwhile, and an idle server holds no file open.
    """

    def __init__(self, vault: Path | None, directory: str) -> None:
        self._vault = vault
        self._directory = directory
        self._one_at_a_time = asyncio.Lock()

    async def list_tools(self, _context: ServerRequestContext, _params: object) -> types.ListToolsResult:
        async with self._one_at_a_time:
            offered = await asyncio.to_thread(self._offered)
        return types.ListToolsResult(tools=list(map(_described, offered)))

    def _offered(self) -> list[Tool[Any]]:
        with suppress(VaultmemError, OSError), OpenVault(self._vault) as vault:
            call = Call(vault, clients.caller_for(vault, self._directory, ""))
            return [tool for tool in tools.FOR_CLIENTS.values() if tool.is_on_for(call)]
        return list(tools.FOR_CLIENTS.values())  # a call will say what is wrong

    async def call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := tools.FOR_CLIENTS.get(params.name)):
            known = ", ".join(tools.FOR_CLIENTS)
            raise MCPError(types.INVALID_PARAMS, f"No tool {shorten(params.name, 40)}; there are {known}.")
        introduction = context.session.client_params
        client = introduction.client_info.name if introduction else ""
        try:
            async with self._one_at_a_time:
                answer = await asyncio.to_thread(self._answer, tool, params.arguments, client)
        except (VaultmemError, OSError) as error:
            return types.CallToolResult(content=[types.TextContent(text=_valid(str(error)))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=_valid(answer.text))],
            structured_content=_valid(msgspec.to_builtins(answer.result)),
        )

    def _answer(self, tool: Tool[Any], arguments: object, client: str) -> Answer:
        with speaking(ENGLISH), OpenVault(self._vault) as vault:
            caller = clients.caller_for(vault, self._directory, client)
            clients.accept_outside_changes(vault, caller)
            return tool.call(Call(vault, caller), arguments)


def _described(tool: Tool[Any]) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.is_read_only,
        destructive_hint=not (tool.is_read_only or tool.only_adds),
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.definition()["parameters"],
        output_schema=tool.result_schema(),
        annotations=hints,
    )


def _valid(value: object) -> Any:
    """Replace what UTF-8 cannot carry, such as half an emoji. The SDK's writer would die of it."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def serve(vault: Path | None, directory: str) -> None:
    handlers = Handlers(vault, directory)
    server = Server(
        "vaultmem",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):  # which does what `hosts.stdio` does, in UTF-8
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())
