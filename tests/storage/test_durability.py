"""Crashes, failing disks and concurrent writers."""

import errno
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support.helpers import contents, replace_in, talk
from vaultmem.errors import StorageError
from vaultmem.maintenance import undo_log
from vaultmem.memory import lifecycle
from vaultmem.notes import memories, records
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import files, journal
from vaultmem.storage.changes import Stamp
from vaultmem.storage.root import EVERYTHING

STEPS = ("write_new", "rename", "remove", "flush_folder")


class Killed(BaseException):
    pass


class Fault:
    """Fails the file operation with a given number. After a kill every later one fails too, as in a dead process."""

    def __init__(self, step, error):
        self.remaining, self.error, self.has_struck = step, error, False

    def __enter__(self):
        self.patch = pytest.MonkeyPatch()
        for name in STEPS:
            self.patch.setattr(files, name, self.wrapped(name, getattr(files, name)))
        return self

    def wrapped(self, name, operation):
        def maybe_fail(*arguments, **options):
            can_fail = self.error is Killed or name != "flush_folder"
            self.remaining -= can_fail
            if can_fail and (self.remaining == -1 or (self.has_struck and self.error is Killed)):
                if name == "write_new" and not self.has_struck:
                    arguments[0].write_bytes(arguments[1][:20])
                self.has_struck = True
                raise self.error
            return operation(*arguments, **options)

        return maybe_fail

    def __exit__(self, kind, *_):
        self.patch.undo()
        return self.has_struck and kind in (Killed, StorageError)


@pytest.mark.parametrize(
    "error", [Killed, OSError(errno.ENOSPC, "No space left"), OSError(errno.EROFS, "Read-only")]
)
def test_a_fault_at_any_step_leaves_all_of_a_change_or_none(store, vault, error):
    talk(store, "hello")
    for step in itertools.count():
        old = memories.add(store, f"port {step}")
        before, acknowledged, writer = contents(vault), False, OpenVault(vault).store
        with Fault(step, error):
            with writer.change("five notes"):
                lifecycle.correct(writer, old, "another port")
                talk(writer, "more")
            acknowledged = True
        with OpenVault(vault) as restarted:
            is_done = records.read(restarted.store, old.id).status == "superseded"
        changed = {path for path, content in contents(vault).items() if before.get(path) != content}
        assert len(changed) == (5 if is_done else 0) and (is_done or not acknowledged)
        assert error is Killed or is_done == acknowledged
        if acknowledged:
            break
    assert step > 10


def test_a_change_that_empties_a_folder_is_taken_back_after_a_kill_at_any_step(store, vault):
    for step in itertools.count():
        only = memories.add(store, f"port {step}").note
        before, writer = contents(vault), OpenVault(vault).store
        with Fault(step, Killed) as fault, writer.change("delete") as change:
            change.put(only.path, None)
        with OpenVault(vault) as restarted, restarted.store.writer.locked():
            assert contents(vault) == before or restarted.store.writer.journal.changes()[-1].cause == "delete"
        if not fault.has_struck:
            break
        (vault / only.path).unlink(missing_ok=True)
    assert step > 3 and not (vault / only.path).parent.exists()


def test_a_file_that_another_program_holds_is_retried(store, monkeypatch):
    refusals, replace = iter([True, True, False, True]), os.replace

    def as_on_windows(source, target):
        if next(refusals, False):
            raise PermissionError(errno.EACCES, "The file is in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    assert memories.add(store, "kept").text == "kept"


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_vault_is_reported_and_never_recreated(
    host, chat, store, vault, tmp_path, leaves_mount_point
):
    chat.say("before")
    vault.rename(tmp_path / "unplugged")
    if leaves_mount_point:
        vault.mkdir()
    with pytest.raises(StorageError):
        memories.add(store, "lost?")
    chat.add("user", "while it was away")
    chat.answer()
    assert (
        "cannot record this session" in host.notices[0]
        and vault.exists() == leaves_mount_point
        and not contents(vault)
    )

    shutil.rmtree(vault, ignore_errors=True)
    (tmp_path / "unplugged").rename(vault)
    store.root.announce([EVERYTHING])
    assert "while it was away" in chat.say("back").tool("vault_read", id="S-001")


def test_the_journal_is_bounded(store, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 30)
    for number in range(100):
        store.configure({"card_lines": number})
    assert len(store.writer.journal.numbers()) == 31 and undo_log.undo(store).number == 101


def test_the_journal_retains_only_the_latest_lasting_work(store, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 30)
    for number in range(100):
        with store.change("work") as change:
            change.stamp = Stamp(f"run {number}", is_lasting=True)
            store.configure({"card_lines": number})
    assert len(store.writer.journal.changes()) == 31 + journal.MAX_LASTING_STAMPS


def test_a_writer_that_slept_through_a_rotation_reuses_no_number(store, vault, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 30)
    with store.change("work") as change:
        change.stamp = Stamp(is_lasting=True)
        memories.add(store, "retained")
    with OpenVault(vault) as sleeper:
        for number in range(100):
            store.configure({"card_lines": number})
        memories.add(sleeper.store, "late")
    assert [change.number for change in undo_log.changes(store, "M-002")] == [103]


class TwoWritersAndAPerson(RuleBasedStateMachine):
    """Every acknowledged write and every edit stays, and no id is issued twice."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.vault = Path(self.folder.name)
        self.engines = [OpenVault(self.vault), OpenVault(self.vault)]
        set_up(self.engines[0].store)
        self.texts, self.issued, self.counter = {}, set(), itertools.count()

    def teardown(self):
        self.folder.cleanup()

    def file_of(self, pick):
        memory_id = sorted(self.texts)[pick % len(self.texts)]
        return memory_id, self.vault / OpenVault(self.vault).store.find(memory_id).path

    @rule(who=st.integers(0, 1), killed_at=st.integers(0, 20))
    def remember(self, who, killed_at):
        text = f"text {next(self.counter)}"
        with Fault(killed_at, Killed) as fault:
            memory = memories.add(self.engines[who].store, text)
        if fault.has_struck:
            self.engines[who] = OpenVault(self.vault)
        else:
            assert memory.id not in self.issued
            self.issued.add(memory.id)
            self.texts[memory.id] = text

    @precondition(lambda self: self.texts)
    @rule(who=st.integers(0, 1), pick=st.integers(0, 9))
    def mention(self, who, pick):
        store = self.engines[who].store
        lifecycle.mention(store, memories.get(store, self.file_of(pick)[0]), [], store.now())

    @precondition(lambda self: self.texts)
    @rule(pick=st.integers(0, 9), action=st.sampled_from(["reword", "rename", "delete"]))
    def person(self, pick, action):
        memory_id, file = self.file_of(pick)
        if action == "reword":
            replace_in(file, f"\n{self.texts[memory_id]}\n", f"\n{self.texts[memory_id]} edited\n")
            self.texts[memory_id] += " edited"
        elif action == "rename":
            file.rename(self.vault / f"moved {next(self.counter)}.md")
        else:
            file.unlink()
            del self.texts[memory_id]

    @invariant()
    def all_is_there(self):
        for engine in self.engines:
            assert {name: records.read(engine.store, name).text for name in self.texts} == self.texts


TestTwoWritersAndAPerson = TwoWritersAndAPerson.TestCase
TestTwoWritersAndAPerson.settings = settings(max_examples=20, stateful_step_count=20)
