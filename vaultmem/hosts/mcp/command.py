"""The command that starts the server."""

import os
import re

import click

from vaultmem.errors import InputError
from vaultmem.folder_lists import full_path
from vaultmem.hosts.mcp.server import serve
from vaultmem.interfaces.cli.common import given_vault
from vaultmem.translation import tr


@click.command("mcp")
@click.option(
    "--directory",
    default="",
    metavar="DIR",
    help="The folder that the agent works in. Default: the project that it has open.",
)
@click.option(
    "--agent",
    type=click.Choice(["claude", "codex"]),
    help="Also answer this agent's hooks. `vaultmem setup --agent` sets that up.",
)
def mcp_command(directory: str, agent: str | None) -> None:
    """Let another agent, such as Claude Code or Codex, use this memory. That agent runs the command, over MCP.

    \b
    Examples:
      claude mcp add --scope user vaultmem -- vaultmem mcp
      codex mcp add vaultmem -- vaultmem mcp
    """
    if re.search(r"\$\{.+\}", directory) and not os.path.isdir(directory):
        notice = tr("The client did not fill in {directory}, so --directory is ignored.", directory=directory)
        click.echo(notice, err=True)
        directory = ""
    directory = directory and full_path(directory)  # a client starts it with no shell
    if directory and not os.path.isdir(directory):
        raise InputError(tr("{directory} is not a directory.", directory=directory))

    serve(given_vault(), directory, agent or "")
