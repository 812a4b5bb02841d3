"""A folder is the same from Windows, WSL and Git Bash."""

import sys

import pytest

from vaultmem.memory import scopes
from vaultmem.notes import memories, projects
from vaultmem.storage.spellings import folder_key

NOTES = [
    r"D:\code\notes",
    "d:/Code/Notes/",
    "/mnt/d/code/notes",
    "/d/code/notes",
    "/cygdrive/d/code/notes",
    r"\\?\D:\code\notes",
    r"\\wsl$\Ubuntu\mnt\d\code\notes",
]
IN_WSL = ["/home/lin/notes", r"\\wsl$\Ubuntu\home\lin\notes", "//wsl.localhost/Ubuntu/home/lin/notes"]
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="It would look for these drives.")


@pytest.mark.parametrize("spellings", [NOTES, IN_WSL])
def test_all_spellings_have_one_key(spellings):
    assert len(set(map(folder_key, spellings))) == 1


def test_other_folders_have_other_keys():
    others = [NOTES[0], r"E:\code\notes", "/mnt/data/code/notes", "/code/notes", "/code/Notes"]
    assert len(set(map(folder_key, others))) == len(others)


@not_on_windows
@pytest.mark.parametrize("spellings", [NOTES, IN_WSL])
def test_they_are_one_project(store, spellings):
    assert len({scopes.parse_scope(store, f"project:{each}") for each in spellings}) == 1


@not_on_windows
@pytest.mark.parametrize("listed", NOTES)
def test_a_listed_folder_matches_in_every_spelling(listed):
    assert all(scopes.is_among(each, [listed]) for each in NOTES)
    assert scopes.is_below("/mnt/d/code/notes/a", [listed])
    assert not scopes.is_below(r"D:\code\notes2", [listed])


@not_on_windows
def test_a_vault_that_has_both_gets_one_project(store, vm):
    with store.change("earlier release") as change:
        for path, text in (("D:/code/notes", "Uses pnpm."), ("/mnt/d/code/notes", "Uses vite.")):
            projects.ensure(store, change, f"project:{path}")
            memories.add(store, text, scope=f"project:{path}")
    vm.remember("Likes tea.")
    assert len(projects.everything(store)) == 1
    for directory in NOTES:
        text = vm.context("hi", directory).text
        assert "pnpm" in text and "vite" in text
