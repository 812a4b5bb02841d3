"""Commands that show how learning is going."""

import click

from vaultmem.interfaces import render
from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.interfaces.status import as_lines
from vaultmem.operations import status


@click.command("status")
@json_option
def status_command(as_json: bool) -> None:
    """Show how learning is going, what it costs, and how full each cap is.

    \b
    Example:
      vaultmem status
    """
    found = status.status(*owner())
    output.report(found, as_json, "\n".join(as_lines(found)))


@click.command("dropped")
@json_option
def dropped_command(as_json: bool) -> None:
    """List what the model reported lately but was not kept, each with the reason.

    \b
    Example:
      vaultmem dropped
    """
    found = status.dropped(*owner())
    output.report(found, as_json, render.dropped(found))
    if not found:
        raise click.exceptions.Exit(NOTHING_FOUND)
