"""Commands that bring in what other programs recorded."""

import importlib
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from vaultmem.errors import InputError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import assignments, json_option, owner, progress
from vaultmem.interfaces.cli.team import team_command
from vaultmem.operations import importing
from vaultmem.reports import ChatImport, WhalePalImport
from vaultmem.translation import counted, listed, marked, term, tr

_REASONS_SHOWN = 20
# A host is a layer above, and is known only by name.
_OF_HOSTS = dict.fromkeys(("claude", "codex"), "vaultmem.hosts.hooks.logs.command")

preview_option = click.option(
    "--preview", "--dry-run", is_flag=True, help="Say what would be imported, and write nothing."
)


class _Imports(click.Group):
    """Takes `import FILE.md` for `import team FILE.md`, and finds the commands of hosts."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_OF_HOSTS])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _OF_HOSTS:
            return super().get_command(ctx, cmd_name)
        command: click.Command = getattr(importlib.import_module(_OF_HOSTS[cmd_name]), f"{cmd_name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        return super().resolve_command(ctx, ["team", *args] if args[0].lower().endswith(".md") else args)


@click.group("import", cls=_Imports)
def import_command() -> None:
    """Bring in conversations and memories. Safe to repeat, and `vaultmem undo` takes an import back."""


import_command.add_command(team_command)


@import_command.command("chat")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--field", "fields", multiple=True, metavar="OURS=THEIRS", help="The file's own name for a field."
)
@click.option("--by-day", is_flag=True, help="The file has no sessions: make one of each day.")
@click.option(
    "--scope",
    help="global, project (this directory's) or companion (private), also for chats imported "
    "before. Default: an export starts private, a chat log global.",
)
@preview_option
@json_option
def chat_command(
    file: Path, fields: tuple[str, ...], by_day: bool, scope: str | None, preview: bool, as_json: bool
) -> None:
    """Import your chats from DeepSeek, ChatGPT or Claude, or a chat log.

    FILE is the export as you downloaded it: the ZIP, its folder, or one JSON file from it.

    \b
    A chat log is JSON Lines or a JSON array. A message has session, role, text, time and optionally name:
      {"session": "trip", "role": "user", "text": "Book the ferry", "time": "2026-03-09T14:05:00+08:00"}

    \b
    Examples:
      vaultmem import chat deepseek_data.zip --preview
      vaultmem import chat history.jsonl
      vaultmem import chat episodes.jsonl --field time=ts --field text=content --by-day --scope companion
    """
    names = assignments("--field", fields)
    bar = partial(progress, marked("Importing"))
    done = importing.import_chat(
        *owner(), file, names, by_day=by_day, scope=scope, preview=preview, progress=bar
    )
    if as_json:
        # The first three are all that a clean import has ever printed.
        always = ("sessions", "added", "already_there")
        output.print_json({name: value for name, value in asdict(done).items() if value or name in always})
    elif done.sessions:
        output.say("\n".join(chat_lines(done, preview)))
    else:
        output.say(tr("{file} is empty, so nothing was imported.", file=file))


def chat_lines(done: ChatImport, preview: bool) -> list[str]:
    what = tr(
        "{messages} from {sessions}",
        messages=counted(done.added, "message"),
        sessions=counted(done.sessions, "session"),
    )
    lines = [_outcome(what if done.added else tr("nothing new"), done.already_there, preview)]
    if done.left_out:
        lines.append(
            tr(
                "Left out {messages} from the system or a tool, or with no text.",
                messages=counted(done.left_out, "message"),
            )
        )
    if done.skipped:
        lines.append(tr("Skipped {count:,} that could not be read:", count=done.skipped))
        lines += [f"  {reason}" for reason in done.reasons[:_REASONS_SHOWN]]
    if done.skipped > _REASONS_SHOWN:
        lines.append("  " + tr("And {count:,} more; --json lists them.", count=done.skipped - _REASONS_SHOWN))
    if done.moved:
        lines.append(_moved(done.moved, preview))
    if done.private:
        lines.append(
            tr(
                "Private at first: {sessions}. Learning judges each chat, and only what is plainly not "
                "personal reaches work sessions. --scope decides for all instead.",
                sessions=counted(done.private, "session"),
            )
        )
        lines.append(
            tr("`vaultmem search` finds private chats too, and `vaultmem import scope global ID` shares one.")
        )
    if done.added and not preview:
        lines.append(how_to_learn())
    return lines


def how_to_learn() -> str:
    """Say what the person can do with sessions that were just imported."""
    return tr(
        "They can be searched now. To learn from them too, run `vaultmem learn`, "
        "or type /vault learn all in DSH."
    )


def _moved(count: int, preview: bool = False) -> str:
    sessions = counted(count, "session")
    if preview:
        return tr("Would change the scope of {sessions}, and of what was learned there.", sessions=sessions)
    return tr("Changed the scope of {sessions}, and of what was learned there.", sessions=sessions)


@import_command.command("scope")
@click.argument("scope")
@click.argument("session_ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "is_all", is_flag=True, help="Every imported chat.")
@json_option
def scope_command(scope: str, session_ids: tuple[str, ...], is_all: bool, as_json: bool) -> None:
    """Change who sees imported chats, and what was learned from them.

    SCOPE is global, project (this directory's) or companion (private). Name the sessions, or give --all.

    \b
    Examples:
      vaultmem import scope global S-014
      vaultmem import scope companion --all
    """
    if is_all == bool(session_ids):
        raise InputError(tr("Name the sessions, or give --all."))
    moved = importing.change_scope(*owner(), scope, session_ids)
    if as_json:
        output.print_json({"moved": moved})
    else:
        output.say(_moved(moved) if moved else tr("No imported chat needed changing."))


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
    output.report(done, as_json, "\n".join(whale_pal_lines(done, preview)))


def whale_pal_lines(done: WhalePalImport, preview: bool) -> list[str]:
    what = listed(f"{term(name)} {count}" for name, count in done.imported.items()) or tr("nothing new")
    lines = [_outcome(what, done.already_there, preview)]
    lines += [tr("  wp:{old} is {new} here", old=old, new=new) for old, new in done.renumbered.items()]
    lines += [tr("  Left out: {remark}", remark=remark) for remark in done.left_out]
    return lines
