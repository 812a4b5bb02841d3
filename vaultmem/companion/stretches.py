"""Stretches of fiction or crisis. They show neither how the user talks nor where a conversation stopped."""

from collections.abc import Mapping, Sequence

from vaultmem.companion import moods
from vaultmem.memory import word_lists
from vaultmem.notes.messages import USER, Message


def set_apart(talk: Sequence[Message], known: Mapping[str, moods.Mood]) -> set[str]:
    """Give the links of the messages in a role-play, or in the hours after despair."""
    links = set()
    playing: set[str] = set()
    despair = None
    for message in talk:
        session = message.id.rpartition(".")[0]
        if message.role == USER:
            if moods.of(message, known) == moods.DESPAIR:
                despair = message
            if word_lists.has("leaving_fiction", message.text):
                playing.discard(session)
                links.add(message.link)
            elif word_lists.has("fiction", message.text):
                playing.add(session)
        if session in playing or (despair and message.time - despair.time < moods.LASTS):
            links.add(message.link)
    return links
