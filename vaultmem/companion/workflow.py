"""The six-stage workflow. Its state is the last of its ledger entries, so it survives restarts and handovers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.memory import word_lists
from vaultmem.memory.caller import leaves_companion
from vaultmem.notes import handovers, ledger
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.messages import Message
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.text import fold
from vaultmem.translation import tr

KIND = "workflow"
STAGES = 6
ACTIONS = ("show", "begin", "confirm", "rework", "abandon")
BEGUN = "begun"
CONFIRMED = "confirmed"
REWORKED = "reworked"
ABANDONED = "abandoned"
DELIVERED = "delivered"

_NUMERALS = ("123456", "一二三四五六", ("one", "two", "three", "four", "five", "six"))
_NUMBERS = {name: number for names in _NUMERALS for number, name in enumerate(names, 1)}


@dataclass(frozen=True, slots=True)
class Progress:
    task: str
    stage: int
    event: str
    line: str
    """The same as a sentence for the model."""

    @property
    def is_running(self) -> bool:
        return self.event not in (ABANDONED, DELIVERED)


def current(store: NoteStore, session: NoteInfo, scope: str) -> Progress | None:
    """Give the progress of a session's workflow, if it has one that a conversation in this scope may see."""
    last = _last_entry(store, session)
    if not last or not store.settings.workflow or leaves_companion(last.scope, scope):
        return None
    words = store.words["workflow"]
    task = last.fields.get("task", "")
    event = last.note.text("event")
    stage = min(max(last.note.number("stage"), 1), STAGES)
    if event in (ABANDONED, DELIVERED):
        ending = words[event].format(stage=stage)
        return Progress(task, stage, event, f"{task}: {ending}")
    name = words["stages"][stage - 1]
    aim = words["aims"][stage - 1]
    return Progress(task, stage, event, words["now"].format(task=task, stage=stage, name=name, aim=aim))


def _last_entry(store: NoteStore, session: NoteInfo) -> LedgerEntry | None:
    """Find the last workflow entry of a session, or of those that handed over to it."""
    session_ids = {earlier.id for earlier in handovers.sessions_behind(store, session.text("source"))}
    session_ids.add(session.id)
    for entry in reversed(ledger.of_kind(store, KIND)):
        if entry.note.text("session") in session_ids:
            return entry
    return None


class _Transition(NamedTuple):
    task: str
    stage: int
    event: str
    reason: str


def advance(
    store: NoteStore, session: NoteInfo, scope: str, action: str, text: str, sources: Sequence[str]
) -> None:
    """Carry out an action on a session's workflow, by writing its next ledger entry."""
    with store.change("workflow"):
        task, stage, event, reason = _transition(store, current(store, session, scope), action, text)
        words = store.words["workflow"]
        logged = words[event].format(stage=stage, name=words["stages"][stage - 1])
        details = {"task": task, "reason": reason}
        state: Values = {"session": session.id, "stage": stage, "event": event}
        ledger.write(store, logged, KIND, details, scope=scope, sources=sources, extra=state)


def _transition(store: NoteStore, before: Progress | None, action: str, text: str) -> _Transition:
    """Work out where an action leads, or refuse it."""
    if action == "begin":
        if before and before.is_running:
            raise InputError(tr("Another task is going through the stages here; finish or abandon it first."))
        task = store.checked(text, tr("The task"), 300)
        return _Transition(task, 1, BEGUN, "")
    if not before or not before.is_running:
        raise InputError(tr("No task is going through the stages here."))
    if action == "confirm":
        if before.stage == STAGES:
            return _Transition(before.task, STAGES, DELIVERED, text)
        return _Transition(before.task, before.stage + 1, CONFIRMED, text)
    if action == "rework":
        return _rework(before, text)
    return _Transition(before.task, before.stage, ABANDONED, text)


def _rework(before: Progress, text: str) -> _Transition:
    """Go back to the stage whose number starts the text, or else repeat the present one."""
    number, _, reason = text.partition(" ")
    if not number.isdecimal():
        return _Transition(before.task, before.stage, REWORKED, text)
    stage = int(number) or before.stage
    if stage > before.stage:
        raise InputError(
            tr("Only stages 1 to {stage} can be reworked; none can be skipped.", stage=before.stage)
        )
    return _Transition(before.task, stage, REWORKED, reason)


def confirmed_stages(text: str) -> set[int]:
    """Find the stages that a message confirms: by number, and neither denied nor asked about."""
    stages = set()
    for clause in _asserted_clauses(text):
        for found in word_lists.pattern("confirming").finditer(clause):
            numeral = next(group for group in found.groups() if group)
            stages.add(_NUMBERS[numeral])
    return stages


def _asserted_clauses(text: str) -> Iterator[str]:
    for sentence in word_lists.sentences(text):
        if word_lists.is_question(sentence):
            continue
        for clause in re.split("[,;]", fold(sentence)):
            if not word_lists.has("doubting", clause):
                yield clause


def notice(store: NoteStore, session: NoteInfo, message: Message) -> None:
    """Confirm the open stage if the user's message does. One message confirms no more than that one."""
    progress = current(store, session, message.scope)
    if progress and progress.is_running and progress.stage in confirmed_stages(message.text):
        advance(store, session, message.scope, "confirm", "", [message.link])
