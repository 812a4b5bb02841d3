"""Two machines that work offline, and a file sync."""

import os
import shutil
from contextlib import contextmanager

import pytest

from tests.support.helpers import contents, replace_in
from tests.support.local import LocalHost, memory, observation
from tests.support.machines import CONFLICT_NAMES, History, Pair
from vaultmem import NotFoundError
from vaultmem.maintenance import doctor
from vaultmem.notes import memories
from vaultmem.storage.links import wikilink

ALLERGY = "I am allergic to peanuts."


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


def shared_memory(pair):
    with pair.a.running() as vm:
        record = vm.remember(ALLERGY)
    pair.sync()
    return record


@pytest.mark.parametrize("seed", range(12))
def test_no_history_loses_or_confuses_a_record(tmp_path, seed):
    assert History(tmp_path, seed).run(16) == []


def test_the_first_machine_numbers_as_ever_and_the_second_has_its_own_block(pair):
    names = []
    for machine in (pair.b, pair.a, pair.b):
        with machine.running() as vm:
            names.append(int(vm.remember(f"Fact {len(names)}.").id[2:]))
    assert names[1] == 1 and names[0] > 100_000 and names[2] == names[0] + 1


def test_repeating_on_both_writes_different_files_and_counts_both(pair):
    shared_memory(pair)
    for machine in pair.machines:
        with machine.running() as vm:
            vm.remember(ALLERGY)
    pair.sync()
    assert not [path for path in contents(pair.a.vault) if "conflict" in path]
    with pair.a.running():
        assert [(m.mentions, m.status) for m in memories.everything(pair.a.engine.store)] == [(3, "active")]


@pytest.mark.parametrize("style", [*CONFLICT_NAMES, "git"])
def test_a_conflict_is_merged_by_the_next_write(tmp_path, style):
    record = shared_memory(pair := Pair(tmp_path, style))
    with pair.a.running() as vm:
        vm.remember(ALLERGY, keywords=["satay"])
    with pair.b.running() as vm:
        vm.remember(ALLERGY, keywords=["外卖"])
        vm.pin(record.id)
    pair.sync()
    with pair.b.running() as vm:
        vm.remember("Anything else.")
        merged = vm.read(record.id)
    assert merged.pinned and set(merged.keywords) == {"satay", "外卖"} and pair.b.problems() == []


def test_of_two_wordings_the_newer_is_used_and_the_person_is_told(pair):
    record = shared_memory(pair)
    replace_in(pair.a.vault / record.path, "to peanuts.", "to all nuts.")
    replace_in(pair.b.vault / record.path, "to peanuts.", "to raw peanuts.")
    pair.sync()
    os.utime(pair.a.vault / record.path, (0, 0))
    with pair.a.running():
        host = LocalHost(pair.a.engine)
        section = host.chat().say("hi").section
    assert "raw peanuts" in section and "all nuts" not in section and "worded differently" in host.notices[0]
    assert b"all nuts" in contents(pair.a.vault)["Memory/Other wording of M-001.md"]


def test_both_sides_settings_survive(pair):
    with pair.a.running():
        pair.a.engine.store.configure(
            {"bound_directories": ["/den"], "max_facts": 70, "excluded_directories": ["/x"]}
        )
    pair.sync()
    with pair.a.running():
        pair.a.engine.store.configure({"bound_directories": ["/den", "/a"], "max_facts": 90})
    with pair.b.running():
        pair.b.engine.store.configure({"bound_directories": ["/den", "/b"], "excluded_directories": None})
    pair.settle()
    with pair.b.running():
        settings = pair.b.engine.store.settings
    assert (set(settings.bound_directories), settings.max_facts, settings.excluded_directories) == (
        {"/den", "/a", "/b"},
        90,
        (),
    )


def test_forgetting_wins_over_an_edit_made_elsewhere(pair):
    record = shared_memory(pair)
    with pair.a.running() as vm:
        vm.forget(record.id)
    with pair.b.running() as vm:
        vm.correct(record.id, "Can eat anything.")
    pair.sync()
    with pair.a.running() as vm, pytest.raises(NotFoundError, match="forgotten"):
        vm.read(record.id)
    pair.settle()
    assert "peanuts" not in str(contents(pair.a.vault)) + str(contents(pair.b.home))


@pytest.mark.parametrize("style", ["Syncthing", "git"])
def test_of_two_corrections_of_one_memory_the_later_stands(tmp_path, style):
    pair = Pair(tmp_path, style)
    record = shared_memory(pair)
    for machine, text in ((pair.b, "I am allergic to walnuts."), (pair.a, "I am allergic to cashews.")):
        with machine.running() as vm:
            vm.correct(record.id, text)
    pair.settle()
    for machine in (pair.a, pair.b):
        with machine.running():
            believed = [each.text for each in memories.everything(machine.engine.store) if each.is_believed]
        assert believed == ["I am allergic to cashews."]


