"""Commands for the index itself."""

import dataclasses
import time
from contextlib import suppress

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import maintenance
from vaultmem.operations.maintenance import IndexReport
from vaultmem.text import counted


def _described(report: IndexReport) -> str:
    if report.rebuilt:
        return f"Rebuilt the index from {counted(report.added, 'note')}."
    if report == IndexReport():
        return "The index is current."
    return f"{report.added:,} added, {report.changed:,} changed, {report.removed:,} removed."


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every note again.")
@json_option
def index_command(rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date, and say what that took. Searching does this by itself.

    \b
    Example:
      vaultmem index --rebuild
    """
    done, problems = maintenance.update_index(*owner(), rebuild=rebuild)
    lines = [_described(done), *(f"  {path}: {problem}." for path, problem in problems.items())]
    output.report(dataclasses.asdict(done) | {"problems": problems}, as_json, "\n".join(lines))


@click.command("watch")
def watch_command() -> None:
    """Keep the index current until Ctrl-C, so that searches never have to catch up.

    Like the plugin, it also commits the memory folder if that is in a git repository.

    \b
    Example:
      vaultmem watch
    """
    vault, caller = owner()
    maintenance.watch(vault, caller, lambda done: output.say(f"{vault.clock():%H:%M:%S} {_described(done)}"))
    output.tell(f"Watching {vault.path}")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
