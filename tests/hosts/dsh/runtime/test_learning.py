"""Learning and the prompt, in the real runtime."""

import itertools
import json
import re
import threading

import pytest

from tests.support.dsh import data_of, emit
from tests.support.helpers import wait_for
from tests.support.local import citing, memory, messages_in
from tests.support.model import Reply, call, text_of
from vaultmem.learning import pieces
from vaultmem.notes import memories, records
from vaultmem.text import estimate_tokens

pytestmark = pytest.mark.host


def learn_facts(request):
    """Every sentence that starts with "Fact" becomes a memory."""
    said = " ".join(m["text"] for m in messages_in(request.last_user_text) if m["from"] == "user")
    found = [memory(fact, fact) for fact in re.findall(r"Fact [^.]+\.", said)]
    return Reply(json.dumps(citing({"memories": found}, request.last_user_text)))


def without_cache_marks(body):
    return json.loads(
        json.dumps(body), object_hook=lambda item: {k: v for k, v in item.items() if k != "cache_control"}
    )


def test_thirty_turns_keep_the_prefix_and_cost_little(make_dsh, store, look_again, record_property):
    store.configure({"debounce_seconds": 0})
    dsh = make_dsh(model_name="deepseek-v4-pro").start()
    dsh.model.background = learn_facts
    for turn in range(1, 31):
        # What the user has just said is not told back, so each turn's tail comes from another window.
        labels = {"importance": "useful", "about": []}
        memories.add(store, f"Team{turn} owns service{turn}.", keywords=["owner"], extra=labels)
        dsh.say(
            "a",
            f"Fact {turn}: service{turn} listens on port {9000 + turn}. " + "Some more detail. " * 150,
            "Noted. " * 200,
        )
        wait_for(lambda turn=turn: len(memories.everything(look_again())) == 2 * turn)

    requests = [without_cache_marks(request.body) for request in dsh.model.turns]
    for earlier, later in itertools.pairwise(requests):
        assert (later["system"], later["tools"]) == (earlier["system"], earlier["tools"])
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    ours = [
        text_of(m["content"])
        for m in data_of(dsh.events("a"), "user/message")
        if m["source"]["kind"] == "vaultmem"
    ]
    section = re.search(r"<vaultmem>.*</vaultmem>", dsh.model.turns[0].system, re.DOTALL)[0]
    tokens, calls = estimate_tokens(section + "".join(ours)) / 30, len(dsh.model.background_calls) / 30
    record_property("per turn", {"tokens": tokens, "calls": calls})
    assert len(ours) >= 25 and tokens < 300 and calls <= 1.2
    learned = [m for m in memories.everything(store) if m.text.startswith("Fact")]
    assert len(learned) == 30
    assert all(m.text in records.read(store, m.id).sources[0].text for m in learned)
    first = dsh.model.background_calls[0].body
    assert (first["model"], first["max_tokens"], first["thinking"]) == (
        "deepseek-v4-pro",
        5000,
        {"type": "disabled"},
    )
    assert "Prompt: in the system prompt" in dsh.command("a", "/vault status")


def test_failures_are_named_and_the_next_start_learns_the_remainder(dsh, store, look_again, run):
    store.configure({"timeout_seconds": 0.5, "worker_effort": "low", "debug_log": True})
    dsh.say("a", "Fact 我对花生过敏.")
    for reply, named in [
        (Reply(thinking="hmm", stop="max_tokens"), "the model reasoned and gave no answer"),
        (Reply("{}", wait_for=threading.Event()), "timeout"),
        (Reply("overloaded", status=500), "outage"),
    ]:
        dsh.model.background = lambda request, reply=reply: reply
        assert dsh.command("a", "/vault learn").startswith(f"error: {named}")
    assert pieces.unread_count(look_again(), store.find("S-001")) == 2
    assert dsh.model.background_calls[0].body["thinking"] != {"type": "disabled"}

    store.configure({"timeout_seconds": 20})
    dsh.model.background = learn_facts
    dsh.restart()
    assert wait_for(lambda: memories.everything(look_again()))[0].text == "Fact 我对花生过敏."
    assert "1 of the last 4 calls succeeded" in run("status").stdout
    assert "--- reply" in (store.root.state / "logs/sdk.log").read_text(encoding="utf-8")


def test_a_preset_that_drops_the_section_gets_it_at_the_tail(make_dsh, store):
    memories.add(store, "The cat is called Doubao")
    dsh = make_dsh("web").start()
    session = dsh.session(preset="minimal")
    dsh.say(session, "hello")
    dsh.say(session, "again")

    first, second = dsh.model.turns
    assert "Doubao" not in first.system and "Doubao" in first.last_user_text
    assert second.everything.count("Doubao") == 1
    assert "Prompt: at the tail" in dsh.command(session, "/vault status")


def test_the_providers_refusals_are_told_apart(dsh):
    dsh.say("a", "Fact one.")
    for status, text, named in [
        (402, "Insufficient Balance", "empty balance"),
        (401, "Authentication Fails", "bad key"),
        (429, "Rate Limit Reached", "rate limit"),
        (400, "Content Exists Risk", "refused for its content"),
    ]:
        dsh.model.background = lambda request, text=text, status=status: Reply(text, status=status)
        assert dsh.command("a", "/vault learn").startswith(f"error: {named}")


def test_a_stream_that_ends_in_a_refusal_costs_only_the_refused_message(make_dsh, store, look_again):
    store.configure({"extraction": "off"})
    dsh = make_dsh().start()
    dsh.model.background = lambda request: (
        Reply("{", stop="refusal") if "forbidden" in request.last_user_text else learn_facts(request)
    )
    dsh.say("a", "A forbidden remark.")
    dsh.say("a", "Fact one.")

    assert "1 memory" in dsh.command("a", "/vault learn")

    assert [each.text for each in memories.everything(look_again())] == ["Fact one."]
    assert "Refused by the provider: S-001.1." in dsh.command("a", "/vault status")


def test_memories_arrive_with_a_tool_call_and_its_error(make_dsh, store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    memories.add(store, "Never connect to production.", keywords=["psql"])
    memories.add(store, "Run make test-db first.", "lesson", keywords=["OperationalError"])
    dsh = make_dsh(model_name="deepseek-v4-pro").start()
    dsh.say("a", "go on", call("emit", text="psql", filler=0), emit("OperationalError: no server"))

    first, second, third = dsh.model.turns
    assert "Never connect" not in first.everything and "Never connect" in second.everything
    assert "test-db" not in second.everything and "test-db" in third.everything
    assert first.system == third.system


@pytest.mark.parametrize("missing", [Reply("Not Found", status=404), Reply("Model Not Exist", status=400)])
def test_a_session_whose_model_is_gone_is_learned_by_the_default_model(make_dsh, store, missing):
    store.configure({"extraction": "off"})
    dsh = make_dsh(model_name="deepseek-v4-pro").start()
    dsh.model.background = lambda request: (
        missing if request.body["model"] == "deepseek-v4-pro" else learn_facts(request)
    )
    dsh.say("a", "Fact one.")
    assert "1 memory" in dsh.command("a", "/vault learn")
