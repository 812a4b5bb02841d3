"""What a memory's time does to the prompt. The clock starts on Monday 2026-03-09."""

from datetime import date

import pytest

from tests.support.dated import dated
from tests.support.local import memory
from vaultmem.memory import fading
from vaultmem.notes import memories


def section_after(host, days, directory="/code/app"):
    host.clock.advance(days=days)
    return host.chat(f"visit {len(host.logs)}", directory).say("hi").section


def test_weekly_items_do_not_crowd_out_a_birthday(host, store):
    for number in range(7):
        dated(store, f"Class {number}.", date="2026-03-10", repeat="weekly")
    dated(store, "Lin's birthday.", "fact", date="1990-03-20", repeat="yearly")
    section = section_after(host, 0)
    assert "Coming up in 11 days (2026-03-20): M-008" in section
    assert section.count("Coming up tomorrow") == 5 and "(2 more left out" in section


def test_a_missed_turn_of_a_monthly_task_is_named_once(host, store):
    dated(store, "Pay the rent.", "open", date="2026-03-15", repeat="monthly")
    assert ["Due 2 days ago" in section_after(host, 8), "Due" in section_after(host, 1)] == [True, False]


def test_an_anchor_that_is_due_stands_once_and_context_says_why(host, store, vm):
    dated(store, "Send the report.", "open", date="2026-03-09", pinned=True)
    assert section_after(host, 0).count("Send the report") == 1
    assert vm.context("hi").reasons == {"M-001": "on the agenda"}


def test_a_new_memory_that_is_due_stands_once_in_the_tail(host, chat, store):
    chat.say("hi")
    dated(store, "Send the report.", "open", date="2026-03-10")
    host.clock.advance(days=1)
    assert chat.say("about the report").tail.count("Send the report") == 1


def test_each_running_session_hears_what_is_due_and_keeps_it_through_a_compaction(host, store):
    dated(store, "Send the report.", "open", date="2026-03-10")
    chats = [host.chat(name).say("hi") for name in ("one", "other")]
    host.clock.advance(days=1)
    assert all("Due today" in chat.say("hi").tail for chat in chats)
    assert "Due today" in chats[0].compact("Greetings.").say("hi").section


@pytest.mark.parametrize("status", ["done", "superseded", "dormant"])
def test_what_was_ended_is_neither_announced_nor_asked_about(host, store, status):
    dated(store, "A trip to Huangshan.", date="2026-03-12", status=status)
    assert "Huangshan" not in section_after(host, 1) + section_after(host, 3)


def test_what_has_run_out_leaves_the_prompt_and_is_still_found(host, chat, store, vm):
    said = "I am staying in Lisbon for the Almada conference"
    chat.say(said).learn(memories=[memory("Is in Lisbon.", "in Lisbon")])
    memories.update(store, memories.get(store, "M-001"), {"until": date(2026, 3, 15), "pinned": True})
    running = host.chat("running").say("hi")
    host.clock.advance(days=7)
    assert "M-001 has run out" in running.say("hi").tail and not running.say("hi").tail
    later = host.chat("later").say(said)
    assert "Lisbon" not in later.section + later.tail
    fading.sweep(store)
    assert "M-001" in [hit.id for hit in vm.recall("Lisbon")]


def test_a_later_last_day_brings_a_memory_back(host, store, vm):
    dated(store, "Is in Lisbon.", "fact", until="2026-03-10")
    host.clock.advance(days=3)
    fading.sweep(store)
    assert vm.read("M-001").status == "dormant" and not fading.due(store)
    memories.update(store, memories.get(store, "M-001"), {"until": date(2026, 3, 20)})
    fading.sweep(store)
    assert "Is in Lisbon" in section_after(host, 0)


def test_a_promise_that_lapsed_before_its_day_stands_again(host, store, vm):
    dated(store, "Remind them of Grandma's birthday.", "promise")
    host.clock.advance(days=40)
    fading.sweep(store)
    assert vm.read("M-001").status == "dormant"
    memories.update(store, memories.get(store, "M-001"), {"lunar": "09-12"})
    fading.sweep(store)
    assert vm.read("M-001").status == "active" and not fading.due(store)


def test_when_you_last_spoke_is_said_of_this_project(host):
    section_after(host, 0)
    section_after(host, 1, "/code/other")
    assert "You last spoke 2 days ago in this project." in section_after(host, 1)
