"""Two machines, each with its own copy of a vault and its own per-user folder, and a file sync between them."""

import os
import random
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from diff_match_patch import diff_match_patch

from tests.support.helpers import Clock, contents, write
from tests.support.local import LocalHost, memory, observation
from vaultmem import VaultmemError
from vaultmem.api import VaultMemory
from vaultmem.maintenance import doctor
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

CONFLICT_NAMES = {
    "Syncthing": "{}.sync-conflict-20260309-140500-ABCDEFG.md",
    "Dropbox": "{} (Lin's conflicted copy 2026-03-09).md",
    "OneDrive": "{}-DESKTOP-4F2K.md",
    "iCloud": "{} 2.md",
    "Nutstore": "{}-NSConflict-lin-win10.md",
}
IN_PLACE = ("git", "Obsidian Sync", "Remotely Save")
NEWER_WINS = "newer file"
STYLES = (*CONFLICT_NAMES, *IN_PLACE, NEWER_WINS)


class Machine:
    def __init__(self, folder, clock):
        self.vault, self.home, self.clock = folder / "vault", folder / "home", clock
        self.vault.mkdir(parents=True)

    @contextmanager
    def running(self):
        before = os.environ.get("VAULTMEM_HOME", "")
        os.environ["VAULTMEM_HOME"] = str(self.home)
        self.clock.advance(minutes=1)
        try:
            with OpenVault(self.vault, clock=self.clock) as self.engine:
                yield VaultMemory(self.engine)
        finally:
            os.environ["VAULTMEM_HOME"] = before

    def problems(self):
        with self.running():
            return [
                each.text for each in doctor.examine(self.engine.store, self.engine.index) if each.is_problem
            ]


class Pair:
    def __init__(self, folder, style="Syncthing"):
        self.clock, self.style, self._synced = Clock(), style, {}
        self.machines = self.a, self.b = [Machine(Path(folder, name), self.clock) for name in "ab"]
        with self.a.running():
            set_up(self.a.engine.store)
        self.sync()

    def sync(self):
        """A change wins over a deletion. Of two changes, the second machine's becomes a conflict copy."""
        ours, theirs, result = contents(self.a.vault), contents(self.b.vault), {}
        for path in sorted(ours.keys() | theirs.keys()):
            one, other, base = ours.get(path), theirs.get(path), self._synced.get(path)
            if one == other or other == base or (other is None and one != base):
                result[path] = one
            elif one in (base, None):
                result[path] = other
            elif self.style == "git":
                result[path] = _with_shared_lines_outside(one, other)
            elif self.style == "Remotely Save":
                result[path] = _with_shared_lines_outside(one, other, _MARKS_IN_BACKTICKS)
            elif self.style == "Obsidian Sync":
                result[path] = other if base is None else _patched(base, one, other)
            elif self.style == NEWER_WINS:
                result[path] = other
            else:
                result[path] = one
                name = CONFLICT_NAMES[self.style].format(path.removesuffix(".md"))
                result[name if name not in ours | theirs else f"{name[:-3]}{len(result)}.md"] = other
        self._synced = {path: content for path, content in result.items() if content is not None}
        for machine, before in zip(self.machines, (ours, theirs), strict=True):
            for path in before.keys() - self._synced.keys():
                (machine.vault / path).unlink()
            for path, content in self._synced.items():
                if before.get(path) != content:
                    write(machine.vault, path, content)

    def settle(self):
        """Each machine writes once more, with a sync after each."""
        for machine in (*self.machines, self.a):
            self.sync()
            with machine.running():
                machine.engine.store.merge_conflicts()
        self.sync()


_GIT_MARKS = (b"<<<<<<< HEAD\n", b"=======\n", b">>>>>>> theirs\n")
_MARKS_IN_BACKTICKS = (b"`<<<<<<<`\n", b"`=======`\n", b"`>>>>>>>`\n")


def _patched(base, one, other):
    """Apply one side's changes to the other's text, as Obsidian Sync does."""
    patcher = diff_match_patch()
    text, _ = patcher.patch_apply(patcher.patch_make(base.decode(), one.decode()), other.decode())
    return text.encode()


def _with_shared_lines_outside(one, other, marks=_GIT_MARKS):
    ours, theirs = one.splitlines(keepends=True), other.splitlines(keepends=True)
    head = sum(1 for _ in takewhile(lambda lines: lines[0] == lines[1], zip(ours, theirs, strict=False)))
    marked = [marks[0], *ours[head:], marks[1], *theirs[head:], marks[2]]
    return b"".join([*ours[:head], *marked])


