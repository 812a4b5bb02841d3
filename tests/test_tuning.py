"""Changing a tuning setting changes what vaultmem does. Settings that a feature's own tests change are not repeated."""

import re
import subprocess

import pytest

from tests.support.local import memory, messages_in, observation
from tests.support.windows import needs_git
from vaultmem.companion import portrait
from vaultmem.errors import InputError
from vaultmem.learning.model import Reply
from vaultmem.maintenance.git import Committer

WORTH_READING = (
    "I keep bees in the garden behind the house, and I sell their honey at the market on Saturdays."
)


def test_min_characters_lets_a_short_turn_be_learned_from(host, chat, store):
    chat.say("I keep bees")
    host.wait(seconds=2)
    assert not host.requests

    store.configure({"min_characters": 5})
    host.wait(seconds=2)
    assert len(host.requests) == 1


def test_idle_minutes_is_how_long_a_short_turn_waits(host, chat, store):
    store.configure({"idle_minutes": 20})
    chat.say("I keep bees")
    host.wait(minutes=19)
    assert not host.requests

    host.wait(minutes=2)
    assert len(host.requests) == 1


@pytest.mark.parametrize(("tokens", "calls"), [(100, 1), (8000, 0)])
def test_observe_tokens_starts_learning_in_the_middle_of_a_turn(host, chat, store, tokens, calls):
    store.configure({"observe_tokens": tokens})
    chat.hear(WORTH_READING * 10).run("ls")
    host.manager.record(chat.conversation)
    host.wait(seconds=2)
    assert len(host.requests) == calls


def test_retry_seconds_is_the_wait_after_a_failure(host, chat, store):
    store.configure({"retry_seconds": 200})
    host.answers.append(Reply("nonsense"))
    chat.say(WORTH_READING)
    host.wait(seconds=2)
    host.wait(seconds=190)
    assert len(host.requests) == 1

    host.wait(seconds=20)
    assert len(host.requests) > 1


@pytest.mark.parametrize(("attempts", "is_set_aside"), [(1, True), (2, False)])
def test_max_attempts_is_when_a_piece_is_set_aside(host, chat, store, attempts, is_set_aside):
    store.configure({"max_attempts": attempts})
    host.answers.append(Reply("nonsense"))
    chat.say(WORTH_READING)
    host.wait(seconds=2)
    assert ("1 piece set aside" in chat.command("status")) == is_set_aside


def test_memory_characters_limits_a_memory(vm, store):
    vm.remember("The user keeps bees in the garden.")
    store.configure({"memory_characters": 20})
    with pytest.raises(InputError, match="20"):
        vm.remember("The user sells honey at the market.")


@pytest.mark.parametrize(("mentions", "status"), [(2, "lasting"), (3, "active")])
def test_mentions_to_last_is_when_a_memory_stops_fading(chat, store, vm, mentions, status):
    store.configure({"mentions_to_last": mentions})
    for _ in range(2):
        chat.say("I keep bees").learn(memories=[memory("The user keeps bees.", "I keep bees")])
    assert vm.read("M-001").status == status


def come_back(host, days):
    """Start the host again after some days and talk, which is when memories fade."""
    host.clock.advance(days=days)
    host.restart()
    host.chat(f"on {host.clock().date()}").say(WORTH_READING)
    host.wait(seconds=2)


@pytest.mark.parametrize(
    ("setting", "value", "kind"),
    [
        ("dormant_below", 0.9, "fact"),
        ("promise_days", 2, "promise"),
        ("max_preferences", 0, "preference"),
        ("max_open", 0, "open"),
        ("max_promises", 0, "promise"),
        ("max_lessons", 0, "lesson"),
    ],
)
def test_a_lower_limit_turns_a_memory_dormant(host, chat, store, vm, setting, value, kind):
    quote = "I will check the hives" if kind == "promise" else "the hives need checking"
    chat.say("the hives need checking", "I will check the hives")
    chat.learn(memories=[memory("Check the hives.", quote, kind, "project")])
    come_back(host, days=3)
    assert vm.read("M-001").status == "active"

    store.configure({setting: value})
    come_back(host, days=1)
    assert vm.read("M-001").status == "dormant"


def test_max_lasting_limits_the_memories_that_no_longer_fade(host, chat, store, vm):
    for _ in range(3):
        chat.say("I keep bees").learn(memories=[memory("The user keeps bees.", "I keep bees")])
    assert vm.read("M-001").status == "lasting"

    store.configure({"max_lasting": 0})
    come_back(host, days=1)
    assert vm.read("M-001").status == "dormant"


