"""`/vault`: what the person can ask for in the chat."""

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands import companion, memories, sessions
from vaultmem.interfaces.commands.verb import Verb
from vaultmem.text import shorten


def _help(_call: Call, _rest: str) -> str:
    return "\n".join(f"{verb.usage}: {verb.description}" for verb in VERBS.values())


HELP = Verb("help", "", "this list", _help)
VERBS = {verb.name: verb for verb in (*memories.VERBS, *sessions.VERBS, *companion.VERBS, HELP)}


def run(call: Call, line: str) -> str:
    name, rest = [*line.split(maxsplit=1), "", ""][:2]
    verb = VERBS.get(name.lower() or "help")
    if not verb:
        raise InputError(f"There is no “/vault {shorten(name, 30)}”; try /vault help.")
    if not rest and verb.arguments[:1] not in ("", "["):
        raise InputError(f"Usage: {verb.usage}")
    return verb.run(call, rest.strip())
