"""The command line and the Python API, as their users see them."""

import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import vaultmem
from tests.support.helpers import chat_file, chat_line, contents, target_of, write
from vaultmem.interfaces.cli import cli


def program(*arguments, **env):
    command = [sys.executable, "-m", "vaultmem", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | env, check=False)


def test_init_is_safe_to_repeat_and_sets_the_default_vault(run, vault):
    write(vault, ".obsidian/app.json", "{}")
    run("init", "--lang", "zh")
    first = contents(vault)
    assert "已经建好" in run("init").stdout

    assert contents(vault) == first and "记忆/设置.md" in first
    with vaultmem.open() as memory:
        assert memory.remember("爱喝茶").path == "记忆/记忆条目/M-001 爱喝茶.md"


@pytest.mark.skipif(sys.platform == "darwin", reason="the list is kept elsewhere there")
def test_init_offers_the_vaults_that_obsidian_knows(vault, tmp_path):
    known = {"a": {"path": str(vault), "ts": 2}, "b": {"path": str(tmp_path / "stale"), "ts": 3}}
    write(tmp_path, "config/obsidian/obsidian.json", json.dumps({"vaults": known}))

    unanswered = CliRunner().invoke(cli, ["init"])
    assert (
        unanswered.exit_code == 2 and f"1. {vault}" in unanswered.stderr and "stale" not in unanswered.stderr
    )
    assert CliRunner().invoke(cli, ["init"], input="1\n").exit_code == 0
    assert (vault / "Memory/Home.md").exists()


def test_remember_read_list_and_open(run, vault):
    run("init")
    stored = run("remember", "-", "--kind", "preference", "--json", input="\ufeff回复要简短\r\n".encode())
    run("ledger", "add", "Shipped", "--kind", "task", "--field", "outcome=fine")

    assert stored == run("read", "m1", "--json")
    assert (
        stored.items() >= {"id": "M-001", "type": "memory", "status": "active", "text": "回复要简短"}.items()
    )
    assert target_of(run("open", "M-1").stdout.strip()) == (stored["path"], "")
    assert [hit["id"] for hit in run("list", "--json")] == ["M-001"]
    assert "fine" in run("list", "ledger").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["read", "M-9"], 1, "never issued"),
        (["read", "nonsense"], 2, "is not an id"),
        (["remember", " "], 2, "cannot be empty"),
        (["remember", "x" * 301], 2, "at most 300"),
        (["import", "chat", "absent.jsonl"], 2, "cannot be read"),
        (["config", "set", "tool_characters", "-5"], 2, "from 100 to"),
        (["config", "get", "langage"], 2, "did you mean language"),
        (["dsh", "install", "--profile", "desktop", "--yes"], 2, "start the DSH app once"),
    ],
)
def test_a_mistake_gets_one_sentence_and_changes_nothing(run, vault, arguments, status, cause):
    run("init")
    before = contents(vault)
    result = run(*arguments, status=status)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
    assert contents(vault) == before


def test_a_wrong_path_is_named_and_not_created(tmp_path):
    result = program("--vault", tmp_path / "typo", "search", "x")
    assert result.returncode == 2 and b"There is no vault at" in result.stderr
    assert not (tmp_path / "typo").exists()


def test_settings_are_flat_properties_in_the_vault(run, vault):
    run("init")
    run("config", "set", "Excluded-Directories", r"D:\客户, ~/scratch")
    assert run("config", "get", "excluded_directories", "--json") == [r"D:\客户", "~/scratch"]
    assert "excluded_directories: [" in (vault / "Memory/Settings.md").read_text(encoding="utf-8")
    run("config", "reset", "excluded_directories")
    assert run("config", "list", "--json")["excluded_directories"] == []


def test_import_chat_is_safe_to_repeat(run, vault, tmp_path):
    run("init")
    lines = [
        chat_line("ok"),
        chat_line("ok"),
        chat_line("渡轮九点开", "assistant", name="Mo"),
        chat_line("x", session=7),
    ]
    assert run("import", "chat", chat_file(tmp_path, *lines), "--json")["added"] == 4
    longer = chat_file(tmp_path, *lines, chat_line("later", time="2026/03/10 08:00 +08:00"))
    longer.write_bytes(b"\xef\xbb\xbf" + longer.read_bytes().replace(b"\n", b"\r\n\r\n"))

    assert run("import", "chat", longer, "--json") == {"sessions": 2, "added": 1, "already_there": 4}
    (hit,) = run("search", "渡轮", "--json")
    assert (hit["id"], hit["time"], target_of(hit["uri"])[1]) == (
        "S-001.3",
        "2026-03-09T14:05:00+08:00",
        "m3",
    )


