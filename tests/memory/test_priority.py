"""What matters most gets the room in the section, however old it is."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import talk
from vaultmem.memory import fading, priority
from vaultmem.notes import memories
from vaultmem.text import estimate_tokens


def learned(store, text, importance, kind="fact"):
    return memories.add(store, text, kind, origin="learned", extra={"importance": importance})


def room_for(store, *shown):
    tokens = sum(estimate_tokens(memory.line) for memory in shown)
    store.configure({"prompt_tokens": tokens, "catalogue_lines": 0})


def work_for(store, clock, days):
    with store.change("sessions"):
        for _ in range(days):
            clock.advance(days=1)
            talk(store, "hi", source=str(clock()))


def test_an_old_core_memory_comes_before_all_that_is_new(store, clock, vm):
    core = learned(store, "Has a slipped disc.", "core")
    clock.advance(days=400)
    learned(store, "Made a stew.", "passing", "event")
    learned(store, "Likes jazz.", "useful")
    room_for(store, core)
    assert list(vm.context("").section) == [core.id]


def test_an_old_useful_memory_comes_before_a_newer_passing_one(store, clock, vm):
    useful = learned(store, "Likes jazz.", "useful")
    clock.advance(days=300)
    learned(store, "Ate a pie.", "passing")
    clock.advance(days=30)
    room_for(store, useful)
    assert list(vm.context("").section) == [useful.id]


def test_the_last_fortnight_has_a_place_among_many_useful_memories(store, clock, vm):
    useful = [learned(store, f"Locker {number} is taken.", "useful") for number in range(20)]
    clock.advance(days=100)
    recent = learned(store, "Made a stew.", "passing", "event")
    clock.advance(days=13)
    room_for(store, *useful[:10])
    assert recent.id in vm.context("").section

    clock.advance(days=2)
    assert recent.id not in vm.context("").section


def test_a_rule_that_is_never_repeated_stays_while_there_is_room(store, clock, vm):
    rule = learned(store, "Never edit migrations by hand.", "useful", "preference")
    work_for(store, clock, 120)
    fading.sweep(store)
    assert rule.id in vm.context("").section


def test_what_faded_only_by_age_wakes(store, clock):
    store.configure({"dormant_below": 0.5})
    memory = learned(store, "Owns a kayak.", "useful")
    work_for(store, clock, 12)
    fading.sweep(store)
    assert memories.get(store, memory.id).status == "dormant"

    store.configure({"dormant_below": 0})
    fading.sweep(store)
    assert memories.get(store, memory.id).status == "active"


def test_a_core_memory_never_fades_whatever_the_settings(store, clock):
    store.configure({"dormant_below": 0.9, "max_facts": 0})
    core = learned(store, "Is called Lin.", "core")
    work_for(store, clock, 3)
    fading.sweep(store)
    assert memories.get(store, core.id).status == "active"


def test_a_memory_is_left_out_only_if_it_does_not_fit(store, clock):
    for number in range(24):
        importance = memories.IMPORTANCES[number % 3]
        learned(store, "word " * number + "end", importance, memories.KINDS[number % 4])
        clock.advance(days=2)

    @settings(max_examples=30)
    @given(st.integers(0, 700))
    def check(tokens):
        chosen = priority.select(store, memories.everything(store), tokens).chosen
        left_out = [memory for memory in memories.everything(store) if memory not in chosen]
        used = sum(estimate_tokens(memory.line) for memory in chosen)
        assert all(used + estimate_tokens(memory.line) > tokens for memory in left_out)
        assert not any(memory.is_core for memory in left_out)

    check()
