"""Commands that bring in what other programs recorded."""

from functools import partial
from pathlib import Path

import click

from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import assignments, json_option, owner, progress, scope_option
from vaultmem.messages import counted, listed, marked, term, tr
from vaultmem.operations import importing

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
@scope_option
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
    names, bar = assignments("--field", fields), partial(progress, marked("Importing"))
    done = importing.import_chat(
        *owner(), file, names, by_day=by_day, scope=scope, preview=preview, progress=bar
    )
    what = tr(
        "{messages} from {sessions}",
        messages=counted(done.added, "message"),
        sessions=counted(done.sessions, "session"),
    )
    output.report(
        done, as_json, _outcome(what if done.added else tr("nothing new"), done.already_there, preview)
    )


def _outcome(what: str, already_there: int, preview: bool) -> str:
    if already_there:
        what = tr("{what}; {count:,} were already there", what=what, count=already_there)
    return tr("Would import {what}.", what=what) if preview else tr("Imported {what}.", what=what)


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
    done = importing.import_whale_pal(*owner(), data, profile, notes, preview=preview)
    what = listed(f"{term(name)} {count}" for name, count in done.imported.items()) or tr("nothing new")
    lines = [_outcome(what, done.already_there, preview)]
    lines += [tr("  wp:{old} is {new} here", old=old, new=new) for old, new in done.renumbered.items()]
    output.report(
        done,
        as_json,
        "\n".join([*lines, *(tr("  Left out: {remark}", remark=remark) for remark in done.left_out)]),
    )
