"""Reading, listing and searching for people and topics through each door."""

import json

import pytest

from tests.support.helpers import talk
from vaultmem import InputError, NotFoundError
from vaultmem.api import VaultMemory
from vaultmem.hosts.dsh import routes
from vaultmem.memory import subjects
from vaultmem.operations.vault import OpenVault


@pytest.fixture
def mother(vm, store, clock):
    vm.remember("妈妈住在无锡。", about=["妈妈"])
    vm.remember("每天早上要打胰岛素。", importance="core", about=["妈妈"])
    vm.remember("妈妈做了白内障手术。", "event", about=["妈妈"])
    clock.advance(days=3)
    vm.correct("M-001", "妈妈搬到了苏州。")
    subjects.add_aliases(store, "妈妈", ["老妈", "老太太", "Mum"], "global")


@pytest.fixture
def page(host):
    return lambda **query: routes.answer(lambda: host.manager, "subjects", "GET", query, "")


@pytest.mark.parametrize("name", ["妈妈", "老媽", " MUM ", "[[妈妈]]"])
def test_any_name_gives_what_holds_and_then_the_timeline(mother, vm, name):
    lines = vm.read(name).text.split("\n")
    assert [line.split(" (")[0] for line in lines] == [
        *("What holds now:", "- M-002", "- M-004"),
        *("Timeline:", "- M-003", "- M-001"),
    ]
    assert "superseded" in lines[-1]


def test_what_has_run_out_holds_no_more(vm, clock):
    vm.remember("Mum is staying with us.", about=["Mum"], until="2026-03-12")
    assert vm.read("Mum").text.startswith("What holds now:\n- M-001 (2026-03-09, until 2026-03-12)")
    clock.advance(days=4)
    assert vm.read("Mum").text.startswith("Timeline:")


def test_a_core_event_holds_as_on_the_subjects_page(vm):
    vm.remember("Mum had a stent put in.", "event", importance="core", about=["Mum"])
    assert vm.read("Mum").text.startswith("What holds now:")


def test_a_qualifier_may_come_before_the_name(vm):
    vm.remember("升职了。", about=["小王（同事）"])
    vm.remember("搬走了。", about=["小王（邻居）"])
    assert vm.read("邻居小王").id == "小王（邻居）"


def test_every_door_reads_and_lists_a_subject(mother, run, chat, page):
    read = [run("read", "老妈").stdout, chat.command("read 老妈"), chat.tool("vault_read", id="老妈")]
    assert all("胰岛素" in text and "老太太" in text for text in read)
    assert [each["id"] for each in page(name="老妈")["body"]["timeline"]] == ["M-003", "M-001"]
    listed = [run("subjects").stdout, chat.command("subjects"), chat.tool("vault_search", type="subject")]
    assert all(text.startswith("妈妈 (4 memories") for text in listed)


def test_a_long_account_says_how_to_get_the_rest(vm, chat):
    for number in range(9):
        vm.remember(f"{number} " + "word " * 55, about=["Phase 2"])
    assert chat.command("read Phase 2").count("/vault read Phase 2 2000") == 1
    assert "M-001" in chat.command("read Phase 2 2000")
    assert '{"id": "Phase 2", "offset": 2000}' in chat.tool("vault_read", id="Phase 2")


def test_two_people_with_one_name_are_both_named(vm):
    vm.remember("他管预算。", about=["小王（同事）"])
    vm.remember("他养猫。", about=["小王（邻居）"])
    for ask in (lambda: vm.read("小王"), lambda: vm.set_about("M-001", ["小王"])):
        with pytest.raises(InputError, match=r"同事.*邻居"):
            ask()
    assert "预算" not in vm.read("小王(邻居)").text


def test_an_id_is_never_taken_for_a_name(vm):
    vm.remember("Backups go to a bucket.", about=["S3", "Housekeeping"])
    with pytest.raises(NotFoundError, match="S-003 was never issued"):
        vm.read("S3")
    assert ["bucket" in vm.read(subject.id).text for subject in vm.subjects()] == [True, True]


def test_subjects_are_replaced_by_any_name_and_taken_off(mother, chat, run):
    assert chat.command("about M-002 老妈，健康") == "M-002 is filed under 妈妈, 健康."
    run("about", "M-002", status=2)
    assert run("about", "M-002", "--none", "--json")["about"] == []


def test_recall_knows_other_names_and_puts_the_asked_one_first(mother, vm, store, run):
    said = talk(store, "Mum called today.", "ok", "今天下雨", "ok", "老太太爱听评弹")
    found = [hit.id for hit in vm.recall("老太太")]
    assert found[0] == said[4].id and {"M-002", "M-004", said[0].id} <= set(found)
    assert run("recall", "mum 胰岛素", "--json")[0]["id"] == "M-002"


@pytest.mark.parametrize(("question", "opens_notes"), [("妈喜欢什么", True), ("老师喜欢什么", False)])
def test_recall_looks_at_subjects_only_for_a_whole_name(vm, store, vault, question, opens_notes):
    vm.remember("爱听评弹。", about=["老太太"])
    subjects.add_aliases(store, "老太太", ["妈"], "global")
    with OpenVault(vault) as fresh:
        found = [hit.id for hit in VaultMemory(fresh).recall(question)]
        assert fresh.has_opened_notes == opens_notes
    assert ("M-001" in found) == opens_notes


def test_recall_finds_a_memory_under_a_plain_name(vm, vault, run):
    note = vault / vm.remember("She plays the cello.").path
    note.write_text(note.read_text("utf-8").replace("kind:", "about: Wendy\nkind:"), "utf-8")
    assert run("recall", "Wendy", "--json")[0]["id"] == "M-001"
    assert run("read", "wendy", "--json")["uri"] == ""


@pytest.mark.parametrize("scope", ["companion", "project:/code/other"])
def test_a_subject_of_another_scope_is_like_one_that_is_not_there(vm, store, chat, scope):
    def answers():
        found = [chat.command("subjects"), chat.command("search Bartholomew")]
        for query in ("", "Bartholomew", "Bartolomew", "Barty"):
            found += [chat.tool("vault_search", query=query, type=kind) for kind in (None, "subject")]
        for ask in (lambda: chat.tool("vault_read", id="Barty"), lambda: chat.command("read Bartholomew")):
            with pytest.raises(InputError) as refusal:
                ask()
            found.append(str(refusal.value))
        return found

    before = answers()
    vm.remember("He owes money.", about=["Bartholomew"], scope=scope)
    subjects.add_aliases(store, "Bartholomew", ["Barty"], scope)
    assert answers() == before
    assert "owes" in vm.read("Barty").text


def test_what_the_companion_knows_of_a_shared_subject_stays_with_it(mother, vm, store, chat, friend, page):
    vm.remember("和妈妈吵架了。", about=["妈妈"], scope="companion")
    subjects.add_aliases(store, "妈妈", ["母上"], "companion")
    for text in (
        chat.tool("vault_read", id="妈妈"),
        json.dumps([page(), page(name="妈妈")], ensure_ascii=False),
    ):
        assert "吵架" not in text and "母上" not in text
    assert page(name="母上")["status"] == 404
    assert len(page(name="母上", companion="true")["body"]["holding"]) == 3
    assert "吵架" in friend.tool("vault_read", id="老妈")


def test_the_companion_puts_no_name_on_a_global_memory(vm, friend):
    vm.remember("Keep replies short.")
    reply = friend.hear("hi").tool("vault_remember", id="M-001", about=["Bartholomew"])
    assert reply == "M-001 is filed under no subject." and vm.subjects() == []
