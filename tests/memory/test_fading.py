"""Strength, dormancy and lapsing."""

from tests.support.helpers import contents, replace_in, talk
from vaultmem.api import VaultMemory
from vaultmem.memory import fading, lifecycle
from vaultmem.notes import ledger, memories, records


def learned(store, text, kind="fact", **more):
    return memories.add(store, text, kind, origin="learned", **more)


def sessions_on(store, clock, days, scope="global"):
    with store.change("sessions"):
        for _ in range(days):
            clock.advance(days=1)
            for number in range(2):
                talk(store, "hi", source=f"{clock()} {number}", scope=scope)


def status_of(store):
    return [memory.status for memory in memories.everything(store)]


def test_strength_falls_by_sessions_of_its_scope_and_is_never_written(engine, store, clock, vault):
    learned(store, "here", scope="project:/a")
    learned(store, "elsewhere", scope="project:/b")
    before = contents(vault / "Memory/Memories")
    sessions_on(store, clock, 10, "project:/a")
    fading.sweep(store)
    assert [VaultMemory(engine).why(name).strength for name in ("M-1", "M-2")] == [
        round(0.6 * 0.98**10, 3),
        0.6,
    ]
    assert contents(vault / "Memory/Memories") == before


def test_fading_spares_what_is_the_persons_and_can_be_undone(store, clock, vault, engine, chat):
    store.configure({"fade_per_session": 0.5, "dormant_below": 0.12})
    _, edited, woken = (learned(store, text) for text in ("Owns a kayak.", "edited", "woken"))
    memories.add(store, "asked for")
    replace_in(vault / edited.note.path, "\nedited", "\nreworded")
    engine.root.announce([""])
    sessions_on(store, clock, 3)
    fading.sweep(store)
    swept = contents(vault)
    fading.sweep(store)

    assert status_of(store) == ["dormant", "active", "dormant", "active"] and contents(vault) == swept
    assert (
        records.read(store, "M-1").remark
        == "Dormant since 2026-03-12: faded over 3 sessions without a mention."
    )
    assert VaultMemory(engine).search("kayak")[0].status == "dormant"
    assert (
        "kayak" not in chat.say("hello").section and "M-001 Owns a kayak." in chat.say("my kayak leaks").tail
    )

    chat.learn(repeated=[{"id": "M-001", "quote": "my kayak"}])
    replace_in(vault / woken.note.path, "status: dormant", "status: active")
    engine.root.announce([""])
    fading.sweep(store)
    assert status_of(store) == ["active"] * 4


def test_the_weakest_past_a_cap_goes_dormant(store):
    store.configure({"max_facts": 2})
    for text in ("oldest", "repeated", "newest"):
        learned(store, text)
    learned(store, "other scope", scope="project:/a")
    lifecycle.mention(store, memories.get(store, "M-2"), [], store.now())
    fading.sweep(store)
    assert status_of(store) == ["dormant", "active", "active", "active"]


def test_an_unkept_promise_lapses_into_the_ledger(store, clock):
    learned(store, "Will add the tests.", "promise")
    for days, status in [(29, "active"), (1, "dormant"), (9, "dormant")]:
        clock.advance(days=days)
        fading.sweep(store)
        assert status_of(store) == [status]
    assert [(entry.kind, "Will add the tests." in entry.text) for entry in ledger.everything(store)] == [
        ("handoff", True)
    ]
