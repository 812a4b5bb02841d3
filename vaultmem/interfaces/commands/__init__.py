"""`/vault`: what the person can ask for in the chat."""

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands import agenda, companion, learning, memories, sessions
from vaultmem.interfaces.commands.verb import Verb, split_id
from vaultmem.text import shorten
from vaultmem.translation import labelled, marked, speaking, tr, tr_stored


def _help(_call: Call, _rest: str) -> str:
    lines = [tr("Try /vault status, /vault search or /vault remember. All that /vault can do:")]
    for verb in VERBS.values():
        lines.append(labelled(verb.usage, tr_stored(verb.description)))
    return "\n".join(lines)


HELP = Verb("help", "", marked("this list"), _help)
VERBS = {
    verb.name: verb
    for verb in (*memories.VERBS, *agenda.VERBS, *learning.VERBS, *sessions.VERBS, *companion.VERBS, HELP)
}
_BESIDE_GUESTS = ("off", "on", "help")
"""The verbs that work in a chat with guests, since they show nothing of the memory.

The host does not say who typed a command, and guests see its reply.
"""


def run(call: Call, line: str) -> str:
    """Run what follows `/vault`, and give the reply.

    DSH folds a reply to one line of plain text, so each starts with its answer and has no links.
    """
    with speaking(call.vault.language):
        return _run(call, line)


def _run(call: Call, line: str) -> str:
    name, rest = split_id(line)
    verb = VERBS.get(name.lower() or "help")
    if not verb:
        raise InputError(tr("There is no “/vault {name}”; try /vault help.", name=shorten(name, 30)))
    if call.live and call.live.has_guests and verb.name not in _BESIDE_GUESTS:
        raise InputError(
            tr("Someone else has written in this chat, so memory is closed here. Use /vault in a new chat.")
        )
    if not rest and verb.needs_arguments:
        raise InputError(tr("Usage: {usage}", usage=verb.usage))
    return verb.run(call, rest.strip())
