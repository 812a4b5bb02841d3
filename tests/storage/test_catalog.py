"""The catalog's file, its saved views, and the values that follow its changes."""

import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support.helpers import replace_in
from vaultmem.api import VaultMemory
from vaultmem.errors import VaultmemError
from vaultmem.memory.caller import OWNER
from vaultmem.notes import ledger, memories
from vaultmem.operations import memories as writing
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import state
from vaultmem.storage.note_info import NoteInfo, saved_view
from vaultmem.storage.root import EVERYTHING

built: list[str] = []


@saved_view
def first_line(note: NoteInfo) -> str:
    built.append(note.id)
    return note.body.strip().splitlines()[0]


def first_lines(vault):
    """Give the view of each memory as a new process would, and the ids for which it had to be built."""
    built.clear()
    with OpenVault(vault) as opened:
        return opened.store.views("memory", first_line), list(built)


def described(store):
    records = [*memories.everything(store), *ledger.everything(store), *ledger.of_kind(store, "task")]
    return (
        [(each.note.path, each.created.isoformat(), replace(each, note=None)) for each in records],
        [note.path for note in store.readable("memory")],
        [(entry.id, missing) for entry, missing in ledger.loose_ends(store)],
        [ledger.followers(store, entry.id) for entry in ledger.everything(store)],
        store.catalog.others_in(store.folder()),
    )


def catalog_file(engine):
    (file,) = state.CATALOG.existing(engine.root.state)
    return file


def change_something(engine, chance):
    store = engine.store
    text = f"明天下午开第{chance.randrange(6)}次会"
    notes = store.catalog.of_type("memory", "ledger")
    file = engine.path / chance.choice(notes).path if notes else None
    match chance.randrange(9) if file else 0:
        case 0 | 1:
            writing.remember(engine, OWNER, text, "event")
        case 2:
            ledger.write(store, text, "task", follows=chance.choice([None, *ledger.everything(store)]))
        case 3:
            file.write_bytes(file.read_bytes() + b"more\n")
        case 4:
            file.unlink()
        case 5:
            shutil.copy(file, file.with_stem(file.stem + " copy"))
        case 6:
            file.write_bytes(file.read_bytes().replace(b"kind:", chance.choice([b"kind: [", b"other:"])))
        case 7:
            with store.dry_run():
                memories.add(store, text)
                memories.everything(store)
        case 8:
            VaultMemory(engine).undo()


@pytest.mark.parametrize("seed", range(3))
def test_followed_and_saved_values_equal_those_made_from_the_notes(engine, vault, seed):
    chance = random.Random(seed)
    for _ in range(40):
        with suppress(VaultmemError):  # as when an undo is refused
            change_something(engine, chance)
        engine.root.announce([EVERYTHING])
        followed = described(engine.store)
        engine.store.catalog.save()
        assert described(OpenVault(vault).store) == followed
        catalog_file(engine).unlink()
        assert described(OpenVault(vault).store) == followed


def test_a_saved_view_is_built_again_only_for_an_edited_note(store, vault):
    memories.add(store, "I like tea.")
    edited = memories.add(store, "I like rain.")
    first_lines(vault)

    replace_in(vault / edited.note.path, "I like rain.", "I like snow.")

    assert first_lines(vault) == (["I like tea.", "I like snow."], [edited.id])
    assert first_lines(vault) == (["I like tea.", "I like snow."], [])


def test_saved_views_are_not_used_in_another_time_zone(store, vault, monkeypatch):
    memory = memories.add(store, "I like tea.")
    first_lines(vault)

    monkeypatch.setattr(time, "timezone", time.timezone + 3600)

    assert first_lines(vault) == (["I like tea."], [memory.id])


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.replace(b"like tea", b"hate tea"),
        lambda content: content[: len(content) // 2],
        lambda content: b"\xff" * 8 + content,
        lambda content: b"",
    ],
)
def test_a_damaged_file_is_passed_over(engine, vault, damage):
    memories.add(engine.store, "I like tea.")
    first_lines(vault)
    file = catalog_file(engine)

    file.write_bytes(damage(file.read_bytes()))

    assert first_lines(vault)[0] == ["I like tea."]


def test_a_reader_does_not_write_back_what_was_forgotten_meanwhile(engine, vm, vault):
    memories.add(engine.store, "I like tea.")
    secret = memories.add(engine.store, "I keep a zebra.")
    engine.store.catalog.save()
    with OpenVault(vault) as reader:
        reader.store.views("memory", first_line)
        vm.forget(secret.id)

    assert b"zebra" not in catalog_file(engine).read_bytes()


@pytest.mark.parametrize("arguments", [["read", "M-001"], ["status"], ["remember", "I like rain."]])
def test_a_command_imports_neither_sessions_nor_forgetting(store, vault, arguments):
    memories.add(store, "I like tea.")
    command = [sys.executable, "-X", "importtime", "-m", "vaultmem", "--vault", vault, *arguments]

    imports = subprocess.run(command, capture_output=True, check=True).stderr

    assert b"vaultmem.notes.store" in imports
    assert b"vaultmem.session" not in imports
    assert b"vaultmem.forgetting.execution" not in imports


def test_a_write_under_an_old_stamp_does_not_write_back_what_was_forgotten(engine, vm, vault):
    touched = memories.add(engine.store, "I like tea.")
    secret = memories.add(engine.store, "I keep a zebra.")
    first_lines(vault)
    with OpenVault(vault) as reader:
        reader.store.views("memory", first_line)
        vm.forget(secret.id)

        reader.store.catalog.refresh([touched.note.path], written=[touched.note.path])

        assert b"zebra" not in catalog_file(engine).read_bytes()


def test_the_file_of_an_earlier_release_is_removed(engine, vault):
    memories.add(engine.store, "I like tea.")
    earlier = state.CATALOG.in_folder(engine.root.state, 5)
    earlier.write_bytes(b"the text of a note that has since been deleted")

    first_lines(vault)

    assert catalog_file(engine) != earlier


@pytest.mark.parametrize(("installed", "is_built_again"), [("OpenCC-99.0", True), ("pygame-2.0", False)])
def test_saved_views_last_until_a_library_behind_them_changes(
    store, vault, tmp_path, monkeypatch, installed, is_built_again
):
    memories.add(store, "I like tea.")
    first_lines(vault)

    (tmp_path / "libraries" / f"{installed}.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "libraries")

    assert bool(first_lines(vault)[1]) == is_built_again
