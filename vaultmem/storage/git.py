"""Running git, without a console window and within a time limit."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vaultmem.errors import VaultmemError
from vaultmem.storage.processes import NO_WINDOW
from vaultmem.translation import tr

_OPTIONS = ("-c", "core.longpaths=true", "--literal-pathspecs", "--no-optional-locks")


class GitError(VaultmemError):
    """Git failed, or took too long."""


def run_git(folder: Path, *arguments: str, paths: Sequence[str] | None = None, seconds: float = 60) -> str:
    """Run git in a folder and give its output. `paths` go through stdin, so there may be any number."""
    from_input = () if paths is None else ("--pathspec-from-file=-", "--pathspec-file-nul")
    command = ["git", *_OPTIONS, *arguments, *from_input]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=NO_WINDOW
    ) as process:
        try:
            output, complaint = process.communicate(b"\0".join(map(os.fsencode, paths or ())), seconds)
        except subprocess.TimeoutExpired as error:
            process.terminate()  # not killed, so that git removes its lock
            raise GitError(
                tr("git {command} took over {seconds} s", command=arguments[0], seconds=seconds)
            ) from error
    if process.returncode:
        raise GitError(
            tr(
                "git {command} failed: {reason}",
                command=arguments[0],
                reason=(complaint or output).decode(errors="replace").strip(),
            )
        )
    return output.decode("utf-8", "surrogateescape")
