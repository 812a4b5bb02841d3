"""`/vault` can be typed in Chinese."""

import pytest

from vaultmem.interfaces.commands import VERBS
from vaultmem.session import command_words
from vaultmem.session.host import Switched, switch_in


def test_every_verb_has_a_chinese_word_of_its_own():
    words = [word for each in command_words.VERBS.values() for word in each]
    assert set(VERBS) <= set(command_words.VERBS)
    assert len(words) == len(set(words))


@pytest.mark.parametrize("line", ["搜索 花生", "搜索花生", "搜索\u3000花生", "查找：花生"])
def test_a_search_is_understood_however_it_is_spaced(chat, line):
    chat.command("记住我对花生过敏")
    assert "我对花生过敏" in chat.command(line)


def test_the_help_of_a_chinese_vault_shows_the_chinese_words(chat, store):
    store.configure({"language": "zh"})
    assert "/vault status（状态）" in chat.command("帮助")


def test_a_field_is_named_by_its_heading_and_its_text_stays(chat):
    chat.command("人设 称呼 名字")
    assert chat.command("persona address") == "名字"


def test_the_recorder_knows_the_chinese_for_off_and_on():
    assert switch_in(" 暂停记录") == Switched(is_on=False)
    assert switch_in("恢复记录") == Switched(is_on=True)
    assert switch_in("搜索 暂停记录") is None


@pytest.mark.parametrize("line", ["forget", "forget M-001", "忘记花生"])
def test_forget_says_where_to_do_it_and_removes_nothing(chat, line):
    chat.command("remember 我对花生过敏")
    assert "vaultmem forget" in chat.command(line)
    assert "我对花生过敏" in chat.command("read M-001")
