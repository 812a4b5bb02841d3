"""Importing an export that continues an earlier one."""

from datetime import timedelta

import pytest

from tests.importers.helpers import every_service, said, transcripts_in
from tests.support.exports import (
    add_node,
    chatgpt,
    chatgpt_message,
    claude,
)
from tests.support.helpers import START, contents, replace_in


@every_service
def test_a_later_export_adds_only_what_is_new(service, vm, store, export):
    vm.import_chat(export(service("a", "ok", "ok")))
    done = vm.import_chat(export(service("b", "new"), service("a", "ok", "ok", "ok", title="Renamed")))
    assert (done.added, done.already_there) == (2, 2) and said(store) == [["ok"] * 3, ["new"]]


def test_a_changed_branch_is_added_after_the_old_one(vm, store, export):
    vm.import_chat(export(talk := chatgpt("a", "question", "first")))
    talk["current_node"] = add_node(talk["mapping"], "again", "1", chatgpt_message(3, "second"))
    vm.import_chat(export(talk))
    assert said(store) == [["question", "first", "second"]]


@pytest.mark.parametrize("target", ["S-001", "S-001.1", "Quokka Street"])
def test_a_later_export_brings_back_nothing_forgotten(target, vm, vault, export):
    earlier = START - timedelta(days=1)
    vm.import_chat(export(claude("a", "I live on Quokka Street", "Noted.", start=earlier)))
    vm.forget(target)
    later = [claude("a", "I live on Quokka Street", "Noted.", "More", start=earlier)]
    if target == "Quokka Street":
        later.append(claude("b", "Near Quokka Street?", title="Quokka Street cafes", start=earlier))
    vm.import_chat(export(*later))
    assert [path for path, text in contents(vault).items() if "Quokka" in path + text.decode()] == []


def test_a_damaged_transcript_costs_only_its_own_conversation(run, engine, vault, export):
    run("import", "chat", export(claude("a", "one")))
    (path,) = transcripts_in(vault)
    replace_in(vault / path, "vaultmem: session", "vaultmem: session\nbroken: [")
    done = run("import", "chat", export(claude("a", "one", "two"), claude("b", "new")), "--json")
    assert done["added"] == 1 and path in done["reasons"][0]
