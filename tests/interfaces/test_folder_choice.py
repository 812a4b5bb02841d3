"""Choosing which of the vault's folders are shared."""

import io

import pytest

from tests.support.helpers import write
from vaultmem.interfaces.cli import folder_choice


@pytest.mark.parametrize(
    ("answers", "shared", "private"),
    [
        ("\n\n", (), ()),
        ("2\n", (), ()),
        ("3\nyes\n2\n1\n", ("Work",), ("Diary",)),
        ("\n１，2\n", (), ("Diary", "Work")),
    ],
)
def test_only_the_folders_that_are_chosen_are_shared(
    engine, store, vault, monkeypatch, answers, shared, private
):
    for path in ("Diary/May.md", "Work/Plans/Launch.md", "Loose.md"):
        write(vault, path, "heron")
    engine.root.announce(["Diary/May.md", "Work/Plans/Launch.md", "Loose.md"])
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    folder_choice.offer(engine)
    assert (store.settings.shared_folders, store.settings.companion_folders) == (shared, private)
