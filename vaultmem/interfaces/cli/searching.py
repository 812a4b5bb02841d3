"""Commands that ask the index."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from vaultmem.interfaces.cli import NOTHING_FOUND, output
from vaultmem.interfaces.cli.common import TAKES_TEXT, json_option, one_of, owner_reading
from vaultmem.operations import search
from vaultmem.translation import tr

F = TypeVar("F", bound=Callable[..., None])


def filter_options(command: F) -> F:
    """Give a command the options that narrow a search."""
    for option in (
        json_option,
        click.option("--status", type=one_of(search.STATUSES), help="Only memories with this status."),
        click.option("--kind", type=one_of(search.KINDS), help="Only memories of this kind."),
        click.option(
            "--period", metavar="WHEN", help="Only what was said or happens then: 2026-11, next week."
        ),
        click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="Only the last N days."),
        click.option("--until", metavar="DATE", help="Only up to this day or time."),
        click.option("--since", metavar="DATE", help="Only from this day or time on."),
        click.option("--role", type=one_of(search.ROLES), help="Only messages from this side."),
        click.option("--type", "types", type=one_of(search.TYPES), multiple=True, help="Repeatable."),
        click.option("--limit", type=click.IntRange(min=1), default=10, show_default=True, metavar="N"),
    ):
        command = option(command)
    return command


def joined(words: Sequence[str]) -> str:
    """Join the words of a query. A mistyped option among them is refused, not searched for."""
    options = [word for word in words if word.startswith("--") and word[2:3].isalpha()]
    if options and len(words) > 1:
        advice = tr("To search for it, put the whole query in quotes.")
        raise click.UsageError(tr("No such option: {option}. {advice}", option=options[0], advice=advice))
    return " ".join(words)


def show(found: search.Results, as_json: bool, advice: Callable[[], str]) -> None:
    """Print the hits. If there are none, print the advice and exit with 1."""
    if found.heading and not as_json:
        output.tell(found.heading)
    if found.mended:
        output.tell(found.about_typos)
    if as_json:
        output.print_json(found.hits)
    else:
        output.print_hits(found)
    if found.left_out:
        output.tell(found.left_out)
    if not found.hits:
        output.tell(advice())
        raise click.exceptions.Exit(NOTHING_FOUND)


@click.command("search", context_settings=TAKES_TEXT)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@filter_options
def search_command(words: tuple[str, ...], limit: int, as_json: bool, **filters: Any) -> None:
    """Search the whole vault in Obsidian's syntax.

    All terms are required, and a part of a word is found too. Also: "a phrase", -without, OR, (groups),
    /regex/, tag:, path:, file:, content:, line:, block:, section:, task:, task-todo:, task-done:, match-case:,
    ignore-case:, [property] and [property:value].

    \b
    Examples:
      vaultmem search 备份
      vaultmem search 'soup -lentil tag:kitchen'
      vaultmem search export --role user --since 2026-12-01
    """
    query = joined(words)
    vault, caller = owner_reading()
    chosen = search.filters_for(vault, **filters)

    def advice() -> str:
        if spelling := search.better_spelling(vault, caller, query, chosen):
            return tr("Nothing found. Did you mean: {spelling}", spelling=spelling)
        return tr("Nothing found. `search` needs every term; `vaultmem recall` ranks by whichever are there.")

    show(search.search(vault, caller, query, limit, chosen), as_json, advice)


@click.command("recall", context_settings=TAKES_TEXT)
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@filter_options
def recall_command(words: tuple[str, ...], limit: int, as_json: bool, **filters: Any) -> None:
    """Ask in plain language, and get the best matches first.

    \b
    Examples:
      vaultmem recall "why did we drop the old export format?"
      vaultmem recall 上个月我说过对什么过敏
    """
    question = joined(words)
    vault, caller = owner_reading()
    found = search.recall(vault, caller, question, limit, search.filters_for(vault, **filters))
    show(found, as_json, lambda: tr("Nothing found."))
