"""Doctor, history and undo, moving, and git."""

import shutil
import subprocess

import pytest

import vaultmem
from tests.support.helpers import chat_file, chat_line, contents, replace_in, talk, write
from tests.support.links import broken_links
from tests.support.local import memory, observation
from tests.support.windows import needs_git
from vaultmem.companion import portrait
from vaultmem.errors import InputError
from vaultmem.maintenance import git, moving
from vaultmem.memory.caller import MODEL
from vaultmem.notes import memories, observations, records
from vaultmem.operations.vault import OpenVault
from vaultmem.storage import files


def notes(vault):
    return {path: content for path, content in contents(vault).items() if "Counters" not in path}


def test_two_machines_issuing_the_same_ids_are_renumbered_with_links_intact(
    store, vault, tmp_path, clock, run
):
    shutil.copytree(vault, other := tmp_path / "laptop")
    with OpenVault(other, clock=clock) as laptop:
        for machine, word in ((store, "desk"), (laptop.store, "laptop")):
            said = talk(machine, f"{word} talk", *map(str, range(110)), source=word, time=clock())
            memories.add(machine, f"{word} memory", sources=[said[-1].link, said[0].link])
            clock.advance(days=31)
    for path, content in contents(other).items():
        if contents(vault).get(path) != content:
            write(vault, path.replace("Counters", "Counters (Conflicted copy)"), content)
    synced = notes(vault)
    assert "S-001 was issued twice" in run("doctor", status=2).stdout

    assert "The vault is sound" in run("doctor", "--fix").stdout

    for memory_id, session, word in (("M-001", "S-001", "desk"), ("M-002", "S-002", "laptop")):
        sources = [(source["id"], source["text"]) for source in run("read", memory_id, "--json")["sources"]]
        assert sources == [(f"{session}.111", "109"), (f"{session}.1", f"{word} talk")]
    assert broken_links(vault) == []
    run("undo")
    assert notes(vault) == synced


@pytest.mark.parametrize(
    ("damage", "reported"),
    [
        (
            lambda memory, _: replace_in(memory, "status: active", "status: active\nstatus: done"),
            "`status` twice",
        ),
        (lambda memory, _: memory.write_bytes(memory.read_bytes()[:60]), "not closed"),
        (lambda memory, _: memory.write_bytes(b""), "half-written"),
        (lambda memory, _: replace_in(memory, "\ntea", "\n<<<<<<< HEAD\ntea"), "unfinished merge"),
        (lambda _, session: session.write_bytes(session.read_bytes()[:-120]), "S-001.2 missing"),
        (lambda _, session: replace_in(session, "> I like tea", "> I like gin"), "S-001.1 in"),
        (lambda _, session: session.unlink(), "M-001 cites S-001.1, which is gone"),
    ],
)
def test_damage_is_reported_and_never_guessed_at(store, vault, run, damage, reported):
    said = talk(store, "I like tea", "Noted")
    made = memories.add(store, "tea", sources=[said[0].link])
    run("doctor")
    damage(vault / made.note.path, vault / said[0].path)
    damaged = contents(vault)
    assert reported in run("doctor", "--fix", status=2).stdout and contents(vault) == damaged


def test_identical_copies_and_stale_links_are_repaired(store, vault, run):
    (said,) = talk(store, "I like tea")
    made = memories.add(store, "tea", sources=[said.link])
    shutil.copy(vault / made.note.path, vault / "Memory/Memories/M-001 tea-LAPTOP.md")
    (vault / said.path).rename(vault / "Tea talk.md")
    assert run("doctor", "--fix").stdout.count("repaired:") == 2 and broken_links(vault) == []


def test_doctor_checks_the_plugin(store, run, tmp_path):
    run("dsh", "install", "--profile", "web")
    assert "has not loaded the plugin" in run("doctor").stdout
    (tmp_path / "dsh-home/profiles/web/node_modules/dsh-vaultmem/engine.js").unlink()
    assert "dsh install --profile web" in run("doctor", status=2).stdout


def test_one_learning_run_is_undone_and_not_learned_again(host, chat, store, run):
    for word in ("first", "second"):
        chat.say(f"{word} thing").learn(
            memories=[memory(word, f"{word} thing")], observations=[observation(word, f"{word} thing")]
        )
    later, earlier = run("history", "--json")[:2]
    assert (later["cause"], earlier["notes"]) == ("learn from S-001", ["M-001", "S-001"])

    run("undo", earlier["number"])

    with store.change("look"):
        assert [
            each.text for each in (*memories.everything(store), *observations.of_session(store, "S-001"))
        ] == ["second"] * 2
    assert chat.command("learn").endswith("0 memories, 0 observations.") and len(host.requests) == 2
    assert "cannot be undone" in run("undo", run("history", "--all", "--json")[-2]["number"], status=2).stderr


def test_undo_steps_back_through_one_note_and_spares_the_persons_edit(store, vault, run):
    file = vault / run("remember", "tea", "--json")["path"]
    written = file.read_bytes()
    run("pin", "M-1")
    run("close", "M-1", "--reason", "enough")
    run("undo", "M-1")
    run("undo", "m1")
    assert file.read_bytes() == written

    replace_in(file, "\ntea", "\ngreen tea")
    assert "you have edited" in run("undo", "M-1", status=2).stderr and b"green tea" in file.read_bytes()


