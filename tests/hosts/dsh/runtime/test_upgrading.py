"""A copy of the shim that is older than the engine."""

import json
import shutil
import zipfile

import pytest

from tests.support.helpers import PROJECT, contents, replace_in
from tests.support.model import call
from vaultmem.hosts.dsh.installer import plugin

pytestmark = pytest.mark.host


def put_back_the_first_release(dsh):
    """The archive has the files that commit 165034f installs."""
    for copy in plugin.copies(dsh.profile_folder):
        binding = json.loads((copy / "binding.json").read_bytes())
        del binding["shim"], binding["language"]
        shutil.rmtree(copy)
        with zipfile.ZipFile(PROJECT / "tests/shims/165034f.zip") as archive:
            archive.extractall(copy)
        (copy / "binding.json").write_text(json.dumps(binding), encoding="utf-8")


def test_the_first_releases_shim_works_and_is_replaced(make_dsh):
    dsh = make_dsh()
    current = list(map(contents, plugin.copies(dsh.profile_folder)))
    put_back_the_first_release(dsh)

    assert dsh.start().use("a", call("vault_remember", text="Has a cat.")) == ["Remembered as M-001."]
    dsh.say("b", "hello")
    assert "Has a cat." in dsh.model.turns[-1].system
    assert "Restart DSH" in dsh.command("b", "/vault status")
    assert list(map(contents, plugin.copies(dsh.profile_folder))) == current

    dsh.restart("b")
    assert "Restart DSH" not in dsh.command("b", "/vault status")


def test_an_outdated_shim_is_replaced_before_it_runs(make_dsh):
    dsh = make_dsh()
    for copy in plugin.copies(dsh.profile_folder):
        replace_in(copy / "commands.js", "name: 'vault'", "name: 'outdated'")
        (copy / "engine.js").unlink()

    dsh.start().say("a", "hello")
    status = dsh.command("a", "/vault status")

    assert not status.startswith("error") and "Restart DSH" not in status
    assert all(map(plugin.is_current, plugin.copies(dsh.profile_folder)))