class History:
    """Random work on two machines, with a record of what each id must go on meaning."""

    def __init__(self, folder, seed, style=None):
        self.random = random.Random(seed)
        self.pair = Pair(folder, style or self.random.choice(STYLES))
        self.texts, self.sources, self.forgotten, self.faults = {}, {}, set(), []
        self.settings, self.excluded = {}, set()
        self.versions = {}
        self._count = 0

    def _fresh(self):
        self._count += 1
        return f"Parcel x{self._count}q is on shelf {self._count}."

    def _note(self, record):
        if self.texts.setdefault(record.id, record.text) != record.text:
            self.faults.append(f"{record.id} changed its meaning")

    def remember(self, machine, vm, _known):
        self._note(vm.remember(self._fresh()))

    def talk(self, machine, vm, _known):
        text, host = self._fresh(), LocalHost(machine.engine)
        before = {hit.id for hit in vm.newest(99, type="memory")}
        chat = host.chat(f"chat {self._count}").say("hi").say(text)
        chat.learn(memories=[memory(text, text)], observations=[observation(text, text)])
        chat.compact("They talked.")
        for name in {hit.id for hit in vm.newest(99, type="memory")} - before:
            if (record := vm.read(name)).text == text:
                self._note(record)
                self.sources[name] = text

    def repeat(self, machine, vm, known):
        if known not in self.forgotten:
            self._note(vm.remember(self.texts[known]))

    def correct(self, machine, vm, known):
        new = vm.correct(known, self._fresh())
        self._note(new)
        self.versions[new.id] = self.versions.setdefault(known, {known})
        self.versions[new.id].add(new.id)
        if known in self.forgotten:  # on the other machine
            self.forgotten.add(new.id)

    def pin(self, machine, vm, known):
        vm.pin(known)

    def finish(self, machine, vm, known):
        vm.finish(known)

    def forget(self, machine, vm, known):
        vm.read(known)
        versions = self.versions.get(known, {known})
        wordings = {self.texts[name] for name in versions}
        if versions == {name for name, text in self.texts.items() if text in wordings}:
            vm.forget(known)
            self.forgotten |= versions

    def configure(self, machine, vm, _known):
        name = ("max_facts", "max_events")[machine is self.pair.a]
        self.settings[name] = self.random.randrange(50, 500)
        machine.engine.store.configure({name: self.settings[name]})

    def exclude(self, machine, vm, _known):
        self._count += 1
        directory, store = f"/clients/{self._count}", machine.engine.store
        store.merge_conflicts()
        store.configure({"excluded_directories": [*store.settings.excluded_directories, directory]})
        self.excluded.add(directory)

    def run(self, steps):
        steps_open = [
            self.remember,
            self.talk,
            self.repeat,
            self.correct,
            self.pin,
            self.finish,
            self.forget,
            self.configure,
            self.exclude,
        ]
        for _ in range(steps):
            machine = self.random.choice(self.pair.machines)
            step = self.random.choice(steps_open if self.texts else steps_open[:2])
            with (
                machine.running() as vm,
                suppress(VaultmemError),
            ):  # this machine may not have that memory yet
                step(machine, vm, self.random.choice([*self.texts] or [""]))
            if self.random.random() < 0.3:
                self.pair.sync()
                if self.pair.style in IN_PLACE:  # git syncs no more until the markers are gone
                    self.pair.settle()
        self.pair.settle()
        return self._faults()

    def _faults(self):
        for machine in self.pair.machines:
            with machine.running():
                in_force = machine.engine.store.settings.excluded_directories
            self.faults += [f"{name} is no longer excluded" for name in self.excluded - set(in_force)]
        if self.pair.style == NEWER_WINS:  # it throws edits away, and only the restrictions are put back
            return self.faults
        for machine in self.pair.machines:
            stored = b"".join(path.encode() + content for path, content in contents(machine.vault).items())
            self.faults += [
                f"{name} came back"
                for name in self.forgotten
                if self.texts[name].split()[1].encode() in stored
            ]
            self.faults += machine.problems()
            with machine.running() as vm:
                self.faults += [
                    f"{name} was lost"
                    for name, value in self.settings.items()
                    if getattr(machine.engine.store.settings, name) != value
                ]
                for name in self.texts.keys() - self.forgotten:
                    self.faults += self._faults_of(vm, name)
        return self.faults

    def _faults_of(self, vm, name):
        try:
            record = vm.read(name)
        except VaultmemError as error:
            return [f"{name} was lost: {error}"]
        is_well_sourced = name not in self.sources or record.sources[0].text == self.sources[name]
        return [f"{name} changed its meaning"] * (record.text != self.texts[name]) + [
            f"{name} has a wrong source"
        ] * (not is_well_sourced)
