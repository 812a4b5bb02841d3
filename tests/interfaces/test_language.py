"""People are answered in their vault's language. Programs and models get English."""

import ast
import re
from pathlib import Path
from string import Formatter

import click
import pytest
from click.testing import CliRunner

import vaultmem
from vaultmem.interfaces.archive import ACTIONS
from vaultmem.interfaces.cli import cli
from vaultmem.interfaces.cli.language import reworded
from vaultmem.translation import catalog, speaking, tr_stored

SOURCE = Path(vaultmem.__file__).parent
FOR_MODELS = SOURCE / "interfaces/tools"
HAN = re.compile("[\u4e00-\u9fff]")


def calls_to(*names):
    for file in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if (
                isinstance(node, ast.Call)
                and getattr(node.func, "id", getattr(node.func, "attr", "")) in names
            ):
                yield file, node


def literals(function, position=0):
    arguments = (call.args[position] for _, call in calls_to(function))
    return [each.value for each in arguments if isinstance(each, ast.Constant)]


def commands(command=cli, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def help_texts():
    found = []

    def note(text):
        found.append(text)
        return text

    for _, command in commands():
        reworded(command.help, note)
        found.extend(param.help for param in command.params if getattr(param, "help", None))
    return [text for text in found if text not in ACTIONS.values() and text not in catalog("click")]


def wanted():
    return {"shown": [*literals("tr"), *help_texts()], "stored": literals("marked")}


@pytest.fixture
def chinese(run):
    run("init", "--lang", "zh")
    return run


@pytest.mark.parametrize("section", ["shown", "stored"])
def test_every_message_is_in_both_languages(section):
    assert set(wanted()[section]) == set(catalog()[section])


@pytest.mark.parametrize("section", ["shown", "stored"])
def test_a_translation_takes_the_same_values(section):
    def names(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name is not None}

    assert [english for english, text in catalog()[section].items() if names(english) != names(text)] == []


def test_everything_that_is_counted_has_a_measure_word():
    assert set(literals("counted", 1)) <= set(catalog("terms")["counted"])


def test_no_error_or_printed_sentence_bypasses_the_catalog():
    def is_sentence(node):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        return any(re.search("[a-z]{2} [a-z]{2}", str(p.value)) for p in parts if isinstance(p, ast.Constant))

    shown = calls_to(
        "InputError", "NotFoundError", "StorageError", "HostError", "say", "tell", "confirm", "Finding"
    )
    assert [
        f"{file.name}:{call.lineno}"
        for file, call in shown
        if not file.is_relative_to(FOR_MODELS) and any(map(is_sentence, call.args))
    ] == []


def test_the_shim_has_each_of_its_messages_in_both_languages():
    english, chinese = (SOURCE / "hosts/dsh/plugin/wording.js").read_text(encoding="utf-8").split("  zh: {")
    assert re.findall(r"\n    (\w+):", english) == re.findall(r"\n    (\w+):", chinese) != []


def test_all_help_is_chinese_in_a_chinese_vault(chinese):
    for path, _ in commands():
        shown = chinese(*path, "--help").output
        assert shown.startswith("用法")
        assert not re.search(r"Options:|Examples?:|Show this|default:", shown), shown


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["status"], 0),
        (["doctor"], 0),
        (["history"], 0),
        (["read", "M-001"], 0),
        (["why", "M-001"], 0),
        (["search", "花生"], 0),
        (["read", "M-009"], 1),
        (["search", "榴莲"], 1),
        (["read", "你好"], 2),
        (["read"], 2),
        (["list", "--limit", "几个"], 2),
        (["config", "set", "passive", "也许"], 2),
        (["forget", "M-001"], 2),
    ],
)
def test_a_command_answers_in_the_vaults_language(chinese, arguments, status):
    chinese("remember", "我对花生过敏")
    prose = re.sub(
        r"\S*[/\\]\S*|`.*?`|--\w+|vaultmem \w+( \w+)?", "", chinese(*arguments, status=status).output
    )
    assert HAN.search(prose)
    assert not re.search(r"\b(the|is|of|no|not|memory|fact|active|remember)\b", prose, re.IGNORECASE), prose


def test_json_is_the_same_in_a_chinese_vault(chinese):
    chinese("remember", "我对花生过敏")
    record = chinese("pin", "M-001", "--json")
    assert (record["type"], record["kind"], record["remark"]) == ("memory", "fact", "Pinned.")


def test_a_change_of_language_in_obsidian_is_followed(chinese, vault):
    assert HAN.search(chinese("search", "durian", status=1).output)
    (note,) = (
        each for each in vault.rglob("*.md") if "vaultmem: settings" in each.read_text(encoding="utf-8")
    )
    note.write_text(
        re.sub("language: .*", "language: en", note.read_text(encoding="utf-8")), encoding="utf-8"
    )
    assert "Nothing found" in chinese("search", "durian", status=1).output


def test_without_a_vault_the_systems_language_is_used(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    result = CliRunner().invoke(cli, ["status"])
    assert result.exit_code == 2 and "仓库" in result.output


def test_a_new_vault_takes_the_systems_language(monkeypatch, run):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    run("init")
    assert run("config", "get", "language", "--json") == "zh"


def test_vault_replies_are_chinese_and_tools_stay_english(store, chat):
    store.configure({"language": "zh"})
    assert chat.command("remember 我对花生过敏") == "已记住，编号 M-001。"
    assert "(memory, fact, active" in chat.tool("vault_read", id="M-001")


@pytest.mark.parametrize("line", ["read M-001", "why M-001", "search peanuts"])
def test_a_vault_reply_starts_with_the_answer_and_has_no_link(vm, chat, line):
    vm.remember("I am allergic to peanuts.")
    reply = chat.command(line)
    assert reply.startswith("I am allergic to peanuts.") and "obsidian://" not in reply


def test_a_reason_that_the_person_gave_is_not_taken_for_ours():
    with speaking("zh"):
        assert tr_stored("close enough") == "close enough"
        assert tr_stored("close M-003") == "完成 M-003"
