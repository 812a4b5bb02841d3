"""Which memories are chosen for a prompt."""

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
