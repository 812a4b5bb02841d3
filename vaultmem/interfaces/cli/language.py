"""Help, and click's own messages, in the person's language."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import click

from vaultmem.translation import CHINESE, catalog, language, tr, tr_stored

_VERBATIM = "\b\n"  # click's mark on a paragraph that is not to be wrapped


def reworded(text: str, reword: Callable[[str], str]) -> str:
    """Reword a help text, a paragraph at a time. Of a block of examples, only the heading is prose."""
    paragraphs = []
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        if paragraph.startswith(_VERBATIM):
            heading, _, examples = paragraph.removeprefix(_VERBATIM).partition("\n")
            paragraphs.append(f"{_VERBATIM}{reword(heading)}\n{examples}")
        else:
            paragraphs.append(reword(" ".join(paragraph.split())))
    return "\n\n".join(paragraphs)


def _own_message(message: str) -> str:
    """Translate one of click's own messages."""
    return str(catalog("click").get(message, message)) if language() == CHINESE else message


def _own_counted_message(one: str, many: str, count: int) -> str:
    return _own_message(one if count == 1 else many)


def _help_text(text: str) -> str:
    return _own_message(tr_stored(tr(text)))


class _Listing(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _translated(command: click.Command, ctx: click.Context) -> click.Command:
    """Make a translated copy of a command, which serves only to show its help."""
    text = reworded(command.help or "", _help_text)
    params = [copy.copy(param) for param in command.get_params(ctx)]
    for param in params:
        if isinstance(param, click.Option) and param.help:
            param.help = _help_text(param.help)
    same: dict[str, Any] = {
        "params": params,
        "help": text,
        "short_help": text.partition("。")[0],
        "add_help_option": False,
    }
    if not isinstance(command, click.Group):
        return click.Command(command.name, **same)
    subcommands = {}
    for name in command.list_commands(ctx):
        subcommand = command.get_command(ctx, name)
        if subcommand:
            subcommands[name] = _translated(subcommand, ctx)
    return _Listing(command.name, subcommands, **same)


class _Context(click.Context):
    def get_help(self) -> str:
        command = _translated(self.command, self) if language() == CHINESE else self.command
        return command.get_help(self)


def install() -> None:
    """Make click speak the vault's language. By itself it asks gettext, which knows only the system's."""
    click.Command.context_class = _Context
    for module in (click.core, click.exceptions, click.formatting, click.parser, click.termui, click.types):
        vars(module).update(_=_own_message, ngettext=_own_counted_message)
