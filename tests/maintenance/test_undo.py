"""Listing changes and undoing them."""

import pytest

from tests.support.helpers import chat_file, chat_line, contents, replace_in
from tests.support.local import memory, observation
from vaultmem.errors import InputError, StorageError
from vaultmem.notes import memories, observations, records
from vaultmem.storage.changes import Stamp


def test_one_learning_run_is_undone_and_not_learned_again(host, chat, store, run):
    for word in ("first", "second"):
        chat.say(f"{word} thing").learn(
            memories=[memory(word, f"{word} thing")], observations=[observation(word, f"{word} thing")]
        )
    later, earlier = run("history", "--json")[:2]
    assert (later["cause"], earlier["notes"]) == ("learn from S-001", ["M-001", "S-001"])

    run("undo", earlier["number"])

    with store.change("look"):
        assert [
            each.text for each in (*memories.everything(store), *observations.of_session(store, "S-001"))
        ] == ["second"] * 2
    assert chat.command("learn").endswith("0 memories, 0 observations.") and len(host.requests) == 2
    assert "cannot be undone" in run("undo", run("history", "--all", "--json")[-2]["number"], status=2).stderr


def test_undo_steps_back_through_one_note_and_spares_the_persons_edit(store, vault, run):
    file = vault / run("remember", "tea", "--json")["path"]
    written = file.read_bytes()
    run("pin", "M-1")
    run("close", "M-1", "--reason", "enough")
    run("undo", "M-1")
    run("undo", "m1")
    assert file.read_bytes() == written

    replace_in(file, "\ntea", "\ngreen tea")
    assert "you have edited" in run("undo", "M-1", status=2).stderr and b"green tea" in file.read_bytes()


def test_an_import_can_be_previewed_and_undone(store, vault, tmp_path, run):
    file, before = chat_file(tmp_path, chat_line("a"), chat_line("b", session="t")), contents(vault)
    assert (
        "Would import 2 messages" in run("import", "chat", file, "--preview").stdout
        and contents(vault) == before
    )
    run("import", "chat", file)
    run("undo")
    assert contents(vault).keys() == before.keys() and run("remember", "x", "--json")["id"] == "M-001"


def test_the_model_can_roll_back_a_memory_but_delete_nothing(chat, store):
    chat.hear("note it").tool("vault_remember", text="Docs to do.", kind="open")
    with pytest.raises(InputError, match="only the user can"):
        chat.tool("vault_remember", id="M-001", action="undo")
    with pytest.raises(InputError, match="not a memory"):
        chat.tool("vault_remember", id="S-001", action="undo")
    chat.tool("vault_remember", id="M-001", action="close")
    chat.tool("vault_remember", id="M-001", action="undo")
    assert records.read(store, "M-001").status == "active"


def test_a_change_is_undone_after_a_later_one_was_undone_and_redone(vm):
    vm.remember("Docs to do.")
    vm.pin("M-001")
    vm.undo()
    vm.undo(vm.history()[0].number)
    assert vm.read("M-001").pinned
    vm.undo()
    assert not vm.read("M-001").pinned


def test_undoing_a_renaming_twice_loses_no_note(store, vm, vault):
    old_path = vm.remember("Docs to do.").path
    with store.change("repair") as change:
        change.put("Memory/Docs.md", change.content(old_path))
        change.put(old_path, None)
    number = vm.undo().number
    with pytest.raises(StorageError, match="as it was before"):
        vm.undo(number)
    assert (vault / old_path).exists()


def test_change_sets_with_one_stamp_are_one_change_among_others(store, vm):
    stamp = Stamp()
    for text in ("first", "second"):
        with store.change("review") as change:
            change.stamp = stamp
            memories.add(store, text)
        vm.remember(f"after the {text}")
    (review,) = [change for change in vm.history() if change.cause == "review"]
    assert vm.undo(review.number).notes == ("M-001", "M-003")
    assert [each.id for each in memories.everything(store)] == ["M-002", "M-004"]
