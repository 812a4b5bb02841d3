"""The list of due work, and which process does it."""

import subprocess
import sys

from tests.support.helpers import contents, talk, write
from tests.support.local import LocalHost, memory, messages_in
from vaultmem.learning import due
from vaultmem.notes import memories, transcripts
from vaultmem.notes.messages import Message
from vaultmem.operations.vault import OpenVault

SAID = "I keep bees on the roof and I would like the reminders about them to come early in the morning."
BEES = {"memories": [memory("The user keeps bees.", "keep bees", keywords=["honey"])]}

HANGS_IN_ITS_CALL = """
import sys
from pathlib import Path
from vaultmem.learning.queue import Learner
from vaultmem.operations.vault import OpenVault

def model(request):
    print("calling", flush=True)
    sys.stdin.read()

with OpenVault(Path(sys.argv[1])) as vault:
    Learner(vault.store, model, "local").run_due()
"""


def record_without_a_learner(store, host_name="local", roles=("user", "assistant")):
    origin = transcripts.Origin(f"{host_name}:hook", properties={"learn": True})
    transcripts.append(store, origin, [Message(role, SAID, store.now(), role) for role in roles])


def listed(store):
    return [(work.name, work.host, work.is_for_this_machine) for work in due.list_work(store)]


def test_learning_and_upkeep_are_listed_together_and_listing_writes_nothing(store, clock, vault, engine):
    record_without_a_learner(store, "claude")
    memories.add(store, "Will add the tests.", "promise")
    write(vault, "Memory/Memories/Tea.md", "Likes oolong.")
    engine.root.announce([""])
    clock.advance(days=31)
    before = contents(vault)

    assert listed(store) == [
        ("Adopt", "", True),
        ("Fade", "", True),
        ("Extract S-001", "claude", True),
        ("AddKeywords", "claude", True),
    ]
    assert contents(vault) == before


def test_nothing_is_due_once_a_learner_has_done_what_was_listed(host, store, vault, engine):
    record_without_a_learner(store)
    labels = {"importance": "useful", "about": ["Tests"]}
    memories.add(store, "Will add the tests.", "promise", keywords=["tests"], extra=labels)
    write(
        vault,
        "Memory/Memories/Tea.md",
        "---\nkeywords: [drink]\nimportance: useful\nabout: []\n---\nLikes oolong.",
    )
    engine.root.announce([""])
    host.wait(days=31)
    host.learner.run_upkeep()
    assert len(host.requests) == 1
    assert listed(store) == []


def test_a_running_learner_finds_a_session_that_another_process_recorded(host, store):
    record_without_a_learner(store)
    host.answers.append(BEES)
    host.wait(seconds=2)
    assert memories.get(store, "M-001").text == "The user keeps bees."


def test_a_session_whose_note_ends_in_mid_turn_is_due_only_when_idle(store, clock):
    record_without_a_learner(store, roles=("assistant", "user"))
    clock.advance(minutes=4)
    assert listed(store) == []
    clock.advance(minutes=1)
    assert listed(store) == [("Extract S-001", "local", True)]


def test_history_is_not_due_unasked(store, clock):
    talk(store, SAID, "ok", source="local:imported")
    clock.advance(days=1)
    assert listed(store) == []


def test_only_upkeep_is_due_in_passive_mode(store, clock):
    store.configure({"passive": True})
    record_without_a_learner(store)
    memories.add(store, "Will add the tests.", "promise")
    clock.advance(days=31)
    assert listed(store) == [("Fade", "", True)]


def test_a_process_does_not_repeat_a_call_that_another_has_finished(host, chat, vault, clock):
    chat.say(SAID)
    with OpenVault(vault, clock=clock) as other:
        second = LocalHost(other)
        host.wait(seconds=2)
        second.wait(seconds=2)
    assert (len(host.requests), len(second.requests)) == (1, 0)


def test_a_process_does_not_ask_for_the_keywords_that_another_is_asking_for(host, vm, vault, clock):
    vm.remember("Keeps bees.")
    with OpenVault(vault, clock=clock) as other:
        second = LocalHost(other)
        host.answers.append(lambda _request: second.wait(seconds=0) or {})
        host.wait(seconds=2)
    assert (len(host.requests), len(second.requests)) == (1, 0)


def test_a_session_is_left_to_the_process_that_is_calling_until_that_one_dies(host, store, vault):
    record_without_a_learner(store)
    command = [sys.executable, "-c", HANGS_IN_ITS_CALL, str(vault)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        try:
            assert first.stdout.readline().strip() == b"calling"
            host.chat("own").say("another " + SAID)
            host.wait(seconds=2)
            assert [messages_in(each.text)[0]["id"] for each in host.requests] == ["S-002.1"]
        finally:
            first.kill()
    host.wait(seconds=2)
    assert [messages_in(each.text)[0]["id"] for each in host.requests] == ["S-002.1", "S-001.1"]
