"""Installing into the files of Claude Code and Codex."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.helpers import contents, replace_in, write
from vaultmem.hosts.dsh.installer import checks
from vaultmem.hosts.hooks.installer import agent, codex
from vaultmem.operations import hook_faults
from vaultmem.session.hooked import UnknownLogFormatError

OWN_HOOK = {"hooks": [{"type": "command", "command": "vaultmem recall 今天"}]}
SETTINGS = {"model": "opus", "hooks": {"Stop": [OWN_HOOK]}, "语言": "中文"}
OTHER_SERVER = '[mcp_servers.docs]\ncommand = "docs"  # 文档\n'
LATER_TABLE = "\n# my projects\n[projects.'D:\\code']\ntrust_level = 'trusted'\n"
check_server = agent._check_server
both = pytest.mark.parametrize("name", ["claude", "codex"])


@pytest.fixture(autouse=True)
def user(engine, monkeypatch):
    """The home folder. No program is started, except where a test puts that back."""
    monkeypatch.setattr(agent, "_check_server", lambda _configuration: None)
    monkeypatch.setattr(checks, "check_engine", lambda _profile: None)
    monkeypatch.setattr(codex, "listed_hooks", lambda: None)
    Path.home().mkdir()
    return Path.home()


def said_by_doctor(run, name, status):
    return " ".join(row["text"] for row in run("doctor", "--json", status=status) if row["check"] == name)


@pytest.mark.parametrize(("mark", "line_end", "indent"), [("", "\n", 2), ("\ufeff", "\r\n", "\t")])
def test_removal_gives_back_the_json_files_as_they_were(run, user, mark, line_end, indent):
    for path, values in {".claude/settings.json": SETTINGS, ".claude.json": {"userID": "7"}}.items():
        text = json.dumps(values, indent=indent, ensure_ascii=False) + "\n"
        write(user, path, mark + text.replace("\n", line_end))
    before = contents(user)

    run("setup", "--agent", "claude")
    own, ours = json.loads(contents(user)[".claude/settings.json"])["hooks"]["Stop"]
    assert (own, ours["hooks"][0]["server"]) == (OWN_HOOK, "vaultmem")

    run("setup", "--agent", "claude", "--remove")
    assert contents(user) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# 我的设置\nmodel = "gpt"\n',
        OTHER_SERVER + LATER_TABLE,
        "\ufeff" + (OTHER_SERVER + LATER_TABLE).replace("\n", "\r\n"),
        'mcp_servers.docs.command = "docs"\nmodel = "gpt"\n',
    ],
)
def test_toml_is_only_added_to_and_removal_gives_it_back(run, user, vault, text):
    file = write(user, ".codex/config.toml", text)
    run("setup", "--agent", "codex")
    assert file.read_bytes().startswith(text.encode())
    server = tomllib.loads(file.read_text("utf-8-sig"))["mcp_servers"]["vaultmem"]
    assert server["args"][-5:] == ["--vault", str(vault), "mcp", "--agent", "codex"]

    run("setup", "--agent", "codex", "--remove")
    assert file.read_bytes() == text.encode()


def test_toml_with_its_servers_on_one_line(run, user):
    file = write(user, ".codex/config.toml", 'mcp_servers = { docs = { command = "docs" } }\n')
    run("setup", "--agent", "codex")
    assert list(tomllib.loads(file.read_text("utf-8"))["mcp_servers"]) == ["docs", "vaultmem"]
    run("setup", "--agent", "codex", "--remove")
    assert list(tomllib.loads(file.read_text("utf-8"))["mcp_servers"]) == ["docs"]


def test_removal_keeps_a_toml_comment_that_follows_our_server(run, user):
    run("setup", "--agent", "codex")
    file = user / ".codex/config.toml"
    file.write_bytes(file.read_bytes() + LATER_TABLE.encode())
    run("setup", "--agent", "codex", "--remove")
    assert file.read_bytes().strip() == LATER_TABLE.encode().strip()


def test_a_server_that_was_added_by_hand_keeps_its_other_settings(run, user):
    text = '[mcp_servers.vaultmem]\ncommand = "vaultmem"\nargs = ["mcp"]\ntool_timeout_sec = 9\n'
    file = write(user, ".codex/config.toml", text + '[mcp_servers.vaultmem.env]\nA = "b"\n' + LATER_TABLE)
    run("setup", "--agent", "codex")
    server = tomllib.loads(file.read_text("utf-8"))["mcp_servers"]["vaultmem"]
    assert (server["args"][-1], server["tool_timeout_sec"], server["env"]["A"]) == ("codex", 9, "b")
    assert "# my projects\n[projects" in file.read_text("utf-8")


@both
def test_repeating_it_changes_nothing_even_after_the_person_added_a_hook(run, user, name):
    run("setup", "--agent", name)
    file = user / {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[name]
    values = json.loads(file.read_bytes())
    values["hooks"]["SessionStart"].append(OWN_HOOK)
    file.write_text(json.dumps(values))
    before = contents(user)
    run("setup", "--agent", name)
    assert contents(user) == before


def test_a_hook_of_the_persons_that_resembles_ours_is_kept(run, user):
    own = {"hooks": [{"type": "command", "command": "~/vaultmem-notes/notify hook --agent claude"}]}
    file = write(user, ".claude/settings.json", json.dumps({"hooks": {"Notification": [own]}}))
    run("setup", "--agent", "claude")
    assert json.loads(file.read_bytes())["hooks"]["Notification"] == [own]


@pytest.mark.parametrize(
    ("name", "path", "content"),
    [
        ("claude", ".claude/settings.json", '{"model": "opus",}'),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": "x"}}'),
        ("claude", ".claude.json", "[]"),
        ("codex", ".codex/hooks.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "# 设置".encode("gbk")),
    ],
)
def test_an_unreadable_file_is_named_and_nothing_is_written(run, user, name, path, content):
    file = write(user, path, content)
    before = contents(user)
    assert str(file) in run("setup", "--agent", name, status=2).stderr
    assert contents(user) == before
    assert said_by_doctor(run, name, 0) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_linked_file_stays_a_link(run, user):
    kept = write(user, "dotfiles/claude.json", "{}")
    (user / ".claude.json").symlink_to(kept)
    run("setup", "--agent", "claude")
    assert "vaultmem" in json.loads(kept.read_bytes())["mcpServers"]


def test_yes_alone_touches_only_dsh(run, user):
    write(user, ".claude/settings.json", "{}")
    run("setup", "--yes")
    assert contents(user) == {".claude/settings.json": b"{}"}


def test_a_named_agent_leaves_dsh_alone(run, tmp_path):
    run("setup", "--agent", "claude")
    assert not (tmp_path / "dsh-home").exists()


@pytest.mark.parametrize(("answer", "is_installed"), [("y\n", True), ("\n", False), ("", False)])
def test_plain_setup_offers_the_agents_that_it_finds(run, user, answer, is_installed):
    (user / ".codex").mkdir()
    asked = run("setup", input=answer).stderr
    assert "Found Codex" in asked and "Claude" not in asked
    assert (user / ".codex/hooks.json").exists() == is_installed


def test_another_vault_is_switched_only_if_the_person_agrees(run, user, tmp_path):
    run("--vault", tmp_path / "other", "setup", "--agent", "claude")
    before = contents(user)
    run("setup", "--agent", "claude", input="n\n")
    assert contents(user) == before
    run("setup", "--agent", "claude", input="y\n")
    assert b'other"' not in b"".join(contents(user).values())


def test_removal_needs_an_agent(run):
    assert "--agent" in run("setup", "--remove", status=2).stderr


def test_codex_gets_a_bare_name_on_windows(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(codex.shutil, "which", lambda name: f"{name}.exe")
        windows.setattr(sys, "platform", "win32")
        command = codex.INSTALLER.hook_command("D:\\笔记")
    (group,) = agent.hook_entries("codex", command)["SessionStart"]
    assert group["hooks"][0]["commandWindows"] == "vaultmem --vault D:\\笔记 hook --agent codex"


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        (".claude.json", '"vaultmem": {', '"renamed": {', "no longer has the MCP server"),
        (".claude.json", '"command": "', '"command": "gone', "which is gone"),
        (".claude/settings.json", '"Stop"', '"Other"', "lacks some"),
        (".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks"),
        (".claude/settings.json", '"hooks": {', "", "cannot be read"),
    ],
)
def test_doctor_names_what_broke_an_installation(run, user, path, old, new, said):
    run("setup", "--agent", "claude")
    replace_in(user / path, old, new)
    assert said in said_by_doctor(run, "claude", 2)


@pytest.mark.parametrize(
    ("error", "said"),
    [(TimeoutError(), "Stop TimeoutError"), (UnknownLogFormatError("x"), "Nothing could be recorded")],
)
def test_doctor_reports_a_fault_until_that_hook_works(run, error, said):
    run("setup", "--agent", "claude")
    hook_faults.note("claude", "Stop", error)
    assert said in said_by_doctor(run, "claude", 2)
    hook_faults.note_success("claude", "Stop")
    assert said not in said_by_doctor(run, "claude", 0)


def test_doctor_starts_the_server_process(run, user, monkeypatch):
    run("setup", "--agent", "claude")
    monkeypatch.setattr(agent, "_check_server", check_server)
    assert "the MCP server answers" in said_by_doctor(run, "claude", 0)
    replace_in(user / ".claude.json", '"vaultmem",', '"no_such_module",')
    assert "No module named no_such_module" in said_by_doctor(run, "claude", 2)


@both
def test_doctor_says_nothing_after_removal(run, name):
    run("setup", "--agent", name)
    run("setup", "--agent", name, "--remove")
    assert said_by_doctor(run, name, 0) == ""
