"""What a sync or a remount does to a vault never makes it record or show more."""

import os
import shutil
import subprocess

import pytest

from tests.support.helpers import contents, replace_in
from tests.support.local import LocalHost
from tests.support.machines import IN_PLACE, NEWER_WINS, STYLES, History, Pair
from vaultmem import VaultmemError
from vaultmem.notes.setup import set_up

SETTINGS = "Memory/Settings.md"


def configure(machine, **values):
    with machine.running():
        machine.engine.store.configure(values)


def settings_of(machine):
    with machine.running():
        return machine.engine.store.settings


def empty(file):
    file.write_bytes(b"")


def evict(file):
    file.rename(file.with_name(f".{file.name}.icloud"))


DAMAGE = pytest.mark.parametrize(("damage", "cause"), [(empty, "is empty"), (evict, "placeholder")])


@DAMAGE
def test_damaged_settings_are_named_and_the_restrictions_hold(tmp_path, damage, cause):
    machine = Pair(tmp_path).a
    configure(machine, excluded_directories=["/x"], shared_folders=["Diary"])
    damage(machine.vault / SETTINGS)
    before = contents(machine.vault)
    with machine.running() as vm:
        for write in (lambda: vm.remember("Likes tea."), lambda: set_up(machine.engine.store)):
            with pytest.raises(VaultmemError, match=cause):
                write()
        (host := LocalHost(machine.engine)).chat().say("hi")
    assert cause in machine.problems()[0] and cause in " ".join(host.notices)
    assert contents(machine.vault) == before
    assert (settings_of(machine).excluded_directories, settings_of(machine).shared_folders) == (("/x",), ())


def test_init_gives_deleted_settings_their_restrictions_back(tmp_path):
    machine = Pair(tmp_path).a
    configure(machine, excluded_directories=["/x"])
    (machine.vault / SETTINGS).unlink()
    assert "is missing" in machine.problems()[0]
    with machine.running():
        set_up(machine.engine.store)
    assert b'excluded_directories: ["/x"]' in contents(machine.vault)[SETTINGS]


@DAMAGE
def test_a_memory_that_has_not_arrived_is_not_called_deleted(tmp_path, damage, cause):
    machine = Pair(tmp_path).a
    with machine.running() as vm:
        record = vm.remember("Likes tea.")
    damage(machine.vault / record.path)
    with machine.running() as vm:
        for action in (vm.read, vm.forget):
            with pytest.raises(VaultmemError, match=cause):
                action(record.id)


@pytest.mark.parametrize("style", STYLES)
def test_an_exclusion_and_an_unsharing_survive_any_sync(tmp_path, style):
    pair = Pair(tmp_path, style)
    configure(pair.a, shared_folders=["Diary", "Work"])
    pair.sync()
    configure(pair.a, shared_folders=["Work"], excluded_directories=["/x"])
    configure(pair.b, shared_folders=["Diary", "Work", "Recipes"], max_facts=70)
    pair.settle()
    merged = settings_of(pair.b)
    assert (merged.excluded_directories, merged.max_facts) == (("/x",), 70)
    assert set(merged.shared_folders) == {"Work", "Recipes"} and pair.a.problems() == []


def test_the_person_is_told_of_a_lost_restriction(tmp_path):
    pair = Pair(tmp_path, NEWER_WINS)
    configure(pair.a, excluded_directories=["/x"])
    configure(pair.b, max_facts=70)
    pair.sync()
    assert settings_of(pair.a).excluded_directories == ("/x",)
    with pair.a.running():
        (host := LocalHost(pair.a.engine)).chat().say("hi")
    assert "excluded_directories" in host.notices[0]


@pytest.mark.parametrize("way", ["by hand", "undo", "elsewhere"])
def test_a_restriction_can_be_lifted(tmp_path, way):
    pair = Pair(tmp_path)
    configure(pair.a, excluded_directories=["/x"])
    pair.settle()
    if way == "by hand":
        replace_in(pair.a.vault / SETTINGS, '["/x"]', "[]")
        configure(pair.a, max_facts=70)
    elif way == "undo":
        with pair.a.running() as vm:
            vm.undo()
        assert settings_of(pair.a).excluded_directories == ()
    else:
        configure(pair.b, excluded_directories=None)
    pair.settle()
    assert [settings_of(each).excluded_directories for each in pair.machines] == [(), ()]


