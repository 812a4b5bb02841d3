"""A command in a new process does no work twice, and imports little that it does not use."""

import subprocess
import sys

import pytest

from tests.support.helpers import write
from vaultmem.storage.root import VaultFolder


def test_context_lists_the_vault_once_and_still_sees_an_edit(run, vault, monkeypatch):
    run("init")
    file = vault / run("remember", "The heron nests in May.", "--json")["path"]
    run("context", "heron")
    file.write_bytes(file.read_bytes().replace(b"in May", b"in April"))
    scan, scanned = VaultFolder._scan_folder, []
    monkeypatch.setattr(VaultFolder, "_scan_folder", lambda root, top: scanned.append(top) or scan(root, top))
    assert "in April" in run("context", "heron").stdout
    assert scanned == [""]


def test_a_scan_is_shared_only_once(vault):
    root = VaultFolder(vault)
    with root.sharing_one_scan():
        first = root.scan()
        write(vault, "a.md", "heron")
        assert root.scan() == first
        assert "a.md" in root.scan()


def test_a_scan_is_not_shared_across_an_announced_change(vault):
    root = VaultFolder(vault)
    with root.sharing_one_scan():
        root.scan()
        write(vault, "a.md", "heron")
        root.announce(["a.md"])
        assert "a.md" in root.scan()


def test_a_scan_is_not_shared_after_the_block(vault):
    root = VaultFolder(vault)
    with root.sharing_one_scan():
        root.scan()
    write(vault, "a.md", "heron")
    assert "a.md" in root.scan()


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["read", "M-001"], {"vaultmem.reports", "numpy", "jinja2", "regex", "filelock", "markdown_it"}),
        (["remember", "egret"], {"vaultmem.reports", "numpy", "rapidfuzz"}),
        (["recall", "heron"], {"rapidfuzz", "msgspec", "yaml", "jinja2"}),
    ],
)
def test_a_command_does_not_import_what_it_does_not_use(run, vault, arguments, unused):
    run("init")
    run("remember", "heron")
    run("search", "heron")
    command = [sys.executable, "-X", "importtime", "-m", "vaultmem", "--vault", vault, *arguments]
    imported = subprocess.run(command, capture_output=True, check=True).stderr.decode().split()
    assert "click" in imported and not unused & set(imported)
