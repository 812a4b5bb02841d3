"""Learning from a session a second time, without bringing back what was taken out."""

import pytest

from tests.learning.history.common import CAT, CYCLES, PEANUTS, SAID, believed, delete, edit, read_by
from tests.support.local import LocalHost, memory, observation
from vaultmem.api import VaultMemory
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories, observations
from vaultmem.operations import maintenance
from vaultmem.operations.vault import OpenVault


def test_relearning_adds_what_was_missed_and_nothing_twice(host, chat, store, learn):
    noted = [observation("Avoid peanuts.", "to peanuts", "constraint")]
    chat.say(SAID).learn(memories=[PEANUTS], observations=noted)
    reworded = memory("The user is allergic to peanuts and avoids them.", "allergic to peanuts")
    again = [observation("No peanuts.", "to peanuts", "constraint")]
    learn("again", {"memories": [PEANUTS, reworded, CAT], "observations": again})
    assert believed(store) == [PEANUTS["text"], CAT["text"]] and memories.get(store, "M-001").mentions == 1
    assert len(observations.of_session(store, "S-001")) == 1


def test_relearning_one_session_reads_no_other(host, chat, learn):
    chat.say("first").learn()
    host.chat("b").say("second").learn()
    learn("again s-2")
    assert read_by(host) == ["first", "second", "second"]


def test_a_long_session_is_relearned_piece_by_piece(host, chat, store, learn):
    for number in range(4):
        chat.say(f"{number} " + "word " * 70)
    chat.learn()
    store.configure({"piece_characters": 600})
    host.requests.clear()
    learn("again")
    assert [text[0] for text in read_by(host)] == list("0123")


def test_relearning_keeps_the_persons_wording(chat, store, learn):
    chat.say(SAID).learn(memories=[CAT])
    edit(store, "M-001", CAT["text"], "Our pet: 麻薯.")
    learn("again", {"memories": [CAT], "corrected": [{"id": "M-001", "text": "A cat.", "quote": "my cat"}]})
    assert believed(store) == ["Our pet: 麻薯."]


@pytest.mark.parametrize("status", ["dormant", "done"])
def test_relearning_keeps_a_status_that_the_person_set(chat, store, learn, status):
    chat.say(SAID).learn(memories=[CAT])
    edit(store, "M-001", "status: active", f"status: {status}")
    learn("again", {"memories": [CAT], "repeated": [{"id": "M-001", "quote": "my cat"}]})
    assert [each.status for each in memories.everything(store)] == [status]


@pytest.mark.parametrize("how", ["delete", "undo", "forget", "correct", "delete and forget"])
def test_relearning_brings_back_nothing_that_was_taken_out(host, chat, store, vm, learn, how):
    chat.say(SAID, "Noted: no groundnuts for you, being allergic.").learn(memories=[PEANUTS])
    chat.say("I was born in Dalian").learn()
    if "delete" in how:
        delete(store, "M-001")
    if "forget" in how:
        vm.forget("M-001")
    if how == "undo":
        vm.undo("M-001")
    if how == "correct":
        vm.correct("M-001", "It was only a rash.")
    host.restart()
    echoes = [
        PEANUTS,
        memory("The user has a peanut allergy.", "allergic to peanuts"),
        memory("The user cannot eat groundnuts.", "being allergic"),
    ]
    learn("again", {"memories": [*echoes, memory("The user was born in Dalian.", "born in Dalian")]})
    assert set(believed(store)) - {"It was only a rash."} == {"The user was born in Dalian."}


def test_a_deletion_does_not_hold_back_the_rest_of_its_message(chat, store, learn):
    chat.say(SAID).learn(memories=[PEANUTS])
    delete(store, "M-001")
    learn("again", {"memories": [PEANUTS, CAT, CYCLES]})
    assert believed(store) == [CAT["text"], CYCLES["text"]]


DATED = {
    "zh": ("2024 年 3 月时，用户在学大提琴。", "2024 年 3 月时，用户养了一只猫。"),
    "en": ("As of March 2024, the user played cello.", "As of March 2024, the user had a cat."),
}


@pytest.mark.parametrize("language", DATED)
@pytest.mark.parametrize("is_deleted", [False, True])
def test_memories_of_one_month_are_not_taken_for_each_other(store, imported, learn, language, is_deleted):
    imported("I play the cello and have a cat")
    cello, cat = memory(DATED[language][0], "the cello"), memory(DATED[language][1], "have a cat")
    learn("all", {"memories": [cello]})
    if is_deleted:
        delete(store, "M-001")
    learn("again", {"memories": [cello, cat]})
    assert believed(store) == [cello["text"], cat["text"]][is_deleted:]


def test_a_date_does_not_hide_a_rival_to_a_newer_memory(vm, store, imported, learn):
    vm.remember("The server is on port 6543.")
    imported("port 5432")
    learn("all", {"memories": [memory("As of 9 March 2024, the server is on port 5432.", "port 5432")]})
    assert believed(store) == ["The server is on port 6543."]


def test_history_does_not_bring_back_what_was_deleted_while_no_plugin_ran(vm, store, imported, learn):
    vm.remember(PEANUTS["text"])
    delete(store, "M-001")
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    assert believed(store) == [CAT["text"]]


def test_forgetting_leaves_no_wording_of_a_deleted_memory_behind(chat, store, vm):
    chat.say(SAID).learn(memories=[CAT])
    delete(store, "M-001")
    vm.forget("Mochi")
    assert not [f for f in store.root.state.rglob("*") if f.is_file() and b"Mochi" in f.read_bytes()]


def test_a_deleted_memory_stays_deleted_when_the_moved_vault_is_learned_again(chat, engine, vault, tmp_path):
    claim = memory("The user's cat is called Mochi.", "cat is called Mochi")
    chat.say("my cat is called Mochi").learn(memories=[claim])
    (note,) = vault.rglob("M-001*")
    note.unlink()
    maintenance.move(engine, OWNER, tmp_path / "new vault")

    with OpenVault(tmp_path / "new vault", clock=engine.clock) as moved:
        host = LocalHost(moved)
        host.chat("later").command("learn again all")
        host.chat("later").command("learn start")
        host.answers.append({"memories": [claim]})
        host.wait(minutes=1)
        assert host.requests
        assert VaultMemory(moved).status().counts["memories"] == 0
