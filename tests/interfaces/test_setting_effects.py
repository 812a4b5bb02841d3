"""Changing a setting changes what it says it does. Each test has a case at the default to compare with."""

import re
import subprocess

import pytest

from tests.support.helpers import talk
from tests.support.local import messages_in, observation
from tests.support.windows import needs_git
from vaultmem import InputError
from vaultmem.companion import portrait
from vaultmem.learning.model import Reply
from vaultmem.maintenance.git import Committer
from vaultmem.memory import fading
from vaultmem.memory.caller import MODEL
from vaultmem.notes import memories
from vaultmem.session.host import Measure
from vaultmem.session.manager import SessionManager
from vaultmem.session.step import Pressure, Step

LONG_ENOUGH = "I live in Porto, which is a fact that I would like you to keep in mind for the years to come."


def learned(store, text, kind="fact"):
    return memories.add(store, text, kind, origin="learned")


def statuses(store):
    return [memory.status for memory in memories.everything(store)]


@pytest.mark.parametrize(("chosen", "noted"), [({}, 1), ({"dropped_topics": False}, 0)])
def test_dropped_topics_switches_the_noting_of_them(store, friend, chosen, noted):
    store.configure(chosen)
    friend.say("昨天在商场碰到前女友了，一晚上没睡好").say("别提她了")
    assert len(memories.everything(store)) == noted


@pytest.fixture
def count_commits(vault):
    """Make the vault a git repository, and give a function that counts its commits."""

    def git(*arguments):
        return subprocess.run(["git", "-C", vault, *arguments], check=True, capture_output=True).stdout

    git("init")
    git("config", "user.name", "t")
    git("config", "user.email", "t@example.invalid")
    return lambda: int(git("rev-list", "--all", "--count"))


@needs_git
@pytest.mark.parametrize(("chosen", "commits"), [({}, 1), ({"git_commits": False}, 0)])
def test_git_commits_switches_committing(store, count_commits, chosen, commits):
    store.configure(chosen)
    Committer(store).commit_if_due()
    assert count_commits() == commits


@needs_git
@pytest.mark.parametrize(("chosen", "commits"), [({}, 1), ({"git_minutes": 2}, 2)])
def test_git_minutes_spaces_commits(store, clock, count_commits, chosen, commits):
    store.configure(chosen)
    Committer(store).commit_if_due()
    memories.add(store, "Likes tea.")
    clock.advance(minutes=3)
    Committer(store).commit_if_due()
    assert count_commits() == commits


class NotingCompactor:
    """A host's compactor that reports a full context, and notes the spans that it is asked to compact."""

    def __init__(self, chat):
        self.chat = chat
        self.spans = []

    def measure(self, session):
        positions = [(position, 50) for position in self.chat.conversation.log.context]
        return Measure(used=900, window=1000, positions=positions, can_compact=True)

    def prune(self, session):
        """There are no tool results to shorten."""

    def compact(self, session, first, last):
        self.spans.append((first, last))


@pytest.fixture
def compact_when_full(host, chat, store):
    """Give a function that fills a session with nine turns, and lists the spans that are then compacted."""
    compactor = NotingCompactor(chat)
    host.manager = SessionManager(host.engine, host, host.ask_model, compactor)

    def fill(chosen):
        store.configure({"fast_compaction": False, "ratio": 0.8, **chosen})
        for number in range(9):
            chat.say(f"turn {number}")
        if chat.conversation.compactor.is_due(Step(pressure=Pressure(used=900, window=1000))):
            chat.conversation.compactor.compact()
        return compactor.spans

    return fill


@pytest.mark.parametrize(("chosen", "compactions"), [({}, 1), ({"auto_compaction": False}, 0)])
def test_auto_compaction_switches_compacting(compact_when_full, chosen, compactions):
    assert len(compact_when_full(chosen)) == compactions


@pytest.mark.parametrize(("chosen", "first_kept"), [({}, "turn 7"), ({"keep_turns": 1}, "turn 8")])
def test_keep_turns_is_how_many_turns_a_compaction_leaves(compact_when_full, chat, chosen, first_kept):
    ((_, last),) = compact_when_full(chosen)
    kept = [item for position, item in chat.conversation.log.context.items() if position > last]
    assert kept[0].messages[0].text == first_kept


@pytest.mark.parametrize(("chosen", "is_summarised"), [({}, True), ({"summary_tokens": 300}, False)])
def test_summary_tokens_bounds_a_fast_summary(store, chat, chosen, is_summarised):
    store.configure(chosen)
    chat.add("context", "Never touch vendor/. " * 100, "agent-instructions")
    chat.say("rename foo to bar", "Starting with src.")
    chat.learn(observations=[observation("Started with src.", "Starting with src")])
    keys = [item.key for item in chat.conversation.log.context.values()]
    assert bool(chat.conversation.summarise(keys, 20_000)) == is_summarised


