"""Keeping each to-do as one memory. An observation of something unfinished only names that memory."""

from collections.abc import Sequence
from datetime import timedelta

from vaultmem.companion import stretches, topics
from vaultmem.errors import VaultmemError
from vaultmem.memory import memory_groups, scopes
from vaultmem.memory.caller import scopes_seen_from
from vaultmem.memory.endings import Endings
from vaultmem.memory.lookup import words_of
from vaultmem.memory.retelling import likeness, share
from vaultmem.notes import groups, memories, observations, records, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import Message
from vaultmem.notes.observations import NO_TO_DO, UNFINISHED, Observation
from vaultmem.notes.store import NoteStore
from vaultmem.notes.turns import turn_of
from vaultmem.storage import causes, ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import shorten

AT_ONCE = 10  # a turn waits while a change set is open
TOO_OLD = timedelta(days=30)  # what an earlier release noted before that has most likely been done, unsaid
TURN_REACH = 40
FICTION_REACH = 300
ALIKE_IN_ONE_TURN = 0.4
ALIKE_ELSEWHERE = 0.8


def waiting(store: NoteStore) -> list[Observation]:
    """List the unfinished observations of this machine's sessions that name no memory yet."""
    notes = groups.notes_where(store, "observations", _unlinked_in)
    machines = Machines(store)
    ours = [note for note in notes if any(map(machines.is_learned_here, store.catalog.holding(note.of)))]
    return [each for note in ours for each in note.view(_unlinked_in)]


def _unlinked_in(note: NoteInfo) -> list[Observation]:
    found = note.view(observations.observations_in) if UNFINISHED in note.body else []
    return [each for each in found if each.kind == UNFINISHED and not each.to_do]


def link_waiting(store: NoteStore) -> None:
    """Link what earlier releases left, a few at a time."""
    for _ in range(0, len(waiting(store)), AT_ONCE):
        with store.change(causes.TO_DOS):
            _link(store, waiting(store)[:AT_ONCE])


def link_session(store: NoteStore, session_id: str) -> None:
    """Link a session's unfinished observations, inside the caller's change set."""
    notes = observations.notes_of(store, session_id)
    _link(store, [each for note in notes for each in note.view(_unlinked_in)])


def memory_for(store: NoteStore, observation: Observation) -> Memory:
    """Give the present version of an unfinished observation's to-do, and write it if there is none yet."""
    if observation.to_do in ("", NO_TO_DO):
        _link(store, [observation], is_asked_for=True)
        observation = observations.get(store, observation.id)
    return Endings(store).latest_version(observation.to_do) or memories.get(store, observation.to_do)


def _link(store: NoteStore, found: Sequence[Observation], *, is_asked_for: bool = False) -> None:
    """Give each observation its memory. The closest pairs go first, since a turn may leave several to-dos."""
    quoted = {each.id: _quoted(store, each) for each in found}
    closeness = {each.id: _twin(store, each, quoted[each.id], set())[0] for each in found}
    taken: set[str] = set()
    for observation in sorted(found, key=lambda each: -closeness[each.id]):
        message = quoted[observation.id]
        _, memory = _twin(store, observation, message, taken)
        if not memory and (is_asked_for or _may_be_a_memory(store, observation, message)):
            memory = memories.add(
                store,
                shorten(observation.text, store.settings.memory_characters),
                "open",
                scope=observation.scope,
                sources=observation.sources,
                origin=memories.LEARNED,
                time=observation.time,
            )
        name = memory.id if memory else NO_TO_DO
        taken.add(name)
        observations.name_to_do(store, observation, name)


def _quoted(store: NoteStore, observation: Observation) -> Message | None:
    wanted = ids.numbered(records.first_source(store, observation))
    try:
        return records.read_message(store, wanted) if wanted else None
    except VaultmemError:
        return None


def _may_be_a_memory(store: NoteStore, observation: Observation, quoted: Message | None) -> bool:
    """Tell whether a to-do may outlast its session. What a tool printed sets nobody a task."""
    if not observation.text.strip() or not quoted or not quoted.is_spoken:
        return False
    if store.now() - observation.time > TOO_OLD:
        return False
    if scopes.is_personal(store.settings, observation.scope) and _is_fiction(store, quoted):
        return False
    seen_scopes = scopes_seen_from(observation.scope)
    dropped = [each for each in memory_groups.where(store, _is_dropped_now) if each.scope in seen_scopes]
    return not any(topics.is_about(topic, observation.text) for topic in dropped)


def _is_dropped_now(memory: Memory) -> bool:
    return memory.is_dropped_topic and memory.is_current


def _is_task(memory: Memory) -> bool:
    return memory.kind in memories.TASK_KINDS


def _is_fiction(store: NoteStore, message: Message) -> bool:
    first = max(message.number - FICTION_REACH, 1)
    return message.link in stretches.in_fiction(transcripts.read(store, message.owner, first, message.number))


def _twin(
    store: NoteStore, observation: Observation, quoted: Message | None, taken: set[str]
) -> tuple[float, Memory | None]:
    """Find the to-do or promise that says the same, and how alike the two are."""
    words = words_of(observation.text)
    turn = _turn_of(store, quoted) if quoted else set()
    seen_scopes = scopes_seen_from(observation.scope)
    best: tuple[float, Memory | None] = (0, None)
    for memory in memory_groups.where(store, _is_task):
        if memory.scope not in seen_scopes:
            continue
        its_words = words_of(memory.text)
        alike = likeness(words, its_words)
        is_same_text = memory.text == observation.text
        if alike < ALIKE_IN_ONE_TURN and not is_same_text:
            continue
        is_of_the_turn = not turn.isdisjoint(records.source_ids(store, memory)[:1])
        stood_then = memory.is_believed or observation.time < (memory.status_changed or memory.created)
        is_covered = is_same_text or share(words, its_words) >= ALIKE_ELSEWHERE
        is_twin = (is_of_the_turn and memory.id not in taken) or (
            is_covered and (stood_then or is_of_the_turn)
        )
        score = is_same_text + share(words, its_words) + share(its_words, words)
        if is_twin and score > best[0]:
            best = (score, memory)
    return best


def _turn_of(store: NoteStore, message: Message) -> set[str]:
    first = max(message.number - TURN_REACH, 1)
    around = transcripts.read(store, message.owner, first, message.number + TURN_REACH)
    return {each.id for each in turn_of(message, around)}
