"""The command that starts the server."""

import os

import click

from vaultmem.errors import InputError
from vaultmem.folder_lists import full_path
from vaultmem.interfaces.cli.common import given_vault
from vaultmem.translation import tr


@click.command("mcp")
@click.option(
    "--directory",
    default=".",
    metavar="DIR",
    help="The folder that the agent works in. Default: the one that this is started in.",
)
def mcp_command(directory: str) -> None:
    """Let another agent, such as Claude Code or Codex, use this memory. That agent runs the command, over MCP.

    \b
    Examples:
      claude mcp add --scope user vaultmem -- vaultmem mcp
      codex mcp add vaultmem -- vaultmem mcp
    """
    directory = full_path(directory)  # a client starts it with no shell
    if not os.path.isdir(directory):
        raise InputError(tr("{directory} is not a directory.", directory=directory))

    from vaultmem.hosts.mcp.server import serve  # `vaultmem --help` does without the SDK

    serve(given_vault(), directory)
