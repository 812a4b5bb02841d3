"""The tool that stands in for the prompt, where vaultmem has no part in writing it."""

from typing import Annotated

from msgspec import Meta

from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Answer, Arguments, Result, Tool
from vaultmem.session import operations as session_operations


class ContextArguments(Arguments):
    message: Annotated[str, Meta(description="The user's latest message, in their own words")]


class Recalled(Result):
    text: str
    ids: Annotated[list[str], Meta(description="The records that the text gives in full")]


def recall(call: Call, given: ContextArguments) -> Answer:
    found = session_operations.context(call.vault, call.caller, given.message, call.caller.directory)
    return Answer(found.text, Recalled(found.text, [*found.section, *found.tail]))


CONTEXT = Tool(
    "vault_context",
    "What to keep in mind before answering: the user's preferences, this project's facts and unfinished work, and "
    "whatever bears on their message. Call it first in a conversation, and again when the subject changes.",
    ContextArguments,
    recall,
    Recalled,
    is_read_only=True,
)
