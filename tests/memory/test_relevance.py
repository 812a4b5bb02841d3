"""The tail is for what bears on the message."""

import pytest

from vaultmem.memory import subjects
from vaultmem.notes import memories


@pytest.fixture(autouse=True)
def no_room_in_the_section(store):
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0})


def learned(store, text, importance="useful", keywords=(), about=()):
    labels = {"importance": importance, "about": subjects.file_under(store, about, "global")}
    return memories.add(store, text, origin="learned", keywords=keywords, extra=labels).id


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("用户不明白为什么要加班。", "为什么海水是咸的"),
        ("用户使用深色主题。", "这个成语怎么使用"),
        ("用户想看看世界。", "第二次世界大战是哪年结束的"),
        ("The user wants to work less.", "How does a magnet work?"),
    ],
)
def test_a_word_that_is_common_in_the_language_brings_nothing_up(store, vm, text, message):
    learned(store, text)
    assert not vm.context(message).tail


def test_trivia_do_not_take_the_place_of_what_matters(store, vm):
    needed = learned(store, "用户乳糖不耐受。", keywords=["牛奶", "酸奶"])
    for dish in ("油条", "包子", "烧麦", "米粉", "馄饨", "煎饼"):
        learned(store, f"用户吃了{dish}。", "passing", ["早上", "搭配"])
    assert vm.context("早上喝牛奶搭配什么").tail[0] == needed


def test_a_passing_memory_comes_up_when_it_is_asked_about(store, vm):
    passing = learned(store, "用户腌了一坛泡菜。", "passing")
    assert list(vm.context("那坛泡菜能吃了吗").tail) == [passing]


@pytest.mark.parametrize(
    ("text", "general", "personal"),
    [
        ("用户的汇报被说成没意思。", "通货膨胀是啥意思", "上次谁说没意思来着"),
        ("The user swam in a river.", "Which is the longest river?", "Which river was I in?"),
    ],
)
def test_a_diary_detail_answers_a_personal_question_and_not_a_general_one(store, vm, text, general, personal):
    passing = learned(store, text, "passing")
    assert not vm.context(general).tail
    assert list(vm.context(personal).tail) == [passing]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("用户坐地铁2号线上班。", "证明根号2是无理数"),
        ("用户的口琴有四十孔。", "四十的平方根"),
        ("The user takes bus 17.", "Is 17 prime?"),
    ],
)
def test_a_small_number_alone_brings_nothing_up(store, vm, text, message):
    learned(store, text)
    assert not vm.context(message).tail


def test_a_status_code_alone_brings_up_its_lesson(store, vm):
    lesson = learned(store, "A 429 from the payment gateway clears after a minute.")
    assert list(vm.context("Got 429 again").tail) == [lesson]


def test_a_subjects_other_name_brings_up_its_memories(store, vm):
    hers = learned(store, "用户的母亲有糖尿病。", about=["母亲"])
    learned(store, "用户的同事爱钓鱼。", about=["同事"])
    subjects.add_aliases(store, "母亲", ["老太太"], "global")
    assert list(vm.context("给老太太带点啥").tail) == [hers]


def test_of_two_equal_matches_the_named_subjects_comes_first(store, vm):
    hers = learned(store, "Cannot eat walnuts.", about=["Imogen"])
    learned(store, "Likes roasted walnuts.", about=["Tobias"])
    assert vm.context("Shall I bring walnuts for Imogen?").tail[0] == hers
