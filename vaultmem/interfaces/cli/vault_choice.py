"""Choosing the vault that `setup` or `init` is to use."""

import os
import sys
from pathlib import Path

import click

from vaultmem.errors import InputError
from vaultmem.interfaces.cli import output
from vaultmem.interfaces.cli.common import given_vault
from vaultmem.operations import settings
from vaultmem.translation import tr


def named() -> str | Path | None:
    """Give the vault that --vault or $VAULTMEM_VAULT names."""
    return given_vault() or os.environ.get("VAULTMEM_VAULT")


def is_remembered() -> bool:
    """Tell whether a vault was set up before, and is still there."""
    remembered = settings.configured_vault()
    return remembered is not None and remembered.is_dir()


def for_setup(*, yes: bool) -> Path:
    """Choose a vault when none was named: the remembered one, or else the person's choice."""
    if is_remembered():
        return settings.suggested_vault()
    remembered = settings.configured_vault()
    if remembered:
        missing = tr("The vault {path} is not there. Plug its drive in, or choose another.", path=remembered)
        if yes:
            raise InputError(f"{missing} (vaultmem --vault DIR setup)")
        output.tell(missing)
    if yes:
        return settings.suggested_vault()
    return _ask_for_full_path()


def _ask_for_full_path() -> Path:
    """Ask until the answer is a full path.

    A stray word must not put the vault in the current folder, which may be a download that is later deleted.
    """
    while True:
        try:
            return settings.full_path(str(ask()))
        except InputError as error:
            was_cancelled = isinstance(error.__cause__, click.Abort)
            if was_cancelled or not sys.stdin.isatty():
                raise
            output.tell(str(error))


def ask() -> Path:
    """Offer the vaults that Obsidian knows and a new one, and give the folder that the person chooses."""
    offered = settings.known_vaults()
    output.tell(tr("Where should the memory be kept?"))
    for number, path in enumerate(offered, 1):
        output.tell(f"  {number}. {path}")
    new = settings.new_vault()
    if new not in offered:
        offered.append(new)
        output.tell(f"  {len(offered)}. " + tr("{path} (a new vault)", path=new))

    answer = _read_answer()
    if not answer.isdecimal():
        return Path(answer)
    if not 1 <= int(answer) <= len(offered):
        raise InputError(tr("There is no vault number {answer}.", answer=answer))
    return offered[int(answer) - 1]


def _read_answer() -> str:
    question = tr("Which one? Type its number, or any folder")
    suggestion = "1" if sys.stdin.isatty() else None
    try:
        answer = click.prompt(question, default=suggestion, err=True)
    except click.Abort as error:
        command = click.get_current_context().info_name
        problem = tr("No vault was chosen; name one with `vaultmem --vault DIR {command}`.", command=command)
        raise InputError("\n" + problem) from error
    return str(answer).strip().strip('"')
