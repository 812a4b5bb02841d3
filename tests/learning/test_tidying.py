"""Tidying: one call reviews a subject that has gathered enough that is new."""

import re
import shutil

import pytest

from tests.support.helpers import replace_in
from tests.support.local import LocalHost, memory
from tests.support.machines import Pair
from vaultmem.learning.model import Reply
from vaultmem.learning.tidying import reviews
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories
from vaultmem.operations import browsing, status, undoing
from vaultmem.text import estimate_tokens

MUM = (
    "Mum is to have an operation.",
    "Mum grows roses.",
    "Mum has roses in her garden.",
    "Mum is diabetic.",
    "Mum's operation went well.",
)
OVERTAKEN = {"overtaken": [{"id": "M-001", "by": "M-005"}]}
MERGED = {"duplicates": [{"id": "M-002", "keep": "M-003"}]}
MADE_CORE = {"changed": [{"id": "M-004", "importance": "core"}]}
MORE = [f"Mum likes {thing}." for thing in ("tea", "jazz", "chess", "figs", "rain")]


def tell(chat, *texts, by_agent=False, **labels):
    labels = {"importance": "useful", "about": ["Mum"], "keywords": ["family"], "scope": "project"} | labels
    for text in texts:
        chat.host.clock.advance(seconds=1)
        chat.say("go on", text) if by_agent else chat.say(text)
        chat.learn(memories=[memory(text, text, **labels)])


def review(host, answer=None, **interval):
    """Let time pass, and give the requests for reviews that were made."""
    before = len(host.requests)
    host.answers.append(answer or {})
    host.wait(**(interval or {"hours": 1}))
    host.answers.clear()
    return [request.text for request in host.requests[before:] if "<subject>" in request.text]


def replaced(store):
    return [each.id for each in memories.everything(store) if not each.is_believed]


def recent(engine):
    return {each.memory.id: each for each in browsing.learned_lately(engine, OWNER, 20, companion=False)}


def reasons(engine):
    return " ".join(each.reason for each in status.dropped(engine, OWNER))


@pytest.fixture
def mum(chat):
    tell(chat, *MUM)


def test_what_is_overtaken_leaves_the_prompt_and_keeps_its_source(host, mum, vm):
    review(host, OVERTAKEN)
    section = host.chat("next").say("hello").section
    assert MUM[4] in section and MUM[0] not in section
    assert [source.text for source in vm.read("M-001").sources] == [MUM[0]]


def test_a_merged_memory_has_the_sources_and_labels_of_both(host, chat, store, vm):
    tell(chat, MUM[1], importance="core", keywords=["flowers"], about=["Mum", "Garden"])
    tell(chat, MUM[2])
    review(host, {"duplicates": [{"id": "m1", "keep": "M-2"}]}, days=15)
    kept = memories.get(store, "M-002")
    assert [source.text for source in vm.read("M-002").sources] == [MUM[2], MUM[1]]
    assert (kept.importance, kept.keywords, len(kept.about)) == ("core", ("family", "flowers"), 2)


@pytest.mark.parametrize(
    ("changed", "level"), [([], "core"), ({"id": "M-2", "importance": "useful"}, "useful")]
)
def test_an_outcome_is_as_important_as_its_plan_unless_the_model_objects(host, chat, store, changed, level):
    tell(chat, MUM[0], importance="core")
    tell(chat, MUM[4])
    review(host, {"overtaken": [{"id": "M-1", "by": "M-2"}], "changed": changed}, days=15)
    assert memories.get(store, "M-002").importance == level


def test_forgetting_a_merged_memory_takes_both_wordings(host, mum, vm):
    review(host, MERGED)
    vm.forget("M-003")
    assert not vm.search("roses")


@pytest.mark.parametrize(("count", "days", "calls"), [(4, 13, 0), (5, 1, 1), (2, 15, 1), (1, 99, 0)])
def test_a_subject_waits_until_enough_is_new(host, chat, count, days, calls):
    tell(chat, *MUM[:count])
    assert len(review(host, days=days)) == calls


