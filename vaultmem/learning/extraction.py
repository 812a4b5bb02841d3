"""The extract job: one call turns a piece of a conversation into memories and observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from vaultmem.learning import description, labels, pieces, privacy, tact_job, workplace
from vaultmem.learning.later_changes import LaterChanges
from vaultmem.learning.model import Line, ModelClient, memory_line
from vaultmem.learning.pieces import Piece
from vaultmem.memory import memory_groups, relevance
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.memory.endings import Endings
from vaultmem.memory.lookup import words_of
from vaultmem.memory.retelling import share
from vaultmem.memory.term_index import TermIndex
from vaultmem.notes import groups, memories, observations, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import source_ids
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo

UNFINISHED_SHOWN = 15
DECISIONS_SHOWN = 8
EARLIER_PARTS = 5

_KEYS = ("memories", "repeated", "corrected", "finished", "observations", labels.KEY)


@dataclass(frozen=True, slots=True)
class Findings:
    """The model's answer, with all that it was shown."""

    answer: Mapping[str, Any]
    piece: Piece
    shown: Sequence[Memory]
    earlier: Sequence[Message]
    noted: Sequence[Observation]
    """What is unfinished, and the decisions that the piece may reverse."""
    guesses: tact_job.Guesses | None
    described: description.Description | None
    again: bool
    """The piece has been learned from before."""
    judges_privacy: bool = False
    """The model was asked whether the chat is personal."""


def related_memories(store: NoteStore, text: str, scope: str) -> list[Memory]:
    """Choose the memories to show a model before it writes more: matches, what is still open, the newest."""
    scopes = scopes_seen_from(scope)
    believed = memory_groups.believed(store, scopes)
    count = store.settings.related_memories
    candidates = relevance.Candidates(believed, (), store.catalog.following("memory", TermIndex))
    best = [match.memory for match in relevance.closest(text, candidates, count * 2 // 3)]
    pending = [memory for memory in memory_groups.where(store, _is_pending) if memory.scope in scopes]
    by_id: dict[str, Memory] = {}
    for memory in chain(best, reversed(pending), reversed(believed)):
        if len(by_id) >= count:
            break
        by_id[memory.id] = memory
    return list(by_id.values())


def _is_pending(memory: Memory) -> bool:
    return memory.is_pending


def ask(client: ModelClient, session: NoteInfo, piece: Piece, *, again: bool = False) -> Findings:
    """Ask the model what there is to learn from a piece."""
    store = client.store
    scope = piece.scope
    later_changes = LaterChanges(store, session, scope, again=again)
    is_history = later_changes.is_history
    is_old = later_changes.is_old(piece.messages[-1])
    shown = _memories_to_show(store, piece, again=again)
    earlier = pieces.messages_before(store, piece)
    unfinished = [] if again else _unfinished(store, session, scope, is_history=is_history)
    decisions = [] if is_history else _decisions(store, piece)
    guesses = tact_job.guesses(store, piece.messages)
    judged = None if again or is_old else guesses  # how the user felt then is no news
    describes = description.is_wanted(session, piece) and not (again and session.text("summary"))
    judges_privacy = not again and privacy.is_wanted(session, piece)

    parts = {
        "known_memories": [memory_line(memory, dated=is_history) for memory in shown],
        "subjects": labels.subject_lines(store, _spoken_text(piece), scope),
        "unfinished": _lines_beside(store, unfinished, shown),
        "decisions": _lines_beside(store, decisions, shown),
    }
    if describes:
        parts["session_so_far"] = description.so_far(store, session)
    if where := workplace.lines(session, piece.messages):
        parts["workplace"] = where
    parts["earlier_messages"] = pieces.as_lines(earlier)
    parts["new_messages"] = pieces.as_lines(piece.messages)
    if judged:
        parts["guesses"] = judged.lines
    system = store.render(
        "prompts/extract.md",
        settings=store.settings,
        scope=scope,
        has_workplace=bool(where),
        is_personal=bool(guesses),
        is_judged=bool(judged),
        describes=describes,
        is_history=is_history,
        is_old=is_old,
        again=again,
        judges_privacy=judges_privacy,
        now=store.now(),
    )
    keys = (*_KEYS, *tact_job.KEYS, description.KEY, privacy.KEY)
    answer = client.ask("extract", session, system, parts, keys)
    described = description.found_in(answer, session, piece) if describes else None
    noted = [*unfinished, *decisions]
    return Findings(answer, piece, shown, earlier, noted, judged, described, again, judges_privacy)


def _spoken_text(piece: Piece) -> str:
    return "\n".join(message.text for message in piece.messages if message.is_spoken)


def _memories_to_show(store: NoteStore, piece: Piece, *, again: bool) -> list[Memory]:
    candidates = _learned_from(store, piece) if again else []
    candidates += related_memories(store, _spoken_text(piece), piece.scope)
    shown = {}
    for memory in candidates:
        if not (memory.is_provisional or memory.awaits_rewording):
            shown[memory.id] = memory
    return list(shown.values())


def _learned_from(store: NoteStore, piece: Piece) -> list[Memory]:
    """List the believed memories that cite a message of the piece."""
    session_id = piece.messages[0].owner
    message_ids = {message.id for message in piece.messages}
    found = []
    for memory in memories.believed(store, scopes_seen_from(piece.scope)):
        may_cite_it = any(session_id in link for link in memory.sources)  # following links is slow
        if may_cite_it and message_ids.intersection(source_ids(store, memory)):
            found.append(memory)
    return found


def _unfinished(store: NoteStore, session: NoteInfo, scope: str, *, is_history: bool) -> list[Observation]:
    """List what is left undone in this session and in the few before it, whose work it may be taking up."""
    session_ids = [session.id]
    if not is_history:
        parts = transcripts.newest_parts(store, lambda other: other == scope, transcripts.host_of(session))
        session_ids += [part.id or part.of for part in parts[:EARLIER_PARTS]]
    newest_first = []
    for session_id in dict.fromkeys(session_ids):
        for observation in reversed(observations.of_session(store, session_id)):
            if observation.scope == scope and observation.kind == "unfinished":
                newest_first.append(observation)
    endings = Endings(store)
    standing = [each for each in newest_first if not endings.of_observation(each)]
    return list(reversed(standing[:UNFINISHED_SHOWN]))


def _decisions(store: NoteStore, piece: Piece) -> list[Observation]:
    """List the standing decisions of the scope that share most with a piece, oldest first."""
    said = words_of(_spoken_text(piece))
    notes = groups.notes_by(store, "observations", groups.scope_key).get(piece.scope, [])
    noted = [each for note in notes for each in note.view(observations.observations_in)]
    earlier = [each for each in noted if each.kind == "decision" and each.time <= piece.messages[-1].time]
    related = [each for each in earlier if said & words_of(each.text)]
    related.sort(key=lambda each: (share(words_of(each.text), said), each.time), reverse=True)
    endings = Endings(store)
    standing = (each for each in related if not endings.of_observation(each))
    return sorted(islice(standing, DECISIONS_SHOWN), key=lambda each: each.time)


def _lines_beside(store: NoteStore, noted: Sequence[Observation], shown: Sequence[Memory]) -> list[Line]:
    """Make the lines of the observations that none of the shown memories says."""
    endings = Endings(store)
    return [Line(each.id, each.line) for each in noted if endings.memory_saying(each) not in shown]
