"""Ids and searches, typed as people type them."""

import pytest

from vaultmem.errors import InputError
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories
from vaultmem.operations import browsing
from vaultmem.session import command_words


@pytest.fixture(autouse=True)
def remembered(store):
    memories.add(store, "The staging database is on port 5432.")
    memories.add(store, "周二开会。")
    memories.add(store, "Buy the M4 laptop.", "open")
    memories.add(store, "Deploy is slow.", "lesson")


@pytest.mark.parametrize(
    "line",
    [
        "correct M-002，周三开会",
        "correct M-002周三开会",
        "correct m2：周三开会",
        "correct M-002 ，周三开会",
        "correct M-002, 周三开会",
        "correct Ｍ－００２。周三开会",
        "纠正M-002，周三开会",
        "纠正：M-002 周三开会",
        "correct [[M-002]] 周三开会",
        "correct “M-002”，周三开会",
    ],
)
def test_a_text_may_follow_an_id_as_in_chinese(chat, store, line):
    chat.command(line)
    assert memories.get(store, "M-005").text == "周三开会"
    assert not memories.get(store, "M-002").is_current


@pytest.mark.parametrize(
    "line",
    [
        "read M-3。",
        "why M-3？",
        "pin M-3！",
        "close M-3，买了",
        "importance M-3core",
        "about M-3：电脑",
        "置顶M-3",
        "read (M-003)",
        "why 【M-3】",
        "pin M-3，很重要",
        "reopen M-3 not bought yet",
        "importance M-3 核心。",
    ],
)
def test_every_verb_takes_such_an_id(chat, line):
    assert "M-003" in chat.command(line)


@pytest.mark.parametrize(
    "line", ["pin M-3 M-4", "pin M-3 和M-4", "pin M-3 and M-4", "pin M4 laptop", "pin M4芯片"]
)
def test_a_second_id_or_a_name_is_not_passed_over_as_a_remark(chat, store, line):
    with pytest.raises(InputError, match="not an id"):
        chat.command(line)
    assert not any(each.pinned for each in memories.everything(store))


@pytest.mark.parametrize(
    ("line", "verb", "rest"),
    [
        ("状态。", "status", ""),
        ("Status?", "status", ""),
        ("ｏｆｆ", "off", ""),
        ("off，下面是私事", "off", "下面是私事"),
        ("remember: .NET is used", "remember", ".NET is used"),
        ("on.call", "on.call", ""),
    ],
)
def test_punctuation_may_follow_a_verb(line, verb, rest):
    assert command_words.split_verb(line) == (verb, rest)


def test_a_ledger_entry_is_named_in_the_same_way(chat):
    chat.command("ledger add Moved the database.")
    assert chat.command("ledger outcome L-1，很顺利") == "Recorded as L-002."


@pytest.mark.parametrize("typed", ["M-2O6", "M-2.5", "M-2x", "M-2-1"])
def test_a_mistyped_id_is_not_taken_for_a_shorter_one(chat, typed):
    with pytest.raises(InputError, match="not an id"):
        chat.command(f"correct {typed} 周三开会")


@pytest.mark.parametrize("text", ["3点开会", ".NET is used", "“周三”开会", "-5 degrees"])
def test_the_text_after_an_id_keeps_its_start(text):
    assert command_words.split_id(f"M-2 {text}") == command_words.split_id(f"M-2，{text}") == ("M-2", text)


def test_a_name_that_starts_like_an_id_is_still_read(chat):
    chat.command("about M-3 M4芯片")
    assert "laptop" in chat.command("read M4芯片")


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        ({"query": "stag"}, ["M-001"]),
        ({"query": "DATAB stag"}, ["M-001"]),
        ({"query": "開"}, ["M-002"]),
        ({"query": "M-4"}, ["M-004"]),
        ({"query": "m4"}, ["M-004", "M-003"]),
        ({"query": "M-004", "kind": "fact"}, []),
        ({"query": "M-99"}, []),
        ({"query": "M-004，"}, ["M-004"]),
        ({"query": "[[M-004]]", "kind": "fact"}, []),
        ({"query": "“stag”"}, ["M-001"]),
        ({"query": "stag*"}, ["M-001"]),
    ],
)
def test_the_page_finds_a_part_of_a_word_and_an_id_that_the_filters_admit(engine, selection, ids):
    found, _ = browsing.browse(engine, OWNER, browsing.Selection(**selection), 10)
    assert [each.id for each in found] == ids
