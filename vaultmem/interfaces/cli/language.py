"""Help, and click's own messages, in the person's language."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import click

from vaultmem.translation import CHINESE, catalog, language, tr, tr_stored

_VERBATIM = "\b\n"  # click's mark on a paragraph that is not to be wrapped


def reworded(text: str, reword: Callable[[str], str]) -> str:
    """A help text, a paragraph at a time. Of a block of examples, only the heading is prose."""
    paragraphs = []
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        if paragraph.startswith(_VERBATIM):
            heading, _, examples = paragraph.removeprefix(_VERBATIM).partition("\n")
            paragraphs.append(f"{_VERBATIM}{reword(heading)}\n{examples}")
        else:
            paragraphs.append(reword(" ".join(paragraph.split())))
    return "\n\n".join(paragraphs)


def _own_message(message: str) -> str:
    return str(catalog("click").get(message, message)) if language() == CHINESE else message


def _help_text(text: str) -> str:
    return _own_message(tr_stored(tr(text)))


class _Listing(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _translated(command: click.Command, ctx: click.Context) -> click.Command:
    """A copy, only for showing help."""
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
    inner = {name: command.get_command(ctx, name) for name in command.list_commands(ctx)}
    return _Listing(
        command.name, {name: _translated(each, ctx) for name, each in inner.items() if each}, **same
    )


class _Context(click.Context):
    def get_help(self) -> str:
        return (_translated(self.command, self) if language() == CHINESE else self.command).get_help(self)


def install() -> None:
    """click asks gettext, which knows only the system's language and not the vault's."""
    click.Command.context_class = _Context
    for module in (click.core, click.exceptions, click.formatting, click.parser, click.termui, click.types):
        vars(module).update(
            _=_own_message, ngettext=lambda one, many, count: _own_message(one if count == 1 else many)
        )
