"""Commands that report on the vault."""

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, open_store
from vaultmem.operations import status


@click.command("status")
@json_option
def status_command(as_json: bool) -> None:
    """Show how learning is going, what it costs, and how full each cap is.

    \b
    Example:
      vaultmem status
    """
    found = status.of_vault(open_store())
    if as_json:
        output.print_json(found)
    else:
        output.say("\n".join(status.as_lines(found)))
