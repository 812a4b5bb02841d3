"""The agents that vaultmem can be installed in, and what the installer of each must offer."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from vaultmem.maintenance.findings import Finding as Finding
from vaultmem.operations.vault import OpenVault

DSH = "dsh"
DEFAULT = DSH

# Hosts are a layer above, so each is known only by the name of a module that has an `INSTALLER`.
# An agent's name is also what the sources of its sessions start with, as in `dsh:<session id>`.
_MODULES = {
    DSH: "vaultmem.hosts.dsh.installer.agent",
    "claude": "vaultmem.hosts.hooks.installer.claude",
    "codex": "vaultmem.hosts.hooks.installer.codex",
}
NAMES = tuple(_MODULES)
TITLES = {DSH: "DSH", "claude": "Claude Code", "codex": "Codex"}


class Dialogue(Protocol):
    """How an installer talks to the person."""

    def say(self, text: str) -> None:
        """Report what was done."""

    def warn(self, text: str) -> None:
        """Report what could not be done."""

    def agrees(self, question: str, *, default: bool) -> bool:
        """Ask a question that is answered with yes or no."""

    def has_done(self, request: str, question: str) -> bool:
        """Ask the person to do something first, and tell whether to go on."""


class Installation(NamedTuple):
    profiles: Sequence[str]
    """The profiles in which vaultmem was installed."""
    is_complete: bool
    """Whether it was installed in every profile where it was wanted."""


class Installer(Protocol):
    """Installs vaultmem in one agent. A profile is one of the agent's configurations, and serves one vault."""

    def home(self) -> Path:
        """Give the folder in which the agent keeps its own files."""

    def detect(self) -> Mapping[str, Path | None]:
        """List the agent's profiles on this machine, each with the vault that it serves, if any."""

    def install(self, vault: OpenVault, dialogue: Dialogue, *, switch_by_default: bool) -> Installation:
        """Install in every profile. Ask before switching one that serves another vault."""

    def verify(self, profile: str, dialogue: Dialogue) -> None:
        """Try an installation out, and say what to do next. Raise an error if it does not work."""

    def remove(self, profile: str) -> bool:
        """Take vaultmem out of a profile, and tell whether it was there."""

    def examine(self, vault: OpenVault) -> Iterable[Finding]:
        """List what `doctor` should say of the installations that serve this vault."""

    def ask_for_catch_up(self, vault: OpenVault, session_ids: Sequence[str]) -> int:
        """Have the agent read the logs of these sessions again, and count those it will. The ids are its own."""


def installer(name: str) -> Installer:
    """Load an agent's installer."""
    found: Installer = importlib.import_module(_MODULES[name]).INSTALLER
    return found
