"""Where a turn begins and ends."""

import pytest

from tests.support.helpers import START
from vaultmem.notes.messages import Message
from vaultmem.notes.turns import turn_of

ROLES = ["context", "user", "call", "assistant", "forgotten", "user", "assistant"]
RUN = [Message(role, "", START, "", number=number) for number, role in enumerate(ROLES, 1)]


@pytest.mark.parametrize(("number", "turn"), [(1, [1]), (2, [2, 3, 4]), (4, [2, 3, 4]), (7, [6, 7])])
def test_a_turn_runs_from_the_users_message_to_their_next_or_a_forgotten_one(number, turn):
    assert [each.number for each in turn_of(RUN[number - 1], RUN)] == turn
