"""The hooks as they are written in a program's configuration.

Codex asks the person to trust an entry anew whenever it changes, so change them only with good reason.
"""

import re
import shlex
from collections.abc import Sequence
from typing import Any

CLAUDE = "claude"
CODEX = "codex"
AGENTS = (CLAUDE, CODEX)

SERVER = "vaultmem"
TOOL = "hook"

START_SECONDS = 20
END_SECONDS = 3  # the most that Codex allows
STEP_SECONDS = 10

Json = dict[str, Any]

_COMMON_FIELDS = ("session_id", "transcript_path", "cwd")
_CALL_FIELDS = ("tool_name", "tool_input")
# `PreToolUse` adds no text, since the model would see it only with the result anyway. It tells the server
# whose call of our own tools comes next, which Codex says in the call itself.
# Codex fails a hook that names a field which the event lacks, as `agent_id` outside a subagent.
_FIELDS = {
    CLAUDE: {
        "UserPromptSubmit": ("agent_id", "prompt"),
        "PreToolUse": ("agent_id", "tool_use_id"),
        "PostToolUse": ("agent_id", *_CALL_FIELDS, "tool_response"),
        "PostToolUseFailure": ("agent_id", *_CALL_FIELDS, "error"),
        "SubagentStart": ("agent_id",),
        "Stop": (),
    },
    CODEX: {
        "UserPromptSubmit": ("prompt",),
        "PostToolUse": (*_CALL_FIELDS, "tool_response"),
        "SubagentStart": ("agent_id",),
        "Stop": (),
    },
}
_MATCHERS = {"PreToolUse": {"matcher": f"mcp__{SERVER}__.*"}}
_PLAIN_WORD = re.compile(r"[\w.:\\/~-]+")


def hook_entries(agent: str, command: Sequence[str]) -> Json:
    """Give the value of "hooks" in the program's file. `command` starts vaultmem on the right vault.

    A session's start and end run a command, since the MCP server is not there yet, or no longer.
    """
    started = _command_hook(agent, [*command, "hook", "--agent", agent])
    hooks = {"SessionStart": {**started, "timeout": START_SECONDS}}
    for event, fields in _FIELDS[agent].items():
        hooks[event] = _server_hook(event, fields)
    hooks["SessionEnd"] = {**started, "timeout": END_SECONDS}
    return {event: [{**_MATCHERS.get(event, {}), "hooks": [hook]}] for event, hook in hooks.items()}


def _server_hook(event: str, fields: Sequence[str]) -> Json:
    placeholders = {name: "${" + name + "}" for name in (*_COMMON_FIELDS, *fields)}
    return {
        "type": "mcp_tool",
        "server": SERVER,
        "tool": TOOL,
        "input": {"hook_event_name": event, **placeholders},
        "timeout": STEP_SECONDS,
    }


def _command_hook(agent: str, words: Sequence[str]) -> Json:
    if agent == CLAUDE:  # with `args` it uses no shell
        return {"type": "command", "command": words[0], "args": list(words[1:])}
    return {"type": "command", "command": shlex.join(words), "commandWindows": _for_windows(words)}


def _for_windows(words: Sequence[str]) -> str:
    """Write a command for PowerShell. If it needs no quotes, `cmd` can run it too."""
    if all(map(_PLAIN_WORD.fullmatch, words)):
        return " ".join(words)
    quoted = ["'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words]
    return " ".join(["&", *quoted])
