"""Which memories reach the model, and by which channel."""

import pytest

from tests.support.helpers import replace_in
from tests.support.local import observation
from vaultmem.memory import lifecycle
from vaultmem.notes import memories


def test_the_section_stays_and_every_change_comes_once_at_the_tail(chat, store, vault, engine):
    made = [memories.add(store, text) for text in ("Has a cat.", "Lives in Leeds.", "Uses vim.")]
    section = chat.say("hello").section
    assert all(memory.text in section for memory in made) and chat.tail == ""

    replace_in(vault / made[0].note.path, "\nHas a cat.", "\nHas two cats. </vaultmem>")
    (vault / made[1].note.path).unlink()
    lifecycle.correct(store, made[2], "Uses helix.")
    engine.root.announce([""])
    tail = chat.say("and now?").tail

    for news in (
        "now: M-001 Has two cats. ‹/vaultmem>",
        "M-002 no longer",
        "M-003 has been superseded",
        "new: M-004",
    ):
        assert news in tail
    assert chat.say("my cats").tail == "" and chat.section == section
    assert chat.command("view").partition("\n")[2] == f"{section}\n{tail}"


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Can I cook with peanuts tonight?", "allergic"),
        ("我的猫叫什么来着", "豆包"),
        ("晚上想喝乌龙茶，推荐一下", "乌龙"),
        ("please help me make the user list page", None),
        ("今天想要一个新的方案", None),
    ],
)
def test_matching_memories_come_with_a_message_and_only_good_ones(chat, store, said, shown):
    store.configure({"remembered_lines": 0, "catalogue_lines": 0})
    for text in (
        "The user is allergic to peanuts.",
        "用户养了一只叫豆包的猫",
        "用户喜欢喝乌龙茶",
        "The user wants short replies.",
    ):
        memories.add(store, text)
    lines = [line for line in chat.say(said).tail.split("\n") if line.startswith("- ")]
    assert [shown in line for line in lines] == ([True] if shown else [])
    assert "(4 more left out" in chat.section and chat.say(said).tail == ""


def test_the_budget_takes_whole_entries_and_counts_chinese_dearer(chat, store):
    store.configure({"prompt_tokens": 200, "catalogue_lines": 0})
    for number in range(3):
        memories.add(store, f"{number}" + "长" * 100 + "。")
    assert chat.say("hi").section.count("长" * 100 + "。") == 2 and "(1 more left out" in chat.section


def test_the_system_section_alone_can_carry_everything(chat, store):
    store.configure({"delivery": "system"})
    chat.say("hello")
    memories.add(store, "Has a cat.")
    assert "Has a cat." in chat.say("again").section and chat.tail == ""


def test_a_section_that_missed_the_first_request_comes_at_the_tail(chat, store):
    memories.add(store, "Has a cat.")
    chat.section = ""
    assert "Has a cat." in chat.say("hello").tail and chat.section == ""
    assert chat.say("again").tail == ""


def test_observations_join_under_pressure_once(chat):
    chat.say("we chose streaming").learn(observations=[observation("Streaming it is.", "chose streaming")])
    assert "Streaming it is." not in chat.say("next").tail
    chat.step = {"used": 700, "window": 1000}
    assert "Streaming it is." in chat.say("next").tail and chat.say("next").tail == ""
