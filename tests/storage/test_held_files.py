"""Files that another program has open, or that cannot be read. On Windows that is an everyday matter."""

import errno
import os
import shutil
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from whoosh.codec.whoosh3 import W3Segment

import vaultmem
from tests.support.helpers import contents, replace_in, talk, wait_for, write
from tests.support.windows import IS_WINDOWS, NOTHING, READING, held, held_briefly
from vaultmem.errors import StorageError
from vaultmem.learning import health
from vaultmem.operations.vault import language_of
from vaultmem.search.segments import reading
from vaultmem.storage import files, home
from vaultmem.storage.journal import Journal
from vaultmem.storage.root import state_folder

SECRET = "zebra9417"


def paths(hits):
    return [hit.path for hit in hits]


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(files, "RETRY_PAUSES", (0,))


@pytest.fixture
def segment(vm, engine):
    """The index's one segment, which holds the secret."""
    vm.remember(f"The code is {SECRET}")
    vm.search(SECRET)
    engine.index.close()
    (file,) = engine.root.state.glob("index-*/*.seg")
    assert SECRET.encode() in file.read_bytes()
    return file


def test_forgetting_clears_a_segment_that_another_engine_has_open(segment, run, vault, engine):
    write(vault, "a.md", "heron")
    with vaultmem.open(vault) as other, held(segment):
        assert other.search(SECRET)
        assert "Forgotten.\n" in run("forget", SECRET, "--yes").stdout
        assert SECRET not in str(contents(engine.root.state))
        assert paths(other.search("heron")) == ["a.md"] and not other.search(SECRET)


def test_forgetting_clears_a_segment_that_an_earlier_change_could_not_delete(segment, vm, engine):
    with held(segment):
        engine.index.rebuild()
        assert not vm.forget(SECRET).held
        assert SECRET not in str(contents(engine.root.state))


def test_forgetting_clears_the_open_index_of_another_version(segment, vm, engine):
    old = write(engine.root.state, "index-1/MAIN_a.seg", SECRET)
    with held(old):
        assert not vm.forget(SECRET).held and SECRET not in str(contents(engine.root.state))


def test_forgetting_names_a_segment_that_it_cannot_clear(segment, run, short_pauses):
    with held(segment, READING):
        assert f"{segment}\nForgotten, except" in run("forget", SECRET, "--yes").stdout


@pytest.mark.parametrize("is_new", [False, True])
def test_forgetting_is_refused_while_a_transcript_cannot_be_read(store, run, vault, short_pauses, is_new):
    talk(store, f"The code is {SECRET}")
    (file,) = vault.rglob("S-001*.md")
    if not is_new:
        store.catalog.save()
    with held(file, NOTHING):
        assert f"{file.name} cannot be read" in run("forget", SECRET, "--yes", status=2).stderr
    run("forget", SECRET, "--yes")
    assert SECRET not in str(contents(vault))


def test_forgetting_names_a_note_of_the_persons_that_it_cannot_read(vm, engine, vault, short_pauses):
    vm.remember(f"The code is {SECRET}")
    with held(write(vault, "diary.md", SECRET), NOTHING):
        assert vm.forget(SECRET).remaining == ("diary.md",)


@pytest.mark.parametrize("name", ["traces.json", "dropped.json"])
def test_forgetting_names_a_state_file_that_it_cannot_read(vm, engine, short_pauses, name):
    vm.remember(f"The code is {SECRET}")
    with held(file := write(engine.root.state, name, "{}"), NOTHING):
        assert vm.forget(SECRET).held == (str(file),)


