"""The server beside an agent's hooks, which tell it the session that a tool is called from."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.hosts.hooks import events
from vaultmem.hosts.hooks.logs import read_log
from vaultmem.hosts.hooks.serving import HookServer
from vaultmem.hosts.mcp.protocol import Json
from vaultmem.memory.caller import Caller
from vaultmem.operations import clients
from vaultmem.operations.reading import last_user_message
from vaultmem.operations.vault import OpenVault
from vaultmem.session.hooked import HookedSession


class Hooks:
    def __init__(self, vault: OpenVault, agent: str) -> None:
        self._vault = vault
        self._agent = agent
        self._server = HookServer(vault, agent)
        self._last: events.Event | None = None
        """The main agent's last event, with the user's last message as its prompt."""

    def serve(self, arguments: Json) -> str:
        with suppress(msgspec.ValidationError):  # the hook server reports it
            self._follow(events.parse(arguments))
        return self._server.serve(arguments)

    def _follow(self, event: events.Event) -> None:
        if event.subagent_id:
            return
        if self._last and self._last.session_id == event.session_id and event.name != "UserPromptSubmit":
            event = msgspec.structs.replace(event, prompt=self._last.prompt)
        self._last = event

    def caller(self, name: str) -> Caller | None:
        """Describe the client as the session of the last hook, if there has been one."""
        event, vault = self._last, self._vault
        if not event:
            return None
        session = HookedSession(vault, self._agent, event.session, event.transcript_path, read_log)
        session.directory = event.cwd
        with suppress(VaultmemError, OSError):  # then there is no message to cite
            session.catch_up()
        caller = clients.caller_for(vault, session.filed_under(event.cwd), name)
        caller = replace(caller, write_refusal=caller.write_refusal or session.caller.write_refusal)
        in_session = replace(caller, session=session.session_id)
        # The program's log may lag, and a write must not cite the message before.
        message = last_user_message(vault, in_session)
        is_current = message and message.text.split() == vault.store.clean(event.prompt).split()
        return in_session if is_current else caller

    def close(self) -> None:
        self._server.close()
