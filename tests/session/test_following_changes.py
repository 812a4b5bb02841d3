"""What a running process keeps up to date equals what a new one works out from the notes."""

import random
from contextlib import suppress
from datetime import timedelta

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.memory import relevance
from vaultmem.memory.endings import Endings
from vaultmem.memory.retelling import Telling
from vaultmem.notes import memories
from vaultmem.operations.vault import OpenVault
from vaultmem.session import operations
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Session
from vaultmem.session.step import Step

WORDS = ["kayak", "heron", "violin", "sertraline", "postgres", "花生", "过敏", "杭州"]
SESSION = Session("today", "/code/app")
TURN = Step(opens_turn=True, said="hello")


def sentence(chance):
    return f"Note {chance.randrange(1000)} on {' and '.join(chance.sample(WORDS, 3))}."


def change_at_random(chance, vm, store, clock):
    found = memories.everything(store)
    action = chance.choice(["add", "add", "correct", "edit", "delete", "undo", "wait"]) if found else "add"
    memory = chance.choice(found) if found else None
    if action == "add":
        until = store.now().date() + timedelta(days=chance.choice([1, 100]))
        source = chance.choice([store.find("S-001").path.removesuffix(".md"), "S-002", "renamed"])
        extra = {"until": until, "about": [chance.choice(WORDS)]}
        memories.add(store, sentence(chance), sources=[f"[[{source}#^m1]]"], extra=extra)
    elif action == "correct":
        vm.correct(memory.id, sentence(chance))
    elif action == "undo":
        vm.undo()
    elif action == "wait":
        clock.advance(days=1)
    else:
        file = store.root.path / memory.note.path
        if action == "edit":
            file.write_bytes(file.read_bytes().replace(memory.text.encode(), sentence(chance).encode()))
        else:
            file.unlink()
        store.root.announce([memory.note.path])


def worked_out(vault, said, time):
    conversation = Conversation(vault, "agent", SESSION, is_dry_run=True)
    prepared = operations.prepare(conversation, TURN)
    in_scope = conversation.in_scope
    matches = [(each.memory.id, each.score) for each in relevance.closest(said, in_scope.believed)]
    endings = Endings(vault.store)
    retold = []
    for memory in memories.everything(vault.store):
        ending = endings.of_text(Telling(memory.text, time, "global", ["S-001.1"]))
        retold.append(ending and ending.id)
    believed = [memory.id for memory in endings.believed_from(["S-001.1", "S-002.1"])]
    return prepared.section, in_scope.packed_versions, list(in_scope.run_out), matches, retold, believed


def test_random_changes_leave_the_prompt_as_a_new_process_has_it(chat, vm, engine, vault, clock):
    chance = random.Random(29)
    began = clock()
    chat.say("hello")
    seen = []
    for _ in range(40):
        with suppress(VaultmemError):  # as when undo meets an edit
            change_at_random(chance, vm, engine.store, clock)
        said = sentence(chance)
        with OpenVault(vault, clock=clock) as fresh:
            seen.append(worked_out(fresh, said, began))
        assert worked_out(engine, said, began) == seen[-1]
    assert all(any(map(any, part)) for part in zip(*seen, strict=True))


def test_a_match_is_every_close_memory_that_scores_enough(vm, store):
    chance = random.Random(29)
    with store.change("test"):
        for _ in range(60):
            memories.add(store, sentence(chance), keywords=chance.sample(WORDS, 1))
    candidates = relevance.Candidates(memories.everything(store))
    for memory in candidates.memories[:10]:
        found = relevance.matches(memory.text, candidates)
        close = relevance.closest(memory.text, candidates)
        assert found == [match for match in close if match.score >= found[-1].score]
        assert len(found) < len(close)


def test_the_closest_few_are_the_first_of_all_that_are_close(store):
    chance = random.Random(29)
    with store.change("test"):
        for _ in range(60):
            memories.add(store, sentence(chance), keywords=chance.sample(WORDS, 1))
    candidates = relevance.Candidates(memories.everything(store))
    for count, memory in enumerate(candidates.memories[:10]):
        close = relevance.closest(memory.text, candidates)
        assert relevance.closest(memory.text, candidates, count) == close[:count] != close


def test_warming_up_writes_nothing_and_leaves_the_first_turn_as_it_was(engine, vm, vault, clock):
    vm.remember("Owns a kayak.")
    with OpenVault(vault, clock=clock) as cold:
        expected = worked_out(cold, "kayak", clock())
    changes = engine.store.writer.journal.numbers()
    operations.warm_up(engine, "")
    assert engine.store.writer.journal.numbers() == changes
    assert worked_out(engine, "kayak", clock()) == expected


def test_sessions_of_one_scope_share_their_memories(engine, vm):
    vm.remember("Owns a kayak.")
    first, second = (Conversation(engine, "agent", Session(name, "/code/app")) for name in "ab")
    operations.prepare(first, TURN)
    operations.prepare(second, TURN)
    assert first.in_scope is second.in_scope


def test_a_state_with_a_version_for_each_memory_still_gives_the_news(engine, vm):
    vm.remember("Owns a kayak.")
    vm.remember("Plays the violin.")
    operations.prepare(Conversation(engine, "agent", SESSION), TURN)
    (file,) = (engine.root.state / "sessions").glob("*.json")
    saved = msgspec.json.decode(file.read_bytes())
    del saved["given"]["packed_versions"]
    saved["given"]["versions"] = {memory.id: memory.version for memory in memories.everything(engine.store)}
    saved["given"]["versions_digest"] = "of an earlier release"
    file.write_bytes(msgspec.json.encode(saved))

    vm.correct("M-001", "Sold it.")
    tail = operations.prepare(Conversation(engine, "agent", SESSION), TURN).tail
    assert "M-001 has been superseded" in tail
    assert "violin" not in tail