@pytest.mark.parametrize(("tokens", "is_shown"), [(600, True), (0, False)])
def test_tail_tokens_limits_what_a_turn_is_told(chat, store, vm, tokens, is_shown):
    store.configure({"tail_tokens": tokens})
    chat.say("hello")
    vm.remember("The user keeps bees.")
    assert ("keeps bees" in chat.say("hello again").tail) == is_shown


@pytest.fixture
def observed(host, chat, store):
    """Make a session that has one observation and one reflection."""

    def reflect(request):
        cited = re.findall(r"(?m)^o\w{11}", request.text)
        return {"reflections": [{"text": "Beekeeping is a business.", "observations": cited}]}

    store.configure({"reflect_tokens": 100})
    host.answers.extend(
        [{"observations": [observation("Honey is sold weekly.", "sell their honey")]}, reflect]
    )
    chat.say(WORTH_READING * 5)
    host.wait(seconds=2)
    return chat


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({}, []),
        ({"observation_pressure": 0.01}, ["Honey is sold", "Beekeeping is"]),
        ({"observation_pressure": 0.01, "max_observations": 0}, ["Beekeeping is"]),
        ({"observation_pressure": 0.01, "max_reflections": 0}, ["Honey is sold"]),
    ],
)
def test_settings_choose_the_observations_that_join_the_prompt(observed, store, settings, shown):
    store.configure(settings)
    observed.step.update(used=50_000, window=1_000_000)
    tail = observed.say("go on").tail
    assert [text for text in ("Honey is sold", "Beekeeping is") if text in tail] == shown


@pytest.mark.parametrize(("tokens", "is_summarised"), [(8000, True), (300, False)])
def test_summary_tokens_limits_a_summary_made_of_observations(chat, store, tokens, is_summarised):
    store.configure({"summary_tokens": tokens})
    chat.say(WORTH_READING)
    chat.learn(observations=[observation(f"Hive {n}. {WORTH_READING * 2}", "keep bees") for n in range(8)])
    keys = [item.key for item in chat.conversation.log.context.values()]
    assert bool(chat.conversation.summarise(keys, 50_000)) == is_summarised


def portrait_requests(host):
    return [request for request in host.requests if messages_in(request.text, "recent_messages")]


def talk_for_a_portrait(chat):
    for number in range(8):
        chat.say(f"turn number {number}")


@pytest.mark.parametrize(("minutes", "reviews"), [(5, 1), (30, 0)])
def test_portrait_minutes_is_the_wait_for_a_review(host, chat, store, minutes, reviews):
    store.configure({"portrait_minutes": minutes})
    talk_for_a_portrait(chat)
    host.wait(minutes=10)
    assert len(portrait_requests(host)) == reviews


def test_portrait_messages_is_how_much_a_review_reads(host, chat, store):
    store.configure({"portrait_messages": 6})
    talk_for_a_portrait(chat)
    chat.command("portrait recompute")
    assert len(messages_in(host.requests[-1].text, "recent_messages")) == 6


@pytest.mark.parametrize(("minutes", "who"), [(10, "A beekeeper."), (360, "A gardener.")])
def test_who_minutes_is_the_least_time_between_two_versions_of_who(host, chat, store, minutes, who):
    store.configure({"who_minutes": minutes})
    versions = ["A gardener.", "A beekeeper."]

    def answer(request):
        if not messages_in(request.text, "recent_messages"):
            return {}
        return {"portrait": [{"kind": "who", "text": versions.pop(0), "quote": "turn number"}]}

    host.answers.extend([answer] * 10)
    for _ in range(2):
        host.wait(minutes=1)
        talk_for_a_portrait(chat)
        host.wait(minutes=40)

    assert not versions
    assert portrait.as_seen_in(store, "global") == {"who": who}


@pytest.mark.parametrize(("is_on", "noted"), [(True, 1), (False, 0)])
def test_dropped_topics_can_be_switched_off(friend, store, vm, is_on, noted):
    store.configure({"dropped_topics": is_on})
    friend.say("My sister called about the inheritance.", "How did that go?")
    friend.say("Let's talk about something else.")
    assert len(vm.newest(type="memory")) == noted


@needs_git
@pytest.mark.parametrize(
    ("settings", "commits"), [({}, 1), ({"git_minutes": 5}, 2), ({"git_commits": False}, 0)]
)
def test_settings_choose_whether_and_how_often_to_commit(vault, store, vm, clock, settings, commits):
    def git(*arguments):
        command = ["git", "-C", vault, *arguments]
        return subprocess.run(command, check=True, capture_output=True).stdout

    git("init")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.invalid")
    store.configure(settings)

    for text in ("The user keeps bees.", "The user sells honey."):
        vm.remember(text)
        Committer(store).commit_if_due()
        clock.advance(minutes=10)
    assert int(git("rev-list", "--all", "--count")) == commits
