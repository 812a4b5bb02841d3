"""Commands that write memories."""

import os
from collections.abc import Callable
from dataclasses import replace

import click

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import (
    TAKES_TEXT,
    json_option,
    one_of,
    owner,
    owner_reading,
    scope_option,
    text_or_stdin,
)
from vaultmem.operations import labels as labelling
from vaultmem.operations import memories, reading, sharing
from vaultmem.operations.labels import NOT_GIVEN, GivenTime, Labels
from vaultmem.translation import labelled, tr, tr_stored


def time_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--date", metavar="DAY", help="The day on which it happens or is due."),
        click.option("--repeat", metavar="HOW", help="weekly, monthly or yearly, counted from the date."),
        click.option("--lunar", metavar="MM-DD", help="Its day in each lunar year."),
        click.option("--until", metavar="DAY", help="The last day on which it holds."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command("remember", context_settings=TAKES_TEXT)
@click.argument("text")
@click.option("--kind", type=one_of(memories.KINDS), default="fact", show_default=True)
@click.option(
    "--keyword", "keywords", multiple=True, metavar="WORD", help="A word that should bring it up. Repeatable."
)
@click.option("--importance", metavar="LEVEL", help="core (always in the prompt), useful or passing.")
@click.option("--about", multiple=True, metavar="NAME", help="A person or topic that it is about. Up to two.")
@time_options
@scope_option
@json_option
def remember_command(
    text: str,
    kind: str,
    keywords: tuple[str, ...],
    importance: str | None,
    about: tuple[str, ...],
    scope: str,
    as_json: bool,
    **time: str | None,
) -> None:
    """Write a new memory. A TEXT of - reads standard input.

    \b
    Examples:
      vaultmem remember "Keep replies short." --kind preference
      vaultmem remember "I am allergic to peanuts." --keyword takeaway --keyword satay
      vaultmem remember "妈妈有糖尿病" --importance core --about 妈妈
      vaultmem remember "外婆的生日" --lunar 09-20
      vaultmem remember "测试库的端口是 5433" --scope project
    """
    labels = Labels(importance, about or None, GivenTime(**time))
    memory = memories.remember(*owner(), text_or_stdin(text), kind, scope, keywords=keywords, labels=labels)
    output.print_record(memory, as_json)


memory_argument = click.argument("memory_id", metavar="ID")


@click.command("correct")
@memory_argument
@click.argument("text")
@time_options
@json_option
def correct_command(memory_id: str, text: str, as_json: bool, **time: str | None) -> None:
    """Replace a memory with a corrected one. The old one is kept, superseded.

    \b
    Example:
      vaultmem correct M-007 "The staging port is 8081."
    """
    revised = memories.revise(
        *owner(), memory_id, "correct", text_or_stdin(text), labels=Labels(time=GivenTime(**time))
    )
    output.print_record(revised.after, as_json)


@click.command("when")
@memory_argument
@click.argument("words", nargs=-1)
@time_options
@json_option
def when_command(memory_id: str, words: tuple[str, ...], as_json: bool, **parts: str | None) -> None:
    """Set a memory's time. WORDS replace all of it, an option one part, and "none" takes it off.

    \b
    Examples:
      vaultmem when M-007 every Saturday
      vaultmem when M-007 --until 2026-06-30
    """
    vault, caller = owner()
    time = labelling.time_in_words(vault, " ".join(words)) if words else NOT_GIVEN
    time = replace(time, **{name: value for name, value in parts.items() if value is not None})
    if time == NOT_GIVEN:
        raise InputError(tr("Give a time, such as 2026-03-12 or “every Saturday”, or else “none”."))
    revised = memories.revise(vault, caller, memory_id, "label", labels=Labels(time=time))
    output.print_record(revised.after, as_json)


@click.command("close")
@memory_argument
@click.option("--reason", default="", metavar="TEXT")
@json_option
def close_command(memory_id: str, reason: str, as_json: bool) -> None:
    """Mark an unfinished thing, a promise or any other memory as done.

    \b
    Example:
      vaultmem close M-012 --reason "shipped in 2.4"
    """
    revised = memories.revise(*owner(), memory_id, "close", reason=reason)
    output.print_record(revised.after, as_json)


@click.command("reopen")
@memory_argument
@json_option
def reopen_command(memory_id: str, as_json: bool) -> None:
    """Put a done or dormant memory in use again.

    \b
    Example:
      vaultmem reopen M-012
    """
    revised = memories.revise(*owner(), memory_id, "reopen")
    output.print_record(revised.after, as_json)


@click.command("pin")
@memory_argument
@json_option
def pin_command(memory_id: str, as_json: bool) -> None:
    """Make a memory an anchor, which is always in the prompt.

    \b
    Example:
      vaultmem pin M-003
    """
    revised = memories.revise(*owner(), memory_id, "pin")
    output.print_record(revised.after, as_json)


@click.command("unpin")
@memory_argument
@click.option("--reason", required=True, metavar="TEXT", help="It goes in the ledger.")
@json_option
def unpin_command(memory_id: str, reason: str, as_json: bool) -> None:
    """Remove an anchor, or decline one that the model proposed.

    \b
    Example:
      vaultmem unpin M-003 --reason "no longer true of every project"
    """
    revised = memories.revise(*owner(), memory_id, "unpin", reason=reason)
    output.print_record(revised.after, as_json)


@click.command("share")
@memory_argument
@json_option
def share_command(memory_id: str, as_json: bool) -> None:
    """Let work sessions know a private memory.

    \b
    Example:
      vaultmem share M-003
    """
    output.print_record(sharing.share(*owner(), memory_id), as_json)


@click.command("unshare")
@memory_argument
@json_option
def unshare_command(memory_id: str, as_json: bool) -> None:
    """Make a memory private.

    \b
    Example:
      vaultmem unshare M-003
    """
    output.print_record(sharing.unshare(*owner(), memory_id), as_json)


@click.command("why")
@memory_argument
@json_option
def why_command(memory_id: str, as_json: bool) -> None:
    """Show a memory's evidence, history and strength.

    \b
    Example:
      vaultmem why M-003
    """
    explained = reading.explain(*owner(), memory_id)
    if as_json:
        output.print_json(explained)
    else:
        output.print_record(explained.record, as_json=False)
        output.say("\n" + render.explanation(explained))


@click.command("context", context_settings=TAKES_TEXT)
@click.argument("message")
@json_option
def context_command(message: str, as_json: bool) -> None:
    """Show what a new session in this directory would be given with that first message, and why.

    \b
    Example:
      vaultmem context "晚上想点个宫保鸡丁"
    """
    from vaultmem.session.operations import (
        context,  # the other commands here do without the session layer
    )

    found = context(*owner_reading(), text_or_stdin(message), os.getcwd())
    lines = [found.text]
    if found.reasons:
        lines.append(tr("Why:"))
    for name, reason in found.reasons.items():
        lines.append("  " + labelled(name, tr_stored(reason)))
    output.report(found, as_json, "\n".join(lines).rstrip())
