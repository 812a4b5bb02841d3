"""Work that two machines could both do, and work whose machine is gone."""

import pytest

from tests.support.helpers import contents, replace_in, write
from tests.support.local import LocalHost
from tests.support.machines import CONFLICT_NAMES, IN_PLACE, Pair
from vaultmem.companion import portrait
from vaultmem.memory.caller import MODEL
from vaultmem.notes import ledger, memories

NOTE = "Memory/Memories/Tea.md"


@pytest.fixture
def pair(tmp_path):
    made = Pair(tmp_path)
    with made.a.running() as vm:
        vm.remember("Keeps bees.", keywords=["honey"])
    made.sync()
    return made


def keep_up(*machines):
    for machine in machines:
        with machine.running():
            LocalHost(machine.engine).learner.run_upkeep()


def seen_on(machine):
    """The text and status of each memory but the first, and the kinds of the ledger's entries."""
    with machine.running():
        store = machine.engine.store
        found = [(each.text, each.status) for each in memories.everything(store)[1:]]
        return found, [entry.kind for entry in ledger.everything(store)]


def promise(pair):
    with pair.a.running() as vm:
        vm.remember("Will add the tests.", "promise", keywords=["tests"])
    pair.sync()


def chat_on(machine, name):
    with machine.running():
        host = LocalHost(machine.engine)
        host.chat(name).say(f"said in {name}")


def requests_on(machine):
    with machine.running():
        host = LocalHost(machine.engine)
        host.wait(minutes=10)
        return " ".join(request.text for request in host.requests)


@pytest.mark.parametrize("style", [*CONFLICT_NAMES, *IN_PLACE])
def test_a_note_that_both_adopt_is_one_memory(pair, style):
    pair.style = style
    write(pair.b.vault, NOTE, "Likes oolong.\n")
    pair.sync()
    keep_up(pair.a, pair.b)
    pair.sync()
    with pair.a.running():
        pair.a.engine.store.merge_conflicts()
    pair.settle()
    for machine in pair.machines:
        assert seen_on(machine) == ([("Likes oolong.", "active")], [])
        assert machine.problems() == []


def test_two_notes_that_were_adopted_under_one_name_in_turn_stay_two(pair):
    write(pair.a.vault, NOTE, "Likes oolong.\n")
    keep_up(pair.a)
    (pair.a.vault / NOTE).rename(pair.a.vault / "Memory/Memories/Oolong.md")
    pair.sync()
    write(pair.b.vault, NOTE, "Takes no milk.\n")
    keep_up(pair.b)
    pair.settle()
    assert seen_on(pair.a)[0] == [("Likes oolong.", "active"), ("Takes no milk.", "active")]


@pytest.mark.parametrize("days", [31, 400])
def test_a_promise_that_lapses_on_both_has_one_ledger_entry(pair, days):
    promise(pair)
    pair.clock.advance(days=days)
    keep_up(pair.a, pair.b)
    pair.settle()
    for machine in pair.machines:
        assert seen_on(machine) == ([("Will add the tests.", "dormant")], ["handoff"])
        assert machine.problems() == []


def test_of_two_entries_for_one_lapse_the_one_that_was_followed_up_stays(pair):
    promise(pair)
    pair.clock.advance(days=31)
    keep_up(pair.a, pair.b)
    with pair.b.running():
        (entry,) = ledger.everything(pair.b.engine.store)
        later = ledger.write(pair.b.engine.store, "Done.", "handoff", {"resolution": "added"}, follows=entry)
    pair.settle()
    with pair.a.running():
        assert [each.id for each in ledger.everything(pair.a.engine.store)] == [entry.id, later.id]


def test_an_edit_of_the_portrait_that_both_log_is_one_change(pair):
    with pair.a.running():
        portrait.write(pair.a.engine.store, "who", "A teacher.", MODEL)
    replace_in(pair.a.vault / "Memory/Portrait.md", "A teacher.", "A sailor.")
    pair.sync()
    keep_up(pair.a, pair.b)
    pair.settle()
    with pair.b.running():
        assert [each.after for each in portrait.changes(pair.b.engine.store)] == ["A teacher.", "A sailor."]


def test_a_machine_writes_nothing_to_the_memories_of_one_that_is_in_use(pair):
    promise(pair)
    pair.clock.advance(days=31)
    chat_on(pair.a, "recent")
    pair.sync()
    before = contents(pair.b.vault)
    keep_up(pair.b)
    assert contents(pair.b.vault) == before


def test_a_retired_machines_promise_lapses_on_the_other(pair):
    chat_on(pair.a, "last")
    promise(pair)
    pair.clock.advance(days=31)
    keep_up(pair.b)
    assert seen_on(pair.b) == ([("Will add the tests.", "dormant")], ["handoff"])


def test_keywords_are_left_to_a_memorys_machine_until_it_falls_silent(pair):
    with pair.a.running() as vm:
        vm.remember("Owns a kayak.")
    pair.sync()
    assert "kayak" not in requests_on(pair.b)
    pair.clock.advance(days=15)
    assert "kayak" in requests_on(pair.b)


def test_a_session_is_not_taken_over_after_a_holiday(pair):
    chat_on(pair.a, "the last chat")
    pair.sync()
    pair.clock.advance(days=60)
    chat_on(pair.b, "back")
    assert "the last chat" not in requests_on(pair.b)


def test_a_retired_machines_session_is_learned_from_on_one_that_stays_in_use(pair):
    chat_on(pair.a, "the last chat")
    pair.sync()
    for name in ("one day", "another day"):
        pair.clock.advance(days=15)
        chat_on(pair.b, name)
    assert "the last chat" in requests_on(pair.b)
