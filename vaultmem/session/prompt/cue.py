"""What memories are matched against: the user's message, or what the agent has just done."""

import json
import re

from vaultmem.memory import relevance, word_lists
from vaultmem.memory.caller import Caller
from vaultmem.notes import transcripts
from vaultmem.notes.store import NoteStore
from vaultmem.session.step import Action

CUE_CHARACTERS = 2000
ARGUMENT_CHARACTERS = 300
FOLLOW_UP_TERMS = 3
BORROWED_CHARACTERS = 400
LAST_TURN_MESSAGES = 60
ERROR_LINES = 5

_ERROR_LINE = re.compile(
    r"^.*(?:(?:Error|Exception)\b ?[:(\[]|\b(?:ERR|ERROR|FAIL|FAILED|FATAL)\b|(?i:\b(?:error|fatal|panic):"
    r"|connection refused|permission denied|command not found|no such file|timed out)|错误[:：]|失败[:：]).*$",
    re.MULTILINE,
)


def is_small_talk(said: str) -> bool:
    """Tell whether a message is only greetings, thanks and the like."""
    clauses = re.findall(r"\w[\w' ]*", said[:CUE_CHARACTERS])
    return all(word_lists.is_wholly("small_talk", clause) for clause in clauses)


def is_follow_up(said: str) -> bool:
    """Tell whether a message is too short to have a subject of its own."""
    return len(said) <= 60 and len(relevance.topic_terms(said)) <= FOLLOW_UP_TERMS


def last_turn(store: NoteStore, caller: Caller) -> str:
    """Give the start of what the user and the agent last said in the caller's session."""
    latest = {}
    for message in transcripts.latest(store, caller.session, LAST_TURN_MESSAGES):
        if message.is_spoken and caller.sees(message.scope):
            latest[message.role] = message.text[:BORROWED_CHARACTERS]
    return "\n".join(latest.values())


def shortened(text: str) -> str:
    """Keep the two ends of a long text, since people ask before or after what they paste."""
    if len(text) <= CUE_CHARACTERS:
        return text
    half = CUE_CHARACTERS // 2
    return f"{text[:half]}\n{text[-half:]}"


def of_call(action: Action) -> str:
    """Give the values of a call's arguments. Their names are the same in every call."""
    try:
        arguments = json.loads(action.text)
    except (ValueError, RecursionError):
        arguments = action.text
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return "\n".join(str(value)[:ARGUMENT_CHARACTERS] for value in values if isinstance(value, str | list))


def of_result(action: Action) -> str:
    """Give what went wrong in a result. What a tool prints otherwise is about anything."""
    lines = _ERROR_LINE.findall(action.text)[-ERROR_LINES:]
    if lines:
        return shortened("\n".join(lines))
    return shortened(action.text) if action.failed else ""
