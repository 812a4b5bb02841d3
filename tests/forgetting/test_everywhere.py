"""A forgotten word is left in no vault and no per-user folder, on the machine that forgot it or on another."""

import errno
import os
from contextlib import suppress

import pytest

from tests.forgetting.test_forgetting import holders
from tests.support.helpers import contents, talk
from tests.support.local import LocalHost, memory, observation
from tests.support.machines import Pair
from vaultmem import VaultmemError
from vaultmem.api import VaultMemory
from vaultmem.learning.model import Reply
from vaultmem.maintenance import undo_log
from vaultmem.memory import first_wordings
from vaultmem.notes import forgotten, memories, times
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import files

WORD = "sarcoidosis"
SAID = f"My diagnosis is {WORD}"


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


def plant(machine):
    """Let the word spread to every type of note and every per-user file that can hold text."""
    with machine.running() as vm:
        engine = machine.engine
        host = LocalHost(engine)
        chat = host.chat().say(SAID, f"Sorry about the {WORD}.").say("thank you").say("that is all")
        chat.learn(
            memories=[
                memory(f"The user has {WORD}.", SAID),
                memory(f"The user is cured of {WORD}.", "words that nobody said"),
            ],
            observations=[observation(f"Diagnosed with {WORD}.", SAID)],
        )
        host.answers.append({"portrait": [{"kind": "who", "text": f"Lives with {WORD}.", "quote": SAID}]})
        chat.command("portrait recompute")
        chat.compact(f"They spoke of {WORD}.")
        vm.remember("Sees a lung doctor.", keywords=[WORD])
        vm.remember("Keeps bees.")
        vm.ledger_add(f"Booked a scan for {WORD}")
        deleted = vm.remember(f"Reads about {WORD} at night.")
        first_wordings.note(engine.store, memories.everything(engine.store))
        (machine.vault / deleted.path).unlink()
        engine.root.announce([""])
        host.answers.append(Reply(ending="error", error=f"bad request near {WORD}"))
        with pytest.raises(VaultmemError, match=WORD):
            chat.say("and so on").command("learn")
        log_file = engine.log_file("web")
        log_file.parent.mkdir(exist_ok=True)
        log_file.write_text(SAID, encoding="utf-8")
        assert vm.search(WORD) and WORD in str(vm.status())
    places = " ".join([*holders(machine.vault, WORD), *holders(machine.home, WORD)])
    for place in ("Sessions/", "Memories/", "Ledger/", "Observations/", "Archive/", "Portrait"):
        assert place in places
    for place in ("journal/", "index-", "catalog-", "dropped.json", "calls.json", "traces.json", "logs/"):
        assert place in places


@pytest.mark.parametrize("forgets", ["a", "b"])
@pytest.mark.parametrize("learns", ["a", "b"])
def test_a_word_forgotten_on_either_machine_is_left_nowhere(pair, tmp_path, learns, forgets):
    plant(getattr(pair, learns))
    pair.sync()
    for machine in pair.machines:
        with machine.running() as vm:
            assert vm.search(WORD)
    with getattr(pair, forgets).running() as vm:
        vm.forget(WORD)
    pair.sync()
    for machine in pair.machines:
        with machine.running() as vm:
            assert WORD not in str(vm.status())
            assert vm.search("bees") and not vm.search(WORD)
    assert holders(tmp_path, WORD) == []


def test_a_conflict_copy_from_before_the_forgetting_leaves_nothing_in_the_journal(pair, tmp_path):
    with pair.b.running():
        talk(pair.b.engine.store, "hello", SAID)
    pair.sync()
    with pair.a.running() as vm:
        vm.forget(WORD)
    with pair.b.running():
        talk(pair.b.engine.store, "more, said offline")
    pair.settle()
    assert holders(tmp_path, WORD) == [] and holders(pair.a.vault, "said offline")


@pytest.mark.parametrize("door", ["undo", "history", "dropped"])
def test_no_door_gives_back_what_another_machine_has_forgotten(pair, tmp_path, door):
    plant(pair.b)
    with pair.b.running() as vm:
        vm.remember(f"Asked a friend about {WORD}.")
        vm.undo()
    pair.sync()
    with pair.a.running() as vm:
        vm.forget(WORD)
    pair.sync()
    with pair.b.running() as vm, suppress(VaultmemError):
        assert WORD not in str(getattr(vm, door)())
    assert holders(tmp_path, WORD) == []


