"""Learning from a session whose model can no longer be used."""

from datetime import timedelta

import pytest

from tests.support.local import messages_in
from vaultmem.learning.model import MODEL_ERROR, NO_MODEL, Reply
from vaultmem.notes import memories, transcripts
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
    assert asked(host)[-1] == ("two", "deepseek", "flash") and len(host.requests) == 3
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


@pytest.mark.parametrize("failure", [NO_MODEL, MODEL_ERROR])
def test_history_goes_on_where_the_default_model_cannot_be_used_either(host, chat, earlier, vm, failure):
    earlier("one", "custom", "retired")
    earlier("two", "custom", "current")
    replies = {"retired": NOT_FOUND, "": Reply(ending="error", failure=failure), "current": {}}
    host.answers.extend([lambda request: replies[request.model]] * 2000)

    learn_history(host, chat)

    assert [model for _, _, model in asked(host)] == ["retired", "", "current"]
    assert vm.status().history.sessions_set_aside == ("S-001",)


@pytest.fixture
def stranded(host, earlier):
    """The unread remainder of a live session, whose provider has given 404 for 30 hours."""
    earlier("private", "my-laptop", "llama", learn=True)
    without(host, lambda request: request.provider == "my-laptop")
    host.restart()
    for _ in range(30):
        host.wait(hours=1)


def test_a_live_session_without_a_model_is_asked_for_seldom_and_holds_up_no_other(stranded, host, chat):
    assert len(host.requests) <= 24
    chat.say("I am allergic to peanuts, which I would like you to keep in mind for all the years to come.")
    host.wait(seconds=2)
    assert "peanuts" in host.requests[-1].text


def test_a_model_that_is_back_is_used_at_once_when_the_person_asks(stranded, host, chat):
    host.answers.clear()
    assert chat.command("learn S-001").startswith("Learned from S-001")
    assert asked(host)[-1] == ("private", "my-laptop", "llama")


def test_keywords_are_asked_of_another_sessions_model(host, earlier, store):
    earlier("one", "deepseek", "flash")
    earlier("two", "my-laptop", "llama")
    memories.add(store, "Keeps bees.")
    without(host, lambda request: request.provider == "my-laptop")
    for _ in range(3):
        host.wait(hours=1)
    assert [each.provider for each in host.requests if "Keeps bees." in each.text][:3] == [
        "my-laptop",
        "my-laptop",
        "deepseek",
    ]


def test_a_session_has_a_model_again_once_both_worker_settings_are_named(stranded, host, store):
    assert host.learner.client.sessions_without_model == {"S-001"}
    store.configure({"worker_provider": "deepseek", "worker_model": "flash"})
    assert host.learner.client.sessions_without_model == set()
