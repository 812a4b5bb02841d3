"""A project's memory follows the project, wherever its folder is."""

import subprocess

import pytest

from tests.support.local import memory
from tests.support.windows import needs_git
from vaultmem.notes import memories


def git(folder, *arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *who, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", str(folder) + str(folder.stat().st_ino))
    return folder


@pytest.fixture
def knows(vm):
    return lambda folder: "pnpm" in vm.context("hi", folder).text


def work_in(host, folder):
    host.chat(str(folder), str(folder)).say("we use pnpm").learn(
        memories=[memory("Uses pnpm.", "use pnpm", scope="project")]
    )


@needs_git
def test_it_survives_a_move_a_clone_and_another_remote(host, tmp_path, knows):
    work_in(host, old := repository(tmp_path / "billing"))
    new = old.rename(tmp_path / "invoices")
    git(tmp_path, "clone", new, "elsewhere")
    git(new, "remote", "add", "origin", "https://example.com/other/name.git")
    assert knows(new) and knows(tmp_path / "elsewhere")


@needs_git
def test_another_repository_of_that_name_or_at_that_path_gets_nothing(host, tmp_path, knows):
    work_in(host, old := repository(tmp_path / "billing"))
    old.rename(tmp_path / "moved")
    assert not knows(repository(tmp_path / "other/billing")) and not knows(repository(old))


@needs_git
def test_a_remote_is_kept_without_its_credentials(host, tmp_path, vault):
    git(
        folder := repository(tmp_path / "billing"),
        "remote",
        "add",
        "origin",
        "https://lin:hunter@example.com/team/billing.git",
    )
    work_in(host, folder)
    assert "remotes: [example.com/team/billing]" in (vault / "Memory/Projects/billing.md").read_text(
        encoding="utf-8"
    )


@needs_git
def test_a_scope_of_the_first_release_keeps_working(store, tmp_path, knows):
    memories.add(
        store, "Uses pnpm.", scope=f"project:{repository(tmp_path / 'billing').resolve().as_posix()}"
    )
    assert knows(tmp_path / "billing")


def test_a_moved_plain_folder_is_noticed_and_joined_by_one_command(host, tmp_path, knows):
    (old := tmp_path / "notes").mkdir()
    work_in(host, old)
    new = old.rename(tmp_path / "notes-2026")
    chat = host.chat("later", str(new)).say("hi")
    assert not knows(new)
    chat.command(host.notices[0].partition("/vault ")[2])
    assert knows(new) and "pnpm" in chat.say("hi").tail
