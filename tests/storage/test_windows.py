"""What is particular to Windows: file times, watching, encodings, paths and console windows."""

import itertools
import locale
import os
import queue
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import vaultmem
from tests.support.helpers import chat_file, chat_line, contents, replace_in, wait_for, write
from tests.support.windows import IS_WINDOWS, only_windows
from vaultmem.api import VaultMemory
from vaultmem.memory import scopes
from vaultmem.operations.vault import OpenVault
from vaultmem.search import workers
from vaultmem.search.segments import reading
from vaultmem.storage import files, git, root, watch

SECRET = "zebra9417"


def paths(hits):
    return [hit.path for hit in hits]


@pytest.fixture
def edit_unseen(monkeypatch):
    """Edits a note so that its stamp stays. Only Windows allows that, so elsewhere the stamp loses its ctime."""
    if not IS_WINDOWS:
        monkeypatch.setattr(root, "stamp_of", lambda status: hash((status.st_mtime_ns, status.st_size)))

    def edit(file, old, new, engine):
        before = file.stat()
        with engine.index._updating, engine.store.catalog.mutex:  # so that nothing sees the time in between
            replace_in(file, old, new)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    return edit


def test_watching_indexes_an_edit_that_keeps_size_and_time(edit_unseen, vm, engine, vault):
    file = write(vault, "a.md", "heron")
    engine.watch()
    assert vm.search("heron")
    edit_unseen(file, "heron", "egret", engine)
    assert wait_for(lambda: vm.search("egret")) and not vm.search("heron")


def test_forgetting_clears_the_index_of_text_that_an_unseen_edit_took_out(edit_unseen, vm, engine, vault):
    file = write(vault, "a.md", f"code {SECRET}")
    assert vm.search(SECRET)
    edit_unseen(file, SECRET, "x" * len(SECRET), engine)
    vm.forget(SECRET)
    assert not vm.search(SECRET) and SECRET not in str(contents(engine.root.state))


def test_a_memory_edited_at_the_same_size_and_time_reaches_other_processes(
    edit_unseen, vm, engine, vault, run
):
    file = vault / vm.remember("The port is 5432").path
    engine.watch()
    assert vm.read("M-001")
    engine.store.catalog.save()
    edit_unseen(file, "\nThe port is 5432", "\nThe port is 6543", engine)
    assert wait_for(lambda: vm.read("M-001").text == "The port is 6543")
    assert run("read", "M-001", "--json")["text"] == "The port is 6543"


def test_an_event_for_an_unchanged_note_changes_nothing(vm, engine, chat):
    chat.say("hello")
    vm.remember("heron")
    engine.index.catch_up()
    before = engine.store.catalog.entries()
    engine.root.announce(every := engine.store.catalog.paths())
    assert not engine.index.catch_up(every).changed and engine.store.catalog.entries() == before


@pytest.mark.parametrize("failure", [queue.Empty, OSError])
def test_a_vault_that_cannot_be_watched_is_polled(vault, monkeypatch, failure):
    def fail(_observer):
        raise failure

    monkeypatch.setattr(watch.Observer, "start", fail)
    with vaultmem.open(vault, watch=True) as memory:
        assert not memory.search("heron")
        write(vault, "a.md", "heron")
        assert wait_for(lambda: memory.search("heron"))


def test_a_change_does_not_try_to_remove_a_folder_that_has_notes(vm, monkeypatch):
    """On Windows another process cannot list it meanwhile, and would take its notes for deleted."""
    tried = []
    monkeypatch.setattr(Path, "rmdir", lambda folder: tried.append(folder.name))
    vm.remember("heron")
    vm.remember("egret")
    vm.undo()
    assert not tried


def test_a_listing_that_a_commit_overtakes_is_not_taken_for_an_empty_index(vm, engine, monkeypatch):
    """It can miss both the old commit's file and the new one's."""
    vm.remember("heron")
    assert vm.search("heron")
    engine.index.close()
    latest, missed = reading.latest_generation, [-1]
    monkeypatch.setattr(
        reading, "latest_generation", lambda *given: missed.pop() if missed else latest(*given)
    )
    assert engine.index.ask(lambda snapshot: snapshot.size) and not missed


