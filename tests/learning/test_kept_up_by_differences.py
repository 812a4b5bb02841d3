"""The due work and the lists that a running process keeps by differences equal those made from scratch."""

import random
from contextlib import suppress

import pytest

from tests.support.local import memory, observation
from vaultmem.errors import VaultmemError
from vaultmem.learning import pieces
from vaultmem.learning.tidying import reviews
from vaultmem.memory import fading, session_headers, subjects
from vaultmem.memory.caller import OWNER
from vaultmem.memory.endings import Endings
from vaultmem.notes import memories, page_upkeep, session_header, transcripts
from vaultmem.notes.groups import Groups
from vaultmem.operations import browsing, last_changes
from vaultmem.operations.vault import OpenVault

THINGS = ["red kayak", "old violin", "postgres replica", "night ferry"]
ACTIONS = [*["learn"] * 3, "say", *["correct"] * 3, "close", "edit", "delete", "undo", "wait", "upkeep"]


def sentence(chance):
    return "We use the {} with the {}.".format(*chance.sample(THINGS, 2))


def learn(chance, host):
    said = sentence(chance)
    kind = chance.choice(["fact", "fact", "promise", "open"])
    host.chat(str(chance.randrange(5))).say(said, said).learn(
        memories=[memory(f"{said} {chance.randrange(99)}", said, kind, about=[chance.choice(THINGS)])],
        observations=[observation(sentence(chance), said, chance.choice(["decision", "unfinished"]))],
        session={"summary": sentence(chance)},
    )


def change_at_random(chance, host, vm):
    store = host.engine.store
    found = memories.everything(store)
    action = chance.choice(ACTIONS) if found else "learn"
    chosen = chance.choice(found) if found else None
    host.clock.advance(minutes=1)
    if action == "learn":
        learn(chance, host)
    elif action == "say":
        host.chat(str(chance.randrange(5))).say(sentence(chance))
    elif action == "correct":
        vm.correct(chosen.id, chance.choice([sentence(chance), "Nothing of the kind."]))
    elif action == "close":
        vm.finish(chosen.id)
    elif action == "undo":
        vm.undo()
    elif action == "wait":
        host.clock.advance(days=chance.choice([2, 20]))
    elif action == "upkeep":
        host.learner.run_upkeep()
    else:
        file = store.root.path / chosen.note.path
        if action == "edit":
            file.write_bytes(file.read_bytes().replace(chosen.text.encode(), sentence(chance).encode()))
        else:
            file.unlink()
        store.root.announce([chosen.note.path])


def described(found):
    return [(subject.names, [memory.id for memory in subject.memories]) for subject in found]


def worked_out(vault):
    store = vault.store
    return {
        "headers": [session.id for session in session_headers.outdated(store)],
        "pages": page_upkeep.is_due(store, Endings(store)),
        "fading": [(change.step, change.memory.id) for change in fading.due(store)],
        "unread": [session.id for session in pieces.not_wholly_read(store)],
        "reviews": [(review.name, [memory.id for memory in review.new]) for review in reviews.due(store)],
        "subjects": described(subjects.in_scopes(store, OWNER.sees)),
        "newest": browsing.browse(vault, OWNER, browsing.Selection(), 2),
        "lately": browsing.learned_lately(vault, OWNER, 3, companion=False),
    }


def test_random_changes_leave_the_same_work_due_as_a_new_process_finds(host, vm, engine, vault, clock):
    chance = random.Random(29)
    store = engine.store
    store.configure({"max_facts": 2, "promise_days": 1})
    seen = []
    for _ in range(40):
        with suppress(VaultmemError):  # as when undo meets an edit
            change_at_random(chance, host, vm)
        kept = worked_out(engine)
        with OpenVault(vault, clock=clock) as fresh:
            assert kept == worked_out(fresh)
        endings = Endings(store)
        wrong = [
            each.id for each in transcripts.sessions(store) if session_header.outdated(store, each, endings)
        ]
        assert kept["headers"] == wrong
        assert kept["subjects"] == described(subjects.of(store, memories.everything(store)))
        assert kept["lately"] == browsing.learned_lately(engine, OWNER, 1000, companion=False)[:3]
        seen.append(kept)
    assert [name for name in seen[0] if not any(each[name] for each in seen)] == []


def digits(item):
    return str(item[0])


def test_groups_follow_any_change_of_a_list_and_of_its_order():
    chance = random.Random(29)
    kept = Groups()
    items = []
    for _ in range(300):
        items = [item for item in items if chance.random() < 0.95]
        for _ in range(chance.randrange(3)):
            items.insert(chance.randint(0, len(items)), [chance.randrange(100)])
        if items and chance.random() < 0.2:
            items.append(items.pop(chance.randrange(len(items))))
        fresh = Groups()
        fresh.update(items)
        kept.update(items)
        assert kept.by(digits) == fresh.by(digits)
        assert kept.in_order(kept.by(digits).values()) == items


def test_a_correction_outdates_the_header_of_another_session_that_told_of_it(host, vm, store, clock):
    vm.remember("Deploys go through the purple bastion host.")
    said = "Deploys go through the purple bastion host."
    host.chat().say(said).learn(observations=[observation(said, said)])
    assert session_headers.outdated(store) == []
    clock.advance(seconds=5)
    vm.correct("M-001", "Deploys go through the gateway.")
    assert [session.id for session in session_headers.outdated(store)] == ["S-001"]


def test_a_round_checks_no_header_that_a_new_memory_does_not_concern(host, vm, store, monkeypatch):
    host.chat().say("Use tabs.").learn(observations=[observation("Tabs.", "Use tabs")])
    host.learner.run_upkeep()
    vm.remember("Owns a kayak.")
    monkeypatch.setattr(session_header, "outdated", lambda *_: pytest.fail("it was checked again"))
    assert not host.learner.run_upkeep()


def test_a_change_far_back_in_the_journal_is_still_offered_for_undo(chat, vm, engine, monkeypatch):
    monkeypatch.setattr(last_changes, "READ_FROM_THE_END", 1)
    chat.say("I own a kayak.").learn(memories=[memory("Owns a kayak.", "own a kayak")])
    vm.remember("Plays the violin.")
    (learned,) = browsing.learned_lately(engine, OWNER, 10, companion=False)
    assert engine.store.writer.journal.read(learned.change).touches("M-001")


def test_a_change_that_forgetting_has_emptied_is_no_longer_offered_for_undo(chat, vm, engine):
    both = [memory("Owns a kayak.", "own a kayak"), memory("Plays the violin.", "play the violin")]
    chat.say("I own a kayak.").say("I play the violin.").learn(memories=both)
    assert all(each.change for each in browsing.learned_lately(engine, OWNER, 10, companion=False))
    vm.forget("M-001")
    (learned,) = browsing.learned_lately(engine, OWNER, 10, companion=False)
    assert (learned.memory.id, learned.change) == ("M-002", None)
