"""Undoing a run over history."""

from tests.learning.history.common import CAT, CYCLES, PEANUTS, SAID, believed, edit
from tests.support.local import observation
from vaultmem.notes import memories


def test_undo_takes_a_whole_run_back_so_that_it_can_be_learned_anew(host, chat, store, imported, learn):
    imported(SAID, 900), imported("Mochi is now called Tofu")
    answers = (
        {"memories": [PEANUTS, CAT], "observations": [observation("No peanuts.", "to peanuts")]},
        {"corrected": [{"id": "M-002", "text": "The user's cat is Tofu.", "quote": "called Tofu"}]},
    )
    learn("all", *answers)
    host.restart()
    assert "3 memories removed" in chat.command("learn undo")
    assert not any(map(store.readable, ("memory", "ledger", "observations")))
    assert "decisions" not in store.find("S-001").properties
    learn("all", answers[0])
    assert believed(store) == [PEANUTS["text"], CAT["text"]]


def test_undo_puts_back_what_the_run_corrected(host, chat, store, learn):
    chat.say(SAID).learn(memories=[CYCLES])
    chat.say("I take the bus these days").learn()
    learn("again", {"corrected": [{"id": "M-001", "text": "The user takes the bus.", "quote": "the bus"}]})
    assert believed(store) == ["The user takes the bus."]
    chat.command("learn undo")
    assert believed(store) == [CYCLES["text"]] and not memories.get(store, "M-001").superseded_by


def test_undo_keeps_what_was_edited_or_learned_live_since(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    edit(store, "M-002", "Mochi.", "Mochi, a tabby.")
    chat.say(SAID).learn(memories=[CYCLES])
    assert "M-002" in chat.command("learn undo")
    assert believed(store) == ["The user has a cat called Mochi, a tabby.", CYCLES["text"]]


def test_an_answer_that_arrives_after_undo_is_not_kept(chat, store, imported, learn):
    imported(SAID)
    learn("all", lambda _request: chat.command("learn undo") and {"memories": [PEANUTS]})
    assert not believed(store) and "1 session" in chat.command("learn all")
