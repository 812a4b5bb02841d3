"""The commands `import claude` and `import codex`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.folder_lists import full_path
from vaultmem.hosts.hooks.logs.reading import TRANSLATORS, read_log, session_of, yields_nothing
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import json_option, owner, progress
from vaultmem.interfaces.cli.importing import how_to_learn, preview_option
from vaultmem.session.host import HostError, LogPage
from vaultmem.session.past import PastImport, PastReport
from vaultmem.translation import counted, marked, tr

_REASONS_SHOWN = 20

path_argument = click.argument("path", required=False, type=click.Path(path_type=Path, exists=True))
project_option = click.option(
    "--project", default="", metavar="DIR", help="Only the sessions of the project in this folder."
)


@click.command("claude")
@path_argument
@project_option
@preview_option
@json_option
def claude_command(path: Path | None, project: str, preview: bool, as_json: bool) -> None:
    """Import your past Claude Code sessions, each under its project. Claude Code deletes them after 30 days.

    PATH is a transcript, or a folder of them. Default: all that the program keeps on this machine.

    \b
    Examples:
      vaultmem import claude --preview
      vaultmem import claude --project .
    """
    _import("claude", path, project, preview, as_json)


@click.command("codex")
@path_argument
@project_option
@preview_option
@json_option
def codex_command(path: Path | None, project: str, preview: bool, as_json: bool) -> None:
    """Import your past Codex sessions, each under its project.

    PATH is a transcript, or a folder of them. Default: all that the program keeps on this machine.

    \b
    Examples:
      vaultmem import codex --preview
      vaultmem import codex --project .
    """
    _import("codex", path, project, preview, as_json)


def _import(agent: str, path: Path | None, project: str, preview: bool, as_json: bool) -> None:
    transcripts = _transcripts_at(path or TRANSLATORS[agent].home(), agent, is_given=bool(path))
    past = PastImport(*owner(), agent, project=project and full_path(project), preview=preview)
    skipped = []
    with progress(marked("Importing"), len(transcripts)) as advance:
        for transcript in transcripts:
            try:
                _add(past, agent, transcript)
            except (HostError, StorageError, OSError) as error:
                skipped.append(f"{transcript}: {error}")
            advance(1)
    if as_json:
        output.print_json({**asdict(past.report), "skipped": skipped})
    else:
        output.say("\n".join(_lines(past.report, skipped, preview)))
    if len(skipped) == len(transcripts):
        raise InputError(tr("No transcript could be imported."))


def _transcripts_at(path: Path, agent: str, *, is_given: bool) -> list[Path]:
    if path.is_file():
        return [path]
    found = TRANSLATORS[agent].stored_in(path)
    if is_given and not found:
        found = sorted(path.rglob("*.jsonl"))
    if not found:
        raise NotFoundError(tr("There are no transcripts in {path}.", path=path))
    return found


def _add(past: PastImport, agent: str, transcript: Path) -> None:
    session = session_of(agent, transcript)
    if not session:
        raise _no_messages()
    past.add(session, partial(_whole_log, agent, transcript))


def _whole_log(agent: str, transcript: Path) -> LogPage:
    log = read_log(agent, transcript, 0)
    if yields_nothing(log):
        raise _no_messages()
    return log


def _no_messages() -> HostError:
    return HostError(tr("It has no messages, or is in a format that vaultmem does not know."))


def _amount(messages: int, sessions: int) -> str:
    return tr(
        "{messages} from {sessions}",
        messages=counted(messages, "message"),
        sessions=counted(sessions, "session"),
    )


def _lines(report: PastReport, skipped: list[str], preview: bool) -> list[str]:
    projects = report.projects
    messages = sum(added.messages for added in projects.values())
    sessions = sum(added.sessions for added in projects.values())
    what = _amount(messages, sessions) if projects else tr("nothing new")
    lines = [tr("Would import {what}.", what=what) if preview else tr("Imported {what}.", what=what)]
    lines += [f"  {path}  {_amount(each.messages, each.sessions)}" for path, each in sorted(projects.items())]
    if report.already_there:
        lines.append(tr("Already recorded: {sessions}.", sessions=counted(report.already_there, "session")))
    if report.left_out:
        lines.append(
            tr(
                "Left out as forgotten, or as begun in an excluded folder or the companion's: {sessions}.",
                sessions=counted(report.left_out, "session"),
            )
        )
    if skipped:
        lines.append(tr("Skipped {count:,} that could not be read:", count=len(skipped)))
        lines += [f"  {reason}" for reason in skipped[:_REASONS_SHOWN]]
    if len(skipped) > _REASONS_SHOWN:
        lines.append("  " + tr("And {count:,} more; --json lists them.", count=len(skipped) - _REASONS_SHOWN))
    if projects and not preview:
        lines.append(how_to_learn())
    return lines
