"""The command that shows the agenda."""

import click

from vaultmem.interfaces.agenda import describe
from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import agenda


@click.command("agenda")
@click.option(
    "--days", default=agenda.DEFAULT_DAYS, show_default=True, metavar="N", help="How many days to look ahead."
)
@json_option
def agenda_command(days: int, as_json: bool) -> None:
    """List what is overdue and what is coming up.

    \b
    Examples:
      vaultmem agenda
      vaultmem agenda --days 365
    """
    found = agenda.upcoming(*owner(), days)
    output.report(found, as_json, describe(found, days))
    if not found:
        raise click.exceptions.Exit(NOTHING_FOUND)
