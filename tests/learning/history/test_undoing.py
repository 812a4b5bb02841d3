"""Undoing a run over history."""

import json
import re
import shutil
from datetime import timedelta

import pytest

from tests.learning.history.common import CAT, CYCLES, PEANUTS, SAID, believed, edit
from tests.support.helpers import contents, replace_in, talk
from tests.support.local import observation
from vaultmem import InputError
from vaultmem.memory import fading
from vaultmem.memory.caller import OWNER
from vaultmem.notes import memories, observations, session_header
from vaultmem.operations import history, maintenance
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import journal


def test_undo_takes_a_whole_run_back_so_that_it_can_be_learned_anew(host, chat, store, imported, learn):
    imported(SAID, 900), imported("Mochi is now called Tofu")
    answers = (
        {"memories": [PEANUTS, CAT], "observations": [observation("No peanuts.", "to peanuts")]},
        {"corrected": [{"id": "M-002", "text": "The user's cat is Tofu.", "quote": "called Tofu"}]},
    )
    learn("all", *answers)
    host.restart()
    assert "3 memories removed" in chat.command("learn undo")
    assert not any(map(store.readable, ("memory", "ledger", "observations")))
    assert "decisions" not in store.find("S-001").properties
    learn("all", answers[0])
    assert believed(store) == [PEANUTS["text"], CAT["text"]]


def test_undo_puts_back_what_the_run_corrected(host, chat, store, learn):
    chat.say(SAID).learn(memories=[CYCLES])
    chat.say("I take the bus these days").learn()
    learn("again", {"corrected": [{"id": "M-001", "text": "The user takes the bus.", "quote": "the bus"}]})
    assert believed(store) == ["The user takes the bus."]
    chat.command("learn undo")
    assert believed(store) == [CYCLES["text"]] and not memories.get(store, "M-001").superseded_by


def test_undo_keeps_what_was_edited_or_learned_live_since(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    edit(store, "M-002", "Mochi.", "Mochi, a tabby.")
    chat.say(SAID).learn(memories=[CYCLES])
    assert "M-002" in chat.command("learn undo")
    assert believed(store) == ["The user has a cat called Mochi, a tabby.", CYCLES["text"]]


def test_an_answer_that_arrives_after_undo_is_not_kept(chat, store, imported, learn):
    imported(SAID)
    learn("all", lambda _request: chat.command("learn undo") and {"memories": [PEANUTS]})
    assert not believed(store) and "1 session" in chat.command("learn all")


NOTED = [observation("No peanuts.", "to peanuts")]


def keywords_for_each(request):
    names = re.findall(r"^M-\d+", request.text, re.MULTILINE)
    return {"memories": [{"id": name, "keywords": ["takeaway", "宫保鸡丁"]} for name in names]}


def push_past_the_bound(store, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 10)
    for number in range(100):
        store.configure({"card_lines": number})
    assert store.writer.journal.numbers()[0] > 50


def test_a_run_is_undone_after_the_journal_has_dropped_its_time(
    host, chat, store, imported, learn, monkeypatch
):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT], "observations": NOTED})
    host.answers.append(keywords_for_each)
    host.wait(minutes=6)
    assert memories.get(store, "M-001").keywords
    push_past_the_bound(store, monkeypatch)
    assert "2 memories removed" in chat.command("learn undo")
    assert not believed(store) and not store.readable("observations")


def test_forgetting_reaches_what_the_journal_retains_of_a_run(store, vm, imported, learn, monkeypatch):
    imported(SAID)
    learn("all", {"memories": [CAT]})
    push_past_the_bound(store, monkeypatch)
    assert b"Mochi" in b"".join(contents(store.writer.journal.folder).values())
    vm.forget("Mochi")
    assert b"Mochi" not in b"".join(contents(store.writer.journal.folder).values())


def test_after_forgetting_one_memory_the_rest_of_its_call_is_undone(chat, store, vm, vault, clock, learn):
    said = ("my cat is called Mochi", "ok", "I cycle to work", "ok")
    talk(store, *said, source="chat:old", time=clock() - timedelta(days=400))
    learn("all", {"memories": [CAT, CYCLES]})
    vm.forget("M-001")
    assert "1 memory removed" in chat.command("learn undo")
    assert not believed(store) and "Mochi" not in str(contents(vault))


def test_after_forgetting_an_edited_memory_of_the_same_call_still_stays(chat, store, vm, clock, learn):
    said = ("my cat is called Mochi", "ok", "I cycle to work", "ok")
    talk(store, *said, source="chat:old", time=clock() - timedelta(days=400))
    learn("all", {"memories": [CAT, CYCLES]})
    edit(store, "M-002", "cycles to work.", "cycles to work daily.")
    vm.forget("M-001")
    assert "M-002" in chat.command("learn undo")
    assert believed(store) == ["The user cycles to work daily."]


