"""Sharing one memory, and what is kept out of the companion's prompt."""

import pytest

from tests.support.local import memory
from vaultmem import InputError
from vaultmem.companion import topics, voice


def test_a_shared_memory_reaches_work_alone_and_can_be_taken_back(friend, host):
    friend.hear("我对青霉素过敏，是小王发现的")
    assert "private" in friend.tool("vault_remember", text="用户对青霉素过敏", about="小王")
    with pytest.raises(InputError, match="stays private"):
        friend.tool("vault_remember", id="M-001", action="share")
    friend.answer().hear("青霉素过敏的事，让工作会话也知道吧")
    friend.tool("vault_remember", id="M-001", action="share")
    work = host.chat("work").say("你好")
    assert "青霉素" in work.section and "小王" not in work.section
    friend.command("unshare M-002")
    work.say("继续")
    assert "青霉素" not in work.section or "M-002" in work.tail
    assert "青霉素" not in host.chat("later").say("你好").section


def test_a_request_about_a_named_subject_is_kept_after_despair(friend):
    friend.say("我不想活了").say("以后别跟我提前男友了").hear("嗯")
    assert friend.tool("vault_check", draft="前男友后来有联系你吗").startswith("hold")


@pytest.mark.parametrize("opening", ["我们来玩武侠角色扮演吧", "我不想活了"])
def test_fiction_and_crisis_are_no_voice_samples(friend, store, opening):
    friend.say(opening).say("今夜我便要去杀了那负心汉").say("嗯").say("好")
    assert not voice.samples(store, "companion")


def test_the_model_can_confirm_a_named_request_after_despair(friend, store):
    friend.say("我不想活了").say("以后别跟我提前男友了")
    friend.learn(dropped=[{"id": "M-001", "kind": "lasting", "text": "前男友", "keywords": ["前任"]}])
    assert [topic.kept for topic in topics.still_open(store, "companion")] == [True]


def test_a_never_mind_is_worded_as_a_guess(friend, store):
    friend.say("妈妈这周四要去医院做穿刺").say("算了")
    assert "guess" in topics.still_open(store, "companion")[0].text


@pytest.mark.parametrize(
    ("said", "subject"),
    [("答应我，再也不要说起小雨", "小雨"), ("My brother is off limits from now on", "brother")],
)
def test_the_model_finds_a_named_request_that_the_lists_missed_after_despair(friend, store, said, subject):
    friend.say("我真的撑不下去了").say(said)
    friend.learn(dropped=[{"kind": "lasting", "text": subject, "quote": said}])
    assert len(topics.still_open(store, "companion")) == 1


@pytest.mark.parametrize("said", ["别问了", "小雨走了以后我就不想活了"])
def test_the_model_cannot_drop_despair_under_another_name(friend, store, said):
    friend.say("我真的撑不下去了").say(said)
    friend.learn(dropped=[{"kind": "lasting", "text": "小雨", "quote": said}])
    assert not topics.still_open(store, "companion")


@pytest.mark.parametrize(
    ("opening", "reply"),
    [
        ("从现在起你是魔教教主", "好"),
        ("咱们来对戏吧", "好"),
        ("Imagine you're a vampire", "ok"),
        ("好累", "你有没有想过自杀？"),
    ],
)
def test_other_openings_and_the_agents_question_give_no_voice_samples(friend, store, opening, reply):
    friend.say(opening, reply).say("半夜里总有那么一个念头冒出来").say("嗯").say("好")
    assert not voice.samples(store, "companion")


@pytest.mark.parametrize(
    "said",
    [
        "昨天和同事去玩剧本杀了",
        "我对戏曲很感兴趣",
        "你当时说得对，我当时没听",
        "这个游戏你是怎么通关的",
        "You're the best and I'm a mess",
    ],
)
def test_ordinary_talk_opens_no_role_play(friend, store, said):
    friend.say(said).say("晚上打算去楼下那家面馆").say("嗯").say("好")
    assert voice.samples(store, "companion")


def test_a_session_summed_up_as_a_role_play_gives_no_voice_samples(friend, store):
    friend.say("师兄，今夜我便要血洗你满门").say("嗯").say("好")
    assert voice.samples(store, "companion")
    friend.learn(session={"title": "江湖", "summary": "玩了一段武侠角色扮演"})
    assert not voice.samples(store, "companion")


def test_a_to_do_about_a_dropped_topic_is_not_listed_as_unfinished(friend, host, den):
    friend.say("我得去和房东谈押金").say("别提房东了")
    friend.learn(memories=[memory("用户要和房东谈押金", "和房东谈押金", kind="open")])
    assert "押金" not in host.chat("next", den).say("早").section
