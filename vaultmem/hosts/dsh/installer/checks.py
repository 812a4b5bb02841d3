"""Checking an installed plugin."""

import json
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from vaultmem.errors import StorageError
from vaultmem.hosts.dsh.installer import plugin, profiles
from vaultmem.operations.agents import Finding
from vaultmem.storage.processes import NO_WINDOW
from vaultmem.translation import tr

ANSWER_SECONDS = 120  # a virus scanner may first read every library


def check_engine(profile: str) -> None:
    """Start the engine as the shim does, and raise an error unless it answers a request."""
    folder = plugin.binding_folders(profiles.profile_folder(profile))[0]
    python = plugin.read_binding(folder).python
    with subprocess.Popen(
        [python, "-P", "-X", "utf8", "-m", "vaultmem.hosts.dsh.server", str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        creationflags=NO_WINDOW,
    ) as engine:
        assert engine.stdin and engine.stdout
        deadline = threading.Timer(ANSWER_SECONDS, engine.kill)
        deadline.start()
        try:
            engine.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "check"}\n')
            cause = _failure_in(engine.stdout)
        finally:
            deadline.cancel()
    if cause is not None:
        raise StorageError(tr("The engine did not answer: {cause}", cause=cause or engine.returncode))


def _failure_in(output: IO[bytes]) -> str | None:
    """Give the error in the engine's answer, or the last line that it printed if it gave no answer."""
    line = ""
    for printed in output:
        line = printed.decode(errors="replace").strip()
        if line.startswith('{"jsonrpc"'):
            error = json.loads(line).get("error")
            return str(error["message"]) if error else None
    return line


def examine(vault: Path) -> Iterator[Finding]:
    """List what is wrong with the installations that serve a vault."""
    installations = plugin.installations(vault)
    if not installations:
        text = tr("No DSH profile has the plugin for this vault; run `vaultmem setup`.")
        yield Finding("plugin", text, is_problem=False)
    for folder, binding in installations.items():
        problem = _problem_in(folder, binding)
        if problem:
            yield Finding("plugin", problem)
        elif not Path(binding.loaded).exists():
            text = tr(
                "DSH has not loaded the plugin in {folder} yet. Restart DSH. "
                "It was tried with DSH 0.2.1-rc.2, and needs at least that.",
                folder=folder,
            )
            yield Finding("plugin", text, is_problem=False)


def _problem_in(folder: Path, binding: plugin.Binding) -> str:
    """Say why DSH cannot use the plugin in a profile's folder. The text is empty if it can."""
    again = tr("run `vaultmem dsh install --profile {name}`.", name=folder.name)
    if not profiles.lists(folder, plugin.PACKAGE):
        return tr("{folder} no longer lists the plugin; {again}", folder=folder / "package.json", again=again)
    if not Path(binding.python).exists():
        return tr(
            "The plugin in {folder} needs {python}, which is gone; {again}",
            folder=folder,
            python=binding.python,
            again=again,
        )
    if plugin.has_package(folder):
        return ""
    if not all(plugin.is_current(copy) for copy in plugin.copies(folder)):
        return tr(
            "The plugin in {folder} is incomplete or from another version. Restart DSH, or {again}",
            folder=folder,
            again=again,
        )
    return ""
