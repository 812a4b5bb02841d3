"""Replies as models really give them, and failures that are not the text's fault."""

import json

import pytest

from tests.support.helpers import cases
from tests.support.local import memory
from vaultmem.learning import model
from vaultmem.learning.model import Reply

ITEM = json.dumps(memory("Lives in Porto.", "live in Porto", messages=["S-001.1"]))
SAID = "I live in Porto, which is a fact that I would like you to keep in mind for the years to come."


@pytest.mark.parametrize("case", cases("model-replies")["cases"], ids=lambda case: case["reply"][:20])
def test_the_answer_is_found_in_the_reply(host, chat, vm, case):
    text = case["reply"].replace("<JSON>", '{"memories": [<ITEM>]}').replace("<ITEM>", ITEM)
    host.answers.append(Reply(text))
    chat.say(SAID).command("learn")
    status = vm.status()
    assert (status.counts["memories"], status.recent_successes, status.recent_calls) == (
        case["memories"],
        1,
        1,
    )


def refuse(word, **answer):
    refusal = Reply(ending="error", error="Content Exists Risk", failure=model.REFUSED)
    return [lambda request: refusal if word in request.text else answer] * 100


def test_a_refused_memory_is_named_and_the_rest_is_learned(host, chat, vm):
    for text in ("Likes tea.", "Reads forbidden books.", "Keeps bees."):
        vm.remember(text, keywords=["x"])
    host.answers.extend(refuse("forbidden", memories=[memory("Lives in Porto.", "live in Porto")]))
    chat.say(SAID)
    host.wait(seconds=2)
    assert vm.read("M-004").text == "Lives in Porto." and "provider: M-002" in chat.command("status")
    assert "forbidden" not in host.chat("b").say("hi").section


def test_a_chat_that_was_given_a_refused_memory_is_advised_once_to_compact(host, chat, vm):
    vm.remember("Reads forbidden books.", keywords=["x"])
    host.answers.extend(refuse("forbidden"))
    assert "forbidden" in chat.say(SAID).section
    host.wait(seconds=2)

    chat.say("go on").say("and on")
    host.chat("b").say("hello")

    (notice,) = host.notices
    assert "M-001" in notice and "/compact" in notice


def test_a_refused_message_leaves_its_neighbours_learned(host, chat, vm):
    host.answers.extend(refuse("forbidden", memories=[memory("Lives in Porto.", "live in Porto")]))
    chat.say("hello").say("a forbidden remark").say(SAID)
    host.wait(seconds=2)
    status = vm.status()
    assert (status.refused, status.backlog_messages, status.counts["memories"]) == (("S-001.3",), 0, 1)


@pytest.mark.parametrize("failure", model.PROVIDER_FAILURES)
def test_learning_waits_for_the_provider_and_says_why(host, chat, vm, failure):
    host.answers.extend([Reply(ending="error", failure=failure)] * 100)
    chat.say(SAID)
    for _ in range(10):
        host.wait(hours=1)
    status = vm.status()
    assert (status.waiting_for, status.pieces_set_aside, status.tokens_ever) == (failure, 0, 0)

    host.answers.clear()
    host.answers.append({"memories": [memory("Lives in Porto.", "live in Porto")]})
    host.wait(minutes=5)
    assert vm.read("M-001") and not vm.status().waiting_for


def test_reasoning_gets_room_beside_the_reply(host, chat, store):
    store.configure({"worker_effort": "high"})
    chat.say(SAID).learn()
    assert host.requests[0].max_tokens >= store.settings.output_tokens + 16_000


def test_a_call_that_reports_no_usage_still_counts(host, chat, vm):
    host.answers.append(Reply(ending="timeout"))
    chat.say(SAID)
    host.wait(seconds=2)
    assert vm.status().tokens_today > 500
