"""Which memories are chosen for a prompt."""

import shutil

import pytest

from tests.support.local import memory
from vaultmem.notes import memories


def ids_in(text):
    return [line.split()[1] for line in text.split("\n") if line.startswith("- M-")]


def test_the_section_gives_its_room_to_the_strongest_memory(chat, store):
    store.configure({"prompt_tokens": 12, "catalogue_lines": 0})
    memories.add(store, "Went to Porto.", "event", origin="learned")
    memories.add(store, "Reads before bed.", "preference", origin="learned")
    memories.add(store, "Owns a red kayak.", "fact", origin="learned")
    assert ids_in(chat.say("hello").section) == ["M-002"]


def test_the_best_match_comes_first(chat, store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    for text in ("Owns a kayak.", "The kayak trailer has a flat tyre.", "Sold a trailer."):
        memories.add(store, text)
    assert ids_in(chat.say("the kayak trailer tyre is still flat").tail)[0] == "M-002"


def test_the_learner_is_shown_the_memory_that_the_talk_is_about(host, chat, store):
    store.configure({"related_memories": 3})
    memories.add(store, "The user keeps bees.")
    for number in range(10):
        memories.add(store, f"Locker {number} is taken.")
    chat.say("the bees swarmed").learn(memories=[memory("Bees swarmed.", "bees swarmed", "event")])
    assert "M-001 (fact, active)" in host.requests[0].text


@pytest.mark.parametrize("cache_is_lost", [False, True])
def test_a_restarted_engine_tells_what_changed_meanwhile(host, chat, vm, engine, cache_is_lost):
    vm.remember("Port is 5432.")
    section = chat.say("hello").section
    host.restart()
    if cache_is_lost:
        shutil.rmtree(engine.root.state / "sessions")
    vm.correct("M-001", "Port is 6543.")
    vm.remember("Has a cat.")

    tail = chat.say("and now?").tail
    assert all(news in tail for news in ("M-001 has been superseded", "new: M-002", "new: M-003"))
    assert chat.section == section and chat.say("well?").tail == ""


def test_a_restarted_engine_knows_what_it_showed_at_the_tail(host, chat, vm, store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    vm.remember("Owns a kayak.")
    assert ids_in(chat.say("my kayak leaks").tail) == ["M-001"]
    host.restart()
    assert chat.say("the kayak again").tail == ""
    host.restart()
    vm.correct("M-001", "Sold the boat.")
    assert "M-001 has been superseded" in chat.say("so").tail


def test_a_long_message_needs_more_in_common_with_a_memory_than_a_short_one(host, store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    memories.add(store, "Owns a kayak.")
    other_words = " ".join(f"item{number}" for number in range(120))
    assert ids_in(host.chat("short").hear("is the kayak dry").tail) == ["M-001"]
    assert ids_in(host.chat("long").hear(f"is the kayak dry {other_words}").tail) == []
