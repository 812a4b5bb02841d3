"""The part of `setup` for the agents other than DSH."""

from collections.abc import Sequence

from vaultmem.errors import InputError, VaultmemError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.dialogue import TerminalDialogue
from vaultmem.operations import agents
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr


def offer(vault: OpenVault, dialogue: TerminalDialogue) -> list[str]:
    """Offer each agent that is found. List those that were accepted, now or before."""
    accepted = []
    for name in agents.NAMES:
        if name == agents.DEFAULT:
            continue
        try:
            found = agents.installer(name).detect()
        except VaultmemError as error:
            dialogue.warn(str(error))
            continue
        question = tr(
            "Found {agent}. Record its sessions, and let its model read this memory?",
            agent=agents.TITLES[name],
        )
        if found and (vault.path in found.values() or dialogue.accepts(question)):
            accepted.append(name)
    return accepted


def install(name: str, vault: OpenVault, dialogue: TerminalDialogue, *, switch_by_default: bool) -> bool:
    """Install in one agent, and tell whether that worked. A broken one does not stop the others."""
    installer = agents.installer(name)
    try:
        installation = installer.install(vault, dialogue, switch_by_default=switch_by_default)
        for profile in installation.profiles:
            installer.verify(profile, dialogue)
    except (VaultmemError, OSError) as error:
        dialogue.warn(str(error))
        return False
    return installation.is_complete


def remove(names: Sequence[str]) -> None:
    """Take vaultmem out of these agents. It needs no vault."""
    if not names or agents.DSH in names:
        raise InputError(
            tr("--remove needs --agent claude or --agent codex. For DSH: vaultmem dsh uninstall --profile P")
        )
    for name in names:
        installer = agents.installer(name)
        removed = [profile for profile in installer.detect() if installer.remove(profile)]
        if removed:
            output.say(tr("Removed from {agent}; your notes are untouched.", agent=agents.TITLES[name]))
        else:
            output.say(tr("It was not installed in {agent}.", agent=agents.TITLES[name]))
