"""What an import reports: its preview, progress and summary."""

from contextlib import contextmanager

from tests.importers.helpers import ACCOUNT, circular
from tests.support.exports import (
    chatgpt,
    claude,
    deepseek,
    zipped,
)
from tests.support.helpers import contents
from vaultmem.memory.caller import OWNER
from vaultmem.operations import importing


def test_only_an_import_that_added_something_says_how_to_learn_from_it(run, engine, export):
    file = export(deepseek("a", "one", "two"))
    printed = [run("import", "chat", file, *options).stdout for options in (["--preview"], [], [])]
    assert ["/vault learn all" in each for each in printed] == [False, True, False]


def test_a_preview_writes_nothing_and_counts_as_the_import_does(vm, vault, export, small_chunks):
    file = export(*(chatgpt(name, "hi") for name in "abc"), None, chatgpt("a", "hi", "longer"))
    before, previewed = contents(vault), vm.import_chat(file, preview=True, scope="project")
    assert (
        contents(vault) == before
        and previewed.added == 4
        and previewed == vm.import_chat(file, scope="global")
    )


def test_the_list_of_skipped_conversations_is_short_unless_it_is_json(run, engine, export):
    file = export(chatgpt("a", "hi"), *[circular()] * 50)
    printed = run("import", "chat", file, "--preview").stdout
    assert printed.count("Bad one") == 20 and "30 more" in printed
    assert len(run("import", "chat", file, "--json")["reasons"]) == 50


def test_progress_runs_to_the_end(engine, tmp_path):
    lengths, steps = [], []

    @contextmanager
    def progress(length):
        lengths.append(length)
        yield steps.append

    members = {f"{name}.json": [claude(name, "word " * 900)] for name in "ab"} | ACCOUNT
    importing.import_chat(engine, OWNER, zipped(tmp_path / "x.zip", members), progress=progress)
    assert lengths == [sum(steps)] and len(list(filter(None, steps))) > 1
