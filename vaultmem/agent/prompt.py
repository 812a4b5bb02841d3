"""What a session's prompt says about memory."""

from vaultmem.agent.conversation import Conversation
from vaultmem.records import memories
from vaultmem.text import shorten


def section(conversation: Conversation) -> str:
    store, scopes = conversation.store, conversation.reach.scopes
    current = [m for m in reversed(memories.everything(store)) if m.is_current and m.scope in scopes]
    listed = current[: store.settings.catalogue_lines]
    lines = [f"{memory.id} {shorten(memory.text, 120)}" for memory in listed]
    return store.render("prompts/section.md", catalogue=lines, left_out=len(current) - len(listed))
