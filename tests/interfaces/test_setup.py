"""`vaultmem setup`, on a machine that has no vault set up yet."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import vaultmem
from tests.support.helpers import contents, write
from vaultmem.hosts.dsh.installer import plugin
from vaultmem.interfaces.cli import cli


def set_up(*options, status=0, answers=None, vault=None):
    named = ["--vault", str(vault)] if vault else []
    result = CliRunner().invoke(cli, [*named, "setup", *options], answers, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(autouse=True)
def dsh_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "dsh-home"


@pytest.fixture
def obsidian(tmp_path, vault):
    (tmp_path / "older").mkdir()
    known = {"a": {"path": str(tmp_path / "older"), "ts": 1}, "b": {"path": str(vault), "ts": 2}}
    write(tmp_path, "config/obsidian/obsidian.json", json.dumps({"vaults": known}))


def add_profile(dsh_home, name):
    write(dsh_home, f"profiles/{name}/package.json", json.dumps({"dsh": {"profile": {"bundles": []}}}))


def vaults_served(dsh_home):
    bindings = {folder.name: plugin.binding_of(folder) for folder in (dsh_home / "profiles").iterdir()}
    return {name: Path(binding.vault) for name, binding in bindings.items() if binding}


@pytest.fixture
def whale_pal(dsh_home):
    state = {"createdAt": 1, "memory": {"facts": [{"id": "M-004", "text": "用户养了一只鹦鹉"}]}}
    write(dsh_home, "whale-pal/desktop/state.json", json.dumps(state))
    write(
        dsh_home,
        "whale-pal/desktop/config.json",
        json.dumps({"bot_name": "小舟", "compaction": {"ratio": 0.3}}),
    )


@pytest.fixture
def headwater(dsh_home, tmp_path):
    workspaces = {"tables": {"workspaces": {"w": {"path": str(tmp_path / "聊天")}}}}
    write(dsh_home, "storages/workspace.json", json.dumps(workspaces))
    line = {"ts": "2026-03-09T22:10:00+08:00", "role": "user", "content": "最近睡不好"}
    return write(tmp_path, "聊天/.composure/episodes.jsonl", "\ufeff\r\n" + json.dumps(line) + "\r\n")


def test_the_defaults_are_the_latest_vault_and_every_profile(obsidian, dsh_home, vault):
    add_profile(dsh_home, "desktop")
    add_profile(dsh_home, "web")
    (dsh_home / "profiles/node_modules").mkdir()
    assert "The engine answers." in set_up("--yes")
    assert vaults_served(dsh_home) == {"desktop": vault, "web": vault}


def test_without_obsidian_or_dsh_it_makes_a_vault_and_the_web_profile(dsh_home):
    assert "If you use the desktop app, start it once" in set_up("--yes")
    assert vaults_served(dsh_home) == {"web": Path.home() / "Vault"}


@pytest.mark.parametrize(("answer", "folder"), [("2", "older"), ('"{}"', "new")])
def test_it_offers_obsidians_vaults_or_a_new_one(obsidian, tmp_path, answer, folder):
    set_up(answers=answer.format(tmp_path / folder) + "\n")
    assert (tmp_path / folder / "Memory/Home.md").exists()


def test_init_points_to_setup_only_for_a_vault_that_dsh_does_not_use(vault, run):
    assert "vaultmem setup" in run("init").output
    set_up("--yes", vault=vault)
    assert "vaultmem setup" not in run("init").output


def test_init_works_beside_a_broken_profile(dsh_home, run):
    add_profile(dsh_home, "node_modules")
    assert "vaultmem setup" in run("init").output


def test_it_takes_the_systems_language(vault, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "引擎响应正常" in set_up("--yes", vault=vault)
    assert (vault / "记忆").is_dir()


def test_repeating_it_changes_nothing_and_asks_nothing(whale_pal, headwater, dsh_home, vault):
    set_up("--yes", vault=vault)
    before = contents(vault), contents(dsh_home)
    assert "Found" not in set_up()
    assert (contents(vault), contents(dsh_home)) == before


def test_whale_pals_memories_come_in_with_their_numbers(whale_pal, vault, run):
    set_up(vault=vault, answers="y\n")
    assert "鹦鹉" in run("read", "M-004").stdout


def test_a_declined_import_is_not_made(whale_pal, vault, run):
    assert "Would import" in set_up(vault=vault, answers="n\n")
    run("read", "M-004", status=1)


def test_headwaters_conversations_come_in_as_private(headwater, vault, run):
    set_up("--yes", vault=vault)
    assert run("read", "S-001", "--json")["scope"] == "companion"
    with vaultmem.open(vault) as opened:
        assert opened.search("睡不好")


def test_an_import_that_cannot_be_read_does_not_stop_it(headwater, dsh_home, vault):
    headwater.write_text('{"u": 1}', encoding="utf-8")
    assert "It was not imported" in set_up("--yes", vault=vault)
    assert vaults_served(dsh_home) == {"web": vault}


def test_memory_observers_users_are_pointed_to_backfill(dsh_home, vault):
    write(dsh_home, "storages/observational_memory.json", "{}")
    assert "/vault backfill" in set_up("--yes", vault=vault)


def test_an_unanswered_question_names_the_way_on(whale_pal, vault):
    assert "--yes asks nothing" in set_up(vault=vault, status=2)


def test_a_broken_profile_is_named_and_the_others_are_served(dsh_home, vault):
    write(dsh_home, "profiles/broken/package.json", "{")
    add_profile(dsh_home, "web")
    assert "is not JSON" in set_up("--yes", vault=vault, status=2)
    assert vaults_served(dsh_home) == {"web": vault}


def test_a_profile_keeps_its_own_vault_until_another_is_named(dsh_home, vault, tmp_path, run):
    run("init")
    run("dsh", "install", "--profile", "sdk")
    CliRunner().invoke(cli, ["--vault", str(tmp_path / "other"), "init"])
    set_up("--yes")
    assert vaults_served(dsh_home) == {"sdk": vault}
    set_up("--yes", vault=tmp_path / "other")
    assert vaults_served(dsh_home) == {"sdk": tmp_path / "other"}


@pytest.mark.parametrize("library", ["msgspec", "numpy", "rjieba"])
def test_an_engine_with_a_broken_library_is_reported(vault, tmp_path, monkeypatch, library):
    write(tmp_path, f"broken/{library}.py", "raise ImportError('DLL load failed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    said = set_up("--yes", vault=vault, status=2)
    assert "The engine did not answer" in said and "DLL load failed" in said


@pytest.mark.parametrize("answer", ["y", " ", "笔记"])
def test_a_stray_answer_makes_no_vault_in_the_current_folder(tmp_path, answer):
    assert "full path" in set_up(answers=answer + "\n", status=2)
    assert not list(tmp_path.rglob("Home.md"))


def test_a_vault_that_is_gone_is_asked_for_and_not_made_anew(dsh_home, vault):
    set_up("--yes", vault=vault)
    renamed = vault.rename(vault.with_name("renamed"))
    assert "is not there" in set_up("--yes", status=2)
    set_up(answers=f"{renamed}\ny\n")
    assert vaults_served(dsh_home) == {"web": renamed} and not vault.exists()


def test_a_vault_that_cannot_be_written_does_not_become_the_default(dsh_home, vault, tmp_path):
    set_up("--yes", vault=vault)
    set_up("--yes", vault=write(tmp_path, "blocked/Memory", "a file").parent, status=2)
    assert f"Already set up: {vault}" in set_up("--yes")


def test_an_import_that_was_undone_is_not_repeated(whale_pal, vault, run):
    set_up("--yes", vault=vault)
    run("undo")
    assert "It was not imported." in set_up("--yes")
