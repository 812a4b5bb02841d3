"""Commands that keep the index current."""

import dataclasses
import time
from contextlib import suppress

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import indexing
from vaultmem.translation import about_note, counted, tr


def _indexed(report: indexing.IndexReport) -> str:
    if report.rebuilt:
        return tr("Rebuilt the index from {notes}.", notes=counted(report.added, "note"))
    if report == indexing.IndexReport():
        return tr("The index is current.")
    return tr(
        "{added:,} added, {changed:,} changed, {removed:,} removed.",
        added=report.added,
        changed=report.changed,
        removed=report.removed,
    )


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every note again.")
@json_option
def index_command(rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date, and say what that took. Searching does this by itself.

    \b
    Example:
      vaultmem index --rebuild
    """
    done, problems = indexing.update_index(*owner(), rebuild=rebuild)
    lines = [_indexed(done)]
    for path, problem in problems.items():
        lines.append(f"  {about_note(path, problem)}")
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
    indexing.watch(vault, caller, lambda done: output.say(f"{vault.clock():%H:%M:%S} {_indexed(done)}"))
    output.tell(tr("Watching {path}", path=vault.path))
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
