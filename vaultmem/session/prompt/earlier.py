"""What earlier sessions have to say: where the last one stopped, and whatever clearly matches a cue."""

import logging
from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.memory import relevance
from vaultmem.notes import memories, observations, records, transcripts
from vaultmem.notes.messages import USER
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import first_source
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.search import likeness
from vaultmem.search.passage import Passage
from vaultmem.session.conversation import Conversation
from vaultmem.text import inline, shorten, within_budget

STOPPED_TOKENS = 450
SESSIONS_LOOKED_AT = 5
LEFT_LASTS = timedelta(days=14)
EXCERPT_CHARACTERS = 200
ROUTINE_REPEATS = 3
WAIT_SECONDS, FIRST_WAIT_SECONDS = 0.05, 1.0

log = logging.getLogger("vaultmem")
_searcher = ThreadPoolExecutor(1, "vaultmem earlier")


class Stopped(NamedTuple):
    session: str
    time: datetime
    lines: dict[str, str]
    """By id."""
    noted_in: str
    """The session that the lines are from. The very last may have been only a greeting."""


def where_we_stopped(conversation: Conversation, tokens: int, withheld: Container[str]) -> Stopped | None:
    store, scope = conversation.store, conversation.scope
    own = {head.id for head in conversation.lineage}
    parts = [
        part
        for part in transcripts.newest_parts(store, lambda other: other == scope)
        if (part.id or part.of) not in own
    ]
    if not parts or len(own) > 1:  # after a handover, its note says this
        return None
    sessions = list(dict.fromkeys(part.id or part.of for part in parts))[:SESSIONS_LOOKED_AT]
    last, time = sessions[0], transcripts.last_written(parts[0])
    noted = [
        [o for o in observations.of_session(store, name) if o.scope == scope and o.id not in withheld]
        for name in sessions
    ]
    recently = time - LEFT_LASTS
    for index, session_id in enumerate(sessions):
        # What an older session left undone is still left.
        left = [
            o for older in noted[:index:-1] for o in older if o.kind == "unfinished" and o.time > recently
        ]
        if noted[index] and (chosen := _most_telling(left + noted[index], min(tokens, STOPPED_TOKENS))):
            return Stopped(last, time, {each.id: each.line for each in chosen}, session_id)
    return Stopped(last, time, {}, last)


def _most_telling(found: Sequence[Observation], tokens: int) -> list[Observation]:
    """The latest of what is left, concluded, decided and done, in the order in which they were noted."""
    groups = [
        ("unfinished", 4),
        (observations.REFLECTION, 2),
        ("decision", 2),
        ("result", 3),
    ]
    wanted = [each for kind, count in groups for each in [o for o in found if o.kind == kind][::-1][:count]]
    wanted = wanted or [each for each in found[::-1][:3] if each.kind != observations.FINISHED]
    fitting = wanted[: len(within_budget((each.line for each in wanted), tokens))]
    return [each for each in found if each in fitting]


def matching(conversation: Conversation, cue: str, skip: Container[str], *, is_first: bool) -> dict[str, str]:
    """Lines by id: up to two observations, or else one message. A slow index costs the turn these, and no time."""
    terms, store, vault = relevance.topic_terms(cue), conversation.store, conversation.runtime.vault
    if len(terms) < 2:
        return {}
    own, visible = {head.id for head in conversation.lineage}, (GLOBAL, conversation.scope)
    own_notes = {note.path for name in own for note in observations.notes_of(store, name)}

    def is_wanted(passage: Passage) -> bool:
        is_own = passage.thread in own or passage.path in own_notes
        return passage.scope in visible and not is_own and passage.id not in skip

    def search() -> list[Passage]:
        if is_first:
            vault.wait_for_index(FIRST_WAIT_SECONDS / 2)
        return vault.index.ask(lambda snapshot: likeness.alike(snapshot, terms, own, is_wanted))

    searching = _searcher.submit(search)
    try:
        found = searching.result(FIRST_WAIT_SECONDS if is_first else WAIT_SECONDS)
    except (TimeoutError, VaultmemError) as error:
        searching.cancel()
        log.info("Earlier sessions were not searched: %r", error)
        return {}
    noted = [passage for passage in found if passage.type != "message"][:2]
    said = [passage for passage in found if passage.type == "message"]
    for passages in (noted, said[:1] if len(said) <= ROUTINE_REPEATS else []):
        if lines := {p.id: line for p in passages if (line := _line(store, p, skip))}:
            return lines
    return {}


def _line(store: NoteStore, passage: Passage, shown: Container[str]) -> str:
    """From the note, since the index may be behind. Nothing if a memory has said it, or has replaced it."""
    if passage.type != "message":
        note = store.catalog.at(passage.path)
        found = (
            next((o for o in note.view(observations.observations_in) if o.id == passage.id), None)
            if note
            else None
        )
        is_news = (
            found
            and found.kind != observations.FINISHED
            and not _is_outdated(store, first_source(store, found), ())
        )
        return found.line if found and is_news else ""
    number = int(passage.id.rpartition(".")[2])
    onward = [
        m
        for m in transcripts.read(store, passage.thread, number, number + 60)
        if m.is_spoken and m.scope == passage.scope
    ]
    if not onward or onward[0].number != number or _is_outdated(store, passage.id, shown):
        return ""
    replies = list(takewhile(lambda message: message.role != USER, onward[1:]))
    quoted = (
        f"{m.id} {m.time:%Y-%m-%d} {m.role}: {shorten(inline(m.text), EXCERPT_CHARACTERS)}"
        for m in onward[:1] + replies[-1:]
    )
    return " → ".join(quoted)


def _is_outdated(store: NoteStore, message_id: str, shown: Container[str]) -> bool:
    block = f"#^m{message_id.rpartition('.')[2]}]]"
    told = (memory for memory in memories.everything(store) if memory.id in shown or not memory.is_believed)
    return any(
        message_id in records.source_ids(store, m) for m in told if any(block in link for link in m.sources)
    )
