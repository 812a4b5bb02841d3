"""The manual's examples run, and its lists are whole."""

import re
import shlex
import shutil

import pytest

from docs.generate import settings_page
from tests.support.helpers import PROJECT
from vaultmem.hosts.dsh.routes import ROUTES
from vaultmem.interfaces import commands, tools
from vaultmem.interfaces.cli import cli
from vaultmem.settings import declared
from vaultmem.storage import templates

PAGES = {file.name: file for file in (*PROJECT.glob("README*.md"), *PROJECT.glob("docs/*.md"))}
# The walk-throughs start from nothing and need DSH, so tests/host/test_walkthrough.py runs them.
ON_THE_SAMPLE_VAULT = [page for page in PAGES if not page.startswith("walkthrough")]


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


@pytest.fixture
def vault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(PROJECT / "sample_vault", tmp_path / "sample_vault")


@pytest.mark.parametrize("page", [page for page in ON_THE_SAMPLE_VAULT if blocks(page, "console")])
def test_each_transcript_shows_what_the_command_prints(run, page):
    for example in "".join(blocks(page, "console")).split("$ vaultmem ")[1:]:
        command, *shown = example.strip().split("\n")
        printed = run(*shlex.split(command)).stdout
        assert [line for line in shown if line.removesuffix("...") not in printed] == [], printed


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readmes_two_commands(run, page):
    running, testing = (
        line for line in "\n".join(blocks(page, "sh")).split("\n") if line.startswith("python")
    )
    assert "obsidian://" in run(*shlex.split(running.partition("--vault sample_vault")[2])).stdout
    assert testing in (PROJECT / ".ci/run").read_text(encoding="utf-8").split("\n")


def test_the_python_example(vault):
    (example,) = blocks("python.md", "python")
    exec(example, names := {})
    assert (vault / names["new"].path).exists()


def test_the_lists_are_whole():
    assert text_of("settings.md") == settings_page(), "run `python docs/generate.py`"
    assert templates.data("zh", "page")["settings"].keys() == declared().keys()
    assert [name for name in cli.list_commands(None) if f"`{name}" not in text_of("commands.md")] == []
    assert [name for name in (*commands.VERBS, *tools.TOOLS) if f"`{name}`" not in text_of("plugin.md")] == []


def test_the_settings_page_lists_every_route():
    assert [route for route in ROUTES if f"T {route}" not in text_of("settings-page.md")] == []


def test_the_readme_links_to_every_page():
    unlinked = [page for page in PAGES if f"{page})" not in text_of("README.md") + text_of("README.zh.md")]
    assert unlinked == []


@pytest.mark.parametrize("name", ["wording", "word_lists", "questions", "page"])
def test_both_languages_have_the_same_entries(name):
    def keys(table, prefix=""):
        nested = (
            keys(value, f"{prefix}{key}.")
            for key, value in table.items()
            if isinstance(value, dict) and key != "settings"
        )
        return {prefix + key for key in table}.union(*nested)

    assert keys(templates.data("en", name)) == keys(templates.data("zh", name))


def test_every_setting_is_used():
    source = "".join(file.read_text(encoding="utf-8") for file in PROJECT.glob("vaultmem/*/**/*.py"))
    assert [name for name in declared() if not re.search(rf"settings\.{name}\b", source)] == []


def test_links_between_pages_resolve():
    for page, file in PAGES.items():
        for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", text_of(page)):
            assert (file.parent / target).exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.+)", (file.parent / target).read_text(encoding="utf-8"))
                anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page, target)
