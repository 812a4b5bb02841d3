"""What earlier sessions have to say: where the last one stopped, and whatever clearly matches a cue."""

import logging
from collections.abc import Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from vaultmem.companion import topics
from vaultmem.errors import VaultmemError
from vaultmem.memory import relevance
from vaultmem.notes import memories, observations, records, transcripts
from vaultmem.notes.messages import USER
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import first_source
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
EXCHANGE_MESSAGES = 60
WAIT_SECONDS = 0.05
FIRST_WAIT_SECONDS = 1.0
LINES_BY_KIND = {"unfinished": 4, observations.REFLECTION: 2, "decision": 2, "result": 3}
LINES_OF_ANY_KIND = 3

log = logging.getLogger("vaultmem")
_searcher = ThreadPoolExecutor(1, "vaultmem earlier")


class Stopped(NamedTuple):
    session: str
    time: datetime
    lines: dict[str, str]
    """By id."""
    noted_in: str
    """The session that the lines are from. The very last may have been only a greeting."""


def where_we_stopped(conversation: Conversation, tokens: int, refused: Container[str]) -> Stopped | None:
    """Find the last other session of this scope, and what was noted towards its end."""
    store = conversation.store
    scope = conversation.scope
    own = {head.id for head in conversation.lineage}
    parts = transcripts.newest_parts(store, lambda other: other == scope)
    parts = [part for part in parts if (part.id or part.of) not in own]
    if not parts or len(own) > 1:  # after a handover, its note says this
        return None
    sessions = list(dict.fromkeys(part.id or part.of for part in parts))[:SESSIONS_LOOKED_AT]
    time = transcripts.last_written(parts[0])

    def noted_in(session_id: str) -> list[Observation]:
        found = observations.of_session(store, session_id)
        allowed = [each for each in found if each.scope == scope and each.id not in refused]
        dropped = conversation.in_scope.dropped_topics
        return [each for each in allowed if not any(topics.is_about(topic, each.text) for topic in dropped)]

    for index, session_id in enumerate(sessions):
        noted = noted_in(session_id)
        if not noted:
            continue
        # What an older session left undone is still left.
        older = [each for name in reversed(sessions[index + 1 :]) for each in noted_in(name)]
        left = [each for each in older if each.kind == "unfinished" and each.time > time - LEFT_LASTS]
        chosen = _most_telling(left + noted, min(tokens, STOPPED_TOKENS))
        if chosen:
            return Stopped(sessions[0], time, {each.id: each.line for each in chosen}, session_id)
    return Stopped(sessions[0], time, {}, sessions[0])


def _most_telling(found: Sequence[Observation], tokens: int) -> list[Observation]:
    """Pick the latest of what is left, concluded, decided and done, in the order in which they were noted."""
    newest_first = found[::-1]
    wanted = []
    for kind, count in LINES_BY_KIND.items():
        wanted += [each for each in newest_first if each.kind == kind][:count]
    if not wanted:
        wanted = [each for each in newest_first[:LINES_OF_ANY_KIND] if each.kind != observations.FINISHED]
    fitting = wanted[: len(within_budget((each.line for each in wanted), tokens))]
    return [each for each in found if each in fitting]


def matching(conversation: Conversation, cue: str, skip: Container[str], *, is_first: bool) -> dict[str, str]:
    """Find lines, by id, in which other sessions said much the same: up to two observations, or else one message."""
    store = conversation.store
    terms = relevance.topic_terms(cue)
    if len(terms) < 2:
        return {}
    caller = conversation.caller
    own = {head.id for head in conversation.lineage}
    own_notes = {note.path for name in own for note in observations.notes_of(store, name)}

    def is_wanted(passage: Passage) -> bool:
        is_own = passage.thread in own or passage.path in own_notes
        return caller.is_given(passage.scope) and not is_own and passage.id not in skip

    def search() -> list[Passage]:
        return conversation.vault.index.ask(lambda snapshot: likeness.alike(snapshot, terms, own, is_wanted))

    try:
        found = _in_time(conversation, search, is_first=is_first)
    except (TimeoutError, VaultmemError) as error:
        log.info("Earlier sessions were not searched: %r", error)
        return {}

    noted = [passage for passage in found if passage.type != "message"]
    said = [passage for passage in found if passage.type == "message"]
    lines = {passage.id: _observation_line(store, passage) for passage in noted[:2]}
    is_routine = len(said) > ROUTINE_REPEATS
    if said and not is_routine and not any(lines.values()):
        lines = {said[0].id: _exchange_line(store, said[0], skip)}
    return {name: line for name, line in lines.items() if line}


def _in_time(
    conversation: Conversation, search: Callable[[], list[Passage]], *, is_first: bool
) -> list[Passage]:
    """Run a search. While the index is built in the background, a slow one costs the turn its hits, and no time."""
    vault = conversation.vault
    if not vault.is_watched:
        if not conversation.has_searched:
            vault.wait_for_index()
            conversation.has_searched = True
        return search()

    def wait_and_search() -> list[Passage]:
        if is_first:
            vault.wait_for_index(FIRST_WAIT_SECONDS / 2)
        return search()

    searching = _searcher.submit(wait_and_search)
    try:
        return searching.result(FIRST_WAIT_SECONDS if is_first else WAIT_SECONDS)
    finally:
        searching.cancel()


def _observation_line(store: NoteStore, passage: Passage) -> str:
    """Give an observation as its note has it, since the index may be behind. Nothing if it no longer holds."""
    note = store.catalog.at(passage.path)
    noted = note.view(observations.observations_in) if note else []
    found = next((each for each in noted if each.id == passage.id), None)
    if (
        not found
        or found.kind == observations.FINISHED
        or _is_outdated(store, first_source(store, found), ())
    ):
        return ""
    return found.line


def _exchange_line(store: NoteStore, passage: Passage, shown: Container[str]) -> str:
    """Quote a message and the last reply to it. Nothing if a memory has said it, or has replaced it."""
    number = int(passage.id.rpartition(".")[2])
    onward = transcripts.read(store, passage.thread, number, number + EXCHANGE_MESSAGES)
    spoken = [message for message in onward if message.is_spoken and message.scope == passage.scope]
    if not spoken or spoken[0].number != number or _is_outdated(store, passage.id, shown):
        return ""
    replies = list(takewhile(lambda message: message.role != USER, spoken[1:]))
    quoted = []
    for message in spoken[:1] + replies[-1:]:
        text = shorten(inline(message.text), EXCERPT_CHARACTERS)
        quoted.append(f"{message.id} {message.time:%Y-%m-%d} {message.role}: {text}")
    return " → ".join(quoted)


def _is_outdated(store: NoteStore, message_id: str, shown: Container[str]) -> bool:
    """Tell whether a message is the source of a memory that has ended, or that the model has already."""
    block = f"#^m{message_id.rpartition('.')[2]}]]"
    today = store.now().date()
    for memory in memories.everything(store):
        if memory.is_believed and memory.id not in shown and not memory.schedule.has_run_out(today):
            continue
        may_cite = any(block in link for link in memory.sources)  # far quicker than following the links
        if may_cite and message_id in records.source_ids(store, memory):
            return True
    return False
