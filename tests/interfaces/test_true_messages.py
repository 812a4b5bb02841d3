"""What `/vault` and the settings page say is true, and is in plain words."""

import json

import pytest

from tests.support.local import memory
from vaultmem.learning.model import Reply
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories
from vaultmem.operations import maintenance, status
from vaultmem.session.host import Switched

LONG = "I keep bees on the roof and I would like the reminders about them to come early in the morning. " * 5
NO_MODEL = Reply(ending="error", error="Model Not Exist", failure="no such model")


@pytest.fixture
def fail(host, chat, store):
    def fail_with(reply):
        store.configure({"extraction": "every-turn", "worker_provider": "deepseek", "worker_model": "typo"})
        chat.say(LONG)
        host.answers.append(reply)
        host.wait(seconds=2)

    return fail_with


def test_with_learning_off_no_try_is_said_to_be_repeated(fail, ask, store):
    fail(NO_MODEL)
    assert ask("status")["worker"] == "retrying"
    store.configure({"extraction": "off"})
    assert ask("status")["worker"] == "off"


def test_a_mended_model_setting_is_no_longer_blamed_and_is_tried_at_once(fail, ask, host, store):
    fail(NO_MODEL)
    assert not ask("status")["works"]
    store.configure({"worker_model": "mended"})
    found = ask("status")
    assert (found["works"], found["failure"], found["worker"]) == (True, "", "idle")
    host.wait(seconds=0)
    assert host.requests[1].model == "mended" and ask("status")["failure"] == ""


def test_a_failure_outlasts_the_change_of_another_setting(fail, ask, store):
    fail(NO_MODEL)
    store.configure({"prompt_tokens": 3000})
    assert not ask("status")["works"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_an_unreadable_answer_is_told_in_plain_words_with_the_settings_label(fail, ask, chat, language):
    fail(Reply("{"))
    found = ask("status", language=language)
    assert found["failure"] and "JSON" not in found["failure"] + chat.command("status")
    assert "worker_model" not in found["sentence"]


@pytest.mark.parametrize("verb", ["on", "off"])
def test_in_a_folder_that_is_never_recorded_on_is_not_offered_as_the_way_back(host, store, tmp_path, verb):
    store.configure({"excluded_directories": [str(tmp_path)]})
    chat = host.chat("b", str(tmp_path / "below"))
    chat.log.append(Switched(is_on=verb == "on"))
    assert chat.command(verb).startswith("This folder is never recorded")


def test_status_counts_only_the_dropped_items_that_dropped_lists(host, chat):
    chat.say(LONG).learn(memories=[memory("The user owns a yacht.", "my yacht is big")])
    assert "1 item dropped" in chat.command("status") and "yacht" in chat.command("dropped")
    other = host.chat("b", "/code/other")
    assert other.command("dropped") == "Nothing was dropped lately."
    assert "dropped" not in other.command("status").replace(str(host.engine.path), "")


def test_a_search_says_that_other_projects_were_left_out(chat, store):
    memories.add(store, "Invoices go out on Fridays.", scope="project:/code/billing")
    assert chat.command("search invoices").startswith("Nothing found.\n[Any other projects were left out.")


def test_recent_has_the_quotations_that_the_agent_was_given_until_they_are_forgotten(host, chat, ask, engine):
    said = "The zebra exporter crashes with a checksum mismatch on large spreadsheets"
    chat.say(said, "Raise the buffer.")
    for number in range(10):
        host.chat(f"other {number}").say(f"Something else about topic{number}")
    engine.wait_for_index()
    later = host.chat("later").say("Why does the zebra exporter crash with a checksum mismatch?")
    (quotation,) = ask("recent")["turn"]["quotations"]
    assert said in quotation and quotation in later.tail

    maintenance.forget(engine, OWNER, said)
    later.say("thanks")
    assert "zebra" not in json.dumps(ask("recent"))


@pytest.mark.parametrize(("language", "words"), [("en", "Something went wrong"), ("zh", "出了问题")])
def test_an_unexpected_error_in_a_route_is_told_in_plain_words(ask, monkeypatch, language, words):
    monkeypatch.setattr(status, "status", lambda *_: 1 / 0)
    error = ask("status", status=503, language=language)["error"]
    assert words in error and "zero" not in error.lower()


def test_status_shows_only_a_cap_that_has_been_set(store, vm, chat):
    vm.remember("The build takes an hour.")
    assert "Caps" not in chat.command("status")
    store.configure({"max_facts": 50})
    assert "1/50" in chat.command("status")
