"""The to-dos that a merged or deleted branch has left open. Each is brought up once on a machine."""

from contextlib import suppress

from vaultmem.errors import StorageError
from vaultmem.memory.code import findings
from vaultmem.notes.memories import Memory
from vaultmem.session.conversation import Conversation

MAX_AT_ONCE = 5


def take_left_open(conversation: Conversation) -> list[Memory]:
    """List those that have not been brought up, and note that they have been now."""
    in_scope = conversation.in_scope
    ended = set()
    for memory_id, found in in_scope.findings.items():
        if any(each.kind in (findings.MERGED, findings.BRANCH_GONE) for each in found):
            ended.add(memory_id)
    if not ended or conversation.session.is_subagent or conversation.session.is_side_chat:
        return []
    root = conversation.store.root
    ended -= findings.HANDLED.read_or_default(root).brought_up
    left = [memory for memory in in_scope.memories if memory.id in ended and memory.is_pending][:MAX_AT_ONCE]
    if left and not conversation.is_dry_run:
        with suppress(OSError, StorageError), findings.HANDLED.changing(root) as handled:
            handled.brought_up.update(memory.id for memory in left)
    return left


def line(conversation: Conversation, memory: Memory) -> str:
    return str(conversation.store.words["code"]["left_open"].format(line=memory.line))