@pytest.mark.parametrize(("chosen", "calls"), [({}, 0), ({"min_characters": 5}, 1)])
def test_min_characters_is_what_makes_a_turn_worth_learning(store, host, chat, chosen, calls):
    store.configure(chosen)
    chat.say("I live in Porto.")
    host.wait(seconds=2)
    assert len(host.requests) == calls


@pytest.mark.parametrize(("chosen", "calls"), [({}, 0), ({"idle_minutes": 1}, 1)])
def test_idle_minutes_is_the_wait_before_a_short_turn_is_learned(store, host, chat, chosen, calls):
    store.configure(chosen)
    chat.say("I live in Porto.")
    host.wait(minutes=2)
    assert len(host.requests) == calls


@pytest.mark.parametrize(("chosen", "calls"), [({}, 0), ({"observe_tokens": 100}, 1)])
def test_observe_tokens_starts_learning_without_a_wait(store, host, chat, chosen, calls):
    store.configure(chosen)
    chat.say(LONG_ENOUGH * 10)
    host.wait(seconds=0)
    assert len(host.requests) == calls


def fail_always(host):
    host.answers.extend([Reply("not an answer")] * 100)


@pytest.mark.parametrize(("chosen", "is_retried"), [({}, True), ({"retry_seconds": 600}, False)])
def test_retry_seconds_is_the_wait_after_a_failure(store, host, chat, chosen, is_retried):
    store.configure(chosen)
    fail_always(host)
    chat.say(LONG_ENOUGH)
    host.wait(seconds=2)
    before = len(host.requests)
    host.wait(minutes=2)
    assert before > 0
    assert (len(host.requests) > before) == is_retried


@pytest.mark.parametrize(("chosen", "set_aside"), [({}, 0), ({"max_attempts": 1}, 1)])
def test_max_attempts_is_how_often_a_piece_may_fail(store, host, chat, vm, chosen, set_aside):
    store.configure(chosen)
    fail_always(host)
    chat.say(LONG_ENOUGH)
    host.wait(seconds=2)
    assert vm.status().pieces_set_aside == set_aside


def portrait_requests(host):
    """List the messages of each request that drew the portrait."""
    shown = [messages_in(request.text, "recent_messages") for request in host.requests]
    return [messages for messages in shown if messages]


@pytest.mark.parametrize(("chosen", "drawn"), [({}, 0), ({"portrait_minutes": 5}, 1)])
def test_portrait_minutes_is_the_wait_before_the_portrait_is_drawn(store, host, friend, chosen, drawn):
    store.configure({"portrait_turns": 4, **chosen})
    for _ in range(4):
        friend.say(LONG_ENOUGH)
        host.wait(minutes=2)
    assert len(portrait_requests(host)) == drawn


@pytest.mark.parametrize(("chosen", "shown"), [({}, 8), ({"portrait_messages": 6}, 6)])
def test_portrait_messages_is_how_many_it_is_drawn_from(store, host, friend, chosen, shown):
    store.configure(chosen)
    for number in range(4):
        friend.say(f"turn {number}")
    friend.command("portrait recompute")
    assert len(portrait_requests(host)[-1]) == shown


@pytest.mark.parametrize(("chosen", "who"), [({}, "A baker."), ({"who_minutes": 10}, "A sailor.")])
def test_who_minutes_is_the_least_time_between_changes_to_who(store, host, friend, chosen, who):
    store.configure({"portrait_turns": 1, "portrait_minutes": 0, **chosen})
    portrait.write(store, "private_who", "A baker.", MODEL)
    portrayal = {"portrait": [{"kind": "who", "text": "A sailor.", "quote": "live in Porto"}]}
    host.answers.extend(
        [lambda request: portrayal if messages_in(request.text, "recent_messages") else {}] * 9
    )
    host.clock.advance(minutes=20)
    for _ in range(4):
        friend.say(LONG_ENOUGH)
    host.wait(minutes=1)
    assert portrait.as_seen_in(store, "companion")["who"] == who


@pytest.mark.parametrize(("chosen", "is_shown"), [({}, True), ({"tail_tokens": 0}, False)])
def test_tail_tokens_bounds_what_a_turn_adds(store, chat, vm, chosen, is_shown):
    store.configure({"remembered_lines": 0, "catalogue_lines": 0, **chosen})
    vm.remember("Owns a kayak.", "event", keywords=["kayak"])
    assert ("Owns a kayak." in chat.say("my kayak leaks").tail) == is_shown


