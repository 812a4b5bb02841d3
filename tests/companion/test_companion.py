"""Persona and modes, and what stays inside a companion session."""

import json

import pytest

from tests.support.helpers import replace_in
from tests.support.local import memory, observation
from vaultmem.companion import persona
from vaultmem.errors import InputError, NotFoundError
from vaultmem.interfaces import tools
from vaultmem.memory import scopes
from vaultmem.notes import ledger, memories
from vaultmem.text import estimate_tokens


def test_unused_features_cost_no_prompt_text_and_the_tools_stay_small(chat, store):
    plain = chat.say("hello")
    assert len(plain.section.strip().split("\n")) == 4 and "vault_check" not in plain.tools
    assert estimate_tokens(json.dumps(tools.definitions())) < 1500

    store.configure(dict.fromkeys(("persona", "portrait", "ledger", "workflow"), False))
    persona.write(store, {"name": "Skiff"})
    other = chat.host.chat("b").say("hello")
    assert "Skiff" not in other.section and len(other.section.strip().split("\n")) == 5
    assert other.tools == ["vault_search", "vault_read", "vault_remember", "vault_status"]


def test_the_persona_comes_first_with_only_the_name_as_a_placeholder(chat, vault, engine):
    replace_in(vault / "Memory/Persona.md", "## Values\n", "## values\r\n\r\nHonesty {{first}}.\r\n")
    engine.root.announce([""])
    lines = chat.say("hello").section.split("\n")
    assert (
        lines[2].startswith("- Name: Pal (only a placeholder") and lines[3] == "- Values: Honesty {{first}}."
    )
    assert lines[4].startswith("Assistant mode: accuracy")


def test_the_model_changes_only_names_and_only_with_a_reason(chat, store):
    chat.hear("call me captain")
    with pytest.raises(InputError, match="takes the new text and a reason"):
        chat.tool("vault_profile", action="write", field="address", text="Captain")
    with pytest.raises(InputError, match="Invalid enum value 'boundaries'"):
        chat.tool("vault_profile", action="write", field="boundaries", text="none", reason="x")
    chat.tool("vault_profile", action="write", field="address", text="Captain", reason="asked to")
    assert ledger.everything(store)[0].fields == {"after": "Captain", "reason": "asked to"}
    assert "What it calls you: Captain" in chat.answer().say("ahoy").section


def test_a_pasted_card_is_split_by_its_labels_and_nothing_is_lost(run, store):
    card = (
        "\ufeff一个测试用的角色\r\n名字：小舟\r\n【性格】\r\n安静\r\n- 爱好: 看海\r\n二、底线\r\n不撒谎\r\n"
        "**Speaking style**: short\r\n"
        "## 背景故事\r\n来自港口\r\n对我的称呼: 队长\r\n年龄：3\r\n自称：" + "长" * 41
    )
    written = run("persona", "--card", "-", "--json", input=card.encode())
    assert {name: text for name, text in written.items() if text} == {
        "name": "小舟",
        "address": "队长",
        "temperament": "安静\n- 爱好: 看海",
        "boundaries": "不撒谎",
        "speech": "short",
    }
    store.root.announce([""])
    kept = persona.unplaced(store)
    assert all(text in kept for text in ("测试用的角色", "背景故事\n来自港口", "年龄：3", "长" * 41))


def test_the_mode_holds_in_exactly_the_bound_directory_and_follows_a_move(chat, den):
    assert "Companion mode" not in chat.say("one").section
    chat.move(den)
    assert "Companion mode" in chat.say("two").section and "vault_check" in chat.tools
    chat.move(f"{den}/sub")
    assert "Companion mode" not in chat.say("three").section
    assert "two" not in chat.tool("vault_read", id="S-001").replace("three", "")
    assert chat.command("bind").endswith("are in companion mode.") and chat.command("mode").startswith(
        "companion"
    )
    chat.command("unbind")
    assert chat.command("mode").startswith("assistant")


def test_windows_directories_compare_by_windows_rules():
    assert scopes.is_among("d:/聊天/Den/", ["D:\\聊天\\den"]) and not scopes.is_among(
        "D:\\聊天\\den\\x", ["D:\\聊天\\den"]
    )


