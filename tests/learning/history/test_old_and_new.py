"""What old chats may add, and what they must not change."""

from datetime import timedelta

import pytest

from tests.learning.history.common import CAT, CYCLES, PEANUTS, SAID, TWO_YEARS, believed, read_by
from tests.support.local import memory, observation
from vaultmem.notes import memories, observations


@pytest.mark.parametrize("days_ago", [TWO_YEARS, 3])
def test_history_does_not_correct_what_was_said_later(chat, store, imported, learn, days_ago):
    chat.say("I live in Shanghai now").learn(memories=[memory("The user lives in Shanghai.", "in Shanghai")])
    imported("I live in Beijing", days_ago)
    learn(
        "all", {"corrected": [{"id": "M-001", "text": "The user lives in Beijing.", "quote": "in Beijing"}]}
    )
    assert believed(store) == ["The user lives in Shanghai."]


def test_history_does_not_correct_an_older_memory_that_was_confirmed_later(chat, store, imported, learn):
    imported("I live in Shanghai", 900)
    learn("all", {"memories": [memory("The user lives in Shanghai.", "in Shanghai")]})
    chat.say("Here in Shanghai").learn(repeated=[{"id": "M-001", "quote": "in Shanghai"}])
    imported("I live in Beijing")
    learn(
        "all", {"corrected": [{"id": "M-001", "text": "The user lives in Beijing.", "quote": "in Beijing"}]}
    )
    assert believed(store) == ["The user lives in Shanghai."]


@pytest.mark.parametrize("text", ["The staging database is on port {}.", "测试数据库的端口是 {}。"])
def test_history_adds_no_rival_to_a_newer_memory(vm, store, imported, learn, text):
    vm.remember(text.format(6543))
    imported(text.format(5432))
    learn("all", {"memories": [memory(text.format(5432), text.format(5432))]})
    assert believed(store) == [text.format(6543)]


def test_history_adds_what_only_resembles_a_newer_memory(vm, store, imported, learn):
    vm.remember("The user is allergic to penicillin.")
    imported(SAID)
    learn("all", {"memories": [PEANUTS]})
    assert PEANUTS["text"] in believed(store)


def test_later_history_corrects_earlier_history(store, imported, learn):
    imported("I live in Beijing", 900), imported("I moved to Suzhou", 400)
    learn(
        "all",
        {"memories": [memory("The user lives in Beijing.", "in Beijing")]},
        {"corrected": [{"id": "M-001", "text": "The user lives in Suzhou.", "quote": "to Suzhou"}]},
    )
    assert believed(store) == ["The user lives in Suzhou."]


def test_history_does_not_close_a_task_of_today(chat, store, imported, learn):
    chat.say("I must renew my passport").learn(
        memories=[memory("Renew the passport.", "my passport", "open")]
    )
    imported("I renewed my passport")
    learn("all", {"finished": [{"id": "M-001", "quote": "renewed my passport"}]})
    assert believed(store) == ["Renew the passport."]


@pytest.mark.parametrize(("days_ago", "count"), [(TWO_YEARS, 0), (3, 1)])
def test_only_recent_history_brings_tasks(store, imported, learn, days_ago, count):
    session = imported("I must file my taxes", days_ago, reply="I will remind you")
    tasks = [memory("File the taxes.", "my taxes", "open"), memory("Remind them.", "will remind", "promise")]
    learn("all", {"memories": tasks, "observations": [observation("Taxes.", "my taxes", "unfinished")]})
    assert (len(believed(store)), len(observations.of_session(store, session))) == (2 * count, count)


def test_a_live_session_keeps_its_task_over_a_holiday(host, chat, store):
    chat.say("I must file my taxes")
    host.answers.append({"memories": [memory("File the taxes.", "my taxes", "open")]})
    host.wait(days=30)
    assert believed(store) == ["File the taxes."]


def test_the_agent_is_told_how_old_a_memory_from_history_is_until_it_is_confirmed(
    host, chat, clock, imported, learn
):
    imported(SAID)
    learn("all", {"memories": [CYCLES]})
    assert f"M-001 (said {(clock() - timedelta(days=TWO_YEARS)).date()})" in host.chat("b").hear("hi").section
    chat.say("I still cycle to work").learn(repeated=[{"id": "M-001", "quote": "cycle to work"}])
    assert "M-001 The user cycles" in host.chat("c").hear("hi").section


def test_a_memory_from_history_does_not_fade_by_the_history_after_it(store, imported, learn):
    imported(SAID)
    store.configure({"fade_per_session": 0.5})
    for days_ago in range(1, 6):
        imported("hello", days_ago)
    learn("all", {"memories": [PEANUTS]})
    assert memories.get(store, "M-001").is_current


def test_history_takes_no_live_memorys_place_under_a_cap(chat, store, imported, learn):
    store.configure({"max_facts": 1})
    chat.say(SAID).learn(memories=[CAT])
    imported("I am allergic to peanuts", 900), imported("Still allergic to peanuts")
    learn("all", {"memories": [PEANUTS]}, {"repeated": [{"id": "M-002", "quote": "allergic to peanuts"}]})
    assert [each.text for each in memories.everything(store) if each.is_current] == [CAT["text"]]


def test_an_old_mood_and_an_old_refusal_are_not_taken_for_todays(host, store, imported, learn):
    imported("I feel hopeless. Let's not talk about my ex.", scope="companion")
    answer = {
        "moods": [{"kind": "despair", "quote": "feel hopeless"}],
        "dropped": [{"kind": "for now", "text": "their ex", "quote": "about my ex"}],
    }
    learn("all", answer)
    assert read_by(host) and not believed(store) and not store.readable("ledger")
