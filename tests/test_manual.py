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
from vaultmem.storage import state, templates

PAGES = {file.name: file for file in (*PROJECT.glob("README*.md"), *PROJECT.glob("docs/*.md"))}
ENGLISH_PAGES = [file.name for file in PROJECT.glob("docs/*.md") if not file.name.endswith(".zh.md")]
# The walk-throughs start from nothing and need DSH, so hosts/dsh/runtime/test_walkthrough.py runs them.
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
    script = (PROJECT / ".ci/run").read_text(encoding="utf-8")
    assert testing in map(str.strip, script.split("\n"))


def test_the_python_example(vault):
    (example,) = blocks("python.md", "python")
    exec(example, names := {})
    assert (vault / names["new"].path).exists()


def test_the_table_of_settings_is_current():
    assert text_of("settings.md") == settings_page(), "run `python docs/generate.py`"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_setting_has_a_label_of_its_own(language):
    labels = {name: wording[0] for name, wording in templates.data(language, "page")["settings"].items()}
    assert labels.keys() == declared().keys() and len(set(labels.values())) == len(labels)
    assert not [name for name, label in labels.items() if label.lower() == name.replace("_", " ")]


def test_every_command_is_listed():
    assert [name for name in cli.list_commands(None) if f"`{name}" not in text_of("commands.md")] == []


def test_every_verb_and_tool_is_listed():
    assert [name for name in (*commands.VERBS, *tools.TOOLS) if f"`{name}`" not in text_of("plugin.md")] == []


def test_every_route_is_listed():
    listed = re.findall(r"`(?:GET|POST) ([\w-]+)", text_of("plugin.md"))
    assert set(listed) == set(ROUTES)


def test_the_readme_lists_each_page_once_under_start_use_or_reference():
    manual = text_of("README.md").partition("\n## Manual\n")[2]
    assert re.findall(r"(?m)^### (.+)", manual) == ["Start", "Use", "Reference"]

    listed = re.findall(r"\]\(docs/([\w.-]+)\)", manual)
    assert sorted(listed) == sorted(file.name for file in PROJECT.glob("docs/*.md"))


def test_the_manual_has_at_most_twenty_pages_in_english():
    assert len(ENGLISH_PAGES) <= 20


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


def anchors_in(file):
    """List the anchors that GitHub gives to a page's headings."""
    prose = re.sub(r"(?s)```.*?```", "", file.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.+)", prose)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_their_anchors_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text_of(page)):
        path, _, anchor = link.partition("#")
        target = PAGES[page].parent / (path or page)
        assert target.exists(), link
        if anchor:
            assert anchor in anchors_in(target), link


def test_the_architecture_names_every_per_user_file():
    page = text_of("architecture.md")
    current = [file for file in state.OF_A_VAULT if file not in (state.OLD_HEALTH, state.OLD_POSITIONS)]
    assert [file.name for file in current if f"`{file.name}`" not in page] == []
