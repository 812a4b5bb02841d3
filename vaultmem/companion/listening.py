"""Noticing things in messages as they are recorded. It shares their change set, so each is looked at once."""

from collections.abc import Sequence

from vaultmem.companion import moods, relation, signals, topics, workflow
from vaultmem.memory import scopes
from vaultmem.notes import transcripts
from vaultmem.notes.messages import ANSWER, ASSISTANT, CONTEXT, USER, Message
from vaultmem.notes.store import NoteStore

LOOK_BACK = 20


def hear(store: NoteStore, session_id: str, count: int, scope: str) -> None:
    """Look at the `count` messages that were just appended to a session. They are all of one scope."""
    session = store.find(session_id)
    is_personal = scopes.is_personal(store.settings, scope)
    has_workflow = workflow.current(store, session, scope) is not None
    if not is_personal and not has_workflow:
        return

    recent = transcripts.latest(store, session_id, count + LOOK_BACK)
    first_new = max(len(recent) - count, 0)
    for index in range(first_new, len(recent)):
        message = recent[index]
        if has_workflow and _is_from_the_user(message):
            workflow.notice(store, session, message)
        if is_personal:
            earlier = recent[max(index - LOOK_BACK, 0) : index]
            _notice_personal(store, message, [each for each in earlier if each.scope == scope])


def _is_from_the_user(message: Message) -> bool:
    """Tell whether the user wrote a message, or gave it as the answer to the agent's question."""
    is_answer = message.role == CONTEXT and message.name == ANSWER
    return message.role == USER or is_answer


def _notice_personal(store: NoteStore, message: Message, before: Sequence[Message]) -> None:
    """Note despair, a dropped topic, a weighty remark or the answer to one."""
    settings = store.settings
    if message.role == USER:
        if settings.tact and signals.is_despair(message.text):
            moods.note(store, message, moods.DESPAIR)
        if settings.dropped_topics:
            topics.notice(store, message, before)
        if settings.tact:
            relation.notice_answer(store, message, before)
    elif message.role == ASSISTANT and settings.tact:
        relation.notice_reply(store, message, before)
