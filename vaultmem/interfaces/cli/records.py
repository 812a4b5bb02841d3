"""Commands that show records."""

import os
import sys
from typing import Any

import click

from vaultmem.errors import StorageError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, one_of, owner
from vaultmem.interfaces.cli.searching import filter_options, show
from vaultmem.operations import search, subjects
from vaultmem.translation import tr


@click.command("read")
@click.argument("record_id", metavar="ID|NAME")
@json_option
def read_command(record_id: str, as_json: bool) -> None:
    """Show the record with this id, and its sources.

    With the name of a person or topic, show all that is known of it.

    \b
    Examples:
      vaultmem read M-003
      vaultmem read 老妈
      vaultmem read s14.12 --json
    """
    output.print_record(subjects.read_id_or_name(*owner(), record_id), as_json)


@click.command("list")
@click.argument("what", metavar="[TYPE]", required=False, type=one_of(search.TYPES))
@click.option("--offset", type=click.IntRange(min=0), default=0, metavar="N", help="Skip the first N.")
@filter_options
def list_command(what: str | None, offset: int, limit: int, as_json: bool, **filters: Any) -> None:
    """List memories, or another type of record, newest first.

    \b
    Examples:
      vaultmem list --limit 50
      vaultmem list session
      vaultmem list message --role user --days 7
    """
    if what:
        filters["types"] += (what,)
    if not filters["types"] and not filters["role"]:
        filters["types"] = ("memory",)
    vault, caller = owner()
    found = search.newest(vault, caller, limit, search.filters_for(vault, **filters), offset)
    show(found, as_json, lambda: tr("There are none."))
    if found.has_more:
        output.tell(tr("There are more: add --offset {offset}.", offset=offset + limit))


@click.command("open")
@click.argument("record_id", metavar="ID")
@click.option(
    "--launch/--print", default=None, help="Default: launch from a terminal, only print into a pipe."
)
def open_command(record_id: str, launch: bool | None) -> None:
    """Print a record's deep link, and open it in Obsidian.

    \b
    Examples:
      vaultmem open S-014.12
      vaultmem open M-003 --print
    """
    uri = subjects.link_to(*owner(), record_id)
    output.say(uri)
    if launch is None:
        launch = sys.stdout.isatty()
    if launch:
        _launch(uri)


def _launch(uri: str) -> None:
    if sys.platform == "win32":
        os.startfile(uri)  # `start` would read & and % as shell syntax
    elif click.launch(uri):
        raise StorageError(tr("No program here opens obsidian:// links; paste the link into a browser."))
