"""Stretches of fiction or crisis. They show neither how the user talks nor where a conversation stopped."""

from collections.abc import Mapping, Sequence

from vaultmem.companion import moods, signals
from vaultmem.memory import word_lists
from vaultmem.notes import transcripts
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.store import NoteStore


def in_fiction(talk: Sequence[Message]) -> set[str]:
    """Give the links of the messages in a role-play. The one that ends it is not among them."""
    links = set()
    playing: set[str] = set()
    for message in talk:
        session = message.id.rpartition(".")[0]
        if message.role == USER:
            if word_lists.has("leaving_fiction", message.text):
                playing.discard(session)
            elif word_lists.has("fiction", message.text):
                playing.add(session)
        if session in playing:
            links.add(message.link)
    return links


def summed_up_as_fiction(store: NoteStore, talk: Sequence[Message]) -> set[str]:
    """Give the links of the sessions' messages where only the model's summary tells of a role-play."""
    opened = in_fiction(talk)
    unmarked = {message.owner for message in talk}
    unmarked -= {message.owner for message in talk if message.link in opened}
    heads = (head for head in transcripts.sessions(store) if head.id in unmarked)
    played = {head.id for head in heads if word_lists.has("fiction", head.text("summary"))}
    return {message.link for message in talk if message.owner in played}


def set_apart(talk: Sequence[Message], known: Mapping[str, moods.Mood]) -> set[str]:
    """Give the links of the messages in a role-play or at its end, or in the hours after despair."""
    links = in_fiction(talk)
    despair = None
    for message in talk:
        if message.role == USER:
            if moods.of(message, known) == moods.DESPAIR:
                despair = message
            if word_lists.has("leaving_fiction", message.text):
                links.add(message.link)
        elif (
            message.role == ASSISTANT
            and signals.is_despair(message.text)
            and word_lists.is_question(message.text)
        ):
            despair = message  # the agent has asked, where the lists missed what the user said
        if despair and message.time - despair.time < moods.LASTS:
            links.add(message.link)
    return links
