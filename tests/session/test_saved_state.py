"""A session is its notes and its saved state, so any process can serve its next step."""

import multiprocessing
import os
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.support.helpers import Clock
from vaultmem.api import VaultMemory
from vaultmem.notes.messages import Message
from vaultmem.operations.vault import OpenVault
from vaultmem.session import operations, state
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Checkpoint, Compacted, LogPage, Said, Session, Switched, TurnEnded
from vaultmem.session.step import Action, HeldSection, Step

SESSION = Session("today", "/code/app")


def serve(conversation, log, step):
    operations.record(conversation, lambda start: LogPage(log[start:], len(log)))
    prepared = operations.prepare(conversation, step)
    return prepared.section, prepared.tail


def serve_from_scratch(path, now, log, step):
    with OpenVault(path, clock=lambda: now) as vault:
        return *serve(Conversation(vault, "agent", SESSION), log, step), os.getpid()


class Story:
    """Two days of one session, with each kind of thing that a step depends on."""

    def __init__(self, vault, take_step):
        self.vault, self.take_step = vault, take_step
        self.log, self.prompts, self.compactions = [], [], 0

    def add(self, role, text):
        key = f"key{len(self.log)}"
        self.log.append(Said(len(self.log), key, (Message(role, text, self.vault.clock(), key),)))

    def step(self, **news):
        self.prompts.append(self.take_step(self.log, Step(**news, compactions=self.compactions)))

    def turn(self, said, reply="ok"):
        self.step(opens_turn=True, said=said)
        self.add("user", said)
        self.add("assistant", reply)
        self.log.append(TurnEnded())

    def compact(self):
        positions = tuple(event.position for event in self.log if isinstance(event, Said))
        self.log.append(Compacted("first", "They talked.", positions, self.vault.clock()))
        self.log.append(Checkpoint(len(self.log), "summary", "They talked."))
        self.compactions += 1

    def play(self):
        vm = VaultMemory(self.vault)
        self.turn("my kayak leaks", "Patch it before you take the tent along.")
        vm.correct("M-001", "Sold the kayak.")
        self.turn("and then?")
        self.step(actions=(Action("error: migration 0042 is locked", is_result=True, failed=True),))
        self.vault.clock.advance(days=1)
        self.turn("how did we rotate the signing certificate on staging")
        self.compact()
        self.turn("where is the tent")
        self.turn("the tent again")
        return self.prompts


def test_a_new_process_for_each_step_gives_the_same_prompts_as_one_engine(engine, host, vm, vault, tmp_path):
    engine.store.configure({"prompt_tokens": 0, "catalogue_lines": 0})
    for text in ("Owns a kayak.", "The tent is in the attic.", "A locked migration needs `make unlock`."):
        vm.remember(text)
    vm.remember(f"Dentist on {engine.clock().date().replace(day=28)}.", kind="event")
    host.chat("before").say("rotate the signing certificate on staging", "Done with certbot.")
    copy = shutil.copytree(vault, tmp_path / "copy")

    conversation = Conversation(engine, "agent", SESSION)
    long_lived = Story(engine, lambda log, step: serve(conversation, log, step)).play()

    processes = set()
    spawning = multiprocessing.get_context("spawn")
    with (
        OpenVault(copy, clock=Clock()) as other,
        ProcessPoolExecutor(1, spawning, max_tasks_per_child=1) as pool,
    ):

        def in_new_process(log, step):
            section, tail, process = pool.submit(serve_from_scratch, copy, other.clock(), log, step).result()
            processes.add(process)
            other.root.announce([""])
            return section, tail

        short_lived = Story(other, in_new_process).play()

    assert short_lived == long_lived
    assert len(processes) == len(long_lived)
    sections, tails = zip(*long_lived, strict=True)
    assert [bool(section) for section in sections] == [True, False, False, False, True, False]
    assert "Owns a kayak" in tails[0]
    assert "M-001 has been superseded" in tails[1] and "attic" in tails[1]
    assert "make unlock" in tails[2]
    assert "certbot" in tails[3]
    assert "C001" in sections[4] and "attic" in tails[4]
    assert tails[5] == ""


def test_a_session_that_is_off_the_record_is_so_for_another_process(engine):
    log = [Switched(is_on=False)]
    operations.record(Conversation(engine, "agent", SESSION), lambda start: LogPage(log[start:], 1))
    assert Conversation(engine, "agent", SESSION).caller.write_refusal


def test_a_session_with_guests_gets_nothing_from_another_process(engine, vm):
    vm.remember("Takes sertraline.")
    Conversation(engine, "agent", SESSION).note_guests()
    prepared = operations.prepare(
        Conversation(engine, "agent", SESSION), Step(opens_turn=True, said="sertraline")
    )
    assert (prepared.section, prepared.tail) == ("", "")


def test_the_saved_state_holds_no_text(chat, vm, engine):
    vm.remember("Has hypertension.", keywords=["hypertension"])
    chat.say("my hypertension is worse").compact("They have hypertension.").say("hypertension again")
    saved = [path.read_bytes() for path in (engine.root.state / "sessions").iterdir()]
    assert b"M-001" in b"".join(saved)
    assert b"hypertension" not in b"".join(saved)


def test_a_section_that_the_host_dropped_is_written_again(engine, vm):
    vm.remember("Owns a kayak.")
    conversation = Conversation(engine, "agent", SESSION)
    first = operations.prepare(conversation, Step(opens_turn=True, held=HeldSection()))
    step = Step(compactions=1, held=HeldSection(first.section, first.section_key))
    operations.prepare(conversation, step)
    assert "Owns a kayak." in operations.prepare(conversation, step).section


def test_a_session_goes_on_while_its_state_cannot_be_saved(chat, vm, engine):
    (engine.root.state / "sessions").write_text("a file where the folder should be")
    vm.remember("Owns a kayak.")
    assert "Owns a kayak." in chat.say("hello").section
    vm.correct("M-001", "Sold it.")
    assert "M-001 has been superseded" in chat.say("so").tail
    assert chat.say("well").tail == ""


@pytest.mark.parametrize("is_idle", [False, True])
def test_an_idle_session_keeps_only_what_stops_it_being_recorded_again(
    host, chat, vm, engine, vault, monkeypatch, is_idle
):
    monkeypatch.setattr(state, "SMALL_BYTES", 0)
    vm.remember("Owns a kayak.")
    chat.say("heron")
    (vault / engine.store.find("S-001").path).unlink()
    engine.root.announce([""])
    [file] = (engine.root.state / "sessions").glob("*.json")
    if is_idle:
        os.utime(file, (0, 0))

    state.shrink_idle(engine.root)
    assert (b"M-001" in file.read_bytes()) != is_idle
    host.restart()
    chat.say("egret")
    assert not vm.search("heron")
