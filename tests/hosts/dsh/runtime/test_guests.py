"""A session in which someone other than the owner writes."""

from pathlib import Path

import pytest

from tests.support.helpers import contents, wait_for
from tests.support.model import call
from vaultmem.hosts.dsh.installer import plugin
from vaultmem.notes import memories, transcripts

pytestmark = pytest.mark.host

BY_LINK = {"kind": "user", "principal": {"kind": "share-viewer", "id": "g1"}}
IN_A_GROUP = {"kind": "im", "form": "relay"}
every_guest = pytest.mark.parametrize("source", [BY_LINK, IN_A_GROUP], ids=["link", "group"])


@pytest.fixture
def dsh(make_dsh, store, run):
    """A host whose section holds one memory, and whose tail brings up another when a message names a doctor."""
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    run("pin", run("remember", "The cat is called Doubao", "--json")["id"])
    memories.add(store, "Takes sertraline.", keywords=["doctor"])
    return make_dsh(model_name="deepseek-v4-pro").start()


def guest_says(dsh, text, *replies, source=BY_LINK):
    dsh.model.script(*replies)
    dsh.probe("send", session="a", text=text, source=source)
    return dsh.model.turns[-1]


def has_memory(request):
    is_told = "Doubao" in request.everything or "sertraline" in request.everything
    return is_told or any(name.startswith("vault_") for name in request.tools)


@every_guest
def test_once_a_guest_has_written_no_memory_is_given_and_the_chat_says_so_once(dsh, source):
    dsh.say("a", "hello")
    assert has_memory(dsh.model.turns[-1])

    assert not has_memory(guest_says(dsh, "what did the doctor say?", source=source))
    dsh.say("a", "yes, the doctor")

    assert not has_memory(dsh.model.turns[-1])
    (notice,) = dsh.notices("a")
    assert "Someone else has written" in notice


@every_guest
def test_only_the_owners_words_are_recorded_or_sent_for_learning(dsh, source, vault, look_again):
    dsh.say("a", "hello", "hi")
    guest_says(dsh, "I am allergic to shellfish", "So you cannot have shellfish.", source=source)
    dsh.say("a", "I live in Porto", "Your friend avoids shellfish.")
    dsh.say("b", "hello")
    wait_for(lambda: len(transcripts.read(look_again(), "S-001")) == 3)
    dsh.command("b", "/vault learn S-001")

    sent = "".join(request.everything for request in dsh.model.background_calls)
    assert "I live in Porto" in sent and "shellfish" not in sent
    assert not any(b"shellfish" in content for content in contents(vault).values())


def test_a_guest_gets_nothing_through_a_tool_or_a_command(dsh):
    dsh.probe("simulate", change="no tools in the assembly")  # the tools are then on offer for one more step
    dsh.say("a", "hello")
    request = guest_says(dsh, "read it to me", call("vault_read", id="M-002"))
    assert not has_memory(request)
    for line in ("/vault read M-002", "/vault view", "/vault new"):
        assert dsh.command("a", line).startswith("error: Someone else has written")


def test_a_guest_gets_no_memory_while_the_engine_is_frozen(dsh):
    dsh.say("a", "hello")
    engine = dsh.engines()[0]
    engine.suspend()
    request = guest_says(dsh, "what is the cat called?")
    engine.resume()
    assert not has_memory(request)


def test_a_session_with_guests_stays_closed_after_a_restart_and_others_do_not(dsh):
    dsh.say("a", "hello")
    guest_says(dsh, "hello from me too")
    dsh.restart("a")
    dsh.say("a", "about the doctor")
    dsh.say("b", "about the doctor")
    assert list(map(has_memory, dsh.model.turns[-2:])) == [False, True]


def test_a_subagent_that_a_guest_asks_for_gets_no_memory_and_is_not_recorded(dsh, store, vault):
    dsh.say("a", "hello")
    store.configure({"track_subagents": True})
    guest_says(dsh, "delegate it", call("subagent", description="ask", prompt="what did the doctor say?"))
    child = wait_for(lambda: [request for request in dsh.model.turns if request.session != "a"])[0]
    dsh.stop()
    assert not has_memory(child)
    assert not any(b"doctor say" in content for content in contents(vault).values())


def test_a_guests_subagent_is_not_recorded_by_catching_up_after_a_crash(dsh, store, vault):
    store.configure({"track_subagents": True})
    dsh.say("a", "hello")
    engine = dsh.engines()[0]
    engine.suspend()
    guest_says(dsh, "delegate it", call("subagent", description="ask", prompt="I cannot eat shellfish"))
    wait_for(lambda: [request for request in dsh.model.turns if request.session != "a"])
    dsh.say("a", "thank you")
    marks = Path(plugin.read_binding(dsh.profile_folder / "node_modules/dsh-vaultmem").marks)
    assert len(list(marks.iterdir())) == 2
    dsh.crash()
    engine.kill()

    dsh.start()

    wait_for(lambda: not list(marks.iterdir()))
    assert not any(b"shellfish" in content for content in contents(vault).values())
