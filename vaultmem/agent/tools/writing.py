"""Tools that write memories and ledger entries."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.agent.conversation import Conversation
from vaultmem.agent.tools.tool import Arguments, Tool
from vaultmem.errors import InputError
from vaultmem.learning import life
from vaultmem.records import ledger, memories
from vaultmem.records.scopes import GLOBAL


class RememberArguments(Arguments):
    text: str = ""
    kind: memories.Kind = "fact"
    scope: Literal["global", "project"] = "global"
    id: Annotated[str, Meta(description="With text: the memory that it corrects")] = ""
    action: Literal["correct", "close", "pin", "unpin"] | None = None
    reason: Annotated[str, Meta(description="Needed to unpin")] = ""


def remember(conversation: Conversation, given: RememberArguments) -> str:
    if not given.id and given.action not in (None, "pin"):
        raise InputError(f"To {given.action} a memory, give its id.")
    store, sources = conversation.store, conversation.evidence_for_a_write()
    old = memories.get(store, conversation.read(given.id).id) if given.id else None
    if old is None:
        scope = GLOBAL if given.scope == GLOBAL else conversation.scope
        memory = life.remember(store, given.text, given.kind, scope, sources)
        outcome = f"Remembered as {memory.id}."
    elif given.action == "close":
        memory, outcome = life.close(store, old, given.reason, sources), f"{old.id} is closed."
    elif given.action == "unpin":
        memory, outcome = life.unpin(store, old, given.reason, sources), f"{old.id} is unpinned."
    elif given.action == "pin":
        memory, outcome = old, ""
    else:
        memory = life.correct(store, old, given.text, sources)
        outcome = f"{memory.id} replaces {old.id}."
        conversation.prompt.knows(memories.get(store, old.id))
    if given.action == "pin":
        memory = life.pin(store, memory, life.MODEL)
        awaits = "You have no anchors left to add, so it awaits the user: /vault pin"
        outcome += f" {memory.id} is pinned." if memory.pinned else f" {awaits} {memory.id}"
    conversation.prompt.knows(memory)
    return outcome.strip()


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
    "Keep one self-contained sentence for later sessions, in the user's language. "
    "Or correct, close, pin (always shown) or unpin a memory.",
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