BEES = "I keep bees"


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("learn", {"memories": [memory(f"Has {WORD}.", SAID)]}),
        ("learn", {"memories": [memory("Keeps bees.", BEES, keywords=[WORD])]}),
        ("learn", {"observations": [observation(f"Keeps bees despite {WORD}.", BEES)]}),
        ("learn", Reply(ending="error", error=f"bad request near {WORD}")),
        ("portrait recompute", {"portrait": [{"kind": "who", "text": f"Has {WORD}.", "quote": BEES}]}),
    ],
    ids=["dropped claim", "keywords", "observation", "error", "portrait"],
)
def test_a_word_forgotten_while_the_model_answers_is_left_nowhere(vm, host, chat, tmp_path, command, answer):
    def forget_and_answer(_request):
        with OpenVault(host.engine.path, clock=host.clock) as other:
            VaultMemory(other).forget(WORD)
        return answer

    chat.say(SAID).say(BEES).say("and hens").say("that is all")
    host.answers.append(forget_and_answer)
    chat.command(command)
    assert holders(tmp_path, WORD) == []
    assert BEES in host.requests[1].text and WORD not in host.requests[1].text


def test_a_forgetting_under_a_clock_that_was_ahead_leaves_new_messages_whole(vm, store, host, clock):
    before = clock()
    clock.advance(days=365)
    vm.forget("Martin")
    clock.advance(days=-364)
    host.chat().say("I met another Martin today")
    assert vm.search("Martin")
    assert "Martin" not in forgotten.scrub(store, "An old chat about Martin", before)


def test_a_forgetting_is_followed_once(pair):
    with pair.a.running() as vm:
        vm.forget(WORD)
    pair.sync()
    with pair.b.running() as vm:
        vm.remember("Keeps bees.")
    with pair.b.running() as vm:
        vm.status()
        undo_log.undo(pair.b.engine.store)
        assert not vm.search("bees")


def test_forgetting_here_leaves_unrelated_changes_to_be_undone(vm, store):
    bees = vm.remember("Keeps bees.")
    vm.remember(SAID)
    vm.forget(WORD)
    vm.remember("Keeps hens.")
    undo_log.undo(store, bees.id)
    assert not vm.search("bees")


def fill_disk(monkeypatch, is_full_for):
    write_new = files.write_new

    def write_unless_full(file, *arguments, **options):
        if is_full_for(file):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_new(file, *arguments, **options)

    monkeypatch.setattr(files, "write_new", write_unless_full)


def test_on_a_full_disk_nothing_is_changed_and_nothing_is_said_to_be(vm, store, run, vault, monkeypatch):
    vm.forget("something else")
    record = vm.remember(SAID)
    before = contents(vault), contents(store.writer.journal.folder)
    fill_disk(monkeypatch, lambda file: vault.name in file.parts)
    result = run("forget", WORD, "--yes", status=2)
    assert result.stdout.startswith(f"To be deleted:\n  {record.path}") and "Forgotten" not in result.stdout
    assert "nothing was changed" in result.stderr
    assert (contents(vault), contents(store.writer.journal.folder)) == before
    assert forgotten.scrub(store, SAID, times.UNKNOWN) == SAID


def test_a_disk_that_fills_after_the_notes_are_changed_does_not_stop_it(
    vm, store, run, tmp_path, monkeypatch
):
    file = store.root.path / vm.remember(SAID).path
    fill_disk(monkeypatch, lambda _file: not file.exists() and not store.writer.journal.interrupted)
    assert "Forgotten.\n" in run("forget", WORD, "--yes").stdout
    assert holders(tmp_path, WORD) == []


def test_a_move_after_a_forgetting_is_not_taken_for_another_machines(vm, store, run, vault, tmp_path):
    vm.forget(WORD)
    deleted = vm.remember("Keeps bees.")
    first_wordings.note(store, memories.everything(store))
    (vault / deleted.path).unlink()
    (new_vault := tmp_path / "new").mkdir()
    run("move", new_vault)
    with OpenVault(new_vault) as moved:
        moved.store.merge_conflicts()
        assert first_wordings.read(moved.store)[deleted.id].text == "Keeps bees."
