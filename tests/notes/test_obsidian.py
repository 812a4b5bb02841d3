"""The vault as Obsidian shows and edits it."""

import random
import re
from urllib.parse import unquote

import pytest

from tests.sample import generate
from tests.support.helpers import PROJECT, contents, replace_in, write
from tests.support.links import broken_links, links_in
from tests.support.local import LocalHost, memory, observation
from vaultmem.api import VaultMemory
from vaultmem.forgetting import execution
from vaultmem.maintenance import doctor
from vaultmem.memory import fading
from vaultmem.notes import archive, memories
from vaultmem.notes.registry import NOTE_TYPES
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault


def test_the_sample_vault_is_what_the_engine_writes_today_and_has_every_type(vault):
    generate(vault)
    kept = {path: content for path, content in contents(PROJECT / "sample_vault").items() if path[0] != "."}
    assert contents(vault) == kept, "run `python -m tests.sample`"
    assert set(re.findall(r"^vaultmem: (\w+)", b"".join(kept.values()).decode(), re.MULTILINE)) == set(
        NOTE_TYPES
    ) - {"wording"}  # only a sync conflict makes one
    assert broken_links(vault) == []


def test_homes_one_plain_link_finds_what_is_current_and_not_private(vault):
    generate(vault)
    (query,) = re.findall(r"search\?query=(.+)\)", (vault / "Memory/Home.md").read_text(encoding="utf-8"))
    with OpenVault(vault) as engine:
        found = sorted(hit.id for hit in VaultMemory(engine).search(unquote(query)))
    assert found == ["M-002", "M-004", "M-009", "M-010", "M-014", "M-016"]


def test_a_running_session_hears_of_each_edit_at_its_next_turn(chat, store, vault, engine):
    file = vault / memories.add(store, "Likes tea.").note.path
    chat.say("hello")

    def after(edit):
        edit()
        engine.root.announce([""])
        return chat.say("next").tail

    assert "always keep in mind: M-001" in after(lambda: replace_in(file, "pinned: false", "pinned: true"))
    assert "M-001 is done" in after(lambda: replace_in(file, "status: active", "status: Done"))
    assert after(lambda: write(vault, "Memory/Memories/Untitled.md", "")) == ""
    mine = "---\nkind: preference\ntags: [food]\n---\nNo coriander, [[ever]].\n"
    assert "new: M-002 No coriander" in after(lambda: write(vault, "Memory/Memories/Herbs.md", mine))
    adopted = memories.get(store, "M-002")
    assert (adopted.note.path, adopted.kind, adopted.note.items("tags")) == (
        "Memory/Memories/Herbs.md",
        "preference",
        ["food"],
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_link_resolves_after_long_use(vault, clock, language):
    chance = random.Random(5)
    awkward = [
        "a #tag and [[link]] ^id",
        "50% of C:\\dir | x",
        "问题：为什么？",
        "`code`\n```\nmore",
        "plain words",
    ]
    with OpenVault(vault, clock=clock) as engine:
        store = engine.store
        set_up(store, language)
        store.configure({"max_facts": 8, "card_tokens": 200, "companion_everywhere": True})
        host = LocalHost(engine)
        chats = [host.chat(name, f"/code/{name}") for name in "ab"]
        for turn in range(130):
            clock.advance(hours=9)
            mark, chat = f"mark{turn:03d}", chats[turn % 8 == 0]
            chat.say(f"{chance.choice(awkward)} {mark}", chance.choice([*awkward, "Honestly, no."]))
            standing = [found.id for found in memories.believed(store, ["global"])]
            if turn % 3 == 0:
                chat.learn(
                    session={"title": chance.choice(awkward), "summary": chance.choice(awkward)}
                    if turn > 20
                    else {},
                    memories=[
                        memory(f"{chance.choice(awkward)} {mark}", mark, chance.choice(["fact", "open"]))
                    ],
                    corrected=[
                        {"id": name, "text": f"Now {mark}", "quote": mark}
                        for name in standing[-1:]
                        if turn % 4 == 0
                    ],
                    repeated=[{"id": name, "quote": mark} for name in standing[:1]],
                    observations=[observation(f"{chance.choice(awkward)} {mark}", mark)],
                )
            if turn % 17 == 16:
                chat.compact("summary")
            if turn % 50 == 40:
                archive.roll_back(store, archive.cards(store)[0].batch)
            if turn % 45 == 44:
                execution.forget(store, engine.index, chance.choice(standing[1:]))
            fading.sweep(store)
        archive.restore(store, "B001")
        assert [finding.text for finding in doctor.examine(store, engine.index)] == []
    assert broken_links(vault) == [] and len(list(links_in(vault))) > 250