def observe_two_things(chat, *later_answers):
    chat.say("We stream the export. " + "filler " * 60, "The port is 2220.")
    found = [observation("Streams.", "stream the export"), observation("Port 2220.", "port is 2220")]
    chat.host.answers.extend([{"observations": found}, *later_answers])
    chat.command("learn")


def tail_at(chat, share):
    """Give what is added to a turn when this share of the window is in use."""
    chat.step |= {"used": int(share * 100_000), "window": 100_000}
    return chat.say("go on").tail


@pytest.mark.parametrize(("chosen", "is_shown"), [({}, False), ({"observation_pressure": 0.2}, True)])
def test_observation_pressure_is_when_observations_join_the_prompt(store, chat, chosen, is_shown):
    store.configure(chosen)
    observe_two_things(chat)
    assert ("Streams." in tail_at(chat, 0.3)) == is_shown


@pytest.mark.parametrize(("chosen", "has_older"), [({}, True), ({"max_observations": 1}, False)])
def test_max_observations_keeps_the_newest_active(store, chat, chosen, has_older):
    store.configure(chosen)
    observe_two_things(chat)
    tail = tail_at(chat, 0.7)
    assert "Port 2220." in tail
    assert ("Streams." in tail) == has_older


@pytest.mark.parametrize(("chosen", "is_shown"), [({}, True), ({"max_reflections": 0}, False)])
def test_max_reflections_bounds_the_active_ones(store, host, chat, chosen, is_shown):
    def reflect(request):
        cited = re.findall(r"^o\w{11}", request.text, re.MULTILINE)
        return {"reflections": [{"text": "Memory use drives the design.", "observations": cited}]}

    store.configure({"reflect_tokens": 100, **chosen})
    observe_two_things(chat, reflect)
    host.wait(seconds=2)
    assert ("Memory use drives the design." in tail_at(chat, 0.7)) == is_shown


def test_memory_characters_is_the_longest_memory(store, vm):
    vm.remember(LONG_ENOUGH)
    store.configure({"memory_characters": 50})
    with pytest.raises(InputError, match="50"):
        vm.remember(LONG_ENOUGH.replace("Porto", "Braga"))


@pytest.mark.parametrize(("chosen", "status"), [({}, "active"), ({"dormant_below": 0.59}, "dormant")])
def test_dormant_below_is_the_strength_at_which_a_memory_fades(store, clock, chosen, status):
    store.configure(chosen)
    learned(store, "Owns a kayak.")
    for day in range(2):
        clock.advance(days=1)
        talk(store, "hi", source=f"test:{day}")
    fading.sweep(store)
    assert statuses(store) == [status]


@pytest.mark.parametrize(("chosen", "status"), [({}, "active"), ({"mentions_to_last": 2}, "lasting")])
def test_mentions_to_last_is_how_many_make_a_memory_lasting(store, chat, clock, chosen, status):
    store.configure(chosen)
    learned(store, "Owns a kayak.")
    clock.advance(days=1)
    chat.say("my kayak leaks").learn(repeated=[{"id": "M-001", "quote": "my kayak"}])
    assert statuses(store) == [status]


@pytest.mark.parametrize(("chosen", "status"), [({}, "active"), ({"promise_days": 2}, "dormant")])
def test_promise_days_is_when_an_unkept_promise_lapses(store, clock, chosen, status):
    store.configure(chosen)
    learned(store, "Will add the tests.", "promise")
    clock.advance(days=3)
    fading.sweep(store)
    assert statuses(store) == [status]


CAPS = {
    "max_preferences": "preference",
    "max_open": "open",
    "max_promises": "promise",
    "max_lessons": "lesson",
}


@pytest.mark.parametrize("cap", CAPS)
def test_a_cap_bounds_its_own_kind_alone(store, cap):
    for kind in CAPS.values():
        learned(store, f"An older {kind}.", kind)
        learned(store, f"A newer {kind}.", kind)
    store.configure({cap: 1})
    fading.sweep(store)
    dormant = [memory.text for memory in memories.everything(store) if memory.status == "dormant"]
    assert dormant == [f"An older {CAPS[cap]}."]


@pytest.mark.parametrize(("chosen", "lasting"), [({}, 2), ({"max_lasting": 1}, 1)])
def test_max_lasting_bounds_the_lasting_memories(store, chat, clock, chosen, lasting):
    store.configure({"mentions_to_last": 2, **chosen})
    learned(store, "Owns a kayak.")
    learned(store, "Keeps bees.")
    clock.advance(days=1)
    repeated = [{"id": "M-001", "quote": "my kayak"}, {"id": "M-002", "quote": "my bees"}]
    chat.say("my kayak leaks, and my bees have swarmed").learn(repeated=repeated)
    assert statuses(store).count("lasting") == lasting
