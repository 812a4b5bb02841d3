"""Sharing one memory, and what is kept out of the companion's prompt."""

import pytest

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