def test_forgetting_changes_nothing_while_the_record_of_the_change_stays_held(
    vm, engine, vault, short_pauses, monkeypatch
):
    vm.remember(f"The code is {SECRET}")
    before, apply = contents(vault), Journal._apply
    with ExitStack() as holder, monkeypatch.context() as patch:

        def while_scanned(*arguments):
            holder.enter_context(held(engine.root.state / "pending", READING))
            apply(*arguments)

        patch.setattr(Journal, "_apply", while_scanned)
        with pytest.raises(StorageError, match="nothing was changed"):
            vm.forget(SECRET)
    assert contents(vault) == before
    assert vm.forget(SECRET).deleted and SECRET not in str([contents(vault), contents(engine.root.state)])


def test_forgetting_clears_the_index_while_obsidians_settings_cannot_be_read(vm, engine, vault, short_pauses):
    vm.remember(f"The code is {SECRET}")
    assert vm.search(SECRET)
    with held(write(vault, ".obsidian/app.json", "{}"), NOTHING):
        assert not vm.forget("M-001").held
    assert SECRET not in str(contents(engine.root.state))


@contextmanager
def unlistable(folder):
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith(folder.name):
            raise PermissionError(errno.EACCES, "Access is denied", path)
        return scandir(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        yield


@pytest.mark.parametrize("command", [["forget", SECRET, "--yes"], ["doctor"]])
def test_a_folder_of_transcripts_that_cannot_be_listed_is_named(command, store, run, vault):
    talk(store, f"The code is {SECRET}")
    with unlistable(folder := next(vault.rglob("S-001*.md")).parent):
        assert f"{folder.name} cannot be read" in run(*command, status=2).output


@pytest.mark.parametrize("command", [["remember", "Oolong."], ["doctor"], ["forget", "oolong", "--yes"]])
def test_a_memory_folder_that_cannot_be_listed_is_not_called_missing(command, store, run, vault):
    with unlistable(vault / store.folder()):
        printed = run(*command, status=2).output
    assert "Memory cannot be read" in printed and "has no memory folder" not in printed
    assert "No note" not in printed


def test_init_makes_no_second_memory_folder_beside_one_that_cannot_be_listed(store, run, vault):
    before = contents(vault)
    with unlistable(vault / "Memory"):
        assert "Memory cannot be read" in run("init", "--lang", "zh", status=2).stderr
    assert contents(vault) == before


def test_init_passes_over_another_folder_that_cannot_be_listed(run, vault):
    with unlistable(write(vault, "System Volume Information/a.md", "").parent):
        run("init", "--lang", "en")
    assert (vault / "Memory/Settings.md").exists()


@pytest.mark.parametrize(
    "command", [["remember", "Oolong."], ["status"], ["doctor"], ["init", "--lang", "zh"]]
)
def test_settings_that_cannot_be_read_are_not_called_missing(command, store, run, vault, short_pauses):
    before = contents(vault)
    with held(vault / "Memory/Settings.md", NOTHING):
        assert "Settings.md cannot be read" in run(*command, status=2).output
    assert contents(vault) == before


def test_the_language_is_back_once_the_settings_can_be_read(run, vault, short_pauses):
    run("init", "--lang", "zh")
    shutil.rmtree(state_folder(vault))
    with held(vault / "记忆/设置.md", NOTHING):
        assert language_of(vault) == "en"
    assert language_of(vault) == "zh"


def test_the_language_is_back_once_the_memory_folder_can_be_listed(run, vault):
    run("init", "--lang", "zh")
    with unlistable(vault / "记忆"):
        assert language_of(vault) == "en"
    assert language_of(vault) == "zh"


def test_what_a_sync_brings_back_goes_though_another_note_cannot_be_read(
    vm, chat, engine, vault, short_pauses
):
    path = vm.remember(f"The code is {SECRET}").path
    text = (vault / path).read_text(encoding="utf-8")
    vm.forget("M-001")
    write(vault, path, text)
    with held(write(vault, "Memory/mine.md", "mine"), NOTHING):
        engine.root.announce([""])
        assert SECRET not in chat.say("hello there").section
    assert SECRET not in str(contents(vault))


def test_a_view_that_cannot_be_read_is_left_as_it_is(store, run, vault, short_pauses):
    before = contents(vault)
    with held(next(vault.rglob("*.base")), NOTHING):
        run("init")
    assert contents(vault) == before


def test_no_model_is_called_while_its_tokens_cannot_be_counted(chat, host, engine, short_pauses):
    chat.say("I use port 6543 for the staging database.")
    host.learner.hurry("S-001")
    with held(write(engine.root.state, "spending.json", "{}"), NOTHING), suppress(StorageError):
        host.learner.run_due()
    assert not host.requests
    host.clock.advance(hours=1)
    host.learner.run_due()
    assert host.requests


def test_doctor_names_an_edited_memory_that_cannot_be_read(vm, run, vault, short_pauses):
    path = vm.remember("Oolong.").path
    file = write(vault, path, (vault / path).read_text(encoding="utf-8").replace("Oolong.", "Green tea."))
    with held(file, NOTHING):
        assert f"{path} cannot be read" in run("doctor", status=2).stdout
    assert "The vault is sound." in run("doctor").stdout


def test_doctor_lists_an_unreadable_file_among_its_findings(store, run, vault, short_pauses):
    with held(write(vault, ".obsidian/app.json", "{}"), NOTHING):
        assert "app.json cannot be read" in run("doctor", status=2).stdout


def test_a_segment_that_forgetting_could_not_clear_goes_with_the_next_change(segment, vm, short_pauses):
    with held(segment, READING):
        assert vm.forget(SECRET).held == (str(segment),)
    vm.remember("heron")
    assert vm.search("heron") and not segment.exists()


@pytest.mark.parametrize("name", ["logs/web.log", "catalog-1.bin"])
def test_a_held_log_or_cache_is_named_and_the_rest_is_forgotten(segment, vm, engine, short_pauses, name):
    file = write(engine.root.state, name, SECRET)
    with held(file, READING):
        assert vm.forget(SECRET).held == (str(file),)
    assert [path for path, content in contents(engine.root.state).items() if SECRET in str(content)] == [name]


@pytest.mark.parametrize("pattern", ["*.seg", "*.toc"])
def test_a_damaged_file_of_the_index_is_not_left_open(segment, pattern):
    (file,) = segment.parent.glob(pattern)
    file.write_bytes(file.read_bytes()[:60])
    with pytest.raises(reading.DamagedIndexError) as raised:  # which keeps the traceback
        reading.Snapshot(segment.parent)
    if not IS_WINDOWS:
        assert str(file) not in [each.path for each in psutil.Process().open_files()]
    file.unlink()
    assert raised.traceback


@pytest.mark.parametrize("command", [("search", SECRET), ("doctor", "--fix")])
def test_a_damaged_index_heals_while_another_program_has_it_open(segment, run, command):
    segment.write_bytes(segment.read_bytes()[:60])
    with held(segment):
        run(*command)
        assert run("search", SECRET, "--json")[0]["id"] == "M-001"


def test_indexing_waits_for_a_scanner_that_holds_a_new_file(segment, engine, vault, monkeypatch):
    assemble = W3Segment.create_compound_file
    scanned = []

    def while_scanned(listed, storage):
        with held_briefly(segment.parent / listed.list_files(storage)[0]):
            assemble(listed, storage)
        scanned.append(listed)

    monkeypatch.setattr(W3Segment, "create_compound_file", while_scanned)
    write(vault, "a.md", "heron")
    engine.root.announce(["a.md"])
    report = engine.index.catch_up()
    assert scanned and (report.added, report.rebuilt) == (1, False)


def test_a_change_waits_for_a_note_that_is_held_briefly(vm, vault):
    with held_briefly(vault / "Memory/Counters.md"):
        assert vm.remember("heron").id == "M-001"


def test_a_change_to_a_note_that_stays_held_changes_nothing(vm, vault, short_pauses):
    file = vault / vm.remember("port 5432").path
    before = contents(vault)
    with held(file), pytest.raises(StorageError, match="another program is using it"):
        vm.correct("M-001", "port 6543")
    assert contents(vault) == before
    assert vm.correct("M-001", "port 6543").id == "M-002"


def test_a_note_that_was_held_when_its_edit_was_reported_is_read_later(vm, engine, vault, short_pauses):
    path = vm.remember("port 5432").path
    assert vm.read("M-001")
    replace_in(vault / path, "port 5432", "port 65432")
    with held(vault / path, NOTHING):
        engine.root.announce([path])
        assert "port 5432" in engine.store.catalog.at(path).body
    assert wait_for(lambda: "port 65432" in engine.store.catalog.at(path).body)


def test_reading_waits_for_an_edited_note_that_is_held_briefly(vm, run, vault):
    replace_in(file := vault / vm.remember("port 5432").path, "\nport 5432", "\nport 65432")
    with held_briefly(file, NOTHING):
        assert run("read", "M-001", "--json")["text"] == "port 65432"


def test_a_held_memory_is_named_and_not_called_deleted(vm, run, vault, short_pauses):
    path = vm.remember("Oolong.").path
    with held(vault / path, NOTHING):
        assert f"{path} cannot be read" in run("read", "M-001", status=2).stderr


def test_a_memory_in_a_folder_that_cannot_be_listed_is_not_called_deleted(vm, run, vault):
    folder = (vault / vm.remember("Oolong.").path).parent
    with unlistable(folder):
        assert f"{folder.name} cannot be read" in run("read", "M-001", status=2).stderr


def test_the_id_of_a_held_memory_is_not_issued_again(vm, run, vault, short_pauses):
    with held(vault / vm.remember("Oolong.").path, NOTHING):
        assert run("remember", "Green tea.", "--json")["id"] == "M-002"


def test_a_search_answers_while_a_note_is_held_and_finds_it_afterwards(vm, engine, vault, short_pauses):
    write(vault, "a.md", "heron")
    with held(write(vault, "b.md", "heron"), NOTHING):
        engine.root.announce(["a.md", "b.md"])
        assert paths(vm.search("heron")) == ["a.md"]
    assert sorted(paths(vm.search("heron"))) == ["a.md", "b.md"]


def test_an_unreadable_note_that_is_then_deleted_is_not_named(vm, engine, vault, short_pauses):
    with held(file := write(vault, "diary.md", SECRET), NOTHING):
        engine.root.announce(["diary.md"])
        assert list(engine.store.catalog.unread()) == ["diary.md"]
    file.unlink()
    assert not engine.store.catalog.unread()


def test_excluded_notes_stay_out_while_obsidians_settings_cannot_be_read(vm, vault, engine, short_pauses):
    write(vault, "Private/a.md", "heron")
    with held(write(vault, ".obsidian/app.json", '{"userIgnoreFilters": ["Private/"]}'), NOTHING):
        engine.root.announce([""])
        with pytest.raises(StorageError, match=r"app\.json cannot be read"):
            vm.search("heron")
    assert not vm.search("heron")


def test_the_configuration_is_not_taken_for_empty_while_it_stays_held(run, short_pauses):
    home.update_config(profiles=["kept"])
    with held(home.folder() / "config.json", NOTHING):
        assert "config.json cannot be read" in run("init", status=2).stderr
    assert home.read_config()["profiles"] == ["kept"]


def test_the_configuration_is_not_lost_by_being_held():
    home.update_config(vault="kept")
    with held_briefly(home.folder() / "config.json", NOTHING):
        home.update_config(machine="m")
    assert home.read_config() == {"vault": "kept", "machine": "m"}


def test_the_tokens_spent_are_not_lost_by_being_held(engine, clock):
    health.note_call(engine.root, clock(), 5)
    with held_briefly(engine.root.state / "spending.json", NOTHING):
        health.note_call(engine.root, clock(), 2)
    assert health.SPENDING.read(engine.root).tokens == 7
