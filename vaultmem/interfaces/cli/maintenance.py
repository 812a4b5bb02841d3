"""Commands that look after the vault as a whole, and its index."""

import dataclasses
import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.cli import ERROR, NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, owner, text_or_stdin
from vaultmem.interfaces.status import as_lines
from vaultmem.operations import maintenance, status
from vaultmem.reports import Change, Forgetting
from vaultmem.text import minute
from vaultmem.translation import about_note, counted, labelled, listed, marked, sentences, term, tr, tr_stored

_NOTES_SHOWN = 6
_LISTED = 30
_OUT_OF_REACH = marked(
    "Out of vaultmem's reach: git history, sync services and backups, Obsidian's trash and file recovery, "
    "a vault that you moved from, DSH's own session log, and the context of a session that is still open."
)


@click.command("status")
@json_option
def status_command(as_json: bool) -> None:
    """Show how learning is going, what it costs, and how full each cap is.

    \b
    Example:
      vaultmem status
    """
    found = status.status(*owner())
    output.report(found, as_json, "\n".join(as_lines(found)))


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
    rows = [("repaired", each) for each in repaired]
    rows += [("fixable" if each.repair else "problem" if each.is_problem else "note", each) for each in found]
    problems = [each for each in found if each.is_problem]
    if as_json:
        output.print_json([{"state": state, "check": each.check, "text": each.text} for state, each in rows])
    else:
        colours = {"repaired": "green", "fixable": "yellow", "problem": "red", "note": None}
        names = {state: term(state) for state in colours} | {"note": tr("note")}
        for state, each in rows:
            label = output.styled(names[state] + term(":"), fg=colours[state], bold=True)
            output.echo(sentences([label, output.styled(each.text)]))
        fixable = sum(bool(each.repair) for each in problems)
        advice = tr(" `vaultmem doctor --fix` repairs {fixable}.", fixable=fixable) if fixable else ""
        output.say(
            counted(len(problems), "problem") + term(".") + advice if problems else tr("The vault is sound.")
        )
    if problems:
        raise click.exceptions.Exit(ERROR)


def _described(change: Change) -> str:
    more = (
        tr(" and {count} more", count=len(change.notes) - _NOTES_SHOWN)
        if len(change.notes) > _NOTES_SHOWN
        else ""
    )
    notes = listed(change.notes[:_NOTES_SHOWN])
    return f"{change.number:>5}  {minute(change.time)}  {tr_stored(change.cause)}  {notes}{more}"


@click.command("history")
@click.argument("record_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N")
@click.option("--all", "with_recording", is_flag=True, help="Also the recording of messages.")
@json_option
def history_command(record_id: str | None, limit: int, with_recording: bool, as_json: bool) -> None:
    """List the changes that vaultmem has made from this machine, newest first.

    \b
    Example:
      vaultmem history M-003
    """
    changes = maintenance.changes(*owner(), record_id, with_recording=with_recording)[:limit]
    if as_json:
        output.print_json(changes)
    elif changes:
        output.say("\n".join(map(_described, changes)))
    if not changes:
        output.tell(tr("The journal has none."))
        raise click.exceptions.Exit(NOTHING_FOUND)


@click.command("undo")
@click.argument("target", metavar="[NUMBER | ID]", required=False)
def undo_command(target: str | None) -> None:
    """Undo the last change, the change with a number, or the last change to one note.

    It refuses if you have edited one of the notes since.

    \b
    Examples:
      vaultmem undo
      vaultmem undo 412
      vaultmem undo M-003
    """
    output.say(tr("Undone: {change}", change=_described(maintenance.undo(*owner(), target)).strip()))