def test_events_are_not_held_back_for_a_second(engine, vault):
    """On Windows watchdog does that to every event, unless told otherwise. So one early event is proof."""
    changed = engine.root.subscribe()
    names = (f"{number}.md" for number in itertools.count())

    def is_a_new_note_reported_early():
        name = next(names)
        started = time.monotonic()
        write(vault, name, "heron")
        wait_for(lambda: name in changed.take())
        return time.monotonic() - started < 0.9

    watcher = watch.Watcher(engine.root)
    try:
        changed.take()
        assert wait_for(is_a_new_note_reported_early)
    finally:
        watcher.stop()


def piped(vault, *arguments, given=b""):
    """Under Wine the code page is really 936. Elsewhere Python is told so."""
    is_chinese = IS_WINDOWS and locale.getencoding() == "cp936"
    env = os.environ | ({} if is_chinese else {"PYTHONIOENCODING": "gbk"})
    command = [sys.executable, "-m", "vaultmem", "--vault", vault, *arguments]
    return subprocess.run(command, input=given, capture_output=True, env=env, check=False)


def test_what_we_print_in_code_page_936_can_be_piped_back(vm, vault, run):
    vm.remember("用户对花生过敏")
    printed = piped(vault, "read", "M-1").stdout
    assert "用户对花生过敏".encode("gbk") in printed
    assert piped(vault, "remember", "-", given=printed).returncode == 0
    assert "用户对花生过敏" in run("read", "M-2", "--json")["text"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_reader_that_stops_early_ends_the_command_quietly(vm, vault, options):
    vm.remember("The user drinks oolong.")
    command = [sys.executable, "-m", "vaultmem", "--vault", vault, "search", "oolong", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_utf_8_is_still_read_from_a_pipe_in_code_page_936(engine, vault, run):
    piped(vault, "remember", "-", given="爱喝红茶".encode())
    assert run("read", "M-1", "--json")["text"] == "爱喝红茶"


def test_standard_input_in_no_known_encoding_is_refused(engine, run):
    assert "not UTF-8" in run("remember", "-", input=b"\x81\x20\xff", status=2).stderr


@pytest.fixture(params=["utf-16-le", "utf-16-be"])
def as_powershell_saves(request):
    return lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(request.param)


def test_utf_16_is_read_from_standard_input(engine, run, as_powershell_saves):
    assert run("remember", "-", "--json", input=as_powershell_saves("爱喝茶 🍵\n"))["text"] == "爱喝茶 🍵"


def test_a_chat_log_in_utf_16_is_imported(engine, run, tmp_path, as_powershell_saves):
    file = chat_file(tmp_path, chat_line("爱喝茶"))
    file.write_bytes(as_powershell_saves(file.read_text(encoding="utf-8")))
    run("import", "chat", file)
    assert run("search", "爱喝茶", "--type", "message", "--json")[0]["snippet"] == "爱喝茶"


def test_a_note_in_utf_16_is_searched_and_named_by_forget(engine, vault, as_powershell_saves):
    write(vault, "a.md", as_powershell_saves(f"苍鹭 {SECRET}\n"))
    with vaultmem.open(vault) as memory:
        assert paths(memory.search("苍鹭")) == ["a.md"]
        assert memory.forget(SECRET).remaining == ("a.md",)


def test_a_memory_saved_again_in_utf_16_stays_one_and_can_be_forgotten(vm, vault, as_powershell_saves):
    file = vault / vm.remember(f"The code is {SECRET}").path
    file.write_bytes(as_powershell_saves(file.read_text(encoding="utf-8")))
    with OpenVault(vault) as engine:
        memory = VaultMemory(engine)
        assert memory.correct("M-001", "There is no code").id == "M-002"
        assert "superseded" in file.read_text(encoding="utf-8")
        memory.forget(SECRET)
        stored = b"".join((contents(vault) | contents(engine.root.state)).values())
    assert SECRET.encode() not in stored.replace(b"\0", b"")


@pytest.fixture
def path_limit():
    """Wine has no limit of 259 characters, and Windows can be told to lift it. So refuse as it would."""
    is_on = True

    def refuse(event, arguments):
        if is_on and event in ("open", "os.scandir", "os.listdir", "os.mkdir", "os.rename", "os.remove"):
            for path in map(str, arguments[:2]):
                if len(path) > 259 and not path.startswith("\\\\?\\"):
                    raise FileNotFoundError(2, "The path is too long", path)

    if IS_WINDOWS:
        sys.addaudithook(refuse)
    yield
    is_on = False  # a hook cannot be removed


def test_a_note_past_260_characters_is_searched(path_limit, run, vault):
    path = "/".join(["a long folder name " * 4 + "x"] * 4) + "/a.md"
    write(files.extended(vault), path, "heron")
    assert [hit["path"] for hit in run("search", "heron", "--json")] == [path]


def test_our_own_notes_work_past_260_characters(path_limit, run, tmp_path):
    deep, deeper = (tmp_path / (letter * (230 - len(str(tmp_path)))) for letter in "ab")
    deep.mkdir()
    run("--vault", deep, "init")
    text = "The staging database is on port 5432, and nowhere else"
    assert len(str(deep / run("--vault", deep, "remember", text, "--json")["path"])) > 260
    run("--vault", deep, "correct", "M-1", "It is on port 6543")
    run("--vault", deep, "undo")
    run("--vault", deep, "move", deeper)
    assert run("--vault", deeper, "search", "staging", "--json")[0]["status"] == "active"
    run("--vault", deeper, "forget", "M-1", "--yes")
    assert "port 5432" not in str(contents(files.extended(deeper)))


@only_windows
@pytest.mark.parametrize(
    ("plain", "long"),
    [(r"C:\笔记", r"\\?\C:\笔记"), (r"\\nas\notes\a", r"\\?\UNC\nas\notes\a"), (r"\\?\C:\a", r"\\?\C:\a")],
)
def test_the_long_form_of_a_path(plain, long):
    assert str(files.extended(Path(plain))) == long


@only_windows
def test_a_vault_is_the_same_in_any_case(engine, vault):
    with OpenVault(str(vault).swapcase()) as other:
        assert (str(other.path), other.root.state) == (str(engine.path), engine.root.state)


@only_windows
@pytest.mark.parametrize("exists", [True, False])
def test_a_project_is_the_same_in_any_case(store, tmp_path, exists):
    folder = tmp_path / "Shop"
    if exists:
        folder.mkdir()
    scope = scopes.parse_scope(store, f"project:{folder}")
    assert scopes.project_scope(store, str(folder).swapcase()) == scope
    assert scopes.is_below(str(folder / "src").swapcase(), [folder.as_posix()])


@pytest.fixture
def children(monkeypatch):
    """List each process that is started, as its command and whether it was told to open no window.

    Elsewhere than on Windows the flag is 0, so all that shows there is whether flags were passed.
    """
    no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    started = []
    start = subprocess.Popen.__init__

    def note_and_start(process, command, **options):
        flags = options.get("creationflags")
        is_hidden = flags is not None and flags & no_window == no_window
        started.append((" ".join(map(str, command)), is_hidden))
        start(process, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", note_and_start)
    return started


def all_were_hidden(children, word):
    """Tell whether there were children with this word in their command, and none opened a window."""
    return {is_hidden for command, is_hidden in children if word in command} == {True}


def test_the_workers_of_the_index_open_no_console_window(vault, children, monkeypatch):
    monkeypatch.setattr(workers, "count_for", lambda notes: 2 if notes > 3 else 0)
    for number in range(4):
        write(vault, f"{number}.md", "heron")
    with vaultmem.open(vault) as memory:
        assert len(memory.search("heron")) == 4
    assert all_were_hidden(children, workers.__name__)


def test_the_engine_that_setup_checks_opens_no_console_window(run, children):
    run("setup", "--yes")
    assert all_were_hidden(children, "dsh.server")


def test_git_opens_no_console_window(tmp_path, children):
    with suppress(FileNotFoundError):  # there is no git under Wine, but the attempt shows the flags
        git.run_git(tmp_path, "version")
    assert all_were_hidden(children, "git ")
