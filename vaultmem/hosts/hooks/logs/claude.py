"""Translating Claude Code's transcript."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vaultmem.hosts.hooks.logs.claude_forks import Copies
from vaultmem.hosts.hooks.logs.lines import Json, Line, lines_of
from vaultmem.hosts.hooks.logs.translator import Translator, switch_in, text_of, time_of
from vaultmem.session import host
from vaultmem.session.host import ANSWER, ASSISTANT, CONTEXT, RESULT, Message
from vaultmem.text import digest

# The program writes these in the person's name.
_NOT_TYPED = re.compile(
    r"\s*<(local-command-\w+|bash-(?:input|stdout|stderr)|system-reminder|ide_\w+|user-prompt-submit-hook)>"
    r".*?</\1>\s*",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_FROM_AGENTS = ("<task-notification>", "<teammate-message ")
_INTERRUPTED = "[Request interrupted by user"


def _typed_in(content: object) -> str:
    """Give a user message's text, without what the program put before the person's words or beside them."""
    if not isinstance(content, list):
        return _after_context(text_of(content))
    blocks = [{"text": _after_context(block["text"])} if "text" in block else block for block in content]
    return text_of([block for block in blocks if block.get("text") != ""])


def _after_context(text: str) -> str:
    while context := _NOT_TYPED.match(text):
        text = text[context.end() :]
    return text


class ClaudeTranslator(Translator):
    def __init__(self, transcript: Path, start: int) -> None:
        super().__init__(transcript, start)
        self._copies = Copies(self._transcript, start)

    @staticmethod
    def home() -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")

    @staticmethod
    def stored_in(home: Path) -> list[Path]:
        return sorted(home.glob("projects/*/*.jsonl"))

    @staticmethod
    def session_of(transcript: Path) -> host.Session | None:
        for line in lines_of(transcript):
            directory = line.data.get("cwd")
            if directory and isinstance(directory, str):
                return host.Session(
                    transcript.stem, directory, is_subagent=bool(line.data.get("isSidechain"))
                )
        return None

    def _events_in(self, line: Line) -> Iterator[host.Event]:
        data = line.data
        if "uuid" not in data or data.get("isSidechain"):
            return
        yield from self._move(data.get("cwd"))
        for event in self._conversation_in(line, digest(data["uuid"])):
            if isinstance(event, host.Said) and self._copies.has(data):
                # It keeps its place, so that a summary of something private is known to be private.
                yield replace(event, messages=(), is_evidence=False)
            else:
                yield event

    def _conversation_in(self, line: Line, key: str) -> Iterator[host.Event]:
        data = line.data
        match data:
            case {"type": "user", "isCompactSummary": True}:
                summary = text_of(data["message"]["content"])
                yield from self._compaction(line, key, summary, is_inherited=self._copies.has(data))
            case {"isMeta": True}:
                pass
            case {"type": "user", "message": {"content": [*blocks]}} if any(map(_is_result, blocks)):
                yield host.Said(line.start, key, tuple(self._results(data, blocks, key)))
            case {"type": "user", "message": {"content": content}}:
                yield from self._input(line, key, _typed_in(content), data)
            case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
                yield from self._input(line, key, _typed_in(content), queued)
            case {"type": "assistant", "message": message}:
                yield from self._reply(line, key, message)
            case {"type": "system", "subtype": "local_command", "content": str(content)}:
                yield from self._command(line, key, content)
            case {"type": "system", "subtype": "stop_hook_summary" | "turn_duration"}:
                yield host.TurnEnded()

    def _input(self, line: Line, key: str, text: str, details: Json) -> Iterator[host.Event]:
        """Translate a message on the user's side, which a background task or another agent may have sent too."""
        is_human = (details.get("origin") or {}).get("kind", "human") == "human"
        if details.get("isMeta"):
            return
        if not is_human or text.startswith(_FROM_AGENTS):
            yield host.Said(line.start, key, (Message(RESULT, text, time_of(line.data), key, host.REPORT),))
        elif text.startswith(_INTERRUPTED):
            yield host.TurnEnded()
        elif text.startswith(("<command-name>", "<command-message>")):
            yield from self._command(line, key, text)
        else:
            yield from self._typed(line, key, text)

    def _command(self, line: Line, key: str, text: str) -> Iterator[host.Event]:
        """Keep a slash command only if it is our switch, or gives the model a task in the person's words."""
        parts = dict(_COMMAND.findall(text))
        arguments = parts.get("args", "").strip()
        typed = f"{parts.get('name', '')} {arguments}"
        is_for_model = text.startswith(
            "<command-message>"
        )  # the program's own commands begin with their name
        if (is_for_model and arguments) or switch_in(typed) is not None:
            yield from self._typed(line, key, typed)

    def _results(self, data: Json, blocks: list[Json], key: str) -> Iterator[Message]:
        time = time_of(data)
        for block in filter(_is_result, blocks):
            text = text_of(block.get("content"))
            if block.get("is_error") and not text.startswith(("Exit code", "<tool_use_error>")):
                text += "\n[failed]"
            yield self._result(block["tool_use_id"], text, time, key)
        match data.get("toolUseResult"):
            case {"questions": _, "answers": dict(answers)} if answers:
                chosen = "\n".join(map(str, answers.values()))
                yield Message(CONTEXT, chosen, time, digest(key, ANSWER), ANSWER)

    def _reply(self, line: Line, key: str, message: Json) -> Iterator[host.Event]:
        if line.data.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            yield host.TurnEnded()
            return
        time = time_of(line.data)
        content = message["content"]
        spoken = text_of(content)
        messages = [Message(ASSISTANT, spoken, time, key)] if spoken.strip() else []
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                messages.append(self._call(block["id"], block["name"], block.get("input"), time, key))
        if not messages:
            return
        yield host.Said(line.start, key, tuple(messages))
        if message.get("stop_reason") == "end_turn":
            yield host.TurnEnded()


def _is_result(block: Json) -> bool:
    return block.get("type") == "tool_result"
