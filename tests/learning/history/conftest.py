"""Fixtures for learning from history."""

from collections import deque
from datetime import timedelta

import pytest

from tests.learning.history.common import (
    TWO_YEARS,
)
from tests.support.helpers import talk
from tests.support.local import messages_in


@pytest.fixture
def imported(store, clock):
    def add(text, days_ago=TWO_YEARS, reply="ok", **more):
        time = clock() - timedelta(days=days_ago)
        return talk(store, text, reply, source=f"chat:{text} {days_ago}", time=time, **more)[0].owner

    return add


@pytest.fixture
def learn(host, chat):
    def run(command, *answers):
        """Requests for keywords come between, and must not use these answers up."""
        left = deque(answers)

        def answer(request):
            given = left.popleft() if left and messages_in(request.text) else {}
            return given(request) if callable(given) else given

        host.answers = deque([answer] * 200)
        chat.command(f"learn {command}")
        chat.command("learn start")
        host.wait(seconds=5)
        if not left:
            host.answers.clear()

    return run
