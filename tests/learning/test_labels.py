"""Labels: the importance and subjects that a memory gets as it is learned, or later in a batch."""

import re

import pytest

from tests.support.helpers import replace_in
from tests.support.local import memory
from vaultmem.learning import health
from vaultmem.memory import subjects
from vaultmem.notes import memories


def labels_of(store, memory_id):
    found = memories.get(store, memory_id)
    return found.importance, [subject.name for subject in subjects.of(store, [found])]


def subjects_shown(request):
    return re.search(r"<subjects>\n(.*?)</subjects>", request.text, re.DOTALL)[1].splitlines()


def for_each(**given):
    def answer(request):
        names = re.findall(r"^M-\d+", request.text, re.MULTILINE)
        return {"memories": [{"id": name, **given} for name in names]}

    return answer


def learn_of_mother(chat):
    chat.say("我妈有糖尿病").learn(
        memories=[
            memory("用户的母亲有糖尿病。", "有糖尿病", importance="core", about=["老妈"], keywords=["甜品"])
        ],
        subjects=[{"name": "老妈", "aliases": ["母亲", "刘阿姨", "老太太"]}],
    )


@pytest.fixture
def edit(vault, engine, store):
    def add_line(memory_id, line):
        replace_in(vault / memories.get(store, memory_id).note.path, "kind: fact", f"kind: fact\n{line}")
        engine.root.announce([""])

    return add_line


def test_they_are_learned_in_the_same_call(host, chat, store):
    learn_of_mother(chat)
    host.wait(hours=1)
    assert labels_of(store, "M-001") == ("core", ["老妈"])
    assert not [request for request in host.requests if "<memories>" in request.text]


def test_the_assistants_words_make_nothing_core(chat, store):
    chat.say("go on", "Releases are signed").learn(
        memories=[memory("Releases are signed.", "are signed", importance="core")]
    )
    assert labels_of(store, "M-001") == ("useful", [])


@pytest.mark.parametrize("poor", [{"importance": 5}, {"importance": ["core"]}, {"about": {"name": "Bees"}}])
def test_a_poor_label_loses_no_memory(chat, store, poor):
    chat.say("I keep bees").learn(memories=[memory("Keeps bees.", "keep bees", **poor)])
    assert labels_of(store, "M-001") == ("useful", [])


def test_an_alias_files_a_memory_under_the_known_subject(host, chat, store):
    learn_of_mother(chat)
    chat.say("老太太爱跳舞").learn(memories=[memory("用户的母亲爱跳舞。", "爱跳舞", about=["老太太"])])
    assert subjects_shown(host.requests[-1]) == ["老妈: 母亲, 刘阿姨, 老太太"]
    assert labels_of(store, "M-002")[1] == ["老妈"]


def test_a_subject_that_is_not_named_is_shown_with_its_first_aliases(host, chat):
    learn_of_mother(chat)
    chat.say("俺娘来了").learn()
    assert subjects_shown(host.requests[-1]) == ["老妈: 母亲, 刘阿姨"]


def test_two_people_of_one_name_stay_two(chat, store):
    chat.say("同事小王升职了，邻居小王搬走了，小王借了钱").learn(
        memories=[
            memory("同事小王升职了。", "升职了", about=["小王（同事）"]),
            memory("邻居小王搬走了。", "搬走了", about=["小王(邻居)"]),
            memory("小王借了钱。", "借了钱", about=["小王"]),
        ]
    )
    colleague, neighbour, either = (labels_of(store, f"M-00{number}")[1] for number in (1, 2, 3))
    assert "同事" in colleague[0] and "邻居" in neighbour[0] and either == []


def test_a_shared_name_is_told_apart_by_the_memorys_text(chat, vm, store):
    vm.remember("同事小王升职了。", about=["小王（同事）"])
    vm.remember("邻居小王搬走了。", about=["小王（邻居）"])
    chat.say("小王借了钱，他俩还认识").learn(
        memories=[
            memory("邻居小王借了钱。", "借了钱", about=["小王"]),
            memory("同事小王认识邻居小王。", "还认识", about=["小王"]),
        ]
    )
    assert [labels_of(store, name)[1] for name in ("M-003", "M-004")] == [["小王（邻居）"], []]


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("老妈（母亲）", ["老妈"]),
        ("老妈: 母亲, 刘阿姨", ["老妈"]),
        ("母亲、健康", ["老妈", "健康"]),
        ("老妈（小林的）", ["老妈（小林的）"]),
        ("用户", []),
    ],
)
def test_a_loosely_written_subject_makes_no_stray_page(chat, store, given, names):
    learn_of_mother(chat)
    chat.say("她血压也高").learn(memories=[memory("血压高。", "血压也高", about=[given])])
    assert labels_of(store, "M-002")[1] == names


