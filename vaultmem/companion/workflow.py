"""The six-stage workflow. Its state is the last of its ledger entries, so it survives restarts and handovers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultmem.errors import InputError
from vaultmem.memory import cues
from vaultmem.notes import handovers, ledger, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.scopes import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Values
from vaultmem.text import fold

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

    @property
    def is_running(self) -> bool:
        return self.event not in (ABANDONED, DELIVERED)


def current(store: NoteStore, sessions: Sequence[NoteInfo]) -> Progress | None:
    """`sessions` is a conversation's lineage."""
    names = {session.id for session in sessions}
    last = next((e for e in reversed(ledger.of_kind(store, KIND)) if e.note.text("session") in names), None)
    if not last or not store.settings.workflow:
        return None
    if last.scope == COMPANION != transcripts.last_scope(store, sessions[0].id):
        return None
    return Progress(
        last.fields.get("task", ""), min(max(last.note.number("stage"), 1), STAGES), last.note.text("event")
    )


def _lineage(store: NoteStore, session: NoteInfo) -> list[NoteInfo]:
    return handovers.sessions_behind(store, session.text("source")) or [session]


def is_running(store: NoteStore, session: NoteInfo) -> bool:
    progress = current(store, _lineage(store, session))
    return bool(progress and progress.is_running)


def _running(store: NoteStore, session: NoteInfo) -> Progress:
    progress = current(store, _lineage(store, session))
    if not progress or not progress.is_running:
        raise InputError("No task is going through the stages here.")
    return progress


def _write(
    store: NoteStore, session: NoteInfo, progress: Progress, sources: Sequence[str], reason: str = ""
) -> None:
    words = store.words["workflow"]
    text = words[progress.event].format(stage=progress.stage, name=words["stages"][progress.stage - 1])
    state: Values = {"session": session.id, "stage": progress.stage, "event": progress.event}
    details = {"task": progress.task, "reason": reason}
    ledger.write(
        store,
        text,
        KIND,
        details,
        scope=transcripts.last_scope(store, session.id),
        sources=sources,
        extra=state,
    )


def begin(store: NoteStore, session: NoteInfo, task: str, sources: Sequence[str] = ()) -> None:
    with store.change("workflow"):
        if is_running(store, session):
            raise InputError("Another task is going through the stages here; finish or abandon it first.")
        _write(store, session, Progress(store.checked(task, "The task", 300), 1, BEGUN), sources)


def confirm(store: NoteStore, session: NoteInfo, sources: Sequence[str] = ()) -> None:
    """Only for what the person did themselves."""
    with store.change("workflow"):
        was = _running(store, session)
        is_last = was.stage == STAGES
        _write(
            store,
            session,
            Progress(was.task, min(was.stage + 1, STAGES), DELIVERED if is_last else CONFIRMED),
            sources,
        )


def rework(
    store: NoteStore, session: NoteInfo, stage: int = 0, reason: str = "", sources: Sequence[str] = ()
) -> None:
    with store.change("workflow"):
        was = _running(store, session)
        if not 0 <= stage <= was.stage:
            raise InputError(f"Only stages 1 to {was.stage} can be reworked; none can be skipped.")
        _write(store, session, Progress(was.task, stage or was.stage, REWORKED), sources, reason)


def abandon(store: NoteStore, session: NoteInfo, reason: str = "", sources: Sequence[str] = ()) -> None:
    with store.change("workflow"):
        was = _running(store, session)
        _write(store, session, Progress(was.task, was.stage, ABANDONED), sources, reason)


def confirmed_stages(text: str) -> set[int]:
    """The stages that a message confirms: by number, and neither denied nor asked about."""
    stages = set()
    for sentence in cues.sentences(text):
        clauses = [] if cues.is_question(sentence) else re.split("[,;]", fold(sentence))
        for clause in (clause for clause in clauses if not cues.has("doubting", clause)):
            for found in cues.pattern("confirming").finditer(clause):
                stages.add(_NUMBERS[next(filter(None, found.groups()))])
    return stages


def notice(store: NoteStore, session: NoteInfo, message: Message) -> None:
    """One message confirms at most the one stage that is open."""
    progress = current(store, _lineage(store, session))
    if progress and progress.is_running and progress.stage in confirmed_stages(message.text):
        confirm(store, session, [message.link])


def describe(store: NoteStore, progress: Progress) -> str:
    words = store.words["workflow"]
    if not progress.is_running:
        return f"{progress.task}: {words[progress.event].format(stage=progress.stage)}"
    index = progress.stage - 1
    return str(words["now"]).format(
        task=progress.task, stage=progress.stage, name=words["stages"][index], aim=words["aims"][index]
    )


def report(store: NoteStore, session: NoteInfo) -> str:
    progress = current(store, _lineage(store, session))
    return describe(store, progress) if progress else "No task is going through the stages here."


def act_for_person(store: NoteStore, session: NoteInfo, action: str, text: str) -> str:
    """A command that the person typed. Returns where things then stand."""
    if action not in ACTIONS or not store.settings.workflow:
        raise InputError(
            f"The workflow takes {', '.join(ACTIONS)}." if store.settings.workflow else "The workflow is off."
        )
    if action == "begin":
        begin(store, session, text)
    elif action == "confirm":
        confirm(store, session)
    elif action == "rework":
        stage, _, reason = text.partition(" ")
        rework(store, session, *((int(stage), reason) if stage.isdecimal() else (0, text)))
    elif action == "abandon":
        abandon(store, session, text)
    return report(store, session)
