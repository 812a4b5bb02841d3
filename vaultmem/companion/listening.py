"""What is noticed in messages as they are recorded. It shares their change set, so each is heard exactly once."""

from vaultmem.companion import moods, relation, signals, topics, workflow
from vaultmem.memory import scopes
from vaultmem.notes import transcripts
from vaultmem.notes.messages import ANSWER, ASSISTANT, CONTEXT, USER
from vaultmem.notes.store import NoteStore

LOOK_BACK = 20


def hear(store: NoteStore, session_id: str, count: int, scope: str) -> None:
    """`count` messages, all of one scope, have just been appended."""
    settings, session = store.settings, store.find(session_id)
    is_personal, is_staged = scopes.is_personal(settings, scope), workflow.current(store, session, scope)
    recent = transcripts.latest(store, session_id, count + LOOK_BACK) if is_personal or is_staged else []
    for index, message in list(enumerate(recent))[-count:]:
        before = [earlier for earlier in recent[max(index - LOOK_BACK, 0) : index] if earlier.scope == scope]
        if is_staged and (message.role == USER or (message.role, message.name) == (CONTEXT, ANSWER)):
            workflow.notice(store, session, message)
        if is_personal and settings.tact and message.role == USER and signals.is_despair(message.text):
            moods.note(store, message, moods.DESPAIR)
        if is_personal and settings.dropped_topics and message.role == USER:
            topics.notice(store, message, before)
        if is_personal and settings.tact and message.role == USER:
            relation.notice_answer(store, message, before)
        if is_personal and settings.tact and message.role == ASSISTANT:
            relation.notice_reply(store, message, before)