def test_a_pronoun_becomes_no_alias(chat, vm):
    learn_of_mother(chat)
    chat.say("她血压也高").learn(subjects=[{"name": "老妈", "aliases": ["她", "She", "娘"]}])
    assert vm.subjects()[0].aliases == ("母亲", "刘阿姨", "老太太", "娘")


def test_the_companions_subjects_are_in_no_work_sessions_request(host, friend, chat, vm):
    learn_of_mother(friend)
    before = len(host.requests)
    chat.say("hello there").learn()
    vm.remember("Keeps bees.")
    host.wait(minutes=1)
    assert [subjects_shown(request) for request in host.requests[before:]] == [[], []]


def test_a_correction_keeps_them(chat, store):
    learn_of_mother(chat)
    chat.say("其实是糖尿病前期").learn(
        corrected=[{"id": "M-001", "text": "用户的母亲是糖尿病前期。", "quote": "糖尿病前期"}]
    )
    assert labels_of(store, "M-002") == ("core", ["老妈"])


def test_the_prompt_that_asks_for_a_summary_does_not_call_an_empty_reply_right(host, chat):
    chat.say("Please stream the CSV export").learn()
    assert '"session": {' in host.requests[0].system and "{}" not in host.requests[0].system


def test_one_call_gives_labels_and_keywords(host, vm, store):
    vm.remember("Allergic to peanuts.")
    host.answers.append(for_each(importance="core", about=["Health"], keywords=["satay"]))
    host.wait(minutes=1)
    assert labels_of(store, "M-001") == ("core", ["Health"]) and vm.read("M-001").keywords == ("satay",)


def test_each_memory_is_asked_about_once_even_if_it_has_no_subject(host, vm):
    for number in range(25):
        vm.remember(f"Fact {number}.", keywords=["old"])
    host.answers.extend([for_each(importance="useful")] * 2)
    for _ in range(4):
        host.wait(hours=1)
    assert len(host.requests) == 2 and '"keywords"' not in host.requests[0].system


def test_a_batch_is_shown_the_subjects_of_the_one_before(host, vm):
    vm.remember("Mum has diabetes.")
    host.answers.append(
        {
            "memories": [{"id": "M-001", "importance": "core", "about": ["Mum"], "keywords": ["cake"]}],
            "subjects": [{"name": "Mum", "aliases": ["mother"]}],
        }
    )
    host.wait(minutes=1)
    vm.remember("Keeps bees.")
    host.wait(minutes=1)
    assert subjects_shown(host.requests[-1]) == ["Mum: mother"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("importance: passing", ("passing", ["Health"])),
        ("about: Food", ("core", ["Food"])),
        ("about: []", ("core", [])),
    ],
)
def test_what_the_person_types_during_the_call_stays(host, vm, store, edit, typed, expected):
    def answer(request):
        edit("M-001", typed)
        return for_each(importance="core", about=["Health"], keywords=["satay"])(request)

    vm.remember("Allergic to peanuts.", keywords=["mine"])
    host.answers.append(answer)
    host.wait(minutes=1)
    assert labels_of(store, "M-001") == expected and vm.read("M-001").keywords == ("mine",)


def test_an_older_memory_is_core_only_if_the_person_said_it(host, chat, store):
    chat.say("I am allergic to peanuts", "Releases are signed").learn(
        memories=[memory("Allergic to peanuts.", "to peanuts"), memory("Releases are signed.", "are signed")]
    )
    memories.add(store, "From another plugin.", origin=memories.IMPORTED)
    host.answers.extend([for_each(importance="core", keywords=["word"])] * 3)
    for _ in range(3):
        host.wait(minutes=6)
    assert [each.note.text("importance") for each in memories.everything(store)] == [
        "core",
        "useful",
        "useful",
    ]


def test_getting_them_is_no_edit_or_mention_and_undo_looks_past_it(host, vm, store):
    vm.remember("A mistake.", keywords=["oops"])
    before = memories.get(store, "M-001")
    host.answers.append(for_each(importance="passing", about=["Errors"]))
    host.wait(minutes=1)
    after = memories.get(store, "M-001")
    assert after.importance == "passing" and not (after.is_importance_chosen or after.reworded)
    assert (after.mentions, after.last_mentioned) == (before.mentions, before.last_mentioned)
    assert vm.undo().cause == "remember" and not memories.everything(store)


def test_labelling_leaves_a_part_of_the_daily_cap_to_live_sessions(host, vm, store):
    store.configure({"daily_tokens": 100_000})
    health.note_spent(store.root, store.now(), 85_000)
    vm.remember("Keeps bees.", keywords=["honey"])
    host.wait(minutes=1)
    assert not host.requests
    host.wait(days=1)
    assert len(host.requests) == 1
