"""Commands for how much a memory matters, and whom or what it is about."""

import click

from vaultmem.interfaces import render
from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import json_option, owner
from vaultmem.interfaces.cli.memories import memory_argument
from vaultmem.operations import memories, subjects
from vaultmem.operations.labels import Labels
from vaultmem.translation import tr


@click.command("importance")
@memory_argument
@click.argument("level")
@json_option
def importance_command(memory_id: str, level: str, as_json: bool) -> None:
    """Say how much a memory matters: core, useful or passing.

    A core memory is always in the prompt. No model changes what you set here unless you ask it to.

    \b
    Example:
      vaultmem importance M-003 core
    """
    revised = memories.revise(*owner(), memory_id, "label", labels=Labels(importance=level))
    output.print_record(revised.after, as_json)


@click.command("about")
@memory_argument
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--none", "is_about_nothing", is_flag=True, help="Take its subjects off.")
@json_option
def about_command(memory_id: str, names: tuple[str, ...], is_about_nothing: bool, as_json: bool) -> None:
    """File a memory under one or two people or topics, in place of those that it has.

    \b
    Example:
      vaultmem about M-003 妈妈 健康
    """
    if bool(names) == is_about_nothing:
        raise click.UsageError(tr("Give one or two names, or else --none."))
    revised = memories.revise(*owner(), memory_id, "label", labels=Labels(about=names))
    output.print_record(revised.after, as_json)


@click.command("subjects")
@json_option
def subjects_command(as_json: bool) -> None:
    """List the people and topics that memories are about.

    \b
    Examples:
      vaultmem subjects
      vaultmem read 妈妈
    """
    found = subjects.summaries(*owner())
    output.report(found, as_json, render.subjects(found))
    if not found:
        raise click.exceptions.Exit(NOTHING_FOUND)
