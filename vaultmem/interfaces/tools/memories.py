"""Tools that write memories and ledger entries."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.companion import modes, topics
from vaultmem.errors import InputError
from vaultmem.interfaces.tools.tool import Arguments, Tool, is_recorded
from vaultmem.maintenance import history
from vaultmem.memory import lifecycle
from vaultmem.notes import ledger, memories
from vaultmem.notes.scopes import COMPANION, GLOBAL
from vaultmem.session.conversation import Conversation


class RememberArguments(Arguments):
    text: str = ""
    kind: memories.Kind = "fact"
    scope: Literal["global", "project"] = "global"
    id: Annotated[str, Meta(description="With text: the memory that it corrects")] = ""
    action: Literal["correct", "close", "pin", "unpin", "undo", "dropped_topic"] | None = None
    reason: Annotated[str, Meta(description="Needed to unpin")] = ""


def remember(conversation: Conversation, given: RememberArguments) -> str:
    if not given.id and given.action not in (None, "pin", "dropped_topic"):
        raise InputError(f"To {given.action} a memory, give its id.")
    store, sources = conversation.store, conversation.evidence_for_a_write()
    old = memories.get(store, conversation.read(given.id).id) if given.id else None
    # A reason is written on the memory, where other sessions could read it.
    is_confided = old and conversation.scope == COMPANION != old.scope and given.reason
    reason = "in a companion session" if is_confided else given.reason
    if given.action == "dropped_topic":
        memory = topics.open_item(
            store, given.text, conversation.scope, sources, memories.LEARNED, store.now()
        )
        outcome = f"Noted as {memory.id}."
    elif old is None:
        scope = modes.scope_for_new_memory(given.text, conversation.scope, wants_global=given.scope == GLOBAL)
        memory = lifecycle.remember(store, given.text, given.kind, scope, sources)
        outcome = f"Remembered as {memory.id}."
    elif given.action == "undo":
        history.undo_for_model(store, old.id)
        memory, outcome = memories.get(store, old.id), f"The last change to {old.id} is undone."
    elif given.action == "close":
        memory, outcome = lifecycle.close(store, old, reason, sources), f"{old.id} is closed."
    elif given.action == "unpin":
        memory, outcome = lifecycle.unpin(store, old, reason, sources), f"{old.id} is unpinned."
    elif given.action == "pin":
        memory, outcome = old, ""
    else:
        memory = lifecycle.correct(store, old, given.text, sources, said_in=conversation.scope)
        outcome = lifecycle.describe_correction(old, memory)
        conversation.prompt.knows(memories.get(store, old.id))
    if given.action == "pin":
        memory = lifecycle.pin(store, memory, lifecycle.MODEL)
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
    if given == LedgerArguments():
        return ledger.describe_loose_ends(conversation.store, conversation.reach.scopes)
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


REMEMBER = Tool(
    "vault_remember",
    "Keep one self-contained sentence for later sessions, in the user's language. "
    "Or correct, close, pin (always shown) or unpin a memory.",
    RememberArguments,
    remember,
    is_recorded,
)
LEDGER = Tool(
    "vault_ledger",
    "Worth an entry: a finished task, being corrected, straying from what was agreed (deviation), a disagreement, "
    "work left for later (handoff). fields: judgement, outcome, lesson; deviation: cause, remedy; dissent, handoff: "
    "resolution. follows: the entry that it fills in or settles. No arguments: list the unfilled.",
    LedgerArguments,
    write_ledger,
    lambda conversation: is_recorded(conversation) and conversation.store.settings.ledger,
)
