"""Where a turn of a conversation begins and ends."""

from collections.abc import Sequence

from vaultmem.notes.messages import FORGOTTEN, USER, Message


def turn_of(message: Message, run: Sequence[Message]) -> list[Message]:
    """List the messages of a run from the user's, at or before this one, to just before their next.

    A forgotten message may have been the user's, so it begins a turn too.
    """
    turn: list[Message] = []
    for each in run:
        if each.role in (USER, FORGOTTEN):
            if each.number > message.number:
                break
            turn = []
        turn.append(each)
    return turn
