"""Which project a client's memories go to."""

from pathlib import Path

import pytest

from tests.support.helpers import contents
from vaultmem.hosts.mcp.project import folder_at


@pytest.fixture
def in_home(engine, connect, tmp_path):
    (home := tmp_path / "someone").mkdir()

    def connect_in_home(*options, directory=home, **more):
        return connect(*options, directory=directory, HOME=str(home), USERPROFILE=str(home), **more)

    return connect_in_home


def scope_of_a_write(agent):
    return agent.use("vault_remember", text="Staging is on port 6543.", scope="project")["scope"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_clients_root_is_the_project(in_home, app, mode):
    assert scope_of_a_write(in_home(roots=[app], mode=mode)).endswith(app.name)


def test_claude_codes_variable_names_the_project(in_home, app):
    assert scope_of_a_write(in_home(CLAUDE_PROJECT_DIR=str(app))).endswith(app.name)


def test_of_several_roots_the_one_that_it_was_started_in_is_the_project(in_home, app, tmp_path):
    (other := tmp_path / "other").mkdir()
    assert scope_of_a_write(in_home(directory=app, roots=[other, app])).endswith(app.name)


def test_an_unexpanded_directory_gives_way_to_the_roots(in_home, app):
    assert scope_of_a_write(in_home("--directory", "${workspaceFolder}", roots=[app])).endswith(app.name)


@pytest.mark.parametrize(
    "options", [(), ("--directory", "${workspaceFolder}"), ("--directory", Path.cwd().anchor)]
)
def test_without_a_project_it_says_so_and_keeps_only_what_is_global(in_home, vault, options):
    agent = in_home(*options)
    before = contents(vault)
    assert "No project is known" in agent.use("vault_context", message="hello")["text"]
    assert "No project is known" in agent.refused("vault_remember", text="Port 6543.", scope="project")
    assert "No project is known" in agent.refused("vault_ledger", text="Move the job", kind="handoff")
    assert contents(vault) == before
    assert agent.use("vault_remember", text="The user drinks oolong.")["scope"] == "global"
    assert "someone" not in str(contents(vault))


@pytest.mark.parametrize(
    ("address", "folder"),
    [
        ("file:///code/%E5%BA%94%E7%94%A8%20app", "/code/应用 app"),
        ("file:///d%3A/code", "d:/code"),
        ("file://D:/code", "D:/code"),
        ("file://localhost/code", "/code"),
        ("file://nas/share/code", "//nas/share/code"),
        ("untitled:one", ""),
        ("file://[", ""),
    ],
)
def test_a_root_is_read_as_clients_spell_it(address, folder):
    assert folder_at(address) == folder
