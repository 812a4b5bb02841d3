"""Commands that write memories."""

import os

import click

from vaultmem.cli import output
from vaultmem.cli.common import json_option, open_store, text_or_stdin
from vaultmem.records import memories, reading
from vaultmem.records.scopes import parse_scope


@click.command("remember")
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
    output.print_record(reading.read(store, memory.id), as_json)
