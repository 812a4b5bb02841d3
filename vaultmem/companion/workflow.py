"""The six-stage workflow. Its state is the last of its ledger entries, so it survives restarts and handovers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.memory import word_lists
from vaultmem.memory.caller import leaves_companion
from vaultmem.notes import handovers, ledger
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
    """As the model is told it."""

    @property
    def is_running(self) -> bool:
        return self.event not in (ABANDONED, DELIVERED)


def current(store: NoteStore, session: NoteInfo, scope: str) -> Progress | None:
    """As a conversation in that scope may see it."""
    names = {session.id, *(each.id for each in handovers.sessions_behind(store, session.text("source")))}
    last = next((e for e in reversed(ledger.of_kind(store, KIND)) if e.note.text("session") in names), None)
    if not last or not store.settings.workflow or leaves_companion(last.scope, scope):
        return None
    words, task, event = store.words["workflow"], last.fields.get("task", ""), last.note.text("event")
    stage = min(max(last.note.number("stage"), 1), STAGES)
    if event in (ABANDONED, DELIVERED):
        return Progress(task, stage, event, f"{task}: {words[event].format(stage=stage)}")
    name, aim = words["stages"][stage - 1], words["aims"][stage - 1]
    return Progress(task, stage, event, words["now"].format(task=task, stage=stage, name=name, aim=aim))


def advance(
    store: NoteStore, session: NoteInfo, scope: str, action: str, text: str, sources: Sequence[str]
) -> None:
    with store.change("workflow"):
        was, reason = current(store, session, scope), text
        if action == "begin":
            if was and was.is_running:
                raise InputError(
                    tr("Another task is going through the stages here; finish or abandon it first.")
                )
            task, stage, event, reason = store.checked(text, tr("The task"), 300), 1, BEGUN, ""
        elif not was or not was.is_running:
            raise InputError(tr("No task is going through the stages here."))
        elif action == "confirm":
            task, stage = was.task, min(was.stage + 1, STAGES)
            event = DELIVERED if was.stage == STAGES else CONFIRMED
        elif action == "rework":
            number, _, rest = text.partition(" ")
            stage, reason = (int(number), rest) if number.isdecimal() else (0, text)
            if stage > was.stage:
                raise InputError(
                    tr("Only stages 1 to {stage} can be reworked; none can be skipped.", stage=was.stage)
                )
            task, stage, event = was.task, stage or was.stage, REWORKED
        else:
            task, stage, event = was.task, was.stage, ABANDONED
        words, details = store.words["workflow"], {"task": task, "reason": reason}
        logged = words[event].format(stage=stage, name=words["stages"][stage - 1])
        state: Values = {"session": session.id, "stage": stage, "event": event}
        ledger.write(store, logged, KIND, details, scope=scope, sources=sources, extra=state)


def confirmed_stages(text: str) -> set[int]:
    """The stages that a message confirms: by number, and neither denied nor asked about."""
    stages = set()
    for sentence in word_lists.sentences(text):
        clauses = [] if word_lists.is_question(sentence) else re.split("[,;]", fold(sentence))
        for clause in (clause for clause in clauses if not word_lists.has("doubting", clause)):
            for found in word_lists.pattern("confirming").finditer(clause):
                stages.add(_NUMBERS[next(filter(None, found.groups()))])
    return stages


def notice(store: NoteStore, session: NoteInfo, message: Message) -> None:
    """One message confirms at most the one stage that is open."""
    progress = current(store, session, message.scope)
    if progress and progress.is_running and progress.stage in confirmed_stages(message.text):
        advance(store, session, message.scope, "confirm", "", [message.link])