def test_an_import_can_be_previewed_and_undone(store, vault, tmp_path, run):
    file, before = chat_file(tmp_path, chat_line("a"), chat_line("b", session="t")), contents(vault)
    assert (
        "Would import 2 messages" in run("import", "chat", file, "--preview").stdout
        and contents(vault) == before
    )
    run("import", "chat", file)
    run("undo")
    assert contents(vault).keys() == before.keys() and run("remember", "x", "--json")["id"] == "M-001"


def test_the_model_can_roll_back_a_memory_but_delete_nothing(chat, store):
    chat.hear("note it").tool("vault_remember", text="Docs to do.", kind="open")
    with pytest.raises(InputError, match="only the user can"):
        chat.tool("vault_remember", id="M-001", action="undo")
    with pytest.raises(InputError, match="not a memory"):
        chat.tool("vault_remember", id="S-001", action="undo")
    chat.tool("vault_remember", id="M-001", action="close")
    chat.tool("vault_remember", id="M-001", action="undo")
    assert records.read(store, "M-001").status == "active"


def test_moving_verifies_switches_and_leaves_the_source(store, vault, tmp_path, run):
    run("init")
    (said,) = talk(store, "I like tea")
    memories.add(store, "tea", sources=[said.link])
    write(vault, "Diary.md", "not ours")
    (vault / said.path).rename(vault / "Stray.md")
    run("doctor", "--fix")
    before = contents(vault)

    run("move", target := tmp_path / "new vault")

    assert (
        contents(vault) == before
        and "Diary.md" not in str(contents(target).keys())
        and broken_links(target) == []
    )
    with vaultmem.open() as moved:
        assert (
            moved.read("M-001").sources[0].text == "I like tea"
            and "new%20vault" in moved.remember("next").uri
        )
    assert "has moved to" in run("remember", "stray", status=2).stderr


def test_a_failed_move_changes_nothing(store, vault, tmp_path, run, monkeypatch):
    write(tmp_path, "taken/Memory/mine.md", "x")
    assert "exists already" in run("move", tmp_path / "taken", status=2).stderr
    assert "overlaps" in run("move", vault / "inner", status=2).stderr
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_new", lambda file, content, like=None: file.write_bytes(content[:-1]))
        assert "differs from it. Nothing was changed" in run("move", tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()
    with monkeypatch.context() as patch:
        patch.setattr(moving.home, "note_move", lambda *_: (tmp_path / "no/such").write_text(""))
        assert "copied" in run("move", tmp_path / "new", status=2).stderr
    assert memories.add(store, "still here").id == "M-001"


@needs_git
def test_git_commits_our_notes_and_nothing_of_the_persons(store, vault, clock):
    def in_git(*arguments):
        command = ["git", "-C", vault, "-c", "core.quotepath=off", *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    committer = git.Committer(store)
    committer.commit_if_due()
    assert not (vault / ".git").exists()
    for arguments in (["init"], ["config", "user.name", "t"], ["config", "user.email", "t@example.invalid"]):
        in_git(*arguments)
    write(vault, "Diary.md", "staged")
    write(vault, "Memory/mine.md", "untracked")
    in_git("add", "Diary.md", "Memory/Persona.md")
    committer.commit_if_due()
    memories.add(store, "爱喝茶 [x]*")
    committer.commit_if_due()
    assert in_git("log", "--format=%s") == "vaultmem: save memory\n"

    portrait.write(store, "who", "A tea drinker.", MODEL)
    committer.commit_if_due()
    assert in_git("log", "-1", "--format=%B").startswith("vaultmem: new portrait (L-001)\n\n- remember")
    theirs = "A  Diary.md\nA  Memory/Persona.md\n?? Memory/mine.md\n"
    assert in_git("status", "--porcelain") == theirs

    write(vault, ".git/hooks/pre-commit", "#!/bin/sh\necho refused; exit 1").chmod(0o755)
    memories.add(store, "later")
    clock.advance(minutes=20)
    committer.commit_if_due()
    assert "refused" in git.last_error(store) and in_git("diff", "--cached", "--name-only").count("\n") == 2


@needs_git
def test_git_follows_a_renamed_folder_and_passes_over_a_vanished_note(store, vault, engine, clock):
    def in_git(*arguments):
        return subprocess.run(
            ["git", "-C", vault, *arguments], check=True, capture_output=True, text=True
        ).stdout

    for arguments in (["init"], ["config", "user.name", "t"], ["config", "user.email", "t@example.invalid"]):
        in_git(*arguments)
    git.Committer(store).commit_if_due()
    (vault / "Memory").rename(vault / "Agent")
    in_git("add", "-N", vanished := write(vault, "Agent/draft.md", "mine"))
    vanished.unlink()
    engine.root.announce([""])
    clock.advance(minutes=20)
    git.Committer(store).commit_if_due()
    assert not git.last_error(store) and in_git("ls-tree", "--name-only", "HEAD") == "Agent\n"
