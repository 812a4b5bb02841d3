"""What the last few sessions of a scope were about, by their summaries."""

from collections.abc import Iterable, Sequence

from vaultmem.companion import signals, stretches, topics
from vaultmem.memory import lookup, relevance, scopes, word_lists
from vaultmem.memory.endings import Endings
from vaultmem.notes import memories, places, records, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.session.conversation import Conversation
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import inline, within_budget

MAX_LINES = 3
MAX_TOKENS = 400
SESSIONS_LOOKED_AT = 10
MESSAGES_LOOKED_AT = 300


def of_last_sessions(conversation: Conversation, tokens: int, told: Iterable[str]) -> dict[str, str]:
    """Give a line for each of the last sessions, by id, newest first. `told` are the section's other lines."""
    said = list(told)
    lines = {}
    for session, last_part in _last_sessions(conversation):
        summary = inline(session.text("summary"))
        if not summary or any(line.endswith(f" {summary}") for line in said):
            continue
        line = _line(conversation, session, last_part)
        if line:
            lines[session.id] = line
            said.append(line)
        if len(lines) == MAX_LINES:
            break
    fitting = within_budget(lines.values(), min(tokens, MAX_TOKENS))
    return {name: line for name, line in lines.items() if line in fitting}


def _last_sessions(conversation: Conversation) -> list[tuple[NoteInfo, NoteInfo]]:
    """List the first and the last note of the latest other sessions that began in this scope."""
    store = conversation.store
    scope = conversation.scope
    own = {head.id for head in conversation.lineage}
    heads = {session.id: session for session in transcripts.sessions(store) if note_scope(session) == scope}
    last_parts: dict[str, NoteInfo] = {}
    for part in transcripts.newest_parts(store, lambda other: other == scope):
        last_parts.setdefault(part.id or part.of, part)
    found = [(heads[name], part) for name, part in last_parts.items() if name in heads and name not in own]
    return found[:SESSIONS_LOOKED_AT]


def _line(conversation: Conversation, session: NoteInfo, last_part: NoteInfo) -> str:
    """Write a session's line. Nothing if it would bring back what is dropped, refused or no longer so."""
    store = conversation.store
    in_scope = conversation.in_scope
    summary = inline(session.text("summary"))
    if any(topics.is_about(topic, summary) for topic in in_scope.dropped_topics):
        return ""
    if scopes.is_personal(store.settings, conversation.scope) and _is_fiction_or_crisis(store, session):
        return ""
    if _retold_by(summary, _made_private(conversation, session.id)):
        return ""
    learned = _learned_in(conversation, session.id)
    has_refused_message = any(name.startswith(f"{session.id}.") for name in in_scope.refusals)
    if has_refused_message or any(memory.id in in_scope.refusals for memory in learned):
        return ""

    if Endings(store).of_summary(session):
        return ""

    day = store.local(transcripts.last_written(last_part)).date()
    ended = [memory for memory in learned if _has_ended(store, memory, last_part)]
    retold = _retold_by(summary, ended)
    if not all(memory.kind in memories.TASK_KINDS for memory in retold):
        return ""
    # That a task has moved on is ordinary, and leaves the rest of the summary worth knowing.
    wording = store.words["prompt"]["session_moved_on" if retold else "session"]
    ids = store.words["comma"].join(memory.id for memory in retold)
    label = places.label(store, session.id, conversation.directory)
    return str(wording.format(id=label, day=day, ids=ids, summary=summary))


def _is_fiction_or_crisis(store: NoteStore, session: NoteInfo) -> bool:
    """Tell whether a summary speaks of either, or is of a session that was mostly a role-play."""
    summary = session.text("summary")
    if word_lists.has("fiction", summary) or signals.is_despair(summary):
        return True
    talk = transcripts.latest(store, session.id, MESSAGES_LOOKED_AT)
    return 2 * len(stretches.in_fiction(talk)) > len(talk)


def _learned_in(conversation: Conversation, session_id: str) -> list[Memory]:
    caller = conversation.caller
    found = []
    for memory in lookup.current(conversation.store).citing(session_id):
        sources = records.source_ids(conversation.store, memory) if caller.is_given(memory.scope) else []
        if any(name.startswith(f"{session_id}.") for name in sources):
            found.append(memory)
    return found


def _made_private(conversation: Conversation, session_id: str) -> list[Memory]:
    """List the memories that cite a session, and are private where this one may not be given them."""
    citing = lookup.current(conversation.store).citing(session_id)
    return [memory for memory in citing if conversation.caller.is_kept_from(memory.scope)]


def _has_ended(store: NoteStore, memory: Memory, last_part: NoteInfo) -> bool:
    """Tell whether a memory has run out, or was ended after a session. Its summary knows of an earlier end."""
    if memory.schedule.has_run_out(store.now().date()):
        return True
    if memory.is_believed:
        return False
    return not memory.status_changed or memory.status_changed >= transcripts.last_written(last_part)


def _retold_by(summary: str, found: Sequence[Memory]) -> list[Memory]:
    if not found:
        return []
    return [match.memory for match in relevance.touched_on(summary, relevance.Candidates(found))]