def test_importing_again_does_not_undo_a_deletion(run, vault, tmp_path):
    run("init")
    file = chat_file(tmp_path, *map(chat_line, ("one", "two", "three")))
    run("import", "chat", file)
    note = vault / run("read", "S-1", "--json")["path"]
    note.write_bytes(re.sub(rb">[^\n]*%%m2 .*?\^m2", b"", note.read_bytes(), flags=re.DOTALL))
    assert run("import", "chat", file, "--json")["added"] == 0


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "one JSON object"),
        (json.dumps(chat_line("x", role="robot")), "user or assistant"),
        ('{"session": "s", "role": "user", "time": "2026-03-09"}', "no “text”"),
        (json.dumps(chat_line("x", time="01/02/2026")), "day or the month first"),
        (json.dumps(chat_line("x", time="teatime")), "not a time"),
    ],
)
def test_a_malformed_line_is_named_and_nothing_is_imported(run, vault, tmp_path, bad, cause):
    run("init")
    before = contents(vault)
    result = run(
        "import", "chat", write(tmp_path, "c.jsonl", f"{json.dumps(chat_line('good'))}\n{bad}"), status=2
    )
    assert "line 2" in result.stderr and cause in result.stderr and contents(vault) == before


def test_a_broken_note_is_a_warning_and_searching_writes_nothing(vault):
    write(vault, "good.md", "heron \x1b[31m 鹭")
    write(vault, "gbk.md", "苍鹭".encode("gbk"))
    before = contents(vault)

    result = program("--vault", vault, "search", "heron", PYTHONIOENCODING="ascii")

    assert result.returncode == 0 and b"good.md" in result.stdout and b"\x1b" not in result.stdout
    assert result.stderr.strip() == b"gbk.md: it is not saved as UTF-8, so only its name is searched."
    assert contents(vault) == before
    escaped = program("--vault", vault, "search", "heron", "--json", PYTHONIOENCODING="cp1252")
    assert json.loads(escaped.stdout)[0]["snippet"].endswith("鹭")


def test_every_command_has_help_with_an_example(run):
    for name in cli.list_commands(None):
        command = cli.get_command(None, name)
        helps = [run(name, sub, "--help").stdout for sub in getattr(command, "commands", ())]
        assert f"vaultmem {name}" in "".join([run(name, "--help").stdout, *helps]), name


def test_the_api_gives_frozen_values_and_shows_its_own_writes(run, vault):
    run("init")
    with vaultmem.open(Path(vault)) as memory:
        assert memory.search("oolong") == []
        record = memory.remember("Drinks oolong", kind="preference")
        (hit,) = memory.search("oolong")
        assert (hit.id, hit.uri) == (record.id, record.uri) and hit.time.utcoffset() is not None
        with pytest.raises(dataclasses.FrozenInstanceError):
            hit.id = "M-002"
    with pytest.raises(vaultmem.StorageError, match="closed"):
        memory.read(record.id)


def test_tab_completes_commands_and_settings(run):
    assert "_VAULTMEM_COMPLETE" in run("completion", "bash").stdout
    for typed, completed in (("vaultmem rec", b"recall"), ("vaultmem config get flo", b"floor_margin")):
        answer = program(
            _VAULTMEM_COMPLETE="bash_complete", COMP_WORDS=typed, COMP_CWORD=str(typed.count(" "))
        )
        assert answer.stdout.split() == [b"plain," + completed]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_links_unless_it_says_not(vault, no_color):
    pty = pytest.importorskip("pty")
    write(vault, "a.md", "the heron")
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": no_color, "COLUMNS": "30"}
    subprocess.run(
        [sys.executable, "-m", "vaultmem", "--vault", vault, "search", "heron"],
        stdout=theirs,
        env=env,
        check=True,
    )
    shown = os.read(ours, 4000)
    os.close(ours)
    os.close(theirs)
    assert b"obsidian://open" in shown
    assert b"\x1b" not in shown if no_color else b"\x1b[1mheron" in shown and b"\x1b]8;;obsidian://" in shown
