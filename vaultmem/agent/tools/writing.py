"""Tools that write memories and ledger entries."""

from typing import Literal

from vaultmem.agent.conversation import Conversation
from vaultmem.agent.tools.tool import Arguments, Tool
from vaultmem.records import ledger, memories
from vaultmem.records.scopes import GLOBAL


class RememberArguments(Arguments):
    text: str
    kind: memories.Kind = "fact"
    scope: Literal["global", "project"] = "global"


def remember(conversation: Conversation, given: RememberArguments) -> str:
    sources = conversation.evidence_for_a_write()
    scope = GLOBAL if given.scope == GLOBAL else conversation.scope
    memory = memories.add(conversation.store, given.text, given.kind, scope=scope, sources=sources)
    return f"Remembered as {memory.id}."


class LedgerArguments(Arguments):
    text: str = ""
    kind: (
        Literal["task", "correction", "preference", "observation", "deviation", "dissent", "handoff"] | None
    ) = None
    fields: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    follows: str = ""


def write_ledger(conversation: Conversation, given: LedgerArguments) -> str:
    sources = conversation.evidence_for_a_write()
    follows = conversation.read(given.follows).id if given.follows else None
    entry = ledger.add(
        conversation.store,
        given.text,
        given.kind,
        given.fields,
        follows=follows,
        scope=conversation.scope,
        sources=sources,
    )
    return f"Recorded as {entry.id}."


def _is_recorded(conversation: Conversation) -> bool:
    return conversation.recorder.is_recorded_in(conversation.session.directory)


REMEMBER = Tool(
    "vault_remember",
    "Keep one self-contained sentence for later sessions, in the user's language.",
    RememberArguments,
    remember,
    _is_recorded,
)
LEDGER = Tool(
    "vault_ledger",
    "Append a ledger entry. fields: judgement, outcome, lesson; for deviation: situation, cause, remedy; "
    "dissent: agent_view, user_view, resolution; handoff: resolution. follows: id of the entry it completes.",
    LedgerArguments,
    write_ledger,
    _is_recorded,
)
