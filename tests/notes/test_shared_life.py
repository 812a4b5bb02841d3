"""A Chinese companion vault reads as the two people's own."""

import pytest

from tests.support.local import memory
from vaultmem.memory import fading, lifecycle, strength
from vaultmem.notes import ledger, memories, observations, reasons, transcripts
from vaultmem.settings import Settings


@pytest.fixture(autouse=True)
def named(store, friend):
    store.configure({"language": "zh"})
    friend.command("人设 名字 小舟")
    friend.command("人设 称呼 阿禾")


def transcript(store):
    return store.writer.read(store.find("S-001").path)


def test_a_companion_transcript_has_both_names_and_reads_back_exactly(store, friend):
    friend.say("今天下雨了", "带伞了吗")
    assert "[!quote] 阿禾 · " in transcript(store)
    assert "[!note] 小舟 · " in transcript(store)
    found = [(each.role, each.name, each.text) for each in transcripts.read(store, "S-001") if each.is_spoken]
    assert found == [("user", "", "今天下雨了"), ("assistant", "", "带伞了吗")]


def test_a_work_transcript_keeps_the_roles(store, chat):
    chat.say("跑一下测试")
    assert "[!quote] 用户 · " in transcript(store)


def test_a_name_cannot_break_a_message(store, friend):
    friend.command("人设 称呼 a · b %% [[c]] %")
    friend.say("今天下雨了")
    first = transcripts.read(store, "S-001")[0]
    assert (first.role, first.name, first.text, first.is_edited) == ("user", "", "今天下雨了", False)


def test_a_forgotten_name_leaves_the_titles(store, friend, run):
    friend.command("人设 称呼 林晓禾同学")
    friend.say("今天下雨了")
    run("forget", "林晓禾同学", "--yes")
    assert "林晓禾" not in transcript(store)
    assert "今天下雨了" in transcript(store)


def test_a_message_that_loses_words_keeps_its_name(store, friend, run):
    friend.say("今天在梧桐路八号躲雨")
    run("forget", "梧桐路八号", "--yes")
    assert "[!quote] 阿禾 · " in transcript(store)


def test_a_move_is_filed_as_a_change(store, friend):
    friend.say("我住在杭州")
    friend.learn(memories=[memory("用户住在杭州", "我住在杭州")])
    friend.say("我搬到成都了")
    friend.learn(corrected=[{"id": "M-001", "text": "用户住在成都", "quote": "我搬到成都了"}])
    (entry,) = ledger.of_kind(store, *ledger.REPLACEMENTS)
    assert "有了变化" in entry.note.path
    assert "纠正" not in entry.text
    assert memories.get(store, "M-001").note.text("status_reason") == "后来有了变化"


def test_the_portraits_history_is_apart_and_shown_in_chinese(store, friend):
    friend.command("画像 近况 在找工作")
    friend.command("画像 近况 入职了")
    entry = ledger.of_kind(store, ledger.PORTRAIT)[-1]
    assert entry.note.path.startswith(f"{store.folder('ledger')}/画像/")
    assert "改前：在找工作" in friend.command(f"查看 {entry.id}")
    assert "before" not in friend.command("搜索 在找工作")


@pytest.mark.parametrize("template", reasons.OURS)
def test_each_reason_is_written_in_chinese_and_read_back(template):
    for group in strength.caps(Settings()):
        reason = template.format(count=3, cap=40, days=14, limit=5, group=group)
        written = reasons.as_written(reason, "zh")
        assert not any(letter.isascii() and letter.isalpha() for letter in written)
        assert reasons.as_read(written) == reason


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_faded_memory_wakes_whichever_language_its_reason_has(store, chat, language):
    chat.command("记住 我喜欢喝茶")
    store.configure({"language": language})
    lifecycle.make_dormant(store, memories.get(store, "M-001"), "faded over 9 sessions without a mention")
    store.configure({"language": "zh"})
    fading.sweep(store)
    assert memories.get(store, "M-001").is_current


def test_an_observations_kind_is_in_the_readers_language(store):
    noted = observations.Observation("o1", "constraint", "不加依赖", store.now(), [], "", "global")
    assert noted.line_in("zh").endswith(" 约束：不加依赖")
    assert noted.line_in("en") == noted.line
