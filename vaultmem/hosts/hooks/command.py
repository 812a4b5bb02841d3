"""The command that a program runs at the start and the end of a session."""

import json
import sys

import click

from vaultmem.hosts.hooks.entries import AGENTS
from vaultmem.interfaces.cli.common import given_vault
from vaultmem.operations import hook_faults
from vaultmem.operations.vault import OpenVault


# A later release may write entries with more arguments.
@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--agent", type=click.Choice(AGENTS), required=True, help="The program that runs the hook.")
def hook_command(agent: str) -> None:
    """Answer a hook of Claude Code or Codex. That program runs the command, and gives it JSON.

    \b
    Examples:
      vaultmem hook --agent claude < event.json
    """
    try:
        _answer(agent)
    except Exception as error:
        hook_faults.note(agent, "", error)
        click.echo(f"vaultmem: {error}", err=True)


def _answer(agent: str) -> None:
    from vaultmem.hosts.hooks.serving import HookServer  # `vaultmem --help` does without

    arguments = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    vault = OpenVault(given_vault())
    server = HookServer(vault, agent, keeps_running=False)
    answer = server.serve(arguments)
    click.echo(answer, nl=False)
    server.close()
    if not server.has_given_up:  # else closing might wait for the same lock
        vault.close()
