"""Translating DSH's session log into the session layer's events."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from vaultmem.interfaces.tools import CONTEXT_NAME, TOOLS
from vaultmem.session import host
from vaultmem.session.host import ANSWER, ASSISTANT, CALL, CONTEXT, REASONING, RESULT, USER, Message
from vaultmem.session.step import Action
from vaultmem.text import digest
from vaultmem.translation import listed, tr

WANTED = (
    "assistant/message",
    "command/run",
    "compaction/summary",
    "request/context",
    "session/title",
    "system/message",
    "tool/ptc-dispatch",
    "tool/result",
    "turn/end",
    "user/message",
    "working-directory/change",
    "workspace-root/change",
)
"""The shim sends the data of these events only."""

_EXIT_CODE = re.compile(r"\[exit code: -?[1-9]\d*\]\s*\Z")
# DSH shows this block of an answer as a card with a button, and not as text.
_ACTION_CARD = re.compile(
    r"\n{0,9}^(?P<fence>`{3,}+)action-card\r?\n(?:.*\n)*?(?P=fence)[ \r]*$", re.MULTILINE
)
HANDOVER_NOTE = "vaultmem-handover"
_OWN_CONTEXT = ("system", "vaultmem", HANDOVER_NOTE)
# The kinds of context that DSH or we send again after a compaction, or that say nothing lasting.
_RESTATED = (
    "action-cards",
    "agent-instructions",
    "cua-activity",
    "model-selection",
    "plugin-reference",
    "runtime-context",
    "skill-catalog",
    "subagent-user-message",
    "system",
    "time-context",
    "todo-reminder",
    "vaultmem",
    "working-directory",
)
# Any plugin may mark its context as a state of things, which it publishes again when the context lacks it.
_RESTATED_FORMS = ("catalog", "snapshot")

Json = dict[str, Any]


def key_of(message_id: str | None) -> str:
    return digest(str(message_id))


def text_of(blocks: list[Json]) -> str:
    if texts := [block["text"] for block in blocks if block.get("type") == "text"]:
        return "\n".join(texts)
    return " ".join(f"({block['type']})" for block in blocks if block.get("type") in ("image", "file"))


def _is_own_tool(name: str) -> bool:
    """Tell whether a tool is ours, offered by the plugin or over MCP."""
    return re.sub(r"^mcp__[\w-]*vaultmem[\w-]*__", "", name) in (*TOOLS, CONTEXT_NAME)


def actions_in(reported: list[Json]) -> tuple[Action, ...]:
    """Translate the calls of tools that are not ours, and their results."""
    call_ids = {each["id"] for each in reported if "name" in each and not _is_own_tool(each["name"])}
    actions = []
    for each in reported:
        if each["id"] in call_ids:
            # A shell's failure is no error to DSH, which appends the exit code instead.
            failed = bool(each.get("isError") or _EXIT_CODE.search(each["text"]))
            actions.append(Action(each["text"], is_result="name" not in each, failed=failed))
    return tuple(actions)


def _is_from_guest(source: Json) -> bool:
    """Tell whether a guest sent a message. A shared link names the sender, and a group chat has its own kind."""
    principal = source.get("principal")
    is_owner = not principal or (isinstance(principal, dict) and principal.get("kind") == "owner")
    return source["kind"] == "im" or not is_owner


def _machine_message(role: str, text: str, time: datetime, key: str, name: str) -> Message:
    """Make a message that nobody spoke. The system prompt counts as our output, since it holds our section."""
    is_own = name in _OWN_CONTEXT if role == CONTEXT else _is_own_tool(name)
    return Message(role, text, time, key, name, is_own)


class Translator:
    """For one session. A result names its call only by id, so the tools' names are remembered."""

    def __init__(self, session: host.Session) -> None:
        self._session = session
        self._tool_names: dict[str, str] = {}
        self._inner_calls: dict[str, dict[str, Message]] = {}
        """Calls made from inside `run_code`, by its id. They have no place in the context but its result's."""
        self._task_key = ""
        """Of the first message that gave this subagent its task."""

    def translate(self, events: list[Json], inherited: int) -> list[host.Event]:
        """Translate the next events. A fork's log starts with `inherited` events of its parent."""
        translated: list[host.Event] = []
        for event in events:
            if directory := event.get("directory"):  # where the shim found the session to be
                translated.append(host.Moved(directory))
            if event.get("hasGuests"):
                translated.append(host.GuestArrived())
            try:
                if event["type"] in WANTED:
                    translated.extend(self._events_in(event, event["seq"] >= inherited))
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                # Passing over it could record what is private. The log keeps it all for a later version.
                raise _unknown_event(event) from error
        return translated

    def _events_in(self, event: Json, is_own: bool) -> Iterator[host.Event]:
        data = event["data"]
        seq = event["seq"]
        time = datetime.fromtimestamp(event["time"] // 1000).astimezone()
        message = data.get("message", data)
        key = key_of(message.get("id"))
        text = text_of(message.get("content", []))
        match event["type"]:
            case "user/message":
                yield from self._input(data, seq, time, is_own)
            case "assistant/message":
                usage = data.get("usage") or {}
                size = usage.get("inputTokens", 0) + usage.get("cacheReadTokens", 0)
                yield host.Said(seq, key, tuple(self._reply(message, text, time, key)), is_own, size)
            case "tool/result" if isinstance(event.get("surfaceOp"), dict):
                yield host.Pruned(seq, key)
            case "tool/result":
                name = self._tool_names.get(message["toolCallId"], "")
                answers = _answers(text, time, key) if name == "ask_user_question" else ()
                inner = self._inner_calls.get(message["toolCallId"], {}).values()
                result = _machine_message(RESULT, text, time, key, name)
                yield host.Said(seq, key, (*inner, result, *answers), is_own)
            case "tool/ptc-dispatch":
                arguments = json.dumps(data.get("arguments"), ensure_ascii=False)
                calls = self._inner_calls.setdefault(data["rootCallId"], {})
                for role, content in ((CALL, arguments), (RESULT, text)):
                    inner_key = digest(data["subCallId"], str(event["time"]), role)
                    calls[inner_key] = _machine_message(role, content, time, inner_key, data["name"])
            case "system/message":
                prompt = (_machine_message(CONTEXT, text, time, key, "system"),) if text else ()
                yield host.Said(seq, key, prompt, is_evidence=False, is_restated=True)
            case "compaction/summary":
                identity = data.get("compactionId") or digest(self._session.id, str(event["time"]))
                positions = tuple(data["shadowedSeqs"])
                yield host.Compacted(identity, text_of(data["summary"]), positions, time, not is_own)
            case "working-directory/change" | "workspace-root/change":
                yield host.Moved(data["cwd"])
            case "session/title" if data["source"]["kind"] in ("user", "provider"):
                yield host.Titled(data["title"])
            case "request/context":
                yield host.Routed(data["provider"], data["model"])
            case "command/run" if data["name"] == "vault":
                if switch := host.switch_in(data.get("args", "")):
                    yield switch
            case "turn/end":
                yield host.TurnEnded()

    def _input(self, message: Json, seq: int, time: datetime, is_own: bool) -> Iterator[host.Event]:
        """Translate a message on the user's side, which only its source tells from the owner's words."""
        key = key_of(message["id"])
        blocks = message["content"]
        text = text_of(blocks)
        source = message["source"]
        kind = source["kind"]
        if _is_from_guest(source):
            yield host.GuestArrived()
            yield host.Said(
                seq, key, (_machine_message(CONTEXT, text, time, key, "guest"),), is_evidence=False
            )
        elif kind == "compact-checkpoint":
            yield host.Checkpoint(seq, key, text_of(blocks[1:-1]))
        elif kind == "user-question-reply":
            yield host.Said(seq, key, _answers(text, time, key), is_own)
        elif kind == "user" and not self._session.is_subagent:
            yield host.Said(seq, key, (Message(USER, text, time, key),), is_own)
        elif kind == "user" or (is_own and self._is_task_from_parent(source, key)):
            if is_own and not self._task_key:
                self._task_key = key
            task = text if kind == "user" else text_of(blocks[1:])  # the first block names the sender
            yield host.Said(seq, key, (_machine_message(CONTEXT, task, time, key, "task"),), is_own)
        elif self._is_report(source):
            yield host.Said(seq, key, (_machine_message(RESULT, text, time, key, host.REPORT),), is_own)
        else:
            context = _machine_message(CONTEXT, text, time, key, kind)
            is_restated = kind in _RESTATED or source.get("form") in _RESTATED_FORMS
            yield host.Said(seq, key, (context,), is_evidence=False, is_restated=is_restated)

    def _is_report(self, source: Json) -> bool:
        """Tell whether a message comes from a subagent or a job that the session left running."""
        if source["kind"] == "agent-message":  # these pass only between a subagent and its parent
            return source.get("senderSessionId") != self._session.parent
        return source["kind"] in ("subagent-settled", "tool-jobs")

    def _is_task_from_parent(self, source: Json, key: str) -> bool:
        if not self._session.is_subagent or source["kind"] != "agent-message":
            return False
        return source.get("senderSessionId") == self._session.parent and self._task_key in ("", key)

    def _reply(self, message: Json, text: str, time: datetime, key: str) -> Iterator[Message]:
        thoughts = [block["text"] for block in message["content"] if block.get("type") == "reasoning"]
        if reasoning := "\n".join(thoughts):
            yield _machine_message(CONTEXT, reasoning, time, digest(key, "reasoning"), REASONING)
        if spoken := _ACTION_CARD.sub("", text):
            yield Message(ASSISTANT, spoken, time, key)
        for index, block in enumerate(message["content"]):
            if block.get("type") == "tool-call":
                self._tool_names[block["id"]] = block["name"]
                arguments = _readable(block["arguments"])
                yield Message(CALL, arguments, time, digest(key, str(index)), block["name"])


def _unknown_event(event: Json) -> host.HostError:
    return host.HostError(
        tr(
            "DSH's log has a {type} event with the fields {fields}, which vaultmem does not know. "
            "Update vaultmem, and it catches up.",
            type=event.get("type"),
            fields=listed(event.get("data") or ()) or tr("none"),
        )
    )


def _readable(arguments: str) -> str:
    """Spell out each `\\uXXXX`, so that Chinese arguments can be read, searched and forgotten."""
    try:
        return json.dumps(json.loads(arguments), ensure_ascii=False) if "\\u" in arguments else arguments
    except ValueError:
        return arguments


def _answers(reply: str, time: datetime, key: str) -> tuple[Message, ...]:
    """Give what the person chose or typed when asked. The rest of the reply repeats the model's own words."""
    try:
        answers = json.loads(reply)["answers"]
        given = [said for each in answers for said in [*each.get("selected", ()), each.get("custom")]]
        text = "\n".join(filter(None, given))
    except (ValueError, KeyError, TypeError, AttributeError):
        return ()
    return (_machine_message(CONTEXT, text, time, digest(key, ANSWER), ANSWER),) if text else ()
