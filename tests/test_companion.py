"""Persona, modes, portrait, voice, dropped topics, tact, ledger and workflow, through whole conversations."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import START, replace_in
from tests.support.local import memory, messages_in, observation
from vaultmem.agent import tools
from vaultmem.companion import character_card, modes, persona, portrait, relation, topics, voice, workflow
from vaultmem.errors import InputError, NotFoundError
from vaultmem.learning.model import CallFailedError, Reply
from vaultmem.records import ledger, memories, scopes
from vaultmem.records.messages import Message
from vaultmem.text import estimate_tokens


@pytest.fixture
def den(tmp_path, store):
    folder = tmp_path / "den"
    (folder / "sub").mkdir(parents=True)
    store.configure({"bound_directories": [str(folder)]})
    return str(folder)


@pytest.fixture
def friend(host, den):
    return host.chat("friend", den)


def test_unused_features_cost_no_prompt_text_and_the_tools_stay_small(chat, store):
    plain = chat.say("hello")
    assert len(plain.section.strip().split("\n")) == 4 and "vault_check" not in plain.tools
    assert estimate_tokens(json.dumps(tools.definitions())) < 1500

    store.configure(dict.fromkeys(("persona", "portrait", "ledger", "workflow"), False))
    persona.write(store, {"name": "Skiff"})
    other = chat.host.chat("b").say("hello")
    assert other.section == plain.section
    assert other.tools == ["vault_search", "vault_read", "vault_remember", "vault_archive", "vault_status"]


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
    kept = character_card.split(card)["unplaced"]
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


def portrayal(**parts):
    return {
        "portrait": [{"kind": part, "text": text, "quote": "turn number"} for part, text in parts.items()]
    }


def turns(chat, count, minutes):
    for number in range(count):
        chat.say(
            f"turn number {number}, and long enough to be read at once, which takes some eighty characters"
        )
        chat.host.wait(minutes=minutes)


def test_the_portrait_is_due_after_eight_turns_and_thirty_minutes(host, friend, store):
    def answer(request):
        sittings.append(len(messages_in(request.text, "recent_messages")))
        return (
            portrayal(who=f"who {len(sittings)}", lately=f"lately {len(sittings)}")
            if sittings[-1]
            else sittings.pop() or {}
        )

    sittings = []
    host.answers.extend([answer] * 100)
    turns(friend, 7, minutes=5)
    assert not sittings
    turns(friend, 1, minutes=5)
    turns(friend, 14, minutes=2)
    assert sittings == [16]
    turns(friend, 1, minutes=2)

    assert sittings == [16, 40] and portrait.as_seen_in(store, "companion") == {
        "who": "who 1",
        "lately": "lately 2",
    }
    assert "lately: lately 2" in friend.say("hi").tail
    assert "private_lately: “lately 1” → “lately 2” (S-001.7)" in friend.tool("vault_profile")


def test_a_rewrite_adds_anchors_and_leaves_the_persons_words(host, chat, store, vault, engine):
    turns(chat, 3, minutes=0)
    with (vault / "Memory/Portrait.md").open("a", encoding="utf-8") as note:
        note.write("\n## Who you are\n\nMy own words.\n")
    engine.root.announce([""])
    host.answers.append(
        portrayal(who="Theirs.", unresolved="The move.", lately="Not here.")
        | {"anchors": [{"text": "Allergic to nuts.", "quote": "turn number"}]}
    )
    chat.tool("vault_profile", action="recompute")

    assert portrait.as_seen_in(store, "global") == {"who": "My own words.", "unresolved": "The move."}
    assert [entry.entry.text("by") for entry in portrait.changes(store)] == ["person", "model"]
    assert memories.get(store, "M-1").pinned
    chat.tool("vault_profile", action="write", field="portrait_turns", text=12)
    assert store.settings.portrait_turns == 12


def test_a_failed_recompute_names_where_it_stopped(host, chat):
    with pytest.raises(CallFailedError, match="too little material"):
        chat.say("hi").tool("vault_profile", action="recompute")
    turns(chat, 2, minutes=0)
    for reply, named in [
        (Reply(reasoned=True), "reasoning only"),
        (Reply("{"), "bad JSON"),
        (Reply(ending="interrupted"), "interrupted"),
    ]:
        host.answers.append(reply)
        with pytest.raises(CallFailedError, match=named):
            chat.tool("vault_profile", action="recompute")


def test_voice_samples_are_the_users_own_plain_sentences(host, friend, chat, den):
    good = ["今天下班路上买了个烤红薯", "honestly the rain was kind of nice this morning"]
    for text in [
        *good,
        "短",
        "use `ls -la` for that one",
        "你明天有空陪我聊聊吗",
        "你刚才说的那句挺对的呀",
        "the tide goes out twice a day, right",
    ]:
        friend.say(text, "Well, the tide goes out twice a day.")
    friend.say("the newest message is not a sample")
    section = host.chat("later", den).say("hi").section
    assert [
        line[2:] for line in section.split("\n") if line.startswith("- ")
    ] == good and "not lines to repeat" in section
    assert good[0] not in chat.say("hi").section


@given(st.lists(st.integers(1, 200), max_size=30))
def test_voice_keeps_to_its_limits(lengths):
    samples = voice.choose(
        [Message("user", chr(0x4E50 + n) * length, START, "") for n, length in enumerate(lengths)]
    )
    assert (
        len(samples) <= 5
        and sum(map(len, samples)) <= 260
        and all(10 <= len(text) <= 160 for text in samples)
    )


@pytest.mark.parametrize(
    ("text", "drops"),
    [
        ("算了", True),
        ("唉，没事。", True),
        ("Never mind, it's silly.", True),
        ("你没事吧", False),
        ("随便选一个可以吗？", False),
        ("我算了一下是三百", False),
        ("算了" + "还是继续说说这件事" * 3, False),
        ("never mind the cost, we should build the whole second floor anyway", False),
    ],
)
def test_what_drops_a_topic(text, drops):
    assert topics.drops_a_topic(text) == drops


def test_a_dropped_topic_is_shown_next_turn_once_and_five_at_most(host, friend, chat, store):
    friend.say("我妈又催我回老家", "你怎么想？").say("算了").say("无所谓")
    assert "我妈又催我回老家" in friend.tail and not host.requests
    assert [item.origin for item in topics.still_open(store, "companion")] == ["automatic"]
    for number in range(5):
        friend.say(f"subject {number}").say("forget it")
    friend.tool("vault_remember", id="M-006", action="close")
    friend.tool("vault_remember", text="The user let the trip go.", action="dropped_topic")
    chat.say("the bug").say("never mind")
    assert [item.id for item in memories.everything(store) if item.is_current] == [
        "M-002",
        "M-003",
        "M-004",
        "M-005",
        "M-007",
    ]


def verdict(chat, said, draft, intent, topic=""):
    result = chat.hear(said).tool("vault_check", draft=draft, intent=intent, topic=topic)
    chat.answer()
    assert draft not in result
    return result


def test_say_soften_and_warn(friend):
    assert verdict(friend, "I might repaint the kitchen", "Go with green.", "advise").startswith("say:")
    softened = verdict(friend, "我今天好累，有点撑不住", "你该早点睡。", "建议")
    assert softened.startswith("soften:") and "(S-001.3)" in softened
    assert verdict(friend, "是啊", "我在呢。", "comfort").startswith("say:")
    assert verdict(friend, "I'll put all my savings in it", "That looks like a scam.", "warn").startswith(
        "warn_then_say:"
    )


def test_hold_and_stop(friend):
    friend.say("my sister called again", "How did that go?").say("never mind")
    held = verdict(friend, "nice weather today", "Did you ring your sister?", "chat", "sister")
    assert held.startswith("hold:") and "M-001" in held
    assert verdict(friend, "so, about my sister", "What did she want?", "chat", "sister").startswith("say:")
    assert verdict(friend, "别问了", "再说说看？", "warn").startswith("stop:")
    assert verdict(friend, "I don't want to talk", "Please call a doctor now.", "safety").startswith(
        "warn_then_say:"
    )


def test_reactions_move_the_relation_and_time_eases_it(host, friend, store, run):
    friend.say("I skipped lunch again", "I'm worried about your meals.").say("哦", "说实话，你熬夜太多了。")
    assert verdict(friend, "我知道，最近项目紧", "Skip the overtime.", "advise", "overtime").startswith(
        "soften:"
    )
    friend.say("I'll just quit", "I disagree with quitting now.").say("whatever")
    assert verdict(friend, "anyway", "Try the gym.", "advise", "gym").startswith("hold:")
    tense = relation.as_seen_in(store, "companion")

    host.clock.advance(days=9)
    friend.say("back again", "Honestly, you sound better.").say("how so?", "To be honest, calmer.").say(
        "thanks, I think so too"
    )
    eased = relation.as_seen_in(store, "companion")

    assert [each.manner for each in eased.reactions] == [
        "dismissed",
        "acknowledged",
        "dismissed",
        "engaged",
        "acknowledged",
    ]
    assert (
        eased.tension == 0 < tense.tension
        and eased.tolerance > tense.tolerance
        and eased.familiarity > tense.familiarity
    )
    assert "I disagree with quitting now." in run("relation").stdout


def test_the_ledger_shows_what_is_unfilled_until_a_later_entry_fills_it(chat, run):
    chat.hear("ship it")
    chat.tool("vault_ledger", text="Shipped the export", kind="task")
    chat.tool("vault_ledger", text="XLSX is left", kind="handoff")
    assert "L-001 (outcome), L-002 (resolution)" in chat.tool("vault_status")
    chat.tool("vault_ledger", follows="L-001", fields={"lesson": "Stream early"})
    chat.tool("vault_ledger", follows="L-003", fields={"outcome": "No timeouts"})
    assert chat.tool("vault_ledger") == "L-002 handoff has no resolution: XLSX is left"
    chat.command("ledger resolution L-002 done on Monday")
    assert "Nothing in the ledger" in run("ledger", "status").stdout


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("Looks good. Confirm stage 2", {2}),
        ("没问题，确认阶段二", {2}),
        ("确定 ＳＴＡＧＥ ３", {3}),
        ("stage one confirmed, thanks", {1}),
        ("ok", set()),
        ("我确定一下", set()),
        ("先不确认阶段2", set()),
        ("确认阶段2吗", set()),
        ("I can't confirm stage 2", set()),
        ("please confirm 2 files exist", set()),
        ("> confirm stage 2\nwhy would I", set()),
    ],
)
def test_what_confirms_a_stage(text, stages):
    assert workflow.confirmed_stages(text) == stages


def test_stages_are_confirmed_one_at_a_time_by_the_user_alone(host, chat, run):
    chat.hear("do the migration in six stages").tool("vault_progress", action="begin", text="Migration")
    assert "stage 1 of 6" in chat.answer("The user said: confirm stage 1").tool(
        "vault_progress", action="confirm"
    )
    assert "stage 1 of 6" in chat.say("confirm stage 2").tail
    chat.say("confirm stage 1. confirm stage 2")
    assert "stage 2 of 6, fill gaps" in chat.say("go on").tail

    host.restart()
    chat.section = None
    assert "stage 2 of 6" in chat.say("hello again").section
    with pytest.raises(InputError, match="none can be skipped"):
        chat.tool("vault_progress", action="rework", stage=3)
    assert "stage 1 of 6" in chat.command("progress rework 1 missed a table")
    for stage in range(1, 7):
        chat.say(f"确认阶段{stage}")
    assert "All six stages confirmed" in run("progress", "S-1").stdout
    chat.command("progress begin Another")
    assert "Abandoned at stage 1" in chat.tool("vault_progress", action="abandon")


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
    assert (modes.scope_for(text, "companion", wants_global=True) == "global") == goes_global


def test_a_restarted_engine_does_not_keep_a_companion_section_in_assistant_mode(host, friend):
    assert "Companion mode" in friend.say("hi").section
    host.restart()
    friend.move("/code/app")
    assert "Companion mode" not in friend.say("back to work").section
