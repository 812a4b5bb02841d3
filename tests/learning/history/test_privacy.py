"""Who sees an imported export, before and after learning."""

import json

import pytest

from tests.support.exports import deepseek
from tests.support.helpers import write
from tests.support.local import memory
from vaultmem.memory.caller import MODEL, OWNER
from vaultmem.memory.scopes import caller_in
from vaultmem.notes import memories, transcripts
from vaultmem.notes.store import note_scope
from vaultmem.operations import importing, search

EXCEL = memory("The user builds reports in Excel.", "reports in Excel", about=["Excel"])
SHARED = {"personal": False, "memories": [EXCEL]}


@pytest.fixture
def export(tmp_path):
    chat = deepseek("a", "I build reports in Excel. I will marry Tom.", "ok")
    return write(tmp_path, "download", json.dumps([chat]))


def scopes(store):
    chats = transcripts.sessions(store, "chat")
    return [*map(note_scope, chats), *(each.scope for each in memories.everything(store))]


def test_an_export_starts_private_and_says_so(vm, store, export):
    assert vm.import_chat(export, preview=True).private == 1
    assert vm.import_chat(export).private == 1
    assert scopes(store) == ["companion"]


@pytest.mark.parametrize(
    ("verdict", "scope"), [(False, "global"), (True, "companion"), (None, "companion"), (0, "companion")]
)
def test_only_a_plain_no_shares_a_chat(vm, store, export, learn, verdict, scope):
    vm.import_chat(export)
    learn("all", {**SHARED, "personal": verdict})
    assert scopes(store) == [scope, scope]


def test_learning_leaves_a_chosen_scope_alone(vm, store, export, learn):
    vm.import_chat(export, scope="companion")
    learn("all", SHARED)
    assert scopes(store) == ["companion", "companion"]


def test_an_answer_that_repeats_a_private_memory_stays_private(vm, store, export, learn):
    vm.remember("The user takes sertraline.", scope="companion")
    vm.import_chat(export)
    learn("all", {**SHARED, "session": {"summary": "Excel reports, while on sertraline."}})
    assert set(scopes(store)) == {"companion"}


def test_undoing_a_run_makes_the_chat_private_again(vm, store, chat, export, learn):
    vm.import_chat(export)
    learn("all", SHARED)
    chat.command("learn undo")
    assert scopes(store) == ["companion"]


@pytest.mark.parametrize(("first", "second"), [("global", "companion"), ("companion", "global")])
def test_importing_again_moves_the_chat_and_what_was_learned(vm, store, export, learn, first, second):
    vm.import_chat(export, scope=first)
    learn("all", SHARED)
    assert vm.import_chat(export, scope=second).moved == 1
    assert scopes(store) == [second, second]


def test_an_old_chat_does_not_revive_what_ended_in_private(vm, store, host, imported, learn):
    vm.remember("The user broke up with Tom.", scope="companion", keywords=["boyfriend"])
    imported("I build reports in Excel. I will marry my boyfriend.")
    learn("all", {"memories": [memory("The user will marry their boyfriend.", "will marry"), EXCEL]})
    assert [each.text for each in memories.everything(store) if each.scope == "global"] == [EXCEL["text"]]
    assert not any("broke up" in each.text for each in host.requests if "will marry" in each.text)


def test_work_search_follows_the_scope_of_an_import(vm, engine, store, export, learn, tmp_path):
    def found():
        caller = caller_in(store, str(tmp_path), MODEL)
        return "Excel" in str(search.search(engine, caller, "reports"))

    vm.import_chat(export)
    assert not found()
    learn("all", SHARED)
    assert found()
    importing.change_scope(engine, OWNER, "companion", ["S-001"])
    assert not found()


def test_making_an_import_private_takes_the_persons_corrections_along(vm, engine, host, export, learn):
    vm.import_chat(export, scope="global")
    learn("all", SHARED)
    vm.correct("M-001", "The user builds charts in Excel.")
    importing.change_scope(engine, OWNER, "companion")
    work = host.chat("work").hear("hello")
    assert "Excel" not in work.section + work.tool("vault_search")


@pytest.mark.parametrize("said", ["用户和阿杰走了很远的路", "用户快被阿杰气死了"])
def test_a_figure_of_speech_ends_nothing(vm, store, imported, learn, said):
    vm.remember(said, scope="companion", keywords=["阿杰"])
    imported("我和阿杰明年五一办婚礼")
    learn("all", {"memories": [memory("用户和阿杰计划办婚礼", "办婚礼")]})
    assert len(memories.everything(store)) == 2


@pytest.mark.parametrize("ending", ["用户和阿杰已经掰了", "用户跟阿杰的婚事黄了"])
def test_an_ending_in_everyday_words_counts_too(vm, store, imported, learn, ending):
    vm.remember(ending, scope="companion", keywords=["阿杰"])
    imported("我和阿杰明年五一办婚礼")
    learn("all", {"memories": [memory("用户和阿杰计划办婚礼", "办婚礼")]})
    assert [each.text for each in memories.everything(store)] == [ending]
