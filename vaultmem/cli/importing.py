"""Commands that bring in what other programs recorded."""

from pathlib import Path

import click

from vaultmem.cli import output
from vaultmem.cli.common import json_option, open_store, progress
from vaultmem.importers import chat
from vaultmem.text import counted


@click.group("import")
def import_command() -> None:
    """Bring in conversations from elsewhere."""


@import_command.command("chat")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def chat_command(file: Path, as_json: bool) -> None:
    """Import a chat log in JSON Lines. Safe to repeat.

    \b
    Each line has session, role (user or assistant), text, time (ISO 8601), and optionally name:
      {"session": "trip", "role": "user", "text": "Book the ferry", "time": "2026-03-09T14:05:00+08:00"}

    \b
    Example:
      vaultmem import chat history.jsonl
    """
    messages = chat.read_chat(file)
    with progress("Importing", len(messages)) as advance:
        report = chat.import_chat(open_store(), messages, advance)
    if as_json:
        output.print_json(report)
        return
    there = f"; {report.already_there:,} were already there" if report.already_there else ""
    output.say(
        f"Imported {counted(report.added, 'message')} from {counted(report.sessions, 'session')}{there}."
    )
