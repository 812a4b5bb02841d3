"""What a program tells a hook, as a session and a step, and the answer that it expects."""

import json
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from vaultmem.hosts.hooks.entries import CLAUDE, CODEX
from vaultmem.session.host import Session
from vaultmem.session.step import Action, Limit, Step

# Past 10,000, Claude Code gives the model a preview, and Codex cuts out the middle.
LIMITS = {CLAUDE: Limit(9_900), CODEX: Limit(9_900, is_in_bytes=True)}

_OWN_TOOL = re.compile(r"mcp__[\w-]*vaultmem")
_CODEX_LOG = re.compile(r"rollout-.*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")


class Event(msgspec.Struct, frozen=True):
    name: str = msgspec.field(name="hook_event_name")
    session_id: str
    cwd: str
    transcript_path: str = ""
    agent_id: str = ""
    source: str = ""
    prompt: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = ""
    tool_response: Any = ""
    error: str = ""

    @property
    def subagent_id(self) -> str:
        """Name the subagent, if it is one. Codex can tell our server only that its log is not the session's."""
        own_log = _CODEX_LOG.fullmatch(PureWindowsPath(self.transcript_path).name)
        if self.agent_id or not own_log or own_log[1] == self.session_id:
            return self.agent_id
        return own_log[1]

    @property
    def session(self) -> Session:
        if self.subagent_id:
            own_id = f"{self.session_id}/{self.subagent_id}"
            return Session(own_id, self.cwd, is_subagent=True, parent=self.session_id)
        return Session(self.session_id, self.cwd)

    def step(self, agent: str) -> Step | None:
        """Give the step that follows this event, or None if nothing may be added to it."""
        limit = LIMITS[agent]
        if self.name in ("SessionStart", "SubagentStart", "UserPromptSubmit"):
            return Step(opens_turn=True, said=self.prompt, limit=limit)
        if self.name not in ("PostToolUse", "PostToolUseFailure") or _OWN_TOOL.match(self.tool_name):
            return None
        call = Action(_as_text(self.tool_input))
        result = Action(self.error or _output(self.tool_response), is_result=True, failed=bool(self.error))
        return Step(actions=(call, result), limit=limit)


def parse(arguments: Mapping[str, object]) -> Event:
    """Read a hook's input. Both programs have their ways of saying that a field is missing."""
    present = {name: value for name, value in arguments.items() if value not in (None, "")}
    return msgspec.convert(present, Event)


def answer(event: Event, context: str, notice: str = "") -> str:
    """Word text for the model and a notice for the person. It is ASCII, which any console's encoding keeps."""
    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    if notice:
        output["systemMessage"] = notice
    return json.dumps(output) if output else ""


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _output(response: object) -> str:
    """Give what a tool printed. Claude Code wraps it in an object, and hands our server that as JSON."""
    if isinstance(response, str):
        try:
            parsed = json.loads(response)
        except (ValueError, RecursionError):
            return response
        if not isinstance(parsed, dict | list):
            return response
        response = parsed
    if isinstance(response, dict):
        response = list(response.values())
    if isinstance(response, list):
        return "\n".join(_output(part) for part in response if isinstance(part, str | dict | list))
    return ""
