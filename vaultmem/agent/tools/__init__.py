"""The tools that the model is offered."""

from typing import Any

from vaultmem.agent.conversation import Conversation
from vaultmem.agent.tools import archive, companion, finding, writing
from vaultmem.errors import InputError

TOOLS = {
    tool.name: tool
    for tool in (
        finding.SEARCH,
        finding.READ,
        writing.REMEMBER,
        writing.LEDGER,
        archive.ARCHIVE,
        companion.PROFILE,
        companion.CHECK,
        companion.PROGRESS,
        finding.STATUS,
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
