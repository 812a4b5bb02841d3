"""Seeing the agenda from the chat."""

from vaultmem.interfaces.agenda import describe
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands.verb import Verb
from vaultmem.operations import agenda
from vaultmem.translation import marked


def show(call: Call, rest: str) -> str:
    try:
        days = int(rest.removesuffix("天")) if rest else agenda.DEFAULT_DAYS
    except ValueError as error:
        raise agenda.wrong_days() from error
    return describe(agenda.upcoming(call.vault, call.caller, days), days)


VERBS = (Verb("agenda", "[DAYS]", marked("what is overdue and what is coming up"), show),)
