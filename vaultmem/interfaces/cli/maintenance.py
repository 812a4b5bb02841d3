"""Commands that look after the vault as a whole."""

import os
from pathlib import Path

import click

from vaultmem.interfaces import render
from vaultmem.interfaces.cli import ERROR, output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.operations import maintenance
from vaultmem.translation import counted, sentences, term, tr

_COLOURS = {"repaired": "green", "fixable": "yellow", "problem": "red", "note": None}


@click.command("doctor")
@click.option(
    "--fix", is_flag=True, help="Make the repairs that lose nothing. `vaultmem undo` takes them back."
)
@click.option("--redact", is_flag=True, help="Also take out stored passwords. This cannot be undone.")
@json_option
def doctor_command(fix: bool, redact: bool, as_json: bool) -> None:
    """Check the vault, the index and the plugin. Exits with 0 when the vault is sound.

    \b
    Example:
      vaultmem doctor --fix
    """
    repaired, found = maintenance.examine(*owner(), fix=fix, redact=redact)
    rows = [("repaired", finding) for finding in repaired]
    rows += [(_state_of(finding), finding) for finding in found]
    problems = [finding for finding in found if finding.is_problem]
    if as_json:
        output.print_json([{"state": state, "check": each.check, "text": each.text} for state, each in rows])
    else:
        for state, finding in rows:
            _print_finding(state, finding)
        output.say(_summary(problems))
    if problems:
        raise click.exceptions.Exit(ERROR)


def _state_of(finding: maintenance.Finding) -> str:
    if finding.repair:
        return "fixable"
    return "problem" if finding.is_problem else "note"


def _print_finding(state: str, finding: maintenance.Finding) -> None:
    name = tr("note") if state == "note" else term(state)  # as a term, "note" is a file in the vault
    label = output.styled(name + term(":"), fg=_COLOURS[state], bold=True)
    output.echo(sentences([label, output.styled(finding.text)]))


def _summary(problems: list[maintenance.Finding]) -> str:
    if not problems:
        return tr("The vault is sound.")
    summary = counted(len(problems), "problem") + term(".")
    fixable = [problem for problem in problems if problem.repair]
    if fixable:
        summary += tr(" `vaultmem doctor --fix` repairs {fixable}.", fixable=len(fixable))
    return summary


@click.command("join")
@click.argument("old", metavar="OLD_PATH")
def join_command(old: str) -> None:
    """Give this directory the memory of a project that was at another path.

    A git repository needs none of this: it is recognised wherever it is.

    \b
    Example:
      vaultmem join D:/code/billing
    """
    scope = maintenance.join_projects(*owner(), old, os.getcwd())
    output.say(render.joined(scope))


@click.command("move")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
def move_command(directory: Path) -> None:
    """Copy the memory to another vault, verify it, and switch to it. The old one is not deleted.

    \b
    Example:
      vaultmem move ~/Notes
    """
    output.say(maintenance.move(*owner(), directory).message)
    if os.environ.get("VAULTMEM_VAULT"):
        output.say(tr("Change $VAULTMEM_VAULT yourself."))
