"""A session's own observations, which its model is given once their messages have left the context, or soon will."""

from vaultmem.memory.endings import Endings
from vaultmem.notes import observations, transcripts
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import first_source
from vaultmem.session.conversation import Conversation
from vaultmem.session.state import Given


def unsummarised(conversation: Conversation) -> list[Observation]:
    """List the active observations that no summary in the context repeats."""
    from vaultmem.learning import consolidation  # it loads all of learning, which a first step does without

    store = conversation.store
    caller = conversation.caller
    visible = [each for each in observations.of_session(store, caller.session) if caller.sees(each.scope)]
    standing = Endings(store).standing(visible)
    summarised = conversation.state.progress.summarised_ids
    return [each for each in consolidation.active(standing, store.settings) if each.id not in summarised]


def out_of_context(conversation: Conversation) -> list[Observation]:
    """List those of them whose messages were compacted."""
    store = conversation.store
    progress = conversation.state.progress
    if not progress.is_compacted:
        return []
    messages = transcripts.read(store, conversation.session_id)
    in_context = {message.id for message in messages if message.key in progress.keys_in_context}
    return [each for each in unsummarised(conversation) if first_source(store, each) not in in_context]


def give(conversation: Conversation, given: Given, found: list[Observation]) -> list[str]:
    """List the lines of those that the model does not have yet, and note that it has."""
    endings = Endings(conversation.store)
    lines = []
    for observation in found:
        memory = endings.memory_saying(observation)
        if observation.id not in given.shown and not (memory and memory.id in given.shown):
            lines.append(observation.line)
    given.shown.update(each.id for each in found)
    return lines
