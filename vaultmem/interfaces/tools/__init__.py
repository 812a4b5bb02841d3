"""The tools that the model is offered."""

from typing import Any

from vaultmem.errors import InputError
from vaultmem.interfaces.tools import archive, companion, memories, search
from vaultmem.session.conversation import Conversation

TOOLS = {
    tool.name: tool
    for tool in (
        search.SEARCH,
        search.READ,
        memories.REMEMBER,
        memories.LEDGER,
        archive.ARCHIVE,
        companion.PROFILE,
        companion.CHECK,
        companion.PROGRESS,
        search.STATUS,
    )
}


def definitions() -> list[dict[str, Any]]:
    return [tool.definition() for tool in TOOLS.values()]


def offered_to(conversation: Conversation) -> list[str]:
    if conversation.session.is_subagent and not conversation.store.settings.track_subagents:
        return []
    return [name for name, tool in TOOLS.items() if tool.is_usable(conversation)]


def call(conversation: Conversation, name: str, arguments: object) -> str:
    if name not in offered_to(conversation):
        raise InputError(f"{name} is switched off in this session.")
    return TOOLS[name].call(conversation, arguments)
