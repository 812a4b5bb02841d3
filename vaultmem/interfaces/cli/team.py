"""Commands that share a project's memory with teammates."""

from collections.abc import Sequence
from pathlib import Path

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import team
from vaultmem.reports import TeamChange, TeamExport, TeamImport
from vaultmem.text import one_line
from vaultmem.translation import tr

_file_argument = click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
_directory_option = click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    default=".",
    metavar="DIR",
    help="The project's folder. Default: this one.",
)
_preview_option = click.option(
    "--preview", "--dry-run", is_flag=True, help="Say what would change, and write nothing."
)


@click.command("export")
@_file_argument
@_directory_option
@_preview_option
@json_option
def export_command(file: Path | None, directory: str, preview: bool, as_json: bool) -> None:
    """Write this project's rules, decisions and lessons to a file for teammates.

    FILE is TEAM-MEMORY.md at the top of the repository, unless you name another, or - to print it.

    \b
    Example:
      vaultmem export --preview
    """
    target = None if str(file) == "-" else file or team.usual_file(directory)
    done = team.export(*owner(), directory, target, preview=preview)
    if target or as_json:
        output.report(done, as_json, "\n".join(_export_lines(done, target, preview)))
        return
    output.say(done.text.rstrip("\n"))
    for line in _left_out(done.left_out):
        output.tell(line)


def _export_lines(done: TeamExport, file: Path | None, preview: bool) -> list[str]:
    if not done.changes_the_file:
        outcome = tr("{file} needs no change.", file=file)
    elif preview:
        outcome = tr("Would write {file}.", file=file)
    else:
        outcome = tr("Wrote {file}. Read it before you commit it.", file=file)
    theirs = {"not_imported": tr("Left as your teammates have it; `vaultmem import team` brings that in:")}
    return [outcome, *_change_lines(done.changes, theirs), *_left_out(done.left_out)]


@click.command("team")
@_file_argument
@_directory_option
@click.option(
    "--theirs", is_flag=True, help="Where a teammate has changed a memory of yours, take their words."
)
@_preview_option
@json_option
def team_command(file: Path | None, directory: str, theirs: bool, preview: bool, as_json: bool) -> None:
    """Import a file that a teammate has exported into this project.

    FILE is TEAM-MEMORY.md at the top of the repository, unless you name another.

    \b
    Example:
      vaultmem import team --preview
    """
    file = file or team.usual_file(directory)
    done = team.import_file(*owner(), directory, file, takes_theirs=theirs, preview=preview)
    output.report(done, as_json, "\n".join(_import_lines(done, preview)))


def _import_lines(done: TeamImport, preview: bool) -> list[str]:
    project = done.scope.removeprefix("project:")
    if not done.changes_memories:
        outcome = tr("Nothing new for {project}.", project=project)
    elif preview:
        outcome = tr("Would import into {project}.", project=project)
    else:
        outcome = tr("Imported into {project}. `vaultmem undo` takes it back.", project=project)
    yours = {
        "differs": tr("Changed by a teammate, but yours stands; --theirs takes their words:"),
        "newer_here": tr("You have changed these since; `vaultmem export` passes that on:"),
        "closed_here": tr("You have closed these, so they stay out:"),
        "only_here": tr("Gone from the file, but kept, since you have made them your own:"),
    }
    lines = [outcome, *_change_lines(done.changes, yours), *_left_out(done.left_out)]
    if done.already_there:
        lines.append(tr("Already there: {count:,}.", count=done.already_there))
    return lines


def _change_lines(changes: Sequence[TeamChange], more_headings: dict[str, str]) -> list[str]:
    headings = {"added": tr("New:"), "changed": tr("Changed:"), "removed": tr("Removed:"), **more_headings}
    lines = []
    for outcome, heading in headings.items():
        group = [change for change in changes if change.outcome == outcome]
        if group:
            lines.append(heading)
        for change in group:
            lines.append("  " + one_line(f"{change.id} {change.text}"))
            other = one_line(change.other)
            if other:
                was = outcome == "changed"
                lines.append(
                    "    " + (tr("was: {text}", text=other) if was else tr("yours: {text}", text=other))
                )
    return lines


def _left_out(remarks: Sequence[str]) -> list[str]:
    return [tr("Left out:"), *(f"  {remark}" for remark in remarks)] if remarks else []
