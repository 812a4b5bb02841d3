"""What `move` says, and a `~` that lacks its slash."""

import json
import shutil

import pytest

from tests.support.helpers import write
from vaultmem.hosts.dsh import routes


def move_on_the_page(host, target):
    return routes.answer(lambda: host.manager, "move", "POST", {}, json.dumps({"vault": str(target)}))["body"]


def test_move_calls_only_the_memory_folder_deletable(store, run, vault, tmp_path):
    said = run("move", str(tmp_path / "new")).stdout
    assert f"old copy ({vault / store.folder()}) can be deleted" in said
    assert f"Your own notes stay in {vault}" in said


def test_the_page_is_told_which_shared_folders_stay(store, host, vault, tmp_path):
    write(vault, "Recipes/Soup.md", "Leeks.")
    store.configure({"shared_folders": ["Recipes"]})
    assert "(Recipes) stay there" in move_on_the_page(host, tmp_path / "new")["message"]


@pytest.mark.parametrize("typed", ["“{}”", "'{}'", "\u202a{}", "～/new"])
def test_the_page_takes_a_path_as_it_is_pasted(store, host, tmp_path, typed):
    target = tmp_path / "user" / "new"
    target.parent.mkdir(exist_ok=True)
    move_on_the_page(host, typed.format(target))
    assert (target / "Memory").is_dir()


def test_moving_back_works_as_move_says(store, vm, run, vault, tmp_path):
    vm.remember("Keeps bees.")
    old_copy = vault / store.folder()
    assert f'vaultmem move "{vault}"' in run("move", str(tmp_path / "new")).stdout
    shutil.rmtree(old_copy)
    run("--vault", str(tmp_path / "new"), "move", str(vault))
    assert run("--vault", str(vault), "remember", "Keeps hens.", "--json")["id"] == "M-002"


@pytest.mark.parametrize("command", ["move ~Vault", "--vault ~Vault init", "--vault ~Vault status"])
def test_a_command_says_what_a_tilde_lacks(store, run, command):
    assert "~/Vault" in run(*command.split(), status=2).stderr


def test_a_variable_whose_tilde_lacks_a_slash_gets_a_clear_error(store, run, monkeypatch):
    monkeypatch.setenv("VAULTMEM_HOME", "~Vault")
    assert "~/Vault" in run("status", status=2).stderr


def test_the_page_says_what_a_tilde_lacks(host):
    assert "~/Vault" in str(move_on_the_page(host, "~Vault"))
