"""Committing the memory folder to git."""

import subprocess

from tests.support.helpers import write
from tests.support.windows import needs_git
from vaultmem.companion import portrait
from vaultmem.maintenance import git
from vaultmem.memory.caller import MODEL
from vaultmem.notes import memories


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
