"""Commands that write memories."""

import os
from collections.abc import Callable

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, open_store, text_or_stdin
from vaultmem.memory import lifecycle
from vaultmem.notes import memories, records
from vaultmem.notes.memories import Memory
from vaultmem.notes.scopes import parse_scope
from vaultmem.notes.store import NoteStore
from vaultmem.operations import explanation


@click.command("remember", context_settings=TAKES_TEXT)
@click.argument("text")
@click.option(
    "--kind", type=click.Choice(memories.KINDS, case_sensitive=False), default="fact", show_default=True
)
@click.option(
    "--scope", default="global", show_default=True, help="global, project (this directory's) or companion."
)
@json_option
def remember_command(text: str, kind: str, scope: str, as_json: bool) -> None:
    """Write a new memory. A TEXT of - reads standard input.

    \b
    Examples:
      vaultmem remember "Keep replies short." --kind preference
      vaultmem remember "测试库的端口是 5433" --scope project
    """
    store = open_store()
    memory = memories.add(store, text_or_stdin(text), kind, scope=parse_scope(scope, os.getcwd()))
    output.print_record(records.read(store, memory.id), as_json)


memory_argument = click.argument("memory_id", metavar="ID")


def _change(memory_id: str, as_json: bool, action: Callable[[NoteStore, Memory], Memory]) -> None:
    store = open_store()
    output.print_record(records.read(store, action(store, memories.get(store, memory_id)).id), as_json)


@click.command("correct")
@memory_argument
@click.argument("text")
@json_option
def correct_command(memory_id: str, text: str, as_json: bool) -> None:
    """Replace a memory with a corrected one. The old one is kept, superseded.

    \b
    Example:
      vaultmem correct M-007 "The staging port is 8081."
    """
    _change(memory_id, as_json, lambda store, memory: lifecycle.correct(store, memory, text_or_stdin(text)))


@click.command("close")
@memory_argument
@click.option("--reason", default="", metavar="TEXT")
@json_option
def close_command(memory_id: str, reason: str, as_json: bool) -> None:
    """Mark an unfinished thing, a promise or any other memory as done.

    \b
    Example:
      vaultmem close M-012 --reason "shipped in 2.4"
    """
    _change(memory_id, as_json, lambda store, memory: lifecycle.close(store, memory, reason))


@click.command("pin")
@memory_argument
@json_option
def pin_command(memory_id: str, as_json: bool) -> None:
    """Make a memory an anchor, which is always in the prompt.

    \b
    Example:
      vaultmem pin M-003
    """
    _change(memory_id, as_json, lambda store, memory: lifecycle.pin(store, memory, lifecycle.PERSON))


@click.command("unpin")
@memory_argument
@click.option("--reason", required=True, metavar="TEXT", help="It goes in the ledger.")
@json_option
def unpin_command(memory_id: str, reason: str, as_json: bool) -> None:
    """Remove an anchor, or decline one that the model proposed.

    \b
    Example:
      vaultmem unpin M-003 --reason "no longer true of every project"
    """
    _change(memory_id, as_json, lambda store, memory: lifecycle.unpin(store, memory, reason))


@click.command("why")
@memory_argument
@json_option
def why_command(memory_id: str, as_json: bool) -> None:
    """Show a memory's evidence, history and strength.

    \b
    Example:
      vaultmem why M-003
    """
    explained = explanation.explain(open_store(), memory_id)
    if as_json:
        output.print_json(explained)
    else:
        output.print_record(explained.record, as_json=False)
        output.say("\n" + "\n".join(explained.lines))