def test_a_call_that_lost_a_part_to_forgetting_is_not_undone_by_its_number(store, vm, clock, learn):
    said = ("my cat is called Mochi", "ok", "I cycle to work", "ok")
    talk(store, *said, source="chat:old", time=clock() - timedelta(days=400))
    learn("all", {"memories": [CAT, CYCLES]})
    number = vm.history("M-002")[0].number
    vm.forget("M-001")
    with pytest.raises(InputError, match="forgotten"):
        vm.undo(number)


def test_a_memory_that_has_faded_is_undone(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    store.configure({"max_facts": 1})
    fading.sweep(store)
    assert "dormant" in [each.status for each in memories.everything(store)]
    assert "2 memories removed" in chat.command("learn undo")


def test_a_memory_that_the_person_renamed_is_undone(chat, engine, store, vault, imported, learn):
    imported(SAID)
    learn("all", {"memories": [CAT]})
    (vault / store.find("M-001").path).rename(vault / "Cat.md")
    engine.root.announce([""])
    chat.command("learn undo")
    assert not (vault / "Cat.md").exists()


def test_observations_that_were_renamed_after_a_title_are_undone(chat, store, imported, learn):
    session = imported(SAID)
    learn("all", {"memories": [CAT], "observations": NOTED})
    session_header.give_title(store, session, "Pets and food", lambda _session: True)
    assert "Pets and food" in store.readable("observations")[0].path
    assert "Kept" not in chat.command("learn undo")
    assert not believed(store) and not store.readable("observations")


def test_observations_that_the_person_edited_stay_and_are_named(chat, store, vault, imported, learn):
    session = imported(SAID)
    learn("all", {"observations": NOTED})
    file = vault / observations.notes_of(store, session)[0].path
    replace_in(file, "No peanuts.", "No nuts at all.")
    assert file.stem in chat.command("learn undo")
    assert "No nuts at all." in file.read_text(encoding="utf-8")


def test_both_versions_stay_when_the_person_edited_a_correction(chat, store, learn):
    chat.say(SAID).learn(memories=[CYCLES])
    chat.say("I take the bus these days").learn()
    learn("again", {"corrected": [{"id": "M-001", "text": "The user takes the bus.", "quote": "the bus"}]})
    edit(store, "M-002", "the bus.", "the tram.")
    chat.command("learn undo")
    assert believed(store) == ["The user takes the tram."]
    assert len(store.readable("ledger")) == 1


def test_a_memory_that_was_confirmed_since_stays(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [CAT, CYCLES]})
    chat.say("I still cycle to work").learn(repeated=[{"id": "M-002", "quote": "cycle to work"}])
    assert "M-002" in chat.command("learn undo")
    assert believed(store) == [CYCLES["text"]]


def test_a_run_is_undone_after_one_of_its_calls_was(chat, store, vm, imported, learn):
    imported("I am allergic to peanuts", 900), imported("my cat is called Mochi")
    learn("all", {"memories": [PEANUTS]}, {"memories": [CAT]})
    vm.undo()
    assert believed(store) == [PEANUTS["text"]]
    assert chat.command("learn undo") == "Undone: 1 memory removed, and 0 memories put back."


def test_the_undoing_of_a_run_can_be_undone(chat, store, vm, vault, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT], "observations": NOTED})
    learned = contents(vault)
    chat.command("learn undo")
    vm.undo()
    assert contents(vault) == learned


def test_a_run_is_undone_in_the_vault_that_it_has_moved_to(engine, tmp_path, imported, learn):
    imported(SAID)
    learn("all", {"memories": [PEANUTS, CAT]})
    maintenance.move(engine, OWNER, tmp_path / "new vault")
    with OpenVault(tmp_path / "new vault", clock=engine.clock) as moved:
        assert history.undo(moved, OWNER).removed == 2
        assert not believed(moved.store)


def test_a_run_that_the_journal_has_lost_says_so(chat, store, imported, learn):
    imported(SAID)
    learn("all", {"memories": [CAT]})
    shutil.rmtree(store.writer.journal.folder)
    with pytest.raises(InputError, match="no longer has what this run wrote"):
        chat.command("learn undo")


def test_a_run_of_an_earlier_release_is_reported_and_says_how_to_undo_it(chat, store, vm):
    run = {
        "name": "5f0c",
        "plan": {"sessions": ["S-001"], "again": False},
        "done": 1,
        "starts": {"S-001": [0, 0]},
        "memories": {"M-001 1700000000": ["active", 1]},
        "ledger": [],
        "observations": {"S-001": ["o1234567890a"]},
        "changed": {},
    }
    (store.root.state / "runs.json").write_text(json.dumps({"proposed": None, "started": [run]}))
    assert vm.status().history.memories == 1
    with pytest.raises(InputError, match="vaultmem undo NUMBER"):
        chat.command("learn undo")