def test_doubled_properties_of_a_memory_are_merged(tmp_path):
    machine = Pair(tmp_path).a
    with machine.running() as vm:
        record = vm.remember("Likes tea.", keywords=["oolong"])
    replace_in(machine.vault / record.path, "vaultmem: memory\n", "vaultmem: memory\nkeywords:\n  - 茶\n")
    with machine.running() as vm:
        assert [hit.id for hit in vm.newest(9, type="memory")] == [record.id]
        vm.remember("Anything else.")
        assert set(vm.read(record.id).keywords) == {"oolong", "茶"}


@pytest.mark.parametrize("style", [*IN_PLACE, NEWER_WINS])
def test_a_history_survives_a_sync_that_leaves_no_copy(tmp_path, style):
    assert History(tmp_path, 1, style).run(16) == []


@pytest.mark.parametrize(("our_day", "winner"), [(3, "coffee"), (1, "cocoa")])
def test_between_gits_markers_the_newer_side_wins(tmp_path, our_day, winner):
    machine = Pair(tmp_path).a
    with machine.running() as vm:
        record = vm.remember("Likes tea.")

    def git(*arguments):
        identity = ["-c", "user.name=Lin", "-c", "user.email=lin@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=machine.vault, check=False, capture_output=True)

    git("init", "-b", "start")
    git("add", ".")
    git("commit", "-m", "start")
    for drink, day in (("cocoa", 2), ("coffee", our_day)):
        git("checkout", "-b", drink, "start")
        replace_in(machine.vault / record.path, "Likes tea.", f"Likes {drink}.")
        git("commit", "-am", drink, f"--date=2026-03-0{day}T12:00:00")
    git("merge", "cocoa")
    with machine.running() as vm:
        vm.remember("Anything else.")
        assert vm.read(record.id).text == f"Likes {winner}."


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let a watched folder be replaced")
def test_an_edit_is_seen_after_the_vault_came_back_as_another_folder(tmp_path):
    machine = Pair(tmp_path).a
    with machine.running() as vm:
        record = vm.remember("Lives in Elm Street.")
        machine.engine.watch()
        host = LocalHost(machine.engine)
        host.chat("before").say("hi")
        machine.vault.parent.rename(tmp_path / "old")
        shutil.copytree(tmp_path / "old", machine.vault.parent)
        replace_in(machine.vault / record.path, "Elm Street.", "Oak Street.")
        assert "Oak Street" in host.chat("after").say("hi").section


@pytest.mark.parametrize("style", STYLES)
def test_taking_a_folder_from_the_companion_survives_any_sync(tmp_path, style):
    pair = Pair(tmp_path, style)
    configure(pair.a, companion_folders=["Diary", "Letters"])
    pair.sync()
    configure(pair.a, companion_folders=["Letters"])
    configure(pair.b, companion_folders=["Diary", "Letters", "Dreams"], max_facts=70)
    pair.settle()
    assert set(settings_of(pair.b).companion_folders) == {"Letters", "Dreams"}


def test_a_restriction_with_an_unreadable_value_keeps_its_last_one(tmp_path):
    machine = Pair(tmp_path).a
    configure(machine, passive=True)
    replace_in(machine.vault / SETTINGS, "passive: true", "passive: ture")
    assert settings_of(machine).passive
    configure(machine, max_facts=70)
    assert settings_of(machine).passive
    configure(machine, passive=False)
    assert not settings_of(machine).passive


@pytest.mark.parametrize("style", ["Syncthing", "git"])
def test_a_correction_made_elsewhere_follows_a_memory_into_private(tmp_path, style):
    pair = Pair(tmp_path, style)
    with pair.a.running() as vm:
        record = vm.remember("Owes the bank money.")
    pair.sync()
    with pair.a.running() as vm:
        vm.unshare(record.id)
    with pair.b.running() as vm:
        vm.correct(record.id, "Owes the bank more money.")
    pair.settle()
    with pair.b.running():
        work = LocalHost(pair.b.engine).chat().hear("hi")
        assert "bank" not in work.section + work.tool("vault_search")


def test_init_merges_doubled_settings(tmp_path):
    machine = Pair(tmp_path).a
    configure(machine, excluded_directories=["/x"])
    replace_in(
        machine.vault / SETTINGS, "vaultmem: settings\n", "vaultmem: settings\nexcluded_directories: []\n"
    )
    with machine.running():
        set_up(machine.engine.store)
    assert settings_of(machine).excluded_directories == ("/x",)
