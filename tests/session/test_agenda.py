"""What the agent knows about the day, over several weeks. The clock starts on Monday 2026-03-09."""

import pytest

from tests.support.local import memory

STORIES = {
    "en": (
        "Mum has her biopsy on Thursday",
        "The user's mother has a biopsy on 2026-03-12.",
        "in 2 days",
        "ask how it went",
        "37 days ago",
    ),
    "zh": ("妈妈这周四做穿刺", "用户的妈妈 2026-03-12 做穿刺。", "2天后", "问问怎么样", "37天前"),
}


@pytest.fixture
def visit(host, den):
    def new_session(days, directory=den):
        host.clock.advance(days=days)
        return host.chat(f"visit {len(host.logs)}", directory).say("hi")

    return new_session


@pytest.mark.parametrize("language", STORIES)
def test_an_event_is_announced_then_asked_about_once(friend, store, visit, language):
    said, text, coming, asking, gap = STORIES[language]
    store.configure({"language": language})
    friend.say(said).learn(memories=[memory(text, said, "event", "private", date="2026-03-12")])
    assert coming in visit(1).section
    assert [asking in visit(days).section for days in (2, 2, 0, 1)] == [False, True, False, False]
    assert gap in visit(37).section


@pytest.mark.parametrize("text", ["Dentist on 2026-03-12.", "3月12日看牙医。", "Dentist on March 12."])
def test_a_date_in_the_text_serves_too(vm, visit, text):
    vm.remember(text, "event")
    assert "Coming up in 2 days" in visit(1).section


@pytest.mark.parametrize("text", ["Ship it by 2026-03-12.", "Ship it before March 12.", "3月12日之前发布。"])
def test_a_to_do_is_due_on_the_day_in_its_text(vm, visit, text):
    vm.remember(text, "open")
    assert "Coming up in 2 days" in visit(1).section and "Due today" in visit(2).section


def test_a_to_do_is_not_due_on_the_day_when_it_arose(vm, visit):
    vm.remember("Look into the crash of 2026-03-09.", "open")
    assert "Due" not in visit(1).section


def test_a_dropped_topic_is_never_due(chat, visit):
    chat.say("hi").tool("vault_remember", action="dropped_topic", text="the hearing on 2026-03-12")
    assert "Coming up" not in visit(1, chat.directory).section


def test_a_promise_that_is_due_is_named_until_it_is_kept(friend, vm, visit):
    friend.say("remind me", "I will remind you on Friday")
    friend.learn(
        memories=[memory("Will remind them.", "will remind you", "promise", "private", date="2026-03-13")]
    )
    assert "Due today" in visit(4).section and "Due 2 days ago" in visit(2).section
    vm.finish("M-001")
    assert "Due" not in visit(1).section


def test_a_long_session_hears_of_a_new_day_at_the_tail(host, friend, vm):
    vm.remember("Interview on 2026-03-10.", "event")
    section = friend.say("hi").section
    host.clock.advance(days=2)
    assert "Today is Wednesday" in friend.say("hi").tail and "ask how it went" in friend.tail
    assert friend.section == section and not friend.say("hi").tail


def test_only_one_project_asks_how_it_went(vm, visit):
    vm.remember("Interview on 2026-03-10.", "event")
    assert ["ask how" in visit(days, place).section for days, place in ((2, "/a"), (0, "/b"))] == [
        True,
        False,
    ]


def test_nobody_is_told_to_ask_about_a_dropped_subject(friend, vm, visit):
    vm.remember("Interview on 2026-03-10.", "event")
    friend.say("the interview").say("I don't want to talk about it")
    assert "ask how it went" not in visit(2).section


def test_an_event_does_not_fade_before_it_happens(friend, store, vm):
    store.configure({"max_events": 0})
    friend.say("wedding in June").learn(
        memories=[memory("A wedding.", "wedding", "event", "private", date="2026-06-06")]
    )
    assert vm.read("M-001").status == "active"


def portray(friend):
    friend.say("Mum has a biopsy").say("I sleep badly").say("that is all")
    friend.learn(memories=[memory("Awaits her mother's biopsy.", "has a biopsy", "open", "private")])
    parts = [
        {"kind": "unresolved", "text": "Mother's biopsy on 2026-03-12.", "quote": "has a biopsy"},
        {"kind": "lately", "text": "Sleeps badly.", "quote": "sleep badly"},
    ]
    friend.host.answers.append({"portrait": parts})
    friend.command("portrait recompute")


def test_the_portrait_and_the_voice_are_dated_and_lately_expires(friend, visit):
    portray(friend)
    section = visit(10).section
    assert (
        "lately (as of 2026-03-09): Sleeps badly." in section and "- 2026-03-09 Mum has a biopsy" in section
    )
    assert "Sleeps badly" not in visit(5).section


def test_a_closed_memory_brings_one_rewrite_however_short_the_chat(host, friend, visit):
    portray(friend)
    host.clock.advance(days=1)
    friend.say("It was benign")
    cleared = {"portrait": [{"kind": "unresolved", "text": "", "id": "M-001"}]}
    host.answers.extend([{"finished": [{"id": "M-001", "quote": "was benign"}]}, cleared])
    host.wait(minutes=6)
    calls = len(host.requests)
    host.wait(hours=1)
    assert "Mother's biopsy on" not in visit(1).section and len(host.requests) == calls


def test_a_short_chat_days_later_brings_a_rewrite(host, friend, visit):
    portray(friend)
    visit(4)
    host.wait(minutes=6)
    assert any("<recent_messages>" in request.text for request in host.requests[2:])


def test_a_session_under_a_clock_that_was_a_year_ahead_does_not_stay_the_last(host, clock):
    clock.advance(days=365)
    host.chat("wrong").say("hello")
    clock.advance(days=-365)
    host.chat("right").say("hello")
    clock.advance(days=2)
    section = host.chat("next").say("hello").section
    assert "The last session here was S-002" in section and "You last spoke 2 days ago" in section
