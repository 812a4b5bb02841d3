"""`/vault`: what the person can ask for in the chat."""

from vaultmem.errors import InputError
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.commands import agenda, companion, learning, memories, sessions
from vaultmem.interfaces.commands.verb import Verb
from vaultmem.session import command_words
from vaultmem.text import shorten
from vaultmem.translation import CHINESE, labelled, language, marked, speaking, tr, tr_stored, with_aside


def _help(_call: Call, _rest: str) -> str:
    lines = [tr("Try /vault status, /vault search or /vault remember. All that /vault can do:")]
    for verb in VERBS.values():
        chinese = command_words.VERBS.get(verb.name, ("",))[0] if language() == CHINESE else ""
        lines.append(labelled(with_aside(verb.usage, chinese), tr_stored(verb.description)))
    return "\n".join(lines)


def _where_to_forget(_call: Call, _rest: str) -> str:
    """Point to the doors that show what would go, and ask first."""
    return tr(
        "Nothing was forgotten: that cannot be undone, so it is done where you see first what would go. "
        "Find the memory on vaultmem's page in DSH's settings and choose Forget, "
        "or run vaultmem forget with an id or a text in a terminal."
    )


FORGET = Verb("forget", "", marked("where to remove something for good"), _where_to_forget)
HELP = Verb("help", "", marked("this list"), _help)
VERBS = {
    verb.name: verb
    for verb in (
        *memories.VERBS,
        FORGET,
        *agenda.VERBS,
        *learning.VERBS,
        *sessions.VERBS,
        *companion.VERBS,
        HELP,
    )
}
_TAKING_ONLY_AN_ID = ("pin", "reopen", "share", "unshare", "why")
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
    name, rest = command_words.split_verb(line)
    verb = VERBS.get(name or "help")
    if not verb:
        raise InputError(tr("There is no “/vault {name}”; try /vault help.", name=shorten(name, 30)))
    if call.live and call.live.has_guests and verb.name not in _BESIDE_GUESTS:
        raise InputError(
            tr("Someone else has written in this chat, so memory is closed here. Use /vault in a new chat.")
        )
    if not rest and verb.needs_arguments:
        raise InputError(tr("Usage: {usage}", usage=verb.usage))
    if verb.arguments.startswith("ID"):
        rest = command_words.bare_id(rest)
    if verb.name in _TAKING_ONLY_AN_ID:
        rest = command_words.without_remark(rest)
    return verb.run(call, _with_english_action(verb, rest))


def _with_english_action(verb: Verb, rest: str) -> str:
    """Put the English for an action or a field that follows a verb in Chinese. The text after it stays."""
    actions = command_words.actions_of(verb.name)
    word, others = command_words.split_word(rest, [*actions, *actions.values()])
    if word not in actions and word not in actions.values():
        return rest
    return f"{actions.get(word, word)} {others}".strip()
