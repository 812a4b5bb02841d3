"""What the commands share: the vault, options, and progress."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultmem.errors import InputError
from vaultmem.operations.vault import OpenVault
from vaultmem.storage.home import choose_vault

if TYPE_CHECKING:
    from vaultmem.notes.store import NoteStore

STEPS_WORTH_A_BAR = 300
MAX_STDIN_BYTES = 1_000_000

# Text may start with a minus, which must not be taken for an option.
TAKES_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def given_vault() -> Path | None:
    vault: Path | None = click.get_current_context().find_root().params["vault"]
    return vault


def open_engine(vault: Path | None = None) -> OpenVault:
    """It is closed when the command ends."""
    engine = OpenVault(
        vault or choose_vault(given_vault()), progress=lambda steps: progress("Indexing", steps)
    )
    return click.get_current_context().with_resource(engine)


def open_store() -> "NoteStore":
    return open_engine().store


@contextmanager
def progress(label: str, steps: int) -> Iterator[Callable[[int], None]]:
    hidden = steps < STEPS_WORTH_A_BAR or not sys.stderr.isatty()
    if hidden:
        yield lambda _done: None
        return
    with click.progressbar(length=steps, label=label, file=sys.stderr, width=0, update_min_steps=25) as bar:
        yield bar.update


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    content = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        raise InputError("Standard input is over 1 MB, far more than a note's text can be.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("Standard input is not UTF-8 text.") from error


def assignments(option: str, given: Sequence[str]) -> dict[str, str]:
    if malformed := [each for each in given if "=" not in each]:
        raise InputError(f"{option} takes NAME=VALUE, not “{malformed[0]}”.")
    return dict(each.split("=", 1) for each in given)
