"""A clock that is set back or forward, and perhaps corrected later."""

import pytest

from tests.support.local import memory, messages_in
from vaultmem.companion import portrait
from vaultmem.learning.model import Reply
from vaultmem.memory import fading
from vaultmem.notes import ledger, memories

LONG = "I keep bees on the roof and I would like the reminders about them to come early in the morning."
CORRECTION = {"id": "M-001", "text": "The port is 2220.", "quote": "port is 2220"}


def believed(store):
    return [each.text for each in memories.everything(store) if each.is_believed]


def learn_the_port(chat):
    chat.say("the port is 1110").learn(memories=[memory("The port is 1110.", "port is 1110")])


def learn_a_promise(chat):
    chat.say("please", "I will add the tests").learn(
        memories=[memory("Will add the tests.", "will add the tests", "promise")]
    )


@pytest.mark.parametrize("session", ["a", "another"])
def test_a_later_message_corrects_a_memory_after_the_clock_is_set_back(host, chat, clock, store, session):
    learn_the_port(chat)
    clock.advance(days=-1)
    later = chat if session == "a" else host.chat(session)
    later.say("sorry, the port is 2220 now").learn(corrected=[CORRECTION])
    assert believed(store) == ["The port is 2220."]


def test_a_later_message_corrects_a_memory_though_the_clock_was_corrected_before_learning(chat, clock, store):
    learn_the_port(chat)
    clock.advance(days=-1)
    chat.say("sorry, the port is 2220 now")
    clock.advance(days=1, minutes=5)
    chat.learn(corrected=[CORRECTION])
    assert believed(store) == ["The port is 2220."]


def test_a_memory_from_a_clock_that_was_ahead_can_be_corrected(host, clock, store, vm):
    clock.advance(days=365)
    vm.remember("The port is 1110.")
    clock.advance(days=-365)
    host.chat().say("the port is 2220 now").learn(corrected=[CORRECTION])
    assert believed(store) == ["The port is 2220."]


def test_an_earlier_message_corrects_nothing_though_its_time_is_later(chat, clock, store):
    chat.say("the port is 2220")
    clock.advance(days=-1)
    chat.hear("no, remember 1110").tool("vault_remember", text="The port is 1110.")
    chat.answer().learn(corrected=[CORRECTION])
    assert believed(store) == ["The port is 1110."]


def test_what_was_corrected_can_be_said_anew_after_the_clock_is_set_back(chat, clock, store):
    learn_the_port(chat)
    chat.say("the port is 2220").learn(corrected=[CORRECTION])
    clock.advance(days=-1)
    chat.say("we are back on 1110").learn(memories=[memory("The port is 1110.", "back on 1110")])
    assert "The port is 1110." in believed(store)


def test_a_pause_after_a_failure_is_not_prolonged(host, chat):
    chat.say(LONG)
    host.answers.append(Reply("nonsense"))
    host.wait(seconds=2)
    host.wait(days=-1)
    assert len(host.requests) == 2


def test_a_remainder_does_not_wait_for_the_clock_to_catch_up(host, chat):
    chat.say("我对花生过敏")
    host.wait(days=-1)
    assert len(host.requests) == 1


def test_tokens_spent_on_a_day_that_has_not_come_do_not_stop_learning(host, chat, store, clock):
    store.configure({"daily_tokens": 100})
    clock.advance(days=30)
    chat.say(LONG).learn()
    clock.advance(days=-30)
    chat.say("also " + LONG)
    host.wait(seconds=2)
    assert messages_in(host.requests[-1].text)[0]["id"] == "S-001.3"


def test_a_memory_from_a_clock_that_was_ahead_gets_keywords(host, chat, clock):
    clock.advance(days=365)
    learn_the_port(chat)
    host.wait(days=-365)
    assert "M-001" in host.requests[-1].text


def test_a_promise_that_lapsed_by_a_clock_that_was_ahead_stands_again(chat, clock, store):
    learn_a_promise(chat)
    seen = []
    for days in (365, -365, 30):
        clock.advance(days=days)
        fading.sweep(store)
        seen.append((memories.get(store, "M-001").status, len(ledger.everything(store))))
    assert seen == [("dormant", 1), ("active", 0), ("dormant", 1)]


def test_a_lapse_stays_when_the_clock_falls_back_to_before_the_promise(chat, clock, store):
    learn_a_promise(chat)
    for days in (31, -3650):
        clock.advance(days=days)
        fading.sweep(store)
    assert (memories.get(store, "M-001").status, len(ledger.everything(store))) == ("dormant", 1)


def test_a_dropped_topic_that_expired_by_a_clock_that_was_ahead_stands_again(friend, clock, store):
    friend.say("我家猫不爱吃饭").say("算了")
    seen = []
    for days in (365, -365):
        clock.advance(days=days)
        fading.sweep(store)
        seen.append(memories.get(store, "M-001").status)
    assert seen == ["dormant", "active"]


def test_a_promise_made_while_the_clock_was_behind_does_not_lapse_when_it_is_corrected(chat, clock, store):
    learn_the_port(chat)
    clock.advance(days=-365)
    learn_a_promise(chat)
    clock.advance(days=366)
    fading.sweep(store)
    assert memories.get(store, "M-002").is_current


def test_a_promise_made_while_the_clock_was_ahead_lapses_in_time(chat, clock, store):
    clock.advance(days=365)
    learn_a_promise(chat)
    clock.advance(days=-365)
    learn_the_port(chat)
    clock.advance(days=30)
    fading.sweep(store)
    assert memories.get(store, "M-001").status == "dormant"


def test_a_memory_learned_while_the_clock_is_behind_does_not_fade_by_earlier_sessions(host, clock, store):
    store.configure({"fade_per_session": 0.5})
    for number in range(5):
        clock.advance(days=1)
        host.chat(str(number)).say("hi")
    clock.advance(days=-365)
    learn_the_port(host.chat())
    assert memories.get(store, "M-001").is_current


def test_a_review_by_a_clock_that_was_ahead_does_not_put_the_portrait_off(chat, clock, store):
    clock.advance(days=365)
    portrait.note_reviewed(store, chat.conversation.scope)
    clock.advance(days=-365)
    for _ in range(store.settings.portrait_turns):
        chat.say("hello")
    clock.advance(minutes=store.settings.portrait_minutes)
    assert portrait.is_due(store, chat.conversation.scope)
