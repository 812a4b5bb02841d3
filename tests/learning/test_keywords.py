"""Keywords: the words of the situations in which a memory matters."""

import re

import pytest

from tests.support.helpers import replace_in
from tests.support.local import memory
from vaultmem import InputError


def keywords_for_each(request):
    names = re.findall(r"^M-\d+", request.text, re.MULTILINE)
    return {
        "memories": [
            {"id": name, "importance": "useful", "keywords": ["takeaway", "宫保鸡丁"]} for name in names
        ]
    }


def test_they_are_learned_in_the_same_call_and_recall_finds_by_them(host, chat, vm):
    chat.say("我对花生过敏").learn(
        memories=[memory("用户对花生过敏。", "花生过敏", keywords=["宫保鸡丁", "satay"])]
    )
    assert vm.read("M-001").keywords == ("宫保鸡丁", "satay") and len(host.requests) == 1
    assert [hit.id for hit in vm.recall("satay")] == ["M-001"]


def test_each_door_takes_them(chat, vm, run):
    vm.remember("First.", keywords=["one"])
    chat.hear("remember it").tool("vault_remember", text="Second.", keywords=["two"])
    assert run("remember", "Third.", "--keyword", "three", "--keyword", "3rd", "--json")["keywords"] == [
        "three",
        "3rd",
    ]
    assert [vm.read(name).keywords for name in ("M-1", "M-2")] == [("one",), ("two",)]


def test_a_correction_carries_them_on(vm):
    vm.remember("Staging is on 5432.", keywords=["psql"])
    assert vm.correct("M-001", "Staging is on 6543.").keywords == ("psql",)


@pytest.mark.parametrize(
    "typed", ["keywords: [satay, 外卖]", "keywords: satay，外卖", "keywords:\r\n  - satay\r\n  - 外卖"]
)
def test_the_person_can_type_them(vm, vault, engine, typed):
    record = vm.remember("Allergic to peanuts.")
    replace_in(vault / record.path, "kind: fact", f"kind: fact\n{typed}")
    engine.root.announce([""])
    assert vm.read("M-001").keywords == ("satay", "外卖")


def test_too_many_are_refused(vm):
    with pytest.raises(InputError, match="40 keywords"):
        vm.remember("Anything.", keywords=[f"word{n}" for n in range(41)])


def test_memories_without_any_get_them_in_batches(host, vm):
    for number in range(25):
        vm.remember(f"Fact {number}.")
    host.answers.extend([keywords_for_each] * 2)
    assert vm.status().without_keywords == 25
    for _ in range(3):
        host.wait(minutes=1)
    assert len(host.requests) == 2 and vm.status().without_keywords == 0


def test_getting_them_is_no_edit(host, chat, vm):
    chat.say("I keep bees").learn(memories=[memory("Keeps bees.", "keep bees")])
    host.answers.append(keywords_for_each)
    host.wait(minutes=6)
    assert vm.read("M-001").keywords and vm.why("M-001").strength == 0.6
    assert chat.say("ok").tail.count("M-001") <= 1


def test_undo_looks_past_them(host, vm):
    vm.remember("A mistake.")
    host.answers.append(keywords_for_each)
    host.wait(minutes=1)
    assert vm.read("M-001").keywords
    assert vm.undo().cause == "remember" and not vm.search("mistake")


def test_they_wait_for_the_daily_cap(host, chat, store, vm):
    store.configure({"daily_tokens": 10})
    chat.say("hello").learn()
    vm.remember("Keeps bees.")
    host.wait(minutes=6)
    assert len(host.requests) == 1


def test_a_model_that_gives_none_is_not_asked_for_ever(host, vm):
    vm.remember("Keeps bees.")
    for _ in range(6):
        host.wait(hours=1)
    assert len(host.requests) == 2


def test_none_leave_a_companion_session(friend, vm):
    friend.say("Call me Sam").learn(
        memories=[memory("Call me Sam", "Call me Sam", "preference", keywords=["divorce"])]
    )
    assert (vm.read("M-001").scope, vm.read("M-001").keywords) == ("global", ())


def test_a_companion_memory_goes_to_no_work_sessions_provider_for_them(host, chat, vm):
    chat.say("hello")
    vm.remember("Sees a therapist on Fridays.", scope="companion")
    host.wait(hours=1)
    host.wait(hours=1)
    assert not [request for request in host.requests if "therapist" in request.text]