def test_a_session_is_learned_from_only_where_it_was_recorded(pair):
    with pair.a.running():
        LocalHost(pair.a.engine).chat().say("hello")
    pair.sync()
    with pair.b.running():
        (host := LocalHost(pair.b.engine)).wait(hours=1)
    assert not host.requests


def test_make_a_copy_leaves_the_memory_standing(chat, vm, vault, engine):
    file = vault / vm.remember(ALLERGY).path
    chat.say("hi")
    shutil.copy(file, file.with_stem(f"{file.stem} 1"))
    engine.root.announce([""])
    assert "no longer" not in chat.say("hi").tail and vm.read("M-001").text == vm.read("M-002").text


def collide(pair):
    """As two machines of the first release would: both take the first block."""
    for machine, subject in zip(pair.machines, ("the invoice exporter", "the garden pond"), strict=True):
        counters = machine.vault / "Memory/Counters.md"
        counters.write_bytes(b"---\nvaultmem: counters\n---\n")
        with machine.running():
            chat = LocalHost(machine.engine).chat(subject).say("hi").say(f"look at {subject}")
            chat.learn(
                memories=[memory(f"Cares about {subject}.", subject)],
                observations=[observation(f"On {subject}.", subject)],
            )
            chat.compact(f"About {subject}.")
    pair.sync()


def test_memories_that_share_an_id_stay_in_the_prompt_and_the_person_is_told(pair):
    collide(pair)
    with pair.a.running():
        section = (host := LocalHost(pair.a.engine)).chat("new").hear("hi").section
    assert (
        "Cares about the garden" in section
        and "Cares about the invoice" in section
        and "doctor --fix" in host.notices[0]
    )


@pytest.mark.parametrize("style", CONFLICT_NAMES)
def test_a_collision_is_repaired_by_what_the_notes_hold(tmp_path, style):
    collide(pair := Pair(tmp_path, style))
    with pair.a.running() as vm:
        doctor.fix(pair.a.engine.store, pair.a.engine.index)
        for word in ("invoice", "garden"):
            for hit in (*vm.search(word, type="memory"), *vm.search(word, type="observation")):
                assert word in vm.read(hit.id).sources[0].text
            (card,) = vm.search(word, type="card")
            assert word in vm.original(card.id)[2].text
            (batch,) = (batch for batch in vm.batches() if card.id in batch.cards)
            assert word in vm.read(batch.session).text and vm.read(card.id).sources[0].id.startswith(
                batch.session
            )
    assert pair.a.problems() == []


@pytest.mark.parametrize("newer", ["a", "b"])
def test_a_memory_that_one_machine_made_private_is_private_after_the_merge(pair, newer):
    record = shared_memory(pair)
    replace_in(pair.a.vault / record.path, "scope: global", "scope: companion")
    replace_in(pair.b.vault / record.path, "kind: fact", "kind: preference")
    with merged_with_newer(pair, record, newer) as vm:
        assert vm.read(record.id).scope == "companion"


@pytest.mark.parametrize("newer", ["a", "b"])
def test_a_pin_that_was_unticked_on_one_machine_stays_off_after_the_merge(pair, newer):
    record = shared_memory(pair)
    with pair.a.running() as vm:
        vm.pin(record.id)
    pair.sync()
    replace_in(pair.a.vault / record.path, "pinned: true", "pinned: false")
    replace_in(pair.b.vault / record.path, "kind: fact", "kind: preference")
    with merged_with_newer(pair, record, newer) as vm:
        assert not vm.read(record.id).pinned


@contextmanager
def merged_with_newer(pair, record, newer):
    """Sync a note that both machines have changed, and merge it with one machine's version as the newer."""
    pair.sync()
    version_of_a = pair.a.vault / record.path
    (version_of_b,) = pair.a.vault.rglob("*sync-conflict*")
    os.utime(version_of_b if newer == "a" else version_of_a, (0, 0))
    with pair.a.running() as vm:
        vm.remember("Anything else.")
        yield vm


def test_a_link_that_could_mean_either_twin_is_listed_and_not_guessed(pair, caplog):
    collide(pair)
    with pair.a.running():
        store = pair.a.engine.store
        (session,) = pair.a.vault.rglob("S-001 hi.md")
        link = wikilink(session.relative_to(pair.a.vault).as_posix(), "m3")
        path = memories.add(store, "Looked at the garden pond.", sources=[link]).note.path
        doctor.fix(store, pair.a.engine.index)
        assert not store.catalog.doubled() and store.catalog.at(path).items("sources") == [link]
        (renumbered,) = {note.id for note in store.catalog.of_type("session")} - {"S-001"}
    assert caplog.messages == [f"Links in {path} could mean S-001 or {renumbered}. Check them in Obsidian."]
