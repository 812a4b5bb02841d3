"""Asking which folders of the person's own notes the model may read."""

import re
from collections.abc import Sequence

import click

from vaultmem.interfaces.cli import output
from vaultmem.memory.caller import OWNER
from vaultmem.operations import settings
from vaultmem.operations.vault import OpenVault
from vaultmem.translation import tr


def offer(vault: OpenVault) -> None:
    """List the vault's folders and save the choice, unless one was made before. No answer shares nothing."""
    folders = settings.own_folders(vault, OWNER)
    if not folders or settings.changed(vault, OWNER).intersection(settings.NOTE_FOLDERS):
        return
    output.tell(tr("The agent can draw on your own notes. What it reads is sent to the model's provider."))
    for number, folder in enumerate(folders, 1):
        output.tell(f"  {number}. {folder}")
    questions = {
        "shared_folders": tr("Folders for every session (numbers, or Enter for none)"),
        "companion_folders": tr("Folders for the companion alone (numbers, or Enter for none)"),
    }
    try:
        answers = {name: _ask(question, folders) for name, question in questions.items()}
    except click.Abort:
        output.tell("\n" + tr("No folder was shared."))
        return
    if chosen := {name: answer for name, answer in answers.items() if answer}:
        settings.configure(vault, OWNER, chosen)


def _ask(question: str, folders: Sequence[str]) -> list[str]:
    """Ask until the answer is only numbers from the list."""
    while True:
        answer = click.prompt(question, default="", show_default=False, err=True)
        typed = re.findall(r"[^\s,，、;；]+", answer)
        if all(each.isdecimal() and 1 <= int(each) <= len(folders) for each in typed):
            return list(dict.fromkeys(folders[int(each) - 1] for each in typed))
        output.tell(tr("Type numbers from 1 to {count}.", count=len(folders)))
