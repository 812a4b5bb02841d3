"""Commands that bring in what other programs recorded."""

from contextlib import nullcontext
from pathlib import Path

import click

from vaultmem.hosts.dsh.install import dsh_home
from vaultmem.importers import chat, whale_pal
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import assignments, json_option, open_store, progress
from vaultmem.notes.scopes import parse_scope
from vaultmem.text import counted

preview_option = click.option(
    "--preview", "--dry-run", is_flag=True, help="Say what would be imported, and write nothing."
)


@click.group("import")
def import_command() -> None:
    """Bring in conversations and memories. Safe to repeat, and `vaultmem undo` takes an import back."""


@import_command.command("chat")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--field", "fields", multiple=True, metavar="OURS=THEIRS", help="The file's own name for a field."
)
@click.option("--by-day", is_flag=True, help="The file has no sessions: make one of each day.")
@click.option(
    "--scope", default="global", show_default=True, help="global, project (this directory's) or companion."
)
@preview_option
@json_option
def chat_command(
    file: Path, fields: tuple[str, ...], by_day: bool, scope: str, preview: bool, as_json: bool
) -> None:
    """Import a chat log in JSON Lines.

    \b
    Each line has session, role (user or assistant), text, time (ISO 8601 or epoch), and optionally name:
      {"session": "trip", "role": "user", "text": "Book the ferry", "time": "2026-03-09T14:05:00+08:00"}

    \b
    Examples:
      vaultmem import chat history.jsonl
      vaultmem import chat episodes.jsonl --field time=ts --field text=content --by-day --scope companion
    """
    store, messages = open_store(), chat.read_chat(file, assignments("--field", fields), by_day=by_day)
    with store.dry_run() if preview else nullcontext(), progress("Importing", len(messages)) as advance:
        report = chat.import_chat(store, messages, advance, parse_scope(scope, "."))
    if as_json:
        output.print_json(report)
        return
    there = f"; {report.already_there:,} were already there" if report.already_there else ""
    what = f"{counted(report.added, 'message')} from {counted(report.sessions, 'session')}{there}"
    output.say(f"{'Would import' if preview else 'Imported'} {what}.")


@import_command.command("whale-pal")
@click.argument("data", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--profile", metavar="P", help="The DSH profile that it ran in. Default: desktop, else default."
)
@click.option(
    "--notes",
    type=click.Path(path_type=Path, exists=True),
    metavar="DIR",
    help="Its vault, if that has moved.",
)
@preview_option
@json_option
def whale_pal_command(
    data: Path | None, profile: str | None, notes: Path | None, preview: bool, as_json: bool
) -> None:
    """Import whale-pal's persona, settings, memories, ledger and archive. DIR holds its state.json.

    \b
    Example:
      vaultmem import whale-pal --preview
    """
    store = open_store()
    with store.dry_run() if preview else nullcontext():
        report = whale_pal.import_whale_pal(store, data or whale_pal.find_data(dsh_home(), profile), notes)
    if as_json:
        output.print_json(report)
        return
    what = ", ".join(f"{name} {count}" for name, count in report.imported.items()) or "nothing new"
    there = f"; {report.already_there} were already there" if report.already_there else ""
    output.say(f"{'Would import' if preview else 'Imported'}: {what}{there}.")
    for old, new in report.renumbered.items():
        output.say(f"  wp:{old} is {new} here")
    for remark in report.left_out:
        output.say(f"  Left out: {remark}")