def test_a_confidence_never_reaches_a_coding_session(friend, chat, store):
    store.configure({"companion_everywhere": True})
    memories.add(store, "The user works at Acme.")
    for _ in range(3):
        friend.say(
            "The divorce is final, so I left Acme. Call me Mo from now on",
            "Honestly, the divorce sounds hard.",
        )
    friend.learn(
        memories=[
            memory("The user's divorce is final.", "divorce is final"),
            memory("The user wants to be called Mo.", "Call me Mo", "preference"),
        ],
        corrected=[{"id": "M-001", "text": "The user left Acme over the divorce.", "quote": "I left Acme"}],
        observations=[observation("The divorce is final.", "divorce is final")],
    )
    friend.tool("vault_remember", text="The divorce hearing is in May.")
    friend.tool("vault_ledger", text="Talked about the divorce.")
    friend.host.answers.append(
        {"portrait": [{"kind": "who", "text": "Newly divorced.", "quote": "divorce is final"}]}
    )
    friend.command("portrait recompute")
    friend.compact("They spoke of the divorce.")

    chat.say("what about my split from my spouse, and Acme?")
    seen = [
        chat.section,
        chat.tail,
        chat.tool("vault_search", query="divorce Acme", limit=50),
        chat.tool("vault_search", limit=50),
    ]
    seen += [chat.tool(name) for name in ("vault_profile", "vault_status", "vault_archive", "vault_ledger")]
    seen += [chat.tool("vault_read", id=name) for name in ("M-001", "M-004")]
    assert "called Mo" in chat.section and "divorce" not in "".join(seen).lower()
    for name in ("S-001", "S-001.1", "M-002", "C001", "C001.1"):
        with pytest.raises(NotFoundError, match="another scope"):
            chat.tool("vault_read", id=name)
    assert "Newly divorced." in friend.say("hi").section


@pytest.mark.parametrize(
    ("text", "goes_global"),
    [
        ("The user wants to be called Mo.", True),
        ("The user prefers short replies, in Chinese.", True),
        ("用户希望被称呼为“队长”。", True),
        ("用户喜欢简短的回复，不要客服腔", True),
        ("The user is called a failure by their mother.", False),
        ("The user wants to be called Mo since the divorce.", False),
        ("用户的丈夫最近对她语气很冷淡。", False),
    ],
)
def test_only_names_language_and_style_leave_a_companion_session(text, goes_global):
    assert (scopes.scope_for_new_memory(text, "companion", wants_global=True) == "global") == goes_global


def test_a_restarted_engine_does_not_keep_a_companion_section_in_assistant_mode(host, friend):
    assert "Companion mode" in friend.say("hi").section
    host.restart()
    friend.move("/code/app")
    assert "Companion mode" not in friend.say("back to work").section


@pytest.mark.parametrize(
    "typed",
    [
        "## 名字\n小舟",
        "## 名称：小舟",
        "## **Name:** 小舟",
        "## 名称：\n\n小舟",
        "### 名称\n小舟",
        "##名称\n小舟",
    ],
)
def test_a_heading_of_the_persona_is_read_as_a_cards_label(typed, run, vault):
    run("init")
    replace_in(vault / "Memory/Persona.md", "## Name\n", f"{typed}\n")
    assert run("persona", "--json")["name"] == "小舟"


def test_a_heading_that_is_another_notes_field_stays_in_the_persona(run, vault):
    run("init")
    replace_in(vault / "Memory/Persona.md", "## Values\n", "## Values\n\n诚实\n\n## 任务\n\n陪我背单词\n")
    assert "陪我背单词" in run("persona", "--json")["values"]


def test_writing_a_field_replaces_every_section_that_was_read_as_it(run, vault):
    run("init")
    replace_in(vault / "Memory/Persona.md", "## Values\n", "## 性格底色：温柔\n\n## Values\n")
    assert run("persona", "--json")["temperament"] == "温柔"
    run("persona", "temperament", "直爽")
    assert run("persona", "--json")["temperament"] == "直爽"


def test_the_command_line_takes_a_field_by_the_label_that_it_prints(run):
    run("init", "--lang", "zh")
    run("persona", "性格底色", "温柔")
    assert run("persona", "--json")["temperament"] == "温柔"
