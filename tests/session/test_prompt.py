"""What the agent is told unasked."""

import pytest

from tests.support.helpers import contents, replace_in
from tests.support.local import memory, observation
from vaultmem.text import estimate_tokens

REFUSED = "psycopg.OperationalError: connection to port 5432 failed: Connection refused"


@pytest.fixture
def outgrown(store):
    """No memory fits in the section."""
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})


def test_a_memory_comes_up_by_a_keyword_alone(chat, vm, outgrown):
    vm.remember("用户对花生过敏。", keywords=["宫保鸡丁", "外卖"])
    assert "花生过敏" in chat.say("晚上点个宫保鸡丁").tail


def test_keywords_edited_in_mid_session_take_the_place_of_the_old(chat, engine, vm, vault, outgrown):
    record = vm.remember("Allergic to peanuts.", keywords=["satay"])
    chat.say("plan the trip")
    replace_in(vault / record.path, "satay", "takeaway")
    engine.root.announce([record.path])
    assert ["peanuts" in chat.say(said).tail for said in ("order satay", "order a takeaway")] == [False, True]


def test_a_rule_arrives_with_the_tool_call(chat, vm, outgrown):
    vm.remember("Never connect to production.", keywords=["psql"])
    assert not chat.hear("count the rows").tail
    assert "Never connect" in chat.run("psql -h db.internal") and not chat.run("psql -l")


def test_a_lesson_arrives_with_its_error_and_not_with_other_output(chat, vm, outgrown):
    vm.remember("Run make test-db first.", "lesson", keywords=["OperationalError", "5432"])
    assert not chat.hear("go on").run("cat notes", "the port is 5432")
    assert "make test-db" in chat.run("tox", REFUSED, failed=True)


def test_what_was_shown_takes_no_place(chat, store, vm, outgrown):
    store.configure({"matches_per_message": 3})
    for number in range(6):
        vm.remember(f"Rule {number}.", keywords=["deploy"])
    assert [chat.say("deploy it").tail.count("Rule") for _ in range(3)] == [3, 3, 0]


def test_a_short_follow_up_borrows_its_subject(chat, vm, outgrown):
    vm.remember("Allergic to peanuts.", keywords=["satay"])
    assert not chat.say("I am hungry", "How about satay?").tail
    assert "peanuts" in chat.say("sounds tasty").tail


@pytest.mark.parametrize("said", ["好的，谢谢", "ok thanks!", "早上好", "good morning"])
def test_small_talk_gets_nothing(chat, vm, outgrown, said):
    vm.remember("Sleeps badly.", keywords=["morning", "早上", "thanks", "谢谢"])
    assert not chat.say("how is the morning tide", "").say(said).tail
    assert not chat.host.chat("b").say(said).tail


def test_the_section_holds_all_that_fits(chat, vm):
    for number in range(80):
        vm.remember(f"Service {number} is owned by the team on floor {number}.")
    assert chat.say("hi").section.count("is owned by the team on floor") == 80


def test_a_small_window_gets_a_smaller_section(chat, vm):
    for number in range(80):
        vm.remember(f"Service {number} is owned by the team on floor {number}, and has been for some years.")
    chat.step["model_window"] = 8000
    assert estimate_tokens(chat.say("hi").section) < 1000


def monday(host):
    chat = host.chat("monday").say(
        "the invoice export times out", "The gateway cuts requests at 60 s. Retries are left."
    )
    chat.learn(
        observations=[
            observation("The invoice export times out as the gateway cuts it.", "gateway cuts", "result"),
            observation("Retries are still to do.", "Retries are left", "unfinished"),
        ]
    )
    host.clock.advance(days=2)
    return chat


def test_a_new_session_hears_where_the_last_one_stopped(host):
    monday(host)
    section = host.chat("wednesday").say("hi").section
    assert "S-001, on 2026-03-09" in section and "Retries are still to do." in section


def test_a_greeting_in_between_does_not_hide_it(host):
    monday(host)
    host.chat("tuesday").say("hi")
    assert "Retries are still to do." in host.chat("wednesday").say("hi").section


def test_what_an_older_session_left_undone_is_still_named(host):
    monday(host)
    host.chat("tuesday").say("fix the logo").learn(
        observations=[observation("Logo fixed.", "the logo", "result")]
    )
    section = host.chat("wednesday").say("hi").section
    assert "Logo fixed." in section and "Retries are still to do." in section


def test_another_project_hears_nothing_of_it(host):
    monday(host)
    other = host.chat("other", "/code/other").say("the invoice export times out at the gateway")
    assert "S-001" not in other.section + other.tail and "gateway" not in other.section + other.tail


def test_a_later_session_finishes_what_was_left(host, vm):
    monday(host)
    (left,) = vm.search("Retries", type="observation")
    host.chat("wednesday").say("go on", "Retries are done.").learn(
        finished=[{"id": left.id, "quote": "Retries are done"}]
    )
    assert vm.read(left.id).kind == "finished"
    assert "still to do" not in host.chat("friday").say("hi").section


def test_an_earlier_observation_comes_up_with_its_id(host, vm, outgrown):
    monday(host)
    (noted,) = vm.search("gateway", type="observation")
    assert noted.id in host.chat("wednesday").say("why does the invoice export hit the gateway?").tail


def test_an_error_pasted_again_brings_the_earlier_answer(host, outgrown):
    host.chat("monday").say(REFUSED, "Start it with make test-db.")
    tail = host.chat("wednesday").say(f"again: {REFUSED}").tail
    assert "S-001.1" in tail and "make test-db" in tail


def test_a_corrected_message_does_not_come_back(host, vm, outgrown):
    said = "the staging cluster database listens on port 5432"
    host.chat("monday").say(said).learn(memories=[memory("Staging uses 5432.", "port 5432")])
    vm.correct("M-001", "Staging uses 6543.")
    assert "S-001.1" not in host.chat("wednesday").say(said).tail


def test_context_shows_what_a_session_is_given_and_writes_nothing(host, vm, vault, outgrown):
    vm.remember("Allergic to peanuts.", keywords=["satay"])
    before = contents(vault)
    given = vm.context("order satay", "/code/app")
    assert (given.tail, given.reasons["M-001"], contents(vault)) == (("M-001",), "matches satay", before)
    chat = host.chat().hear("order satay")
    assert given.text == chat.section + chat.tail


def test_context_on_the_command_line(run, vm):
    vm.remember("Allergic to peanuts.")
    given = run("context", "hello", "--json")
    assert (given["section"], given["tail"]) == (["M-001"], []) and "peanuts" in given["text"]


def test_a_turn_does_not_write_what_has_faded(host, store, vm, vault):
    for number in range(5):
        vm.remember(f"Fact {number}.")
    store.configure({"max_facts": 1})
    before = contents(vault / "Memory/Memories")
    host.chat().hear("hello")
    assert contents(vault / "Memory/Memories") == before


def test_a_dropped_topic_is_no_unfinished_work_on_a_card(chat, vm):
    chat.hear("stop asking about the old parser")
    chat.tool("vault_remember", action="dropped_topic", text="the old parser")
    chat.answer().compact("They talked.")
    assert "rather not" not in vm.read("C001").text
