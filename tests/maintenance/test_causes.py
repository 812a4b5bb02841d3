"""A change's cause is stored as a code and its values, and the sentences of earlier releases are still read."""

import copy
import pickle

import msgspec
import pytest

from tests.support.local import memory
from vaultmem.errors import InputError
from vaultmem.notes import memories
from vaultmem.storage.changes import Stamp
from vaultmem.translation import CHINESE, marked, speaking, tr_stored


def rewrite_as_released(store):
    """Leave in each record only the fields that the released versions wrote."""
    first_of_stamp = {}
    for file in sorted(store.writer.journal.folder.iterdir()):
        record = msgspec.msgpack.decode(file.read_bytes())
        old = {key: record[key] for key in ("time", "cause", "edits", "number")}
        if record["stamp"]:
            old["group"] = first_of_stamp.setdefault(record["stamp"], record["number"])
        file.write_bytes(msgspec.msgpack.encode(old))


def import_in_parts(store):
    stamp = Stamp()
    for text in ("first", "second"):
        with store.change("import chat") as change:
            change.stamp = stamp
            memories.add(store, text)


def test_a_cause_is_stored_apart_and_shown_as_a_sentence(store, run):
    run("remember", "tea")
    run("pin", "M-001")
    record = store.writer.journal.changes()[-1]
    assert (record.code, record.values) == ("pin {id}", {"id": "M-001"})
    assert run("history", "--json")[0]["cause"] == "pin M-001"


def test_a_cause_that_only_reads_like_an_undo_is_none(store, vm):
    kept = vm.remember("tea")
    with store.change(f"undo {vm.history()[0].number}"):
        memories.add(store, "coffee")
    assert vm.undo().notes == ("M-002",)
    assert vm.undo().notes == (kept.id,)


def test_a_cause_is_translated_by_its_code_whatever_its_values():
    with speaking(CHINESE):
        assert tr_stored(marked("close {id}", id="wp:M-003")) == "完成 wp:M-003"


def test_a_marked_sentence_is_copied_as_plain_text():
    sentence = marked("pin {id}", id="M-001")
    for copied in (copy.deepcopy(sentence), pickle.loads(pickle.dumps(sentence))):
        assert (type(copied), copied) == (str, "pin M-001")


def test_an_old_undo_is_still_stepped_over(store, vm):
    vm.remember("tea")
    vm.remember("coffee")
    vm.undo()
    rewrite_as_released(store)
    assert vm.undo().notes == ("M-001",)


def test_an_old_learning_call_is_undone_without_being_made_again(chat, store, vm):
    chat.say("I keep bees").learn(memories=[memory("Keeps bees.", "keep bees")])
    rewrite_as_released(store)
    assert vm.undo().notes == ("M-001",)
    assert store.find("S-001").number("learned_to") == 2


def test_an_old_cause_is_still_translated(store, vm):
    vm.pin(vm.remember("tea").id)
    rewrite_as_released(store)
    with speaking(CHINESE):
        assert tr_stored(vm.history()[0].cause) == "置顶 M-001"


def test_an_old_import_in_parts_is_undone_as_one(store, vm):
    import_in_parts(store)
    rewrite_as_released(store)
    assert vm.undo().notes == ("M-001", "M-002")
    assert not memories.everything(store)


@pytest.mark.parametrize("is_old", [False, True])
def test_an_import_whose_start_has_left_the_journal_is_refused(store, vm, is_old):
    import_in_parts(store)
    if is_old:
        rewrite_as_released(store)
    sorted(store.writer.journal.folder.iterdir())[-2].unlink()
    with pytest.raises(InputError, match="no longer whole"):
        vm.undo()
