"""Translating Codex's transcript.

Its events are read, and not what the model saw, which holds the program's context in the person's name.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path

from vaultmem.hosts.hooks.logs.lines import Json, Line, lines_of
from vaultmem.hosts.hooks.logs.translator import Translator, text_of, time_of
from vaultmem.session import host
from vaultmem.session.host import ASSISTANT, Message
from vaultmem.text import digest

_FOLDERS = ("sessions", "archived_sessions")
_SHELL_FLAGS = ("-lc", "-c", "-Command", "/c")


def _description_of(transcript: Path) -> Json:
    """Give what the first line that can be read says of the session."""
    match next((line.data for line in lines_of(transcript) if line.data), None):
        case {"type": "session_meta", "payload": dict(payload)}:
            return payload
    return {}


def _is_subagent(description: Json) -> bool:
    source = description.get("source")
    return bool(description.get("parent_thread_id")) or (isinstance(source, dict) and "subagent" in source)


def _tool_use_in(item: Json) -> tuple[str, object, str] | None:
    """Give a finished tool's name, arguments and output."""
    match item:
        case {"type": "CommandExecution", "command": command}:
            return "exec_command", {"cmd": _command_line(command)}, item.get("aggregated_output") or ""
        case {"type": "McpToolCall", "server": server, "tool": tool}:
            output = text_of((item.get("result") or {}).get("content"))
            error = (item.get("error") or {}).get("message", "")
            return f"mcp__{server}__{tool}", item.get("arguments"), output or error
        case {"type": "FileChange", "changes": changes}:
            return "apply_patch", changes, (item.get("stdout") or "") + (item.get("stderr") or "")
        case {"type": "WebSearch", "query": query}:
            return "web_search", {"query": query}, ""
    return None


def _command_line(command: str | list[str]) -> str:
    """Give a command as the model wrote it, without the shell that ran it."""
    match command:
        case str():
            return command
        case [_, *_, flag, script] if flag in _SHELL_FLAGS:
            return script
    return " ".join(command)


def _with_outcome(output: str, item: Json) -> str:
    if code := item.get("exit_code"):
        return f"{output}\n[exit code: {code}]"
    if (status := item.get("status")) in ("failed", "declined"):
        return f"{output}\n[{status}]"
    return output or "[done]"


class CodexTranslator(Translator):
    def __init__(self, transcript: Path, start: int) -> None:
        super().__init__(transcript, start)
        description = _description_of(transcript)
        self._is_subagent = _is_subagent(description)
        self._has_items = description.get("history_mode") == "paginated"
        """Older versions wrote no event for a tool."""

    @staticmethod
    def home() -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")

    @staticmethod
    def stored_in(home: Path) -> list[Path]:
        return sorted(path for folder in _FOLDERS for path in (home / folder).rglob("rollout-*.jsonl"))

    @staticmethod
    def session_of(transcript: Path) -> host.Session | None:
        match description := _description_of(transcript):
            case {"id": str(session_id), "cwd": str(directory)} if directory:
                return host.Session(session_id, directory, is_subagent=_is_subagent(description))
        return None

    def _events_in(self, line: Line) -> Iterator[host.Event]:
        if self._is_subagent:  # its task would be taken for the person's words
            return
        data = line.data
        payload = data["payload"]
        match data["type"], payload.get("type"):
            case "session_meta", _ if payload.get("forked_from_id"):
                yield from self._inherited(line)
                yield from self._move(payload["cwd"])
            case "session_meta" | "turn_context", _:
                yield from self._move(payload["cwd"])
            case "compacted", _:
                yield from self._compaction(line, _key_of(data), payload.get("message") or "")
            case "event_msg", "task_complete" | "turn_aborted":
                yield host.TurnEnded()
            case "event_msg", "item_completed":
                yield from self._item(line, payload["item"])
            case "event_msg" | "response_item", _ if not self._has_items:
                yield from self._older_line(line, payload)

    def _inherited(self, line: Line) -> Iterator[host.Event]:
        """Carry over what was off the record where this fork began. A fork has no copy of the switches."""
        switches = self._switches_before(line.data["timestamp"], line.data["payload"]["forked_from_id"])
        if False in switches:
            yield host.Switched(is_on=False)
            # It stands for the parent's messages, so that a summary of them is known to be private.
            yield host.Said(line.start, _key_of(line.data), (), is_evidence=False)
            yield host.TurnEnded()
            yield host.Switched(switches[-1])

    def _switches_before(self, time: str, session_id: str) -> list[bool]:
        """List how another session had been switched by a time. Nothing if its transcript is gone."""
        above = self._transcript.parents
        home = next((each.parent for each in above if each.name in _FOLDERS), self.home())
        stored = [*self._transcript.parent.glob("*.jsonl"), *self.stored_in(home)]
        other = next((path for path in stored if path.stem.endswith(f"-{session_id}")), None)
        if not other:
            return []
        translator = CodexTranslator(other, 0)
        earlier = takewhile(lambda line: str(line.data.get("timestamp", "")) < time, lines_of(other))
        events = chain.from_iterable(map(translator.translate, earlier))
        return [event.is_on for event in events if isinstance(event, host.Switched)]

    def _item(self, line: Line, item: Json) -> Iterator[host.Event]:
        key = _key_of(line.data, item["id"])
        if item["type"] == "UserMessage":
            yield from self._typed(line, key, text_of(item["content"]))
        elif item["type"] in ("AgentMessage", "Plan"):
            yield from self._reply(line, key, text_of(item.get("content") or item["text"]))
        elif used := _tool_use_in(item):
            name, arguments, output = used
            time = time_of(line.data)
            call = self._call(item["id"], name, arguments, time, key)
            result = self._result(item["id"], _with_outcome(output, item), time, key)
            yield host.Said(line.start, key, (call, result))

    def _older_line(self, line: Line, payload: Json) -> Iterator[host.Event]:
        time = time_of(line.data)
        key = _key_of(line.data, payload["type"], payload.get("message", ""))
        match payload["type"]:
            case "user_message":
                yield from self._typed(line, key, payload["message"])
            case "agent_message":
                yield from self._reply(line, key, payload["message"])
            case "function_call" | "custom_tool_call":
                namespace = payload.get("namespace")
                name = f"{namespace.rstrip('_')}__{payload['name']}" if namespace else payload["name"]
                arguments = payload.get("arguments") or payload.get("input", "")
                with suppress(ValueError):
                    arguments = json.loads(arguments)  # so that no Chinese stays escaped
                yield host.Said(
                    line.start, key, (self._call(payload["call_id"], name, arguments, time, key),)
                )
            case "function_call_output" | "custom_tool_call_output":
                result = self._result(payload["call_id"], text_of(payload["output"]), time, key)
                yield host.Said(line.start, key, (result,))

    def _reply(self, line: Line, key: str, text: str) -> Iterator[host.Event]:
        if text.strip():
            yield host.Said(line.start, key, (Message(ASSISTANT, text, time_of(line.data), key),))


def _key_of(data: Json, *details: str) -> str:
    """Make a line's key. An item's id is not enough, since some providers number each answer from one."""
    return digest(data["timestamp"], *details)
