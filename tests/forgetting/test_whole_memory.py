"""Forgetting takes every version of a memory, and leaves the other memories that the person keeps."""

import io
import json
import re

import pytest

from tests.forgetting.test_forgetting import holders
from tests.support.helpers import contents, talk
from tests.support.links import broken_links
from tests.support.local import LocalHost, memory, observation
from tests.support.machines import Pair
from vaultmem.errors import InputError
from vaultmem.hosts.dsh import routes
from vaultmem.notes import memories

SAID = "My cat is called Biscuit, my office is in Leeds, and I have asthma"
CAT, OFFICE, ILLNESS = "The cat is called Biscuit.", "The office is in Leeds.", "The user has asthma."


def tell_of_diabetes(chat):
    chat.say("I have diabetes type 2").learn(memories=[memory("Has diabetes type 2.", "I have diabetes")])


def tell_three_things(chat):
    chat.say(SAID, "Biscuit is a fine name.").learn(
        memories=[
            memory(CAT, "My cat is called Biscuit"),
            memory(OFFICE, "my office is in Leeds"),
            memory(ILLNESS, "I have asthma"),
        ],
        observations=[observation("They spoke of Biscuit and Leeds.", "My cat is called Biscuit")],
    )
    chat.say("thanks").compact("A pet named Biscuit, and an office.")


def texts(vm):
    return sorted(vm.read(hit.id).text for hit in vm.newest(99, type="memory"))


@pytest.fixture
def corrected(chat, vm):
    tell_of_diabetes(chat)
    vm.correct(vm.correct("M-001", "Has diabetes type 1.").id, "Has diabetes of the LADA kind.")


@pytest.fixture
def three(chat):
    tell_three_things(chat)


@pytest.fixture
def ask(host):
    return lambda **body: routes.answer(lambda: host.manager, "forget", "POST", {}, json.dumps(body))["body"]


@pytest.mark.parametrize("target", ["M-001", "M-002", "M-003"])
def test_any_versions_id_takes_them_all_with_their_source(corrected, vm, run, tmp_path, target):
    assert len(vm.forget(target).versions) == 2
    assert holders(tmp_path, "diabetes") == [] and not vm.search("diabetes")
    run("doctor")


def test_a_version_deleted_by_hand_does_not_hide_the_one_before_it(corrected, vm, vault, engine):
    (vault / vm.read("M-002").path).unlink()
    engine.root.announce([""])
    vm.forget("M-003")
    assert holders(vault, "diabetes") == []


def test_a_text_in_the_latest_version_takes_the_earlier_ones(corrected, vm, store):
    vm.forget("LADA")
    assert memories.everything(store) == []


def test_a_text_in_an_old_version_leaves_the_correction(corrected, vm, store):
    vm.forget("type 1")
    assert "LADA" in vm.read("M-003").text


def test_a_correction_of_a_shared_memory_takes_the_private_original(store, vm, vault):
    memories.add(
        store, "Has diabetes type 2.", scope="companion", sources=[talk(store, "my diabetes")[0].link]
    )
    vm.forget(vm.correct(vm.share("M-001").id, "Has diabetes type 1.").id)
    assert holders(vault, "diabetes") == []


def test_a_correction_shows_the_source_of_what_it_corrected(corrected, vm):
    assert [source.text for source in vm.read("M-003").sources] == ["I have diabetes type 2"]


@pytest.mark.parametrize(
    ("flags", "left"), [(["--keep-others"], [OFFICE, ILLNESS]), (["--keep", "m2"], [OFFICE]), ([], [])]
)
def test_kept_memories_stay_and_the_forgotten_fact_is_nowhere(three, run, vault, tmp_path, flags, left):
    run("forget", "M-001", "--yes", *flags)
    assert holders(tmp_path, "Biscuit") == [] and broken_links(vault) == []
    assert [text for text in (OFFICE, ILLNESS) if holders(vault, text)] == left
    run("doctor")


class Terminal(io.BytesIO):
    """Answers that seem to be typed."""

    def isatty(self):
        return True


@pytest.mark.parametrize(("answers", "left"), [(b"\n\n", [OFFICE, ILLNESS]), (b"n\ny\n", [ILLNESS])])
def test_a_terminal_is_asked_about_each_other_memory_and_enter_keeps_it(three, run, vault, answers, left):
    asked = run("forget", "M-001", input=Terminal(answers + b"y\ny\n"))
    assert f"Keep “{OFFICE}”?" in asked.stderr
    assert [text for text in (CAT, OFFICE, ILLNESS) if holders(vault, text)] == left


@pytest.mark.parametrize("keep", ["M-001", "S-001"])
def test_keeping_what_cannot_be_kept_is_refused(three, vm, vault, keep):
    before = contents(vault)
    with pytest.raises(InputError):
        vm.forget("M-001", keep=[keep])
    assert contents(vault) == before


def test_a_memory_that_holds_the_words_is_not_offered_or_kept(three, vm):
    done = vm.forget("M-001", words=["Leeds"], keep_others=True)
    assert done.others == (("M-003", ILLNESS),) and texts(vm) == [ILLNESS]


def test_the_pages_preview_has_words_and_no_ids(three, vm, ask):
    vm.correct("M-001", "The cat is called Crumpet.")
    preview = ask(id="M-004", keep_others=True, except_for=["M-003"])
    assert [(each["text"], each["kept"]) for each in preview["others"]] == [(OFFICE, True), (ILLNESS, False)]
    shown = str(preview["groups"])
    assert CAT in shown and "My cat is called Biscuit" in shown
    assert not re.search(r"[A-Z]-?\d{3}|#|\.md", shown)


@pytest.mark.parametrize("first", [0, 1])
def test_a_correction_made_offline_goes_on_both_machines(tmp_path, first):
    pair = Pair(tmp_path)
    with pair.a.running():
        tell_of_diabetes(LocalHost(pair.a.engine).chat())
    pair.sync()
    with pair.b.running() as vm:
        vm.correct("M-001", "Has diabetes type 1.")
    with pair.a.running() as vm:
        vm.forget("M-001")
    for machine in (pair.machines[first], pair.machines[1 - first]):
        pair.sync()
        with machine.running() as vm:
            vm.status()
    assert holders(tmp_path, "diabetes") == []


def test_a_kept_memory_that_another_machine_changed_stays(tmp_path):
    pair = Pair(tmp_path)
    with pair.a.running():
        tell_three_things(LocalHost(pair.a.engine).chat())
    pair.sync()
    with pair.b.running() as vm:
        vm.pin("M-002")
    with pair.a.running() as vm:
        vm.forget("M-001", keep_others=True)
    pair.settle()
    for machine in pair.machines:
        with machine.running() as vm:
            vm.status()
            assert texts(vm) == [OFFICE, ILLNESS]
    assert holders(tmp_path, "Biscuit") == []
