"""Tools that write memories and ledger entries."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Arguments, Tool
from vaultmem.operations import ledger, memories


class RememberArguments(Arguments):
    text: str = ""
    kind: memories.Kind | None = None
    keywords: Annotated[
        list[str] | str, Meta(description="12 to 16 words of later situations where it matters")
    ] = ""
    scope: Literal["global", "project"] = "global"
    id: Annotated[str, Meta(description="With text: the memory that it corrects")] = ""
    action: Literal["correct", "close", "pin", "unpin", "undo", "dropped_topic"] | None = None
    reason: Annotated[str, Meta(description="Needed to unpin")] = ""


def remember(call: Call, given: RememberArguments) -> str:
    if given.action == "dropped_topic":
        return f"Noted as {call.show(memories.drop_topic(*call.asker, given.text, given.keywords)).id}."
    if given.id:
        action = given.action or "correct"
        revised = memories.revise(
            *call.asker,
            given.id,
            action,
            given.text,
            kind=given.kind,
            keywords=given.keywords,
            reason=given.reason,
        )
        for version in revised:
            call.show(version)
        return render.revision(action, revised)
    if given.action not in (None, "pin"):
        raise InputError(f"To {given.action} a memory, give its id.")
    is_pinned = given.action == "pin"
    memory = memories.remember(
        *call.asker, given.text, given.kind or "fact", given.scope, keywords=given.keywords, pin=is_pinned
    )
    return f"Remembered as {call.show(memory).id}. {render.pinning(memory) if is_pinned else ''}".strip()


LedgerKind = Literal["task", "correction", "preference", "observation", "deviation", "dissent", "handoff"]


class LedgerArguments(Arguments):
    text: str = ""
    kind: LedgerKind | None = None
    fields: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    follows: str = ""


def write_ledger(call: Call, given: LedgerArguments) -> str:
    if given == LedgerArguments():
        return render.loose_ends(ledger.loose_ends(*call.asker))
    return f"Recorded as {ledger.add(*call.asker, given.text, given.kind, given.fields, given.follows).id}."


REMEMBER = Tool(
    "vault_remember",
    "Keep one self-contained sentence for later sessions, in the user's language. "
    "Or correct, close, pin (always shown) or unpin a memory.",
    RememberArguments,
    remember,
    needs_recording=True,
)
LEDGER = Tool(
    "vault_ledger",
    "Worth an entry: a finished task, being corrected, straying from what was agreed (deviation), a disagreement, "
    "work left for later (handoff). fields: judgement, outcome, lesson; deviation: cause, remedy; dissent, handoff: "
    "resolution. follows: the entry that it fills in or settles. No arguments: list the unfilled.",
    LedgerArguments,
    write_ledger,
    needs_recording=True,
    is_on=lambda settings, _scope: settings.ledger,
)
