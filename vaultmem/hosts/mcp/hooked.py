"""The server beside an agent's hooks, which tell it the session that a tool is called from."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from vaultmem.errors import InputError, VaultmemError
from vaultmem.hosts.hooks import events
from vaultmem.hosts.hooks.logs import read_log
from vaultmem.hosts.hooks.serving import HookServer
from vaultmem.hosts.mcp.protocol import Client, Json
from vaultmem.memory.caller import Caller
from vaultmem.operations import clients
from vaultmem.operations.reading import last_user_message
from vaultmem.operations.vault import OpenVault
from vaultmem.session.hooked import HookedSession

READ_ONLY = "A subagent can read the memory, but not write to it. Put what is worth keeping in your report."
SWITCHED_OFF = "The memory is switched off for subagents."


class Hooks:
    def __init__(self, vault: OpenVault, agent: str) -> None:
        self._vault = vault
        self._agent = agent
        self._server = HookServer(vault, agent)
        self._last: dict[str, events.Event] = {}
        """Each conversation's last event, with the user's last message as its prompt. Codex's share a server."""
        self._latest_session = ""
        self._subagent_calls: dict[str, events.Event] = {}
        """The calls that Claude Code has announced for its subagents, by their ids."""

    def serve(self, arguments: Json) -> str:
        with suppress(msgspec.ValidationError):  # the hook server reports it
            self._follow(events.parse(arguments))
        return self._server.serve(arguments)

    def _follow(self, event: events.Event) -> None:
        last = self._last.get(event.session_id)
        prompt = last.prompt if last and event.name != "UserPromptSubmit" else event.prompt
        event = msgspec.structs.replace(event, prompt=prompt, tool_input="", tool_response="")
        self._last[event.subagent_id or event.session_id] = event
        if not event.subagent_id:
            self._latest_session = event.session_id
        elif event.tool_use_id:
            self._subagent_calls[event.tool_use_id] = event

    def _event_before(self, call: Json) -> events.Event | None:
        """Give the last event of the conversation that makes a call, by what the program says of the call."""
        if announced := self._subagent_calls.pop(str(call.get("claudecode/toolUseId")), None):
            return announced
        return self._last.get(str(call.get("threadId") or self._latest_session))

    def caller(self, client: Client) -> Caller | None:
        """Describe the client as the session that calls, if that has had a hook."""
        event, vault = self._event_before(client.meta), self._vault
        if not event:
            return None
        if event.subagent_id:
            return self._subagent(event, client.name)
        session = HookedSession(vault, self._agent, event.session, event.transcript_path, read_log)
        session.directory = event.cwd
        with suppress(VaultmemError, OSError):  # then there is no message to cite
            session.catch_up()
        caller = clients.caller_for(vault, session.filed_under(event.cwd), client.name)
        caller = replace(caller, write_refusal=caller.write_refusal or session.caller.write_refusal)
        in_session = replace(caller, session=session.session_id)
        # The program's log may lag, and a write must not cite the message before.
        message = last_user_message(vault, in_session)
        is_current = message and message.text.split() == vault.store.clean(event.prompt).split()
        return in_session if is_current else caller

    def _subagent(self, event: events.Event, name: str) -> Caller:
        session = HookedSession(self._vault, self._agent, event.session, "", read_log)
        if not session.is_served:
            raise InputError(SWITCHED_OFF)
        caller = clients.caller_for(self._vault, session.filed_under(event.cwd), name)
        return replace(caller, write_refusal=READ_ONLY)

    def close(self) -> None:
        self._server.close()
