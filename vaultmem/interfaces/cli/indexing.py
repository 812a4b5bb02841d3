"""Commands for the index itself."""

import dataclasses
import time
from contextlib import suppress

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, open_engine
from vaultmem.maintenance.git import Committer
from vaultmem.search.index import IndexReport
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
    index = open_engine().index
    report = index.rebuild() if rebuild else index.catch_up()
    index.tidy()
    problems = index.problems()
    if as_json:
        output.print_json(dataclasses.asdict(report) | {"problems": problems})
        return
    output.say(_described(report))
    for path, problem in problems.items():
        output.say(f"  {path}: {problem}.")


@click.command("watch")
def watch_command() -> None:
    """Keep the index current until Ctrl-C, so that searches never have to catch up.

    Like the plugin, it also commits the memory folder if that is in a git repository.

    \b
    Example:
      vaultmem watch
    """
    engine = open_engine()
    engine.watch(lambda report: output.say(f"{engine.clock():%H:%M:%S} {_described(report)}"))
    Committer(engine.store).start()
    output.tell(f"Watching {engine.root.path}")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
