"""What memories are matched against: the user's message, or what the agent has just done."""

import json
import re
from collections.abc import Sequence

from vaultmem.memory import relevance, word_lists
from vaultmem.notes.messages import Message
from vaultmem.session.host import Action

CUE_CHARACTERS = 2000
ARGUMENT_CHARACTERS = 300
FOLLOW_UP_TERMS = 3
BORROWED_CHARACTERS = 400

_ERROR_LINE = re.compile(
    r"^.*(?:(?:Error|Exception)\b ?[:(\[]|\b(?:ERR|ERROR|FAIL|FAILED|FATAL)\b|(?i:\b(?:error|fatal|panic):"
    r"|connection refused|permission denied|command not found|no such file|timed out)|错误[:：]|失败[:：]).*$",
    re.MULTILINE,
)


def is_small_talk(said: str) -> bool:
    return all(
        word_lists.is_wholly("small_talk", clause)
        for clause in re.findall(r"\w[\w' ]*", said[:CUE_CHARACTERS])
    )


def is_follow_up(said: str) -> bool:
    """Too short to have a subject of its own."""
    return len(said) <= 60 and len(relevance.topic_terms(said)) <= FOLLOW_UP_TERMS


def last_turn(context: Sequence[Message]) -> str:
    latest = {message.role: message.text for message in context if message.is_spoken}
    return "\n".join(text[:BORROWED_CHARACTERS] for text in latest.values())


def shortened(text: str) -> str:
    """People ask before or after what they paste."""
    half = CUE_CHARACTERS // 2
    return text if len(text) <= CUE_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def of_call(action: Action) -> str:
    """The values of its arguments. Their names are the same in every call."""
    try:
        given = json.loads(action.text)
    except (ValueError, RecursionError):
        given = action.text
    values = given.values() if isinstance(given, dict) else [given]
    return "\n".join(str(value)[:ARGUMENT_CHARACTERS] for value in values if isinstance(value, str | list))


def of_result(action: Action) -> str:
    """Only what went wrong. What a tool printed otherwise is about anything."""
    lines = _ERROR_LINE.findall(action.text)[-5:]
    return shortened("\n".join(lines) if lines else action.text if action.failed else "")
