"""Learning from a session whose model can no longer be used."""

from datetime import timedelta

import pytest

from tests.support.local import messages_in
from vaultmem.learning.model import NO_MODEL, Reply
from vaultmem.notes import transcripts
from vaultmem.notes.messages import Message

NOT_FOUND = Reply(ending="error", error="404", failure=NO_MODEL)


@pytest.fixture
def earlier(store, clock):
    """Adds a session, later than the one before it."""

    def add(text, provider, model, **more):
        time = clock() - timedelta(days=30 - len(transcripts.sessions(store)))
        origin = transcripts.Origin(
            f"local:{text}", properties={"provider": provider, "model": model, **more}
        )
        transcripts.append(store, origin, [Message("user", text, time, text)])

    return add


def without(host, is_missing):
    host.answers.extend([lambda request: NOT_FOUND if is_missing(request) else {}] * 2000)


def learn_history(host, chat):
    chat.command("learn all")
    chat.command("learn start")
    for _ in range(30):
        host.wait(hours=1)


def asked(host):
    """Each text that was sent, with its provider and model."""
    return [(m["text"], each.provider, each.model) for each in host.requests for m in messages_in(each.text)]


def test_a_retired_models_sessions_are_read_by_the_default_model(host, chat, earlier):
    earlier("one", "deepseek", "retired")
    earlier("two", "deepseek", "retired")
    without(host, lambda request: request.model == "retired")

    learn_history(host, chat)

    assert asked(host) == [("one", "deepseek", "retired"), ("one", "deepseek", ""), ("two", "deepseek", "")]
    assert "2 of 2 sessions read" in chat.command("status")


def test_a_session_whose_provider_is_gone_is_set_aside_and_sent_to_no_other(host, chat, earlier):
    earlier("private", "my-laptop", "llama")
    earlier("two", "deepseek", "flash")
    without(host, lambda request: request.provider == "my-laptop")

    learn_history(host, chat)

    assert {provider for text, provider, _ in asked(host) if text == "private"} == {"my-laptop"}
    assert asked(host)[-1] == ("two", "deepseek", "flash") and len(host.requests) == 4
    verdict = chat.command("status").splitlines()[0]
    assert (
        "1 of 2 sessions read" in verdict and "1 session set aside since the model is gone (S-001)" in verdict
    )


def test_a_session_that_was_set_aside_is_read_once_a_model_is_named(host, chat, earlier, store):
    earlier("private", "my-laptop", "llama")
    without(host, lambda request: request.provider == "my-laptop")
    learn_history(host, chat)

    store.configure({"worker_provider": "deepseek", "worker_model": "flash"})
    learn_history(host, chat)

    assert asked(host)[-1] == ("private", "deepseek", "flash") and "set aside" not in chat.command("status")


def test_nothing_is_set_aside_while_no_model_at_all_can_be_used(host, chat, earlier, vm):
    earlier("one", "deepseek", "flash")
    without(host, lambda request: True)
    learn_history(host, chat)
    assert vm.status().waiting_for == NO_MODEL and not vm.status().history.sessions_set_aside

    host.answers.clear()
    host.wait(minutes=5)
    assert asked(host)[-1] == ("one", "deepseek", "flash") and vm.status().history.state == "finished"


def test_the_remainder_of_a_live_session_whose_provider_is_gone_holds_up_no_other(host, chat, earlier, vm):
    earlier("private", "my-laptop", "llama", learn=True)
    without(host, lambda request: request.provider == "my-laptop")
    host.restart()
    for _ in range(10):
        host.wait(minutes=10)
    assert len(host.requests) == 3 and vm.status().pieces_set_aside == 1

    chat.say("I am allergic to peanuts, which I would like you to keep in mind for all the years to come.")
    host.wait(seconds=2)
    assert "peanuts" in host.requests[-1].text