def test_a_single_late_outcome_is_reviewed_in_the_end(host, chat, mum):
    review(host)
    tell(chat, "Mum has given up her garden.")
    assert not review(host, days=30) and review(host, days=31)


def test_nothing_is_reviewed_twice_though_the_per_user_folder_is_lost(tmp_path):
    machine = Pair(tmp_path).a
    with machine.running():
        host = LocalHost(machine.engine)
        tell(host.chat(), *MUM)
        assert review(host)
        state = machine.engine.root.state
    shutil.rmtree(state)
    with machine.running():
        assert not review(LocalHost(machine.engine), days=90)


def test_only_one_machine_reviews(tmp_path):
    pair = Pair(tmp_path)
    with pair.a.running():
        tell(LocalHost(pair.a.engine).chat(), *MUM)
    pair.sync()
    calls = []
    for machine in (pair.b, pair.a):
        with machine.running():
            calls.append(len(review(LocalHost(machine.engine))))
    assert calls == [0, 1]


def test_each_result_shows_under_recent_and_is_undone_by_itself(host, mum, engine, store):
    review(host, OVERTAKEN | MERGED | MADE_CORE)
    listed = recent(engine)
    assert [each.what for _, each in sorted(listed.items())] == [
        "overtaken",
        "merged",
        "new",
        "importance",
        "new",
    ]
    assert (listed["M-001"].replaced_by, listed["M-004"].replaces) == (MUM[4], "useful")
    undoing.undo(engine, OWNER, listed["M-001"].change, "M-001")
    assert replaced(store) == ["M-002"] and memories.get(store, "M-004").is_core
    undoing.undo(engine, OWNER, listed["M-004"].change, "M-004")
    assert not memories.get(store, "M-004").is_core


def test_memories_that_were_merged_into_one_come_back_together(host, mum, store, vm):
    review(host, {"duplicates": [{"id": ["M-001", "M-002"], "keep": "M-003"}]})
    vm.undo("M-001")
    assert not replaced(store) and len(vm.read("M-003").sources) == 1


def test_what_was_undone_is_not_done_again_either_way_round(host, chat, mum, store, vm):
    review(host, OVERTAKEN | MERGED | MADE_CORE)
    vm.undo()
    assert not review(host, days=90)
    tell(chat, *MORE)
    assert review(host, OVERTAKEN | MADE_CORE | {"duplicates": [{"id": "M-003", "keep": "M-002"}]})
    assert not replaced(store) and not memories.get(store, "M-004").is_core


def test_a_review_that_changes_nothing_is_not_in_the_way_of_undo(host, mum, store, vm):
    review(host)
    vm.undo()
    assert len(memories.everything(store)) == 4


@pytest.mark.parametrize(
    "edit",
    [
        ("is to have an operation.", "is to have a hip operation."),
        ("pinned: false", "pinned: true"),
        ("origin: learned", "origin: written"),
        ("\nimportance: useful", "\nimportance: passing"),
    ],
)
@pytest.mark.parametrize("is_during_the_call", [False, True])
def test_the_persons_own_is_left_alone(host, mum, vault, engine, vm, edit, is_during_the_call):
    path = vault / vm.read("M-001").path
    edited = []

    def make_it_theirs(_request=None):
        replace_in(path, *edit)
        edited.append(path.read_bytes())
        return OVERTAKEN

    if not is_during_the_call:
        make_it_theirs()
        engine.root.announce([""])
    assert review(host, make_it_theirs if is_during_the_call else OVERTAKEN)
    assert [path.read_bytes()] == edited and not review(host, days=90)


