"""Undoing an import of several change sets, and going on with one that was cut short."""

from contextlib import contextmanager

import pytest

from tests.importers.helpers import said, transcripts_in
from tests.support.exports import (
    chatgpt,
)
from tests.support.helpers import contents, replace_in
from vaultmem.errors import InputError, StorageError
from vaultmem.maintenance import undo_log
from vaultmem.storage import files as disk


@pytest.fixture
def imported(vm, vault, export, small_chunks):
    """An import of several change sets that continues a session twice. Gives the transcripts before it."""
    vm.import_chat(export(chatgpt("old", "one")))
    before, new = transcripts_in(vault), (chatgpt(name, name) for name in "abcd")
    vm.import_chat(export(chatgpt("old", "one", "two"), *new, chatgpt("old", "one", "two", "three")))
    return before


@pytest.mark.parametrize("chunk_bytes", [1, 10**6])
def test_a_large_import_is_one_change_with_one_undo(chunk_bytes, imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", chunk_bytes)
    assert [len(change.notes) for change in vm.history() if change.cause == "import chat"] == [5, 1]
    vm.undo()
    assert transcripts_in(vault) == imported and len(vm.history()) == 4
    vm.undo()
    assert transcripts_in(vault) == {}


def test_an_edit_to_any_note_stops_the_whole_undo(imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", 1)
    replace_in(vault / vm.read("S-002").path, "> a", "> mine")
    before = contents(vault)
    with pytest.raises(StorageError, match="you have edited"):
        vm.undo()
    assert contents(vault) == before


def test_one_session_can_be_undone_and_then_the_rest(imported, vm, vault, store):
    vm.undo("S-005")
    assert len(said(store)) == 4
    vm.undo()
    assert transcripts_in(vault) == imported


def test_a_small_undo_can_itself_be_undone(imported, vm, vault):
    after = transcripts_in(vault)
    vm.undo()
    vm.undo(vm.history()[0].number)
    assert transcripts_in(vault) == after


def test_an_import_is_not_undone_in_part_after_some_of_it_was_forgotten(imported, vm):
    vm.forget("S-002")
    number = next(change.number for change in vm.history() if change.cause == "import chat")
    with pytest.raises(InputError, match="forgotten"):
        vm.undo(number)


@contextmanager
def disk_full_at(journal_entry, monkeypatch):
    replace_file, entries = disk.replace_file, []

    def failing(file, content):
        entries.extend([file] * (file.name == "pending"))
        if len(entries) >= journal_entry:
            raise OSError(28, "No space left on device")
        replace_file(file, content)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace_file", failing)
        yield


def test_an_undo_that_was_cut_short_is_finished_by_the_next(imported, vm, vault, monkeypatch):
    monkeypatch.setattr(undo_log, "CHANGE_SET_BYTES", 1)
    with disk_full_at(3, monkeypatch), pytest.raises(StorageError):
        vm.undo()
    vm.undo()
    assert transcripts_in(vault) == imported


def test_an_import_that_was_cut_short_says_so_and_goes_on(vm, store, export, small_chunks, monkeypatch):
    file = export(*(chatgpt(name, name) for name in "abc"))
    with disk_full_at(2, monkeypatch), pytest.raises(StorageError, match="stopped after 2 messages"):
        vm.import_chat(file)
    assert vm.import_chat(file).added == 1 and said(store) == [["a"], ["b"], ["c"]]
