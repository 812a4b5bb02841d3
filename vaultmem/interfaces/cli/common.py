"""What the commands share: the vault, options, and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click

from vaultmem.errors import InputError
from vaultmem.memory.caller import OWNER, Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.text import encoding_of
from vaultmem.translation import ENGLISH, choose, marked, tr, tr_stored

STEPS_WORTH_A_BAR = 300
MAX_STDIN_BYTES = 1_000_000

# Text may start with a minus, which must not be taken for an option.
TAKES_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _english_for_json(_context: click.Context, _option: click.Parameter, as_json: bool) -> bool:
    """Switch to English for --json, so that a program gets the same values from every vault."""
    if as_json:
        choose(ENGLISH)
    return as_json


json_option = click.option("--json", "as_json", is_flag=True, callback=_english_for_json, help="Print JSON.")
scope_option = click.option(
    "--scope", default="global", show_default=True, help="global, project (this directory's) or companion."
)


def one_of(choices: Iterable[str]) -> "click.Choice[str]":
    return click.Choice(list(choices), case_sensitive=False)


def given_vault() -> Path | None:
    """Give the vault that --vault names."""
    vault: Path | None = click.get_current_context().find_root().params["vault"]
    return vault


def owner(path: Path | None = None) -> tuple[OpenVault, Caller]:
    """Open the vault until the command ends, and give the first two arguments of an operation."""
    vault = OpenVault(path or given_vault(), progress=partial(progress, marked("Indexing")))
    return click.get_current_context().with_resource(vault), OWNER


def owner_reading() -> tuple[OpenVault, Caller]:
    """Do as `owner` for a command that only reads, and may ask both the index and the notes."""
    vault, caller = owner()
    click.get_current_context().with_resource(vault.only_reading())
    return vault, caller


@contextmanager
def progress(label: str, steps: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, if the work is long and a person is watching."""
    if steps < STEPS_WORTH_A_BAR or not sys.stderr.isatty():
        yield lambda _done: None
        return
    with click.progressbar(
        length=steps, label=tr_stored(label), file=sys.stderr, width=0, update_min_steps=25
    ) as bar:
        yield bar.update


def text_or_stdin(text: str) -> str:
    """Give the text itself, or standard input if the text is "-"."""
    if text != "-":
        return text
    content = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        raise InputError(tr("Standard input is over 1 MB, far more than a note's text can be."))
    # The second is the system's code page on Windows, in which programs write to a pipe. So do we.
    for encoding in (encoding_of(content), sys.stdin.encoding):
        with suppress(UnicodeDecodeError):
            return content.decode(encoding)
    raise InputError(tr("Standard input is not UTF-8 text."))


def assignments(option: str, given: Sequence[str]) -> dict[str, str]:
    """Parse the NAME=VALUE arguments of a repeated option."""
    values = {}
    for each in given:
        name, equals, value = each.partition("=")
        if not equals:
            raise InputError(
                tr("{option} takes NAME=VALUE, not “{malformed}”.", option=option, malformed=each)
            )
        values[name] = value
    return values
