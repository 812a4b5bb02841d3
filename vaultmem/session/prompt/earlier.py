"""What earlier sessions have to say: where the last one stopped, and whatever clearly matches a cue."""

import logging
from collections.abc import Container, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from vaultmem.companion import moods, signals, stretches, topics
from vaultmem.errors import VaultmemError
from vaultmem.learning import pieces
from vaultmem.learning.model import AGENTS
from vaultmem.memory import relevance, scopes, word_lists
from vaultmem.memory.endings import Endings
from vaultmem.memory.retelling import Telling
from vaultmem.notes import observations, places, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.observations import Observation
from vaultmem.notes.store import NoteStore
from vaultmem.search import likeness
from vaultmem.search.passage import Passage
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt.index_wait import IndexWait
from vaultmem.text import inline, shorten, within_budget

STOPPED_TOKENS = 450
SESSIONS_LOOKED_AT = 5
MESSAGES_LOOKED_AT = 300
EXCERPT_CHARACTERS = 200
ROUTINE_REPEATS = 3
EXCHANGE_MESSAGES = 60
EXCHANGES_QUOTED = 3
LINES_BY_KIND = {"unfinished": 4, observations.REFLECTION: 2, "decision": 2, "result": 3}
LINES_OF_ANY_KIND = 3

log = logging.getLogger("vaultmem")


class Stopped(NamedTuple):
    session: str
    time: datetime
    lines: dict[str, str]
    """By id. A to-do stands here as its memory."""
    noted_in: str
    """The session that the lines are from. The very last may have been only a greeting."""


def where_we_stopped(conversation: Conversation, tokens: int, told: Container[str]) -> Stopped | None:
    """Find the last other session of this scope, and what still holds of what was noted towards its end.

    `told` are the memories that the section has elsewhere.
    """
    store = conversation.store
    scope = conversation.scope
    own = {head.id for head in conversation.lineage}
    parts = transcripts.newest_parts(store, lambda other: other == scope)
    parts = [part for part in parts if (part.id or part.of) not in own]
    if not parts or len(own) > 1:  # after a handover, its note says this
        return None
    newest_first = list(dict.fromkeys(part.id or part.of for part in parts))
    sessions = places.this_branch_first(store, newest_first, conversation.directory)[:SESSIONS_LOOKED_AT]
    time = transcripts.last_written(parts[0])

    endings = Endings(store)
    refused = conversation.in_scope.refusals

    def noted_in(session_id: str) -> list[Observation]:
        found = endings.standing(observations.of_session(store, session_id))
        allowed = [each for each in found if each.scope == scope and each.id not in refused]
        allowed = [each for each in allowed if not _is_private_now(conversation, endings.memory_saying(each))]
        if allowed and scopes.is_personal(store.settings, scope):
            allowed = _without_fiction_or_crisis(store, session_id, scope, allowed)
        dropped = conversation.in_scope.dropped_topics
        return [each for each in allowed if not any(topics.is_about(topic, each.text) for topic in dropped)]

    for session_id in sessions:
        chosen = _most_telling(noted_in(session_id), min(tokens, STOPPED_TOKENS))
        quoted = {} if chosen else _quoted_if_unread(conversation, session_id, min(tokens, STOPPED_TOKENS))
        if chosen or quoted:
            label = places.label(store, session_id, conversation.directory)
            lines = quoted or _lines_once(conversation, endings, chosen, told)
            return Stopped(newest_first[0], time, lines, label)
    return Stopped(newest_first[0], time, {}, newest_first[0])


def _is_private_now(conversation: Conversation, memory: Memory | None) -> bool:
    """Tell whether a memory from a session of this scope has since been taken back from work sessions."""
    return memory is not None and conversation.caller.is_kept_from(memory.scope)


def _quoted_if_unread(conversation: Conversation, session_id: str, tokens: int) -> dict[str, str]:
    """Quote the last exchanges of another agent's session that waits to be learned from, as it may for good."""
    store = conversation.store
    is_waiting = any(
        not head.problem and transcripts.host_of(head) in AGENTS and not pieces.cursor_of(head).done
        for head in store.catalog.holding(session_id)
    )
    has_refusal = any(name.startswith(f"{session_id}.") for name in conversation.in_scope.refusals)
    if not is_waiting or has_refusal or scopes.is_personal(store.settings, conversation.scope):
        return {}
    talk = transcripts.latest(store, session_id, MESSAGES_LOOKED_AT)
    spoken = [message for message in talk if message.is_spoken and message.scope == conversation.scope]
    openings = [index for index, message in enumerate(spoken) if message.role == USER]
    newest_first = {}
    for index in reversed(openings[-EXCHANGES_QUOTED:]):
        if line := _first_exchange(conversation, spoken[index:], ()):
            newest_first[spoken[index].id] = line
    fitting = within_budget(newest_first.values(), tokens)
    return {name: line for name, line in reversed(newest_first.items()) if line in fitting}


