"""Commands for the archive."""

import click

from vaultmem.hosts.dsh import install
from vaultmem.interfaces import render
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, open_engine, open_store
from vaultmem.interfaces.cli.searching import joined, show
from vaultmem.operations import archive_desk
from vaultmem.search.filters import Filters
from vaultmem.text import counted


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
    hits = open_engine().recall(joined(words), limit, Filters(archive_desk.SEARCHED_TYPES))
    show(hits, (), as_json, lambda: "Nothing found.")


@archive_command.command("sync")
def sync() -> None:
    """Have DSH write the batches of any compactions that were missed."""
    count = install.ask_for_catch_up(open_store())
    output.say(f"Only DSH can read its logs, so its next start will check {counted(count, 'session')}.")
    output.say("To do that now for one session, type /vault archive sync in it.")


def _add_action(name: str) -> None:
    action = archive_desk.ACTIONS[name]

    @click.option(
        "--offset", type=click.IntRange(min=0), default=0, metavar="N", help="Start at this character."
    )
    @click.option("--characters", type=click.IntRange(min=1), metavar="N", help="Show only so many.")
    def command(offset: int, characters: int | None, record_id: str = "") -> None:
        text = action(archive_desk.ArchiveDesk(open_store()), record_id)
        output.say(render.page(text, offset, "add --offset {}", characters or len(text)))

    takes_id = command if name == "batches" else click.argument("record_id", metavar="ID")(command)
    archive_command.command(name, help=action.__doc__)(takes_id)


for _name in archive_desk.ACTIONS:
    _add_action(_name)
