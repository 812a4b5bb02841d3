"""What has changed in the memory since a session's model was last told."""

from typing import NamedTuple

from vaultmem.memory.endings import Endings
from vaultmem.notes import records, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import character
from vaultmem.session.state import Given
from vaultmem.text import digest, within_budget


class News(NamedTuple):
    lines: list[str]
    left_out: int


def of_profile(conversation: Conversation, given: Given) -> list[str]:
    """List the lines of the portrait and the workflow that have changed."""
    profile = character.profile_lines(conversation)
    changed = [line for name, line in profile.items() if digest(line) != given.profile.get(name)]
    given.profile = {name: digest(line) for name, line in profile.items()}
    return changed


def of_memories(conversation: Conversation, given: Given) -> News:
    """List the memories that are new, changed or gone. A change to one that the model has is never left out."""
    in_scope = conversation.in_scope
    if given.versions_digest == in_scope.versions_digest:
        return News([], 0)
    words = conversation.store.words["news"]
    before = given.all_versions()
    given.catch_up(in_scope.packed_versions, in_scope.versions_digest)

    by_id = in_scope.by_id
    gone = [name for name in before if name in given.mentioned and name not in by_id]
    required = [words["run_out" if name in in_scope.run_out else "gone"].format(id=name) for name in gone]
    given.shown.difference_update(gone)
    optional: dict[str, Memory] = {}
    changed = [memory for memory in by_id.values() if before.get(memory.id) != memory.version]
    for memory in reversed(changed):
        was_mentioned = memory.id in given.mentioned
        if not memory.is_current:
            if was_mentioned and not _began_and_ended_here(conversation, memory):
                required.append(words[memory.status].format(id=memory.id))
            given.shown.discard(memory.id)
            continue
        if memory.id not in before and is_from_this_conversation(conversation, memory):
            given.add(memory)  # so that the model is told if it changes
            continue
        line = words[_wording(memory, is_new=memory.id not in before)].format(line=memory.line)
        if was_mentioned or memory.pinned:
            required.append(line)
            given.add(memory)
        else:
            optional[line] = memory

    fitting = within_budget(optional, conversation.store.settings.tail_tokens)
    for line in fitting:
        given.add(optional[line])
    return News(required + fitting, len(optional) - len(fitting))


def is_from_this_conversation(conversation: Conversation, memory: Memory) -> bool:
    """Tell whether a memory only repeats a message that the model still has before it."""
    if memory.reworded or memory.pinned or not memory.sources:
        return False
    return _is_in_context(
        conversation, records.cited_id(conversation.store, memory.sources[0], memory.note.path)
    )


def _began_and_ended_here(conversation: Conversation, memory: Memory) -> bool:
    if not is_from_this_conversation(conversation, memory):
        return False
    ending = Endings(conversation.store).of_memory(memory.id)
    return ending is not None and _is_in_context(conversation, ending.ended_by)


def _is_in_context(conversation: Conversation, message_id: str) -> bool:
    session_id, _, number = message_id.partition(".")
    if not number or session_id != conversation.session_id:
        return False
    progress = conversation.state.progress
    if not progress.is_compacted:
        return True
    found = transcripts.read(conversation.store, session_id, int(number), int(number))
    return any(message.key in progress.keys_in_context for message in found)


def _wording(memory: Memory, *, is_new: bool) -> str:
    """Name the words with which a current memory is announced."""
    if memory.pinned:
        return "anchor"
    return "new" if is_new else memory.status