def _without_fiction_or_crisis(
    store: NoteStore, session_id: str, scope: str, found: Sequence[Observation]
) -> list[Observation]:
    talk = transcripts.latest(store, session_id, MESSAGES_LOOKED_AT)
    apart = stretches.set_apart(talk, moods.noted(store, scope))
    kept = []
    for each in found:
        tells_of_it = word_lists.has("fiction", each.text) or signals.is_despair(each.text)
        if not tells_of_it and apart.isdisjoint(each.sources):
            kept.append(each)
    return kept


def _lines_once(
    conversation: Conversation, endings: Endings, chosen: Sequence[Observation], told: Container[str]
) -> dict[str, str]:
    """Give the observations' lines by id, without those that a memory or another of them says."""
    lines = {}
    for observation in {each.text: each for each in chosen}.values():
        memory = endings.memory_saying(observation)
        if memory and memory.id in told:
            continue
        if not memory or not observation.to_do:
            lines[observation.id] = observation.line
        elif memory.is_pending and memory == conversation.in_scope.by_id.get(memory.id):
            lines[memory.id] = conversation.store.words["prompt"]["left_to_do"].format(line=memory.line)
    return lines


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


def matching(conversation: Conversation, cue: str, skip: Container[str], wait: IndexWait) -> dict[str, str]:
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

    try:
        found = wait.ask(lambda snapshot: likeness.alike(snapshot, terms, own, is_wanted))
    except (TimeoutError, VaultmemError) as error:
        log.info("Earlier sessions were not searched: %r", error)
        return {}

    first_with_text = {passage.text: passage for passage in reversed(found) if passage.type != "message"}
    noted = [passage for passage in found if first_with_text.get(passage.text) is passage]
    said = [passage for passage in found if passage.type == "message"]
    lines = {passage.id: _observation_line(conversation, passage, skip) for passage in noted[:2]}
    is_routine = len(said) > ROUTINE_REPEATS
    if said and not is_routine and not any(lines.values()):
        lines = {said[0].id: _exchange_line(conversation, said[0], skip)}
    return {name: line for name, line in lines.items() if line}


def _observation_line(conversation: Conversation, passage: Passage, shown: Container[str]) -> str:
    """Give an observation's line. Nothing if it no longer holds, or the model has it as a memory."""
    store = conversation.store
    found = observations.in_note(store, passage.path, passage.id)
    endings = Endings(store)
    if not found or endings.of_observation(found):
        return ""
    memory = endings.memory_saying(found)
    is_known = memory and memory.id in shown
    return "" if is_known or _is_private_now(conversation, memory) else found.line


def _exchange_line(conversation: Conversation, passage: Passage, shown: Container[str]) -> str:
    """Quote a message and the last reply to it. Nothing if a memory has said it, or has replaced it."""
    number = int(passage.id.rpartition(".")[2])
    onward = transcripts.read(conversation.store, passage.thread, number, number + EXCHANGE_MESSAGES)
    spoken = [message for message in onward if message.is_spoken and message.scope == passage.scope]
    if not spoken or spoken[0].number != number:
        return ""
    return _first_exchange(conversation, spoken, shown)


def _first_exchange(conversation: Conversation, spoken: Sequence[Message], shown: Container[str]) -> str:
    """Quote the first of these messages and the last reply to it, unless that is outdated or known."""
    replies = list(takewhile(lambda message: message.role != USER, spoken[1:]))
    exchange = [spoken[0], *replies[-1:]]
    if _is_outdated_or_known(conversation, exchange, shown):
        return ""
    quoted = []
    for message in exchange:
        text = shorten(inline(message.text), EXCERPT_CHARACTERS)
        quoted.append(f"{message.id} {message.time:%Y-%m-%d} {message.role}: {text}")
    return " → ".join(quoted)


def _is_outdated_or_known(
    conversation: Conversation, exchange: Sequence[Message], shown: Container[str]
) -> bool:
    """Tell whether an exchange tells of a belief that has ended, is private now, or that the model has already."""
    endings = Endings(conversation.store)
    message_ids = [message.id for message in exchange]
    learned = endings.believed_from(message_ids)
    if any(memory.id in shown or _is_private_now(conversation, memory) for memory in learned):
        return True
    if any(endings.of_message(each.id, each.text, each.time, each.scope) for each in exchange):
        return True
    # An answer often leaves its subject to the question.
    whole = "\n".join(message.text[:EXCERPT_CHARACTERS] for message in exchange)
    return bool(endings.of_text(Telling(whole, exchange[0].time, exchange[0].scope, message_ids)))
