"""Installing into a DSH profile's files."""

import json
import sys

import pytest

from tests.support.helpers import PROJECT, contents, talk, write
from vaultmem import __version__
from vaultmem.hosts.dsh.installer import plugin, profiles

OTHERS = {
    "name": "dsh-profile-desktop",
    "dependencies": {"other-plugin": "1.2.3"},
    "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "other-plugin"]}},
}


@pytest.fixture
def desktop(engine, tmp_path):
    return write(tmp_path, "dsh-home/profiles/desktop/package.json", "\ufeff" + json.dumps(OTHERS)).parent


def test_install_keeps_other_plugins_and_uninstall_leaves_no_trace(run, desktop, vault):
    notes = contents(vault)
    assert "Quit the DSH desktop app" in run("dsh", "install", "--profile", "desktop").stderr
    installed = contents(desktop)
    run("dsh", "install", "--profile", "desktop")

    manifest = json.loads(installed["package.json"])
    assert contents(desktop) == installed
    assert manifest["dependencies"] == {"other-plugin": "1.2.3", "dsh-vaultmem": "file:./vendor/dsh-vaultmem"}
    assert manifest["dsh"]["profile"]["bundles"][1:] == ["other-plugin", "dsh-vaultmem"]
    assert contents(desktop / "vendor/dsh-vaultmem") == contents(desktop / "node_modules/dsh-vaultmem")
    assert json.loads(installed["vendor/dsh-vaultmem/package.json"])["engines"] == {"dsh": ">=0.2.1-rc.2"}
    binding = plugin.read_binding(desktop / "node_modules/dsh-vaultmem")
    assert (binding.python, binding.vault) == (sys.executable, str(vault))

    run("dsh", "uninstall", "--profile", "desktop")
    assert {path: json.loads(content) for path, content in contents(desktop).items()} == {
        "package.json": OTHERS
    }
    assert contents(vault) == notes


def test_a_profile_that_dsh_is_changing_is_left_alone(run, desktop, monkeypatch):
    monkeypatch.setattr(profiles, "LOCK_SECONDS", 0)
    write(desktop, "package.json.lock", "1\n")
    before = contents(desktop)
    assert "DSH is changing this profile" in run("dsh", "install", "--profile", "desktop", status=2).stderr
    assert contents(desktop) == before


def test_install_takes_the_place_of_a_package(run, desktop):
    write(desktop, "node_modules/dsh-vaultmem/pyproject.toml", "")
    write(desktop, "node_modules/dsh-vaultmem/vaultmem/__init__.py", "")
    its_binding = write(desktop, "vaultmem/binding.json", "{}")
    run("dsh", "install", "--profile", "desktop")
    assert not its_binding.exists()
    assert contents(desktop / "node_modules/dsh-vaultmem") == contents(desktop / "vendor/dsh-vaultmem")


@pytest.mark.skipif(sys.platform == "win32", reason="a symbolic link needs a privilege there")
@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_a_linked_package_is_never_written_into(run, desktop, tmp_path, action):
    clone = write(tmp_path, "clone/pyproject.toml", "mine").parent
    (desktop / "node_modules").mkdir()
    (desktop / "node_modules/dsh-vaultmem").symlink_to(clone)
    run("dsh", action, "--profile", "desktop")
    assert contents(clone) == {"pyproject.toml": b"mine"}


def test_the_package_and_the_copy_declare_the_same_plugin():
    package = (PROJECT / "package.json").read_text(encoding="utf-8").replace("vaultmem/hosts/dsh/plugin/", "")
    copy = json.loads((plugin.SHIM / "package.json").read_bytes()) | {"version": __version__}
    assert {name: value for name, value in json.loads(package).items() if name != "files"} == copy


@pytest.mark.parametrize(
    ("profile", "named"),
    [
        ({"layers": [], "base": "x"}, "“profile” holds layers, base"),
        ({"bundles": {"a": 1}}, "“bundles” holds a"),
    ],
)
def test_a_profile_of_an_unknown_shape_is_described_and_left_alone(run, desktop, profile, named):
    write(desktop, "package.json", json.dumps({"dsh": {"profile": profile}}))
    before = contents(desktop)
    assert named in run("dsh", "install", "--profile", "desktop", status=2).stderr
    assert contents(desktop) == before


def test_archive_sync_marks_dshs_own_sessions_for_its_next_start(run, desktop, store):
    talk(store, "hello", source="dsh:a/1")
    talk(store, "hello", source="import:other")
    run("dsh", "install", "--profile", "desktop")
    assert "1 session" in run("archive", "sync").stdout
    assert list(contents(plugin.binding_of(desktop).marks)) == ["a%2F1"]


def test_doctor_names_a_profile_that_no_longer_lists_the_plugin(run, desktop):
    run("dsh", "install", "--profile", "desktop")
    write(desktop, "package.json", json.dumps(OTHERS))
    (finding,) = run("doctor", "--json", status=2)
    assert finding["check"] == "plugin" and "no longer lists the plugin" in finding["text"]


def test_the_python_api_finds_whale_pals_data_in_dshs_home(vm, tmp_path):
    state = {"createdAt": 1, "memory": {"facts": [{"id": "M-004", "text": "Keeps a parrot."}]}}
    write(tmp_path, "dsh-home/whale-pal/desktop/state.json", json.dumps(state))
    vm.import_whale_pal()
    assert vm.read("M-004").text == "Keeps a parrot."
