"""Commands for the ledger."""

import click

from vaultmem.interfaces import render
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, assignments, json_option, one_of, owner, text_or_stdin
from vaultmem.operations import ledger


@click.group("ledger")
def ledger_command() -> None:
    """Keep the append-only record of what happened."""


@ledger_command.command("status")
def status_command() -> None:
    """List the entries that still lack an outcome, a remedy or a resolution."""
    output.say(render.loose_ends(ledger.loose_ends(*owner())))


@ledger_command.command("add", context_settings=TAKES_TEXT)
@click.argument("text")
@click.option("--kind", type=one_of(ledger.FIELDS), help="Default: observation.")
@click.option("--field", "fields", multiple=True, metavar="NAME=TEXT", help="One of the kind's fields.")
@click.option("--follows", metavar="ID", help="The earlier entry that this completes or corrects.")
@json_option
def add_command(
    text: str, kind: str | None, fields: tuple[str, ...], follows: str | None, as_json: bool
) -> None:
    """Write a new entry. A TEXT of - reads standard input.

    \b
    Fields:
      task, correction, preference, observation:  judgement, outcome, lesson
      deviation:  situation, cause, remedy
      dissent:    agent_view, user_view, resolution
      handoff:    resolution

    \b
    Examples:
      vaultmem ledger add "Moved the export to streaming" --kind task
      vaultmem ledger add "It held up" --follows L-012 --field outcome="No timeouts for a week"
    """
    details = assignments("--field", fields)
    output.print_record(ledger.add(*owner(), text_or_stdin(text), kind, details, follows), as_json)
