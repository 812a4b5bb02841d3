"""Commands for the archive."""

import click

from vaultmem.interfaces import archive, render
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, owner
from vaultmem.interfaces.cli.searching import joined, show
from vaultmem.operations import maintenance
from vaultmem.operations.search import ARCHIVED, recall
from vaultmem.translation import counted, tr


@click.group("archive")
def archive_command() -> None:
    """Look into what compactions removed: batches of cards, each with its original.

    \b
    Examples:
      vaultmem archive search "export format"
      vaultmem archive cards B003
      vaultmem archive original C032 --offset 2000 --characters 2000
    """


@archive_command.command("search", context_settings=TAKES_TEXT)
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=10, show_default=True, metavar="N")
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search cards and originals, in plain language."""
    found = recall(*owner(), joined(words), limit, ARCHIVED)
    show(found, as_json, lambda: tr("Nothing found."))


@archive_command.command("sync")
def sync() -> None:
    """Have DSH write the batches of any compactions that were missed."""
    count = maintenance.ask_for_catch_up(*owner())
    output.say(
        tr(
            "Only DSH can read its logs, so its next start will check {sessions}.",
            sessions=counted(count, "session"),
        )
    )
    output.say(tr("To do that now for one session, type /vault archive sync in it."))


def _add_action(name: str) -> None:
    """Add the subcommand for one of the archive's actions."""

    @click.option(
        "--offset", type=click.IntRange(min=0), default=0, metavar="N", help="Start at this character."
    )
    @click.option("--characters", type=click.IntRange(min=1), metavar="N", help="Show only so many.")
    def command(offset: int, characters: int | None, record_id: str = "") -> None:
        text = archive.run(*owner(), name, record_id)
        output.say(render.page(text, offset, tr("add --offset {}"), characters or len(text)))

    if name != "batches":
        command = click.argument("record_id", metavar="ID")(command)
    archive_command.command(name, help=archive.ACTIONS[name])(command)


for _name in archive.ACTIONS:
    _add_action(_name)
