"""Tools that write memories and ledger entries."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultmem.errors import InputError
from vaultmem.interfaces import render
from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Answer, Arguments, Result, Tool
from vaultmem.operations import ledger, memories, sharing
from vaultmem.operations.labels import UNCHANGED, GivenTime, Labels
from vaultmem.text import shorten
from vaultmem.translation import sentences
from vaultmem.values import Record


class RememberArguments(Arguments):
    text: str = ""
    kind: memories.Kind | None = None
    keywords: Annotated[list[str] | str, Meta(description="12-16 words for when it matters")] = ""
    importance: Literal["core", "useful", "passing"] | None = None
    about: Annotated[list[str] | str, Meta(description="1 or 2 people or topics")] = ""
    date: Annotated[str, Meta(description="YYYY-MM-DD or none")] = ""
    repeat: Annotated[str, Meta(description="weekly|monthly|yearly")] = ""
    lunar: Annotated[str, Meta(description="MM-DD, unconverted")] = ""
    until: Annotated[str, Meta(description="Last day it holds")] = ""
    scope: Literal["global", "project"] = "global"
    id: str = ""
    action: (
        Literal["correct", "close", "pin", "unpin", "undo", "dropped_topic", "share", "unshare"] | None
    ) = None
    reason: Annotated[str, Meta(description="Needed to unpin")] = ""

    @property
    def labels(self) -> Labels:
        time = GivenTime(self.date or None, self.repeat or None, self.lunar or None, self.until or None)
        return Labels(self.importance, self.about or None, time)


class Remembered(Result):
    outcome: str
    id: str
    text: Annotated[str, Meta(description="As stored, with any password taken out")]
    kind: str
    status: str
    scope: str
    pinned: bool
    importance: str = ""
    about: tuple[str, ...] = ()
    date: str = ""
    repeat: str = ""
    lunar: str = ""
    until: str = ""


def _answer(outcome: str, memory: Record) -> Answer:
    result = Remembered(
        outcome=outcome,
        id=memory.id,
        text=memory.text,
        kind=memory.kind or "",
        status=memory.status,
        scope=memory.scope,
        pinned=memory.pinned,
        importance=memory.importance or "",
        about=memory.about,
        date=str(memory.date or ""),
        repeat=memory.repeat or "",
        lunar=memory.lunar or "",
        until=str(memory.until or ""),
    )
    return Answer(outcome, result)


def remember(call: Call, given: RememberArguments) -> Answer:
    if given.action == "dropped_topic":
        topic = call.show(memories.drop_topic(call.vault, call.caller, given.text, given.keywords))
        return _answer(f"Noted as {topic.id}.", topic)
    if given.action == "share":
        shared = call.show(sharing.share(call.vault, call.caller, given.id))
        return _answer(render.shared(shared), shared)
    if given.action == "unshare":
        private = call.show(sharing.unshare(call.vault, call.caller, given.id))
        return _answer(render.unshared(private), private)
    if given.id:
        return _revise(call, given, given.action or ("correct" if given.labels == UNCHANGED else "label"))
    if given.action not in (None, "pin"):
        raise InputError(f"To {given.action} a memory, give its id.")
    return _add(call, given)


def _revise(call: Call, given: RememberArguments, action: memories.Action) -> Answer:
    revised = memories.revise(
        call.vault,
        call.caller,
        given.id,
        action,
        given.text,
        kind=given.kind,
        keywords=given.keywords,
        reason=given.reason,
        labels=given.labels,
    )
    for version in revised:
        call.show(version)
    expected = given.labels
    if not given.importance and action != "undo" and revised.after.importance != revised.before.importance:
        expected = Labels(revised.before.importance, expected.about)  # a correction that could not stay core
    time = render.timing(revised.after, given.labels) if action in ("correct", "label") else ""
    outcome = sentences([render.revision(action, revised), render.labelling(revised.after, expected), time])
    return _answer(outcome, revised.after)


def _add(call: Call, given: RememberArguments) -> Answer:
    wants_pin = given.action == "pin"
    memory = memories.remember(
        call.vault,
        call.caller,
        given.text,
        given.kind or "fact",
        given.scope,
        keywords=given.keywords,
        pin=wants_pin,
        labels=given.labels,
    )
    call.show(memory)
    outcome = sentences(
        [
            f"Remembered as {memory.id}.",
            render.privacy(memory),
            render.labelling(memory, given.labels),
            render.timing(memory, given.labels),
        ]
    )
    if wants_pin:
        outcome += f" {render.pinning(memory)}"
    return _answer(outcome, memory)


LedgerKind = Literal["task", "correction", "preference", "observation", "deviation", "dissent", "handoff"]


class LedgerArguments(Arguments):
    text: str = ""
    kind: LedgerKind | None = None
    fields: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    follows: str = ""


class Unfilled(Result):
    id: str
    kind: str
    text: str
    missing: Annotated[str, Meta(description="The field that would settle it")]


class Logged(Result):
    id: Annotated[str, Meta(description="The new entry")] = ""
    unfilled: list[Unfilled] | None = None
    older: Annotated[int, Meta(description="How many more are unfilled")] = 0


def write_ledger(call: Call, given: LedgerArguments) -> Answer:
    """Add an entry. With no arguments, list the entries that lack a field."""
    if given == LedgerArguments():
        found = ledger.loose_ends(call.vault, call.caller)
        newest = [Unfilled(e.id, e.kind, shorten(e.text, 80), e.missing) for e in found[-render.LOOSE_ENDS :]]
        return Answer(render.loose_ends(found), Logged(unfilled=newest, older=len(found) - len(newest)))
    entry = ledger.add(call.vault, call.caller, given.text, given.kind, given.fields, given.follows)
    return Answer(f"Recorded as {entry.id}.", Logged(entry.id))


REMEMBER = Tool(
    "vault_remember",
    "Keep a standalone sentence in the user's language. With id, change it. "
    "open: a to-do. core: vital, in the user's words.",
    RememberArguments,
    remember,
    Remembered,
    needs_recording=True,
    unlisted=("reason",),
)
LEDGER = Tool(
    "vault_ledger",
    "Log work. fields: judgement, outcome, lesson; deviation: cause, remedy; dissent, handoff: resolution. "
    "follows: the entry it settles. No arguments: the unfilled.",
    LedgerArguments,
    write_ledger,
    Logged,
    only_adds=True,
    needs_recording=True,
    is_on=lambda settings, _scope: settings.ledger,
)
