"""Questions to the person while vaultmem is being set up."""

import sys
from dataclasses import dataclass

import click

from vaultmem.errors import InputError
from vaultmem.interfaces.cli import output
from vaultmem.translation import tr


@dataclass(frozen=True, slots=True)
class TerminalDialogue:
    asks_nothing: bool
    """Whether --yes was given. Every question then gets its default answer."""

    def say(self, text: str) -> None:
        output.say(text)

    def warn(self, text: str) -> None:
        output.tell(text)

    def agrees(self, question: str, *, default: bool) -> bool:
        if self.asks_nothing:
            return default
        try:
            return click.confirm(question, default=default, err=True)
        except click.Abort as error:
            stopped = tr("Setup has stopped. Run it again to go on; --yes asks nothing.")
            raise InputError("\n" + stopped) from error

    def accepts(self, offer: str) -> bool:
        """Offer something that is done only on a yes. A script that has no answer for it goes on."""
        try:
            return not self.asks_nothing and click.confirm(offer, err=True)
        except click.Abort:
            if sys.stdin.isatty():
                raise
            output.tell("")
            return False

    def has_done(self, request: str, question: str) -> bool:
        """Ask the person to do something first, and tell whether to go on. A script is not kept waiting."""
        if self.asks_nothing:
            return True
        output.tell(request)
        if not sys.stdin.isatty():
            return True
        try:
            return click.confirm(question, err=True)
        except click.Abort:
            return False
