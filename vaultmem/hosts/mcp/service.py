"""What the server offers: the tools and the hooks, on one watched vault."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.hosts.mcp.context import Context
from vaultmem.hosts.mcp.project import working_directory
from vaultmem.hosts.mcp.protocol import HOOK, INVALID_PARAMS, Client, Json, ProtocolError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools import FOR_CLIENTS, memories
from vaultmem.interfaces.tools.tool import Answer, Tool
from vaultmem.memory.caller import OWNER, Caller
from vaultmem.operations import clients, settings
from vaultmem.operations.vault import OpenVault, present_place
from vaultmem.session.operations import warm_up
from vaultmem.settings import Settings
from vaultmem.text import shorten
from vaultmem.translation import ENGLISH, speaking

if TYPE_CHECKING:
    from vaultmem.hosts.mcp.hooked import Hooks

WATCHER_SECONDS = 0.03
"""How long a tool waits, so that the watcher has reported an edit made just before the call."""

log = logging.getLogger("vaultmem")


class VaultService:
    def __init__(self, vault: Path | None, directory: str, agent: str) -> None:
        """`directory` is the one that the person named, if any. With an `agent`, its hooks are answered."""
        self._place = vault
        self._directory = directory
        self._agent = agent
        self._context = Context().tool
        self._tools: dict[str, Tool[Any]] = {self._context.name: self._context, **FOR_CLIENTS}
        self._opening = threading.RLock()
        self._vault: OpenVault | None = None
        self._hooks: Hooks | None = None

    def _chosen_place(self) -> Path | None:
        if self._agent and self._place:
            self._place = present_place(self._place)
        return self._place

    def _opened(self) -> OpenVault:
        """Give the open vault. Open it anew if it has been set up, moved or replaced by another."""
        with self._opening:
            place = self._chosen_place()
            if self._vault and not clients.is_still_chosen(self._vault, place):
                self.close()
            if not self._vault:
                self._vault = OpenVault(place)
                _ = self._vault.store  # after which threads may share it
            return self._vault

    def _watched(self) -> OpenVault:
        with self._opening:
            vault = self._opened()
            vault.watch()
            return vault

    def _hook_server(self) -> "Hooks":
        from vaultmem.hosts.mcp.hooked import Hooks  # the list of tools does without it

        with self._opening:
            vault = self._watched()
            self._hooks = self._hooks or Hooks(vault, self._agent)
            return self._hooks

    def warm_up(self) -> None:
        """Do what the first call would wait for, while the user is still typing."""
        with suppress(VaultmemError, OSError):  # a call will say what is wrong
            vault = self._watched()
            if self._agent:
                self._hook_server()
            warm_up(vault, self._directory or working_directory([]))

    def close(self) -> None:
        with self._opening:
            hooks, self._hooks = self._hooks, None
            vault, self._vault = self._vault, None
            with suppress(VaultmemError, OSError):  # the vault may be gone
                if hooks:
                    hooks.close()
            with suppress(VaultmemError, OSError):
                if vault:
                    vault.close()

    def list_tools(self) -> list[Json]:
        offered = [tool for tool in self._tools.values() if not (self._agent and tool is self._context)]
        with suppress(VaultmemError, OSError):  # a call will say what is wrong
            in_force = self._settings()
            offered = [tool for tool in offered if tool.is_on(in_force, OWNER.scope)]
        return list(map(_described, offered))

    def _settings(self) -> Settings:
        """Give the settings. Codex waits only a second for the tools, so at first the notes stay unopened."""
        if not self._vault:
            with OpenVault(self._chosen_place()) as unopened:
                if written := clients.written_settings(unopened):
                    return written
        vault = self._current() if self._vault else self._opened()
        return settings.current(vault, clients.caller_for(vault, "", ""))

    def call_tool(self, name: str, arguments: Json, client: Client) -> Json:
        if self._agent and name == HOOK:
            return _text(self._serve_hook(arguments))
        if name not in self._tools:
            known = ", ".join(self._tools)
            raise ProtocolError(INVALID_PARAMS, f"No tool {shorten(name, 40)}; there are {known}.")
        try:
            with speaking(ENGLISH):
                answer = self._answer(self._tools[name], arguments, client)
        except (VaultmemError, OSError) as error:
            return _text(str(error)) | {"isError": True}
        return _text(answer.text) | {"structuredContent": msgspec.to_builtins(answer.result)}

    def _serve_hook(self, arguments: Json) -> str:
        try:
            return self._hook_server().serve(arguments)
        except (VaultmemError, OSError) as error:
            log.warning("A hook was not served: %s", error)
        except Exception:  # whatever goes wrong, the user's message goes ahead
            log.exception("A hook failed")
        return ""

    def _current(self) -> OpenVault:
        vault = self._watched()
        vault.root.check_watcher()
        time.sleep(WATCHER_SECONDS)
        return vault

    def _answer(self, tool: Tool[Any], arguments: Json, client: Client) -> Answer:
        vault = self._current()
        caller = self._caller(vault, client)
        clients.accept_outside_changes(vault, caller)
        if _writes_to_project(tool, arguments):
            clients.require_project(caller)
        return tool.call(Call(vault, caller), arguments)

    def _caller(self, vault: OpenVault, client: Client) -> Caller:
        if self._hooks and (caller := self._hooks.caller(client)):
            return caller
        return clients.caller_for(vault, self._directory or working_directory(client.roots), client.name)


def _writes_to_project(tool: Tool[Any], arguments: Json) -> bool:
    if tool is memories.LEDGER:
        return bool(arguments.get("text")) and not arguments.get("follows")
    return tool is memories.REMEMBER and arguments.get("scope") == "project" and not arguments.get("id")


def _text(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": False}


def _described(tool: Tool[Any]) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.definition()["parameters"],
        "outputSchema": tool.result_schema(),
        "annotations": {
            "readOnlyHint": tool.is_read_only,
            "destructiveHint": not (tool.is_read_only or tool.only_adds),
            "openWorldHint": False,
        },
    }
