"""Commands that list and undo changes."""

import click

from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import maintenance
from vaultmem.reports import Change
from vaultmem.text import minute
from vaultmem.translation import listed, tr, tr_stored

_NOTES_SHOWN = 6


@click.command("history")
@click.argument("record_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N")
@click.option("--all", "with_recording", is_flag=True, help="Also the recording of messages.")
@json_option
def history_command(record_id: str | None, limit: int, with_recording: bool, as_json: bool) -> None:
    """List the changes that vaultmem has made from this machine, newest first.

    \b
    Example:
      vaultmem history M-003
    """
    changes = maintenance.changes(*owner(), record_id, with_recording=with_recording)[:limit]
    if as_json:
        output.print_json(changes)
    else:
        for change in changes:
            output.say(_change_line(change))
    if not changes:
        output.tell(tr("The journal has none."))
        raise click.exceptions.Exit(NOTHING_FOUND)


@click.command("undo")
@click.argument("target", metavar="[NUMBER | ID]", required=False)
def undo_command(target: str | None) -> None:
    """Undo the last change, the change with a number, or the last change to one note.

    It refuses if you have edited one of the notes since.

    \b
    Examples:
      vaultmem undo
      vaultmem undo 412
      vaultmem undo M-003
    """
    undone = maintenance.undo(*owner(), target)
    output.say(tr("Undone: {change}", change=_change_line(undone).strip()))


def _change_line(change: Change) -> str:
    notes = listed(change.notes[:_NOTES_SHOWN])
    if len(change.notes) > _NOTES_SHOWN:
        notes += tr(" and {count} more", count=len(change.notes) - _NOTES_SHOWN)
    return f"{change.number:>5}  {minute(change.time)}  {tr_stored(change.cause)}  {notes}"