def test_the_agents_word_neither_makes_nor_replaces_a_core_memory(host, chat, store):
    tell(chat, MUM[3], importance="core")
    tell(chat, "Mum can eat sugar.", by_agent=True)
    answer = {"overtaken": [{"id": "M-1", "by": "M-2"}], "changed": [{"id": "M-2", "importance": "core"}]}
    assert review(host, answer, days=15)
    assert not replaced(store) and not memories.get(store, "M-002").is_core


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"overtaken": [{"id": "M-005", "by": "M-001"}]}, "earlier memory"),
        ({"overtaken": [{"id": "M-001", "by": "M-099"}]}, "not reviewed"),
        ({"overtaken": [{"id": "M-001"}, "M-002", None]}, "not reviewed"),
        ({"duplicates": [{"id": "M-001", "keep": "M-001"}]}, "no memory would be left"),
        ({"duplicates": [{"id": "M-2", "keep": "M-3"}, {"id": "M-3", "keep": "M-2"}]}, "would be left"),
        ({"changed": {"id": "M-001", "importance": 7}}, "no importance"),
    ],
)
def test_a_bad_item_is_dropped_with_its_reason(host, mum, engine, store, answer, reason):
    review(host, answer)
    assert not replaced(store) and reason in reasons(engine)


def test_memories_with_different_numbers_are_no_duplicates(host, chat, engine, store):
    tell(chat, "Mum lives at number 12.", "Mum lives at number 21.")
    review(host, {"duplicates": [{"id": "M-002", "keep": "M-001"}]}, days=15)
    assert not replaced(store) and "differ in a number" in reasons(engine)


def test_a_chain_ends_at_the_memory_that_stays(host, mum, engine):
    review(host, {"overtaken": [{"id": "M-004", "by": "M-005"}, {"id": "M-001", "by": "M-004"}]})
    assert recent(engine)["M-001"].replaced_by == MUM[4]


def test_one_answer_cannot_wipe_a_subject(host, mum, store):
    review(host, {"overtaken": [{"id": f"M-{number}", "by": "M-005"} for number in range(1, 5)]})
    assert len(replaced(store)) == 2


def test_one_answer_cannot_empty_the_core(host, chat, store):
    tell(chat, *MUM, importance="core")
    review(host, {"changed": [{"id": f"M-{number}", "importance": "passing"} for number in range(1, 6)]})
    assert [each.importance for each in memories.everything(store)] == ["useful"] * 2 + ["core"] * 3


def test_a_review_stays_within_one_scope(host, mum, friend, store):
    tell(friend, "Mum and I quarrelled.", scope="private")
    (request,) = review(host, {"overtaken": [{"id": "M-001", "by": "M-006"}]})
    assert "quarrelled" not in request and not replaced(store)


def test_a_private_subject_goes_to_no_work_sessions_provider(host, chat, store):
    chat.say("hello").learn()
    for text in MUM:
        memories.add(store, text, scope="companion", origin="learned", extra={"about": ["Mum"]})
    assert not review(host, days=15)


@pytest.mark.parametrize("setting", [{"daily_tokens": 10}, {"extraction": "off"}, {"passive": True}])
def test_it_obeys_the_limits_on_background_calls(host, mum, store, setting):
    store.configure(setting)
    assert not review(host, minutes=10)


def test_a_subject_that_keeps_failing_is_given_up(host, mum, engine, store):
    calls = sum(len(review(host, Reply("no idea"), hours=2)) for _ in range(8))
    assert calls == store.settings.max_attempts and "kept failing" in reasons(engine)


def test_a_large_subject_is_reviewed_in_requests_that_fit(host, store):
    with store.change("remember"):
        for number in range(60):
            text = f"{number} " + "妈妈在院子里种了月季。" * 25
            memories.add(store, text, origin="learned", keywords=["花"], extra={"about": ["妈妈"]})
    requests = [request for _ in range(16) for request in review(host)]
    assert 1 < len(requests) < 8 and max(map(estimate_tokens, requests)) < reviews.REQUEST_TOKENS
    assert len(set(re.findall(r"M-\d+", "".join(requests)))) == 60
