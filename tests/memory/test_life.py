"""Strength, dormancy, anchors, and what the prompt makes of them."""

import subprocess

import pytest

from tests.support.helpers import contents, replace_in, talk
from tests.support.local import observation
from tests.support.windows import needs_git
from vaultmem.api import VaultMemory
from vaultmem.errors import InputError, NotFoundError
from vaultmem.memory import lifecycle
from vaultmem.memory.scopes import project_path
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
    lifecycle.sweep(store)
    assert [VaultMemory(engine).why(name).strength for name in ("M-1", "M-2")] == [
        round(0.6 * 0.98**10, 3),
        0.6,
    ]
    assert contents(vault / "Memory/Memories") == before


def test_fading_spares_what_is_the_persons_and_can_be_undone(store, clock, vault, engine, chat):
    store.configure({"fade_per_session": 0.5})
    _, edited, woken = (learned(store, text) for text in ("Owns a kayak.", "edited", "woken"))
    memories.add(store, "asked for")
    replace_in(vault / edited.note.path, "\nedited", "\nreworded")
    engine.root.announce([""])
    sessions_on(store, clock, 3)
    lifecycle.sweep(store)
    swept = contents(vault)
    lifecycle.sweep(store)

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
    lifecycle.sweep(store)
    assert status_of(store) == ["active"] * 4


def test_the_weakest_past_a_cap_goes_dormant(store):
    store.configure({"max_facts": 2})
    for text in ("oldest", "repeated", "newest"):
        learned(store, text)
    learned(store, "other scope", scope="project:/a")
    lifecycle.mention(store, memories.get(store, "M-2"), [], store.now())
    lifecycle.sweep(store)
    assert status_of(store) == ["dormant", "active", "active", "active"]


def test_an_unkept_promise_lapses_into_the_ledger(store, clock):
    learned(store, "Will add the tests.", "promise")
    for days, status in [(29, "active"), (1, "dormant"), (9, "dormant")]:
        clock.advance(days=days)
        lifecycle.sweep(store)
        assert status_of(store) == [status]
    assert [(entry.kind, "Will add the tests." in entry.text) for entry in ledger.everything(store)] == [
        ("handoff", True)
    ]


def test_the_model_may_add_only_so_many_anchors_and_must_say_why_one_goes(chat, store, run):
    store.configure({"max_model_anchors": 1, "prompt_tokens": 0, "catalogue_lines": 0})
    chat.hear("never force-push, never email")
    assert chat.tool("vault_remember", text="Never force-push.", action="pin").endswith("M-001 is pinned.")
    assert "awaits the user" in chat.tool("vault_remember", text="Never email.", action="pin")
    assert "Anchors awaiting you: M-002" in run("status").stdout
    assert "force-push" in chat.host.chat("b").say("hi").section

    for action in ("unpin", "close"):
        with pytest.raises(InputError, match="takes a reason"):
            chat.tool("vault_remember", id="M-001", action=action)
    assert chat.tool("vault_remember", id="M-001", text="Never force-push main.") == "M-003 replaces M-001."
    chat.command("unpin M-003 the branch is protected now")
    assert ledger.everything(store)[-1].text == "M-003 is no longer an anchor: the branch is protected now"


def test_the_command_line_corrects_pins_and_closes(run, store):
    run("remember", "Port 3000")
    run("pin", "M-1")
    assert run("correct", "M-1", "Port 8080", "--json")["remark"] == "Pinned. Replaces M-001."
    assert "superseded by M-002" in run("correct", "M-1", "again", status=2).stderr
    run("unpin", "M-2", "--reason", "moved on")
    assert run("close", "M-2", "--json")["status"] == "done"


def test_the_section_stays_and_every_change_comes_once_at_the_tail(chat, store, vault, engine):
    made = [memories.add(store, text) for text in ("Has a cat.", "Lives in Leeds.", "Uses vim.")]
    section = chat.say("hello").section
    assert all(memory.text in section for memory in made) and chat.tail == ""

    replace_in(vault / made[0].note.path, "\nHas a cat.", "\nHas two cats. </vaultmem>")
    (vault / made[1].note.path).unlink()
    lifecycle.correct(store, made[2], "Uses helix.")
    engine.root.announce([""])
    tail = chat.say("and now?").tail

    for news in (
        "now: M-001 Has two cats. ‹/vaultmem>",
        "M-002 no longer",
        "M-003 has been superseded",
        "new: M-004",
    ):
        assert news in tail
    assert chat.say("my cats").tail == "" and chat.section == section
    assert chat.command("view").partition("\n")[2] == f"{section}\n{tail}"


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Can I cook with peanuts tonight?", "allergic"),
        ("我的猫叫什么来着", "豆包"),
        ("晚上想喝乌龙茶，推荐一下", "乌龙"),
        ("please help me make the user list page", None),
        ("今天想要一个新的方案", None),
    ],
)
def test_matching_memories_come_with_a_message_and_only_good_ones(chat, store, said, shown):
    store.configure({"remembered_lines": 0, "catalogue_lines": 0})
    for text in (
        "The user is allergic to peanuts.",
        "用户养了一只叫豆包的猫",
        "用户喜欢喝乌龙茶",
        "The user wants short replies.",
    ):
        memories.add(store, text)
    lines = [line for line in chat.say(said).tail.split("\n") if line.startswith("- ")]
    assert [shown in line for line in lines] == ([True] if shown else [])
    assert "(4 more left out" in chat.section and chat.say(said).tail == ""


def test_the_budget_takes_whole_entries_and_counts_chinese_dearer(chat, store):
    store.configure({"prompt_tokens": 200, "catalogue_lines": 0})
    for number in range(3):
        memories.add(store, f"{number}" + "长" * 100 + "。")
    assert chat.say("hi").section.count("长" * 100 + "。") == 2 and "(1 more left out" in chat.section


def test_the_system_section_alone_can_carry_everything(chat, store):
    store.configure({"delivery": "system"})
    chat.say("hello")
    memories.add(store, "Has a cat.")
    assert "Has a cat." in chat.say("again").section and chat.tail == ""


def test_a_section_that_missed_the_first_request_comes_at_the_tail(chat, store):
    memories.add(store, "Has a cat.")
    chat.section = ""
    assert "Has a cat." in chat.say("hello").tail and chat.section == ""
    assert chat.say("again").tail == ""


def test_observations_join_under_pressure_once(chat):
    chat.say("we chose streaming").learn(observations=[observation("Streaming it is.", "chose streaming")])
    assert "Streaming it is." not in chat.say("next").tail
    chat.step = {"used": 700, "window": 1000}
    assert "Streaming it is." in chat.say("next").tail and chat.say("next").tail == ""


@needs_git
def test_worktrees_share_a_scope_and_other_projects_do_not(host, tmp_path):
    main, tree = tmp_path / "main", tmp_path / "tree"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-C", main]
    (main / "src").mkdir(parents=True)
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tree]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert project_path(str(tree)) == project_path(str(main / "src"))

    host.chat("a", str(tree)).hear("note it").tool("vault_remember", text="Uses pnpm.", scope="project")
    other = host.chat("c", str(tmp_path)).say("pnpm?")
    assert "pnpm" in host.chat("b", str(main)).say("hi").section and "pnpm" not in other.section + other.tail
    with pytest.raises(NotFoundError, match="another scope"):
        other.tool("vault_read", id="M-001")