@click.command("forget", context_settings=TAKES_TEXT)
@click.argument("target", metavar="ID | TEXT")
@click.option("--text", "as_text", is_flag=True, help="Take it as text even if it looks like an id.")
@click.option("--with-words", is_flag=True, help="Also take its distinctive words, wherever they remain.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget_command(target: str, as_text: bool, with_words: bool, yes: bool) -> None:
    """Remove something for good. It shows what would go, and then asks.

    An id goes with the turns that it cites and all else that came from them. A text is taken out wherever
    it stands. A TEXT of - reads standard input, which keeps it out of your shell's history.

    \b
    Examples:
      vaultmem forget M-003
      vaultmem forget "14 Elm Street" --yes
    """
    forget = partial(maintenance.forget, *owner(), text_or_stdin(target), as_text=as_text)
    plan, can_ask = forget(preview=True), not yes and sys.stdin.isatty()
    output.say(_preview(plan))
    words = list(dict.fromkeys(each.word for each in plan.leftovers))
    if words and (with_words or (can_ask and click.confirm(tr("Take those words too?"), err=True))):
        forget = partial(forget, words=words)
        output.say(tr("With those words:") + "\n" + _preview(forget(preview=True)))
    if not yes and not (can_ask and click.confirm(tr("Forget this? It cannot be undone."), err=True)):
        raise InputError(tr("Nothing was forgotten. Add --yes to do it without being asked."))
    done = forget()
    if done.held:
        output.say(maintenance.about_held(done.held))
    output.say(tr("Forgotten, except in the files named above.") if done.held else tr("Forgotten."))
    if words := list(dict.fromkeys(each.word for each in done.leftovers)):
        output.say(tr("Its words remain in the places listed above. To take them too:"))
        output.say("\n".join(f'  vaultmem forget --text "{word}"' for word in words))
    if remaining := ", ".join(done.remaining[:20]):
        output.say(
            tr(
                "Still in these, which are your own notes or need it to work: {remaining}",
                remaining=remaining,
            )
        )
    output.say(tr_stored(_OUT_OF_REACH))
    if not done.found:
        raise click.exceptions.Exit(NOTHING_FOUND)


def _preview(plan: Forgetting) -> str:
    groups = {
        tr("Deleted"): plan.deleted,
        tr("Why these go"): [labelled(f"{name} “{text}”", why) for name, text, why in plan.besides],
        tr("Kept, with one source less"): plan.thinned,
        tr("Observations removed"): list(map(" ".join, plan.observations)),
        tr("Messages replaced by a marker"): list(map(" ".join, plan.messages_removed)),
        tr("Messages that lose the text"): list(map(" ".join, plan.messages_cut)),
        tr("Summaries removed"): plan.summaries,
        tr("Other notes that lose the text"): plan.scrubbed,
        tr("Renamed"): plan.renamed,
        tr("Kept, though they cite those messages and may say it in other words"): plan.kept,
        tr("Its distinctive words would remain in"): [
            labelled(each.place, each.excerpt) for each in plan.leftovers
        ],
    }
    lines = []
    for heading, items in groups.items():
        more = (
            [tr("  and {others}", others=counted(len(items) - _LISTED, "other"))]
            if len(items) > _LISTED
            else []
        )
        lines += [heading + term(":"), *(f"  {item}" for item in items[:_LISTED]), *more] if items else []
    nowhere = tr("No note of vaultmem's holds it. Its journal, logs and index may, and are cleared of it.")
    return "\n".join(lines) or nowhere


@click.command("join")
@click.argument("old", metavar="OLD_PATH")
def join_command(old: str) -> None:
    """Give this directory the memory of a project that was at another path.

    A git repository needs none of this: it is recognised wherever it is.

    \b
    Example:
      vaultmem join D:/code/billing
    """
    output.say(render.joined(maintenance.join_projects(*owner(), old, os.getcwd())))


@click.command("move")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
def move_command(directory: Path) -> None:
    """Copy the memory to another vault, verify it, and switch to it. The old one is not deleted.

    \b
    Example:
      vaultmem move ~/Notes
    """
    vault, caller = owner()
    moved = maintenance.move(vault, caller, directory)
    files = counted(moved.files, "file")
    output.say(
        tr(
            "Copied and verified {files} in {folder}. That vault is now in use, by DSH too.",
            files=files,
            folder=moved.folder,
        )
    )
    output.say(tr("The old notes are still in {path}; delete them when you like.", path=vault.path))
    if os.environ.get("VAULTMEM_VAULT"):
        output.say(tr("Change $VAULTMEM_VAULT yourself."))


def _indexed(report: maintenance.IndexReport) -> str:
    if report.rebuilt:
        return tr("Rebuilt the index from {notes}.", notes=counted(report.added, "note"))
    if report == maintenance.IndexReport():
        return tr("The index is current.")
    return tr(
        "{added:,} added, {changed:,} changed, {removed:,} removed.",
        added=report.added,
        changed=report.changed,
        removed=report.removed,
    )


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every note again.")
@json_option
def index_command(rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date, and say what that took. Searching does this by itself.

    \b
    Example:
      vaultmem index --rebuild
    """
    done, problems = maintenance.update_index(*owner(), rebuild=rebuild)
    lines = [_indexed(done), *(f"  {about_note(path, problem)}" for path, problem in problems.items())]
    output.report(dataclasses.asdict(done) | {"problems": problems}, as_json, "\n".join(lines))


@click.command("watch")
def watch_command() -> None:
    """Keep the index current until Ctrl-C, so that searches never have to catch up.

    Like the plugin, it also commits the memory folder if that is in a git repository.

    \b
    Example:
      vaultmem watch
    """
    vault, caller = owner()
    maintenance.watch(vault, caller, lambda done: output.say(f"{vault.clock():%H:%M:%S} {_indexed(done)}"))
    output.tell(tr("Watching {path}", path=vault.path))
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
