"""The scope of a repository's worktrees."""

import subprocess

import pytest

from tests.support.windows import needs_git
from vaultmem.errors import NotFoundError
from vaultmem.memory.scopes import project_path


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
