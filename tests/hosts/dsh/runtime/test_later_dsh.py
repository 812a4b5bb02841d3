"""What later versions of DSH change, simulated on the runtime that we have."""

import re

import pytest

from tests.support.dsh import emit, ending_of
from tests.support.helpers import contents, wait_for
from tests.support.model import call
from vaultmem.notes import memories, transcripts

pytestmark = pytest.mark.host


def recorded(store, session="S-001"):
    return [message.text for message in transcripts.read(store, session)]


def holds(vault, words):
    return any(words.encode() in content for content in contents(vault).values())


@pytest.fixture
def tail_only(store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    memories.add(store, "Never connect to production.", keywords=["psql"])


def test_without_tools_in_the_assembly_memory_is_given_and_unused_tools_are_hidden(store, dsh):
    memories.add(store, "The cat is called Doubao")
    dsh.probe("simulate", change="no tools in the assembly")

    assert ending_of(dsh.say("a", "hello")) == "completed"
    dsh.say("a", "again")

    first, second = dsh.model.turns
    assert "Doubao" in first.everything and dsh.notices("a") == []
    assert "vault_search" in first.tools and "vault_check" not in first.tools
    assert second.tools == first.tools


def test_without_tools_in_the_assembly_a_tool_that_is_switched_on_appears(dsh):
    dsh.probe("simulate", change="no tools in the assembly")
    dsh.say("a", "hello")
    dsh.command("a", "/vault bind")
    dsh.say("a", "good evening", emit("a step"))
    assert "vault_check" in dsh.model.turns[-1].tools


def test_a_section_behind_another_plugins_update_is_not_sent_again(store, dsh):
    memories.add(store, "The cat is called Doubao")
    dsh.probe("simulate", change="section updates")
    dsh.say("a", "hello")
    dsh.say("a", "again")
    assert dsh.model.turns[-1].everything.count("Doubao") == 1
    assert "Prompt: in the system prompt" in dsh.command("a", "/vault status")


def test_where_sections_are_appended_the_section_is_not_rewritten_each_turn(tail_only, store, make_dsh):
    store.configure({"delivery": "system"})
    dsh = make_dsh().start()
    dsh.probe("simulate", change="section updates")
    dsh.say("a", "hello")
    dsh.say("a", "open psql")
    first, second = dsh.model.turns
    assert second.system == first.system and "Never connect" in second.last_user_text


def test_a_late_first_answer_leaves_a_resumed_sessions_section_in_force(dsh):
    dsh.probe("simulate", change="section updates", committed="The section from before.")
    engine = wait_for(dsh.engines)[0]
    engine.suspend()
    dsh.say("a", "hello")
    engine.resume()
    assert "The section from before." in dsh.model.turns[-1].system


@pytest.mark.parametrize("event", ["workspace-root/change", "an-event/that-we-do-not-know"])
def test_talk_after_a_move_to_an_excluded_directory_is_not_recorded(
    event, make_dsh, store, vault, look_again
):
    dsh = make_dsh()
    (client := dsh.work / "client").mkdir()
    store.configure({"excluded_directories": [str(client)]})
    dsh.start().probe("simulate", change="another event for a move", type=event)

    dsh.say("a", "before", "one")
    dsh.probe("move", session="a", directory=str(client))
    dsh.say("a", "the secret plan", "the secret answer")
    dsh.probe("move", session="a", directory=str(dsh.work))
    dsh.say("a", "after", "two")

    wait_for(lambda: "two" in recorded(look_again()))
    assert recorded(store) == ["before", "one", "after", "two"] and not holds(vault, "secret")


@pytest.mark.parametrize(
    ("code", "named"),
    [("CONTENT_REFUSED", "refused for its content"), ("ACCOUNT_SIGN_IN_REQUIRED", "bad key")],
)
def test_new_failure_codes_are_told_apart(dsh, code, named):
    dsh.probe("simulate", change="a failure code", code=code)
    dsh.say("a", "Fact one.")
    assert dsh.command("a", "/vault learn").startswith(f"error: {named}")


def test_a_task_from_the_parent_is_recorded_and_brings_up_memory(tail_only, store, make_dsh, look_again):
    store.configure({"track_subagents": True})
    dsh = make_dsh().start()
    dsh.probe("simulate", change="tasks as agent messages")

    dsh.say("a", "delegate it", call("subagent", description="count", prompt="count the rows with psql"))

    child = wait_for(lambda: [request for request in dsh.model.turns if request.session != "a"])[0]
    assert "Never connect" in child.last_user_text
    session = wait_for(lambda: transcripts.session_from(look_again(), f"dsh:{child.session}"))
    assert recorded(store, session.id)[0].startswith("count the rows with psql")


def test_a_side_chat_has_memory_and_leaves_no_trace(store, dsh, vault):
    memories.add(store, "The cat is called Doubao")
    dsh.probe("simulate", change="side chats")
    dsh.say("a", "a passing question")
    assert "Doubao" in dsh.model.turns[-1].everything
    assert "not recorded" in dsh.command("a", "/vault status")
    dsh.stop()
    assert not holds(vault, "passing question")


def test_an_action_card_is_not_recorded_as_the_agents_words(dsh, look_again):
    dsh.say("a", "any tips?", 'Try a plugin.\n\n```action-card\n{"action": "install"}\n```')
    assert wait_for(lambda: recorded(look_again())[1:]) == ["Try a plugin."]


def test_a_turn_that_is_continued_without_a_message_gets_its_tail(dsh):
    dsh.probe("simulate", change="retries with no message")
    dsh.say("a", "hello")
    dsh.say("b", "hello")
    dsh.command("b", "/vault remember Deploys go out on Tuesdays.")
    dsh.probe("send", session="a", text="", source={"kind": "retry"})
    assert re.search("New.*Tuesdays", dsh.model.turns[-1].last_user_text, re.IGNORECASE)


@pytest.fixture
def beside_excluded(make_dsh, store):
    """A host whose session has had one turn, and the directory that is never to be recorded."""
    dsh = make_dsh()
    (client := dsh.work / "client").mkdir()
    store.configure({"excluded_directories": [str(client)]})
    dsh.start().say("a", "before")
    return dsh, str(client)


def test_a_move_that_the_log_does_not_show_holds_when_a_new_engine_catches_up(beside_excluded, vault):
    dsh, client = beside_excluded
    dsh.probe("simulate", change="another event for a move", type="an-event/that-we-do-not-know")
    dsh.probe("move", session="a", directory=client)
    engine = dsh.engines()[0]
    engine.suspend()
    dsh.say("a", "the secret plan")
    dsh.probe("move", session="a", directory=str(dsh.work))
    dsh.say("a", "back at work")
    engine.kill()

    dsh.probe("reload")

    wait_for(lambda: holds(vault, "back at work"))
    assert not holds(vault, "secret")


def test_a_logged_move_holds_where_the_host_no_longer_says_where_a_session_is(beside_excluded, vault):
    dsh, client = beside_excluded
    dsh.probe("move", session="a", directory=client)
    dsh.restart("a")
    dsh.probe("simulate", change="no directory service")
    dsh.say("a", "the secret plan")
    dsh.probe("move", session="a", directory=str(dsh.work))
    dsh.say("a", "back at work")

    wait_for(lambda: holds(vault, "back at work"))
    assert not holds(vault, "secret")
