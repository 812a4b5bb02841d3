"""Whether something that was said or noted still holds. Every road into a prompt or a search asks here.

A belief ends when it is corrected, reversed, finished or runs out. What retells it, and was said before that,
ends with it. None of this is written down, so undoing a correction or editing a status takes effect everywhere.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from vaultmem.memory import lookup, retelling
from vaultmem.memory.lookup import Words, session_of, words_in, words_of
from vaultmem.memory.retelling import ALIKE_FROM_ONE_MESSAGE, COMPARED_CHARACTERS, Ending, Telling, share
from vaultmem.notes import observations, transcripts
from vaultmem.notes.memories import DONE, SUPERSEDED, Memory
from vaultmem.notes.observations import FINISHED, REVERSED, UNFINISHED, Observation
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo

RUN_OUT = "run_out"


class Endings:
    """The ended beliefs of a vault as they are now. Making one is cheap."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._today = store.now().date()
        self._memories = lookup.current(store)
        self._ended = store.catalog.kept(_LatestEnded).of(store, self._memories)
        self._noted = store.catalog.derived("observations", _EndedObservations).read(store)

    def of_memory(self, memory_id: str) -> Ending | None:
        ending = self._ended.of_id(memory_id)
        return ending if ending and self._has_come(ending) else None

    def of_text(self, telling: Telling, *, with_tasks: bool = False) -> Ending | None:
        """Find the ended belief that a text retells. A correction comes before a task that has moved on."""
        words = words_of(telling.text[:COMPARED_CHARACTERS])
        candidates = [*self._ended.near(telling, words), *self._noted.near(telling)]
        for ending in sorted(candidates, key=lambda ending: ending.is_task):
            applies = ending.scope in (GLOBAL, telling.scope) and (with_tasks or not ending.is_task)
            if not (applies and self._has_come(ending) and retelling.is_before(telling, ending)):
                continue
            if retelling.retells(telling, words, ending) and not self._is_of_another_belief(
                telling, words, ending
            ):
                return ending
        return None

    def of_message(self, message_id: str, text: str, time: datetime, scope: str) -> Ending | None:
        """Find an ended belief that a message stated, answered or retells."""
        for table in (self._ended, self._noted):
            for ending in table.of_session(session_of(message_id)):
                if self._has_come(ending) and retelling.states_or_answers(message_id, text, ending):
                    return ending
        return self.of_text(Telling(text, time, scope, [message_id]))

    def of_observation(self, observation: Observation) -> Ending | None:
        if observation.kind in (FINISHED, REVERSED):
            return self._noted.by_id.get(observation.id)
        if observation.to_do in self._memories.by_id:
            return self.of_memory(observation.to_do)
        telling = Telling(observation.text, observation.time, observation.scope, self._behind(observation))
        if observation.to_do not in ("", observations.NO_TO_DO):  # the person has deleted it
            return Ending(observation.to_do, DONE, observation.scope, frozenset(), (), is_task=True)
        # How a task was to be done, and what came of it, stay true when it is done.
        return self.of_text(telling, with_tasks=observation.kind == UNFINISHED or observation.is_reflection)

    def of_summary(self, session: NoteInfo) -> Ending | None:
        """Find the ended belief that a session's summary retells. It knows of what ended in that session."""
        summary = session.text("summary")
        parts = transcripts.parts_of(self._store, session.id) if summary else []
        if not parts:
            return None
        last_message = f"{session.id}.{transcripts.last_number(self._store, session.id)}"
        written = parts[-1].view(transcripts.last_written)
        return self.of_text(Telling(summary, written, note_scope(session), [last_message]))

    def remark_on_summary(self, session: NoteInfo) -> str:
        """Tell the person that a summary is out of date, if it is."""
        ending = self.of_summary(session)
        if not ending or ending.status == RUN_OUT:
            return ""
        words = self._store.words["project"]
        return str(words["replaced"].format(id=ending.successor) if ending.successor else words["ended"])

    def standing(self, found: Iterable[Observation]) -> list[Observation]:
        """Leave out the observations that no longer hold. A to-do that is done stays, as finished."""
        kept = []
        for observation in found:
            ending = self.of_observation(observation)
            if not ending:
                kept.append(observation)
            elif ending.status == DONE and observation.kind in (UNFINISHED, FINISHED):
                kept.append(replace(observation, kind=FINISHED))
        return kept

    def memory_saying(self, observation: Observation) -> Memory | None:
        """Find the believed memory that says what an observation does."""
        if to_do := self._memories.by_id.get(observation.to_do):
            return to_do if to_do.is_believed else None
        words = words_of(observation.text)
        for memory in self.believed_from(self._behind(observation)):
            if share(words, words_of(memory.text)) > ALIKE_FROM_ONE_MESSAGE:
                return memory
        return None

    def believed_from(self, message_ids: Iterable[str]) -> list[Memory]:
        """List the believed memories that cite any of these messages."""
        found = []
        for name in message_ids:
            for memory in self._memories.citing(session_of(name)):
                if memory.is_believed and name in lookup.cited(self._store, memory.sources, memory.note.path):
                    found.append(memory)
        return found

    def latest_version(self, memory_id: str) -> Memory | None:
        memory = self._memories.by_id.get(memory_id)
        return _latest_version(self._store, memory, self._memories.by_id) if memory else None

    def _has_come(self, ending: Ending) -> bool:
        return ending.last_day is None or ending.last_day < self._today

    def _is_of_another_belief(self, telling: Telling, words: Words, ending: Ending) -> bool:
        """Tell whether a text is closer to a belief that stands. One message often states several."""
        if ending.new_words and ending.dropped_words <= words:
            return False
        closeness = share(words, ending.words)
        others = (memory for memory in self.believed_from(telling.sources) if memory.id != ending.successor)
        return any(share(words, words_of(memory.text)) > closeness for memory in others)

    def _behind(self, observation: Observation) -> list[str]:
        """List the messages that an observation cites, or that those of a reflection do."""
        cited = lookup.cited(self._store, observation.sources, observation.path)
        note = self._store.catalog.at(observation.path) if observation.is_reflection else None
        if not note:
            return cited
        below = [each for each in observations.of_session(self._store, note.of) if each.id in cited]
        return [name for each in below for name in lookup.cited(self._store, each.sources[:1], each.path)]


class _Table:
    """The endings of observations. These have no time, so nothing tells what other sessions said before them."""

    def __init__(self, endings: Iterable[Ending] = ()) -> None:
        self.by_id = {ending.id: ending for ending in endings}
        self._by_session: defaultdict[str, list[Ending]] = defaultdict(list)
        for ending in self.by_id.values():
            for session in set(map(session_of, ending.sources)):
                self._by_session[session].append(ending)

    def of_session(self, session_id: str) -> list[Ending]:
        return self._by_session.get(session_id, [])

    def near(self, telling: Telling) -> list[Ending]:
        found = [each for name in telling.sources for each in self.of_session(session_of(name))]
        return list(dict.fromkeys(found))


class _EndedMemories:
    """The endings of memories. Each is worked out when a text first has something in common with it."""

    def __init__(self, store: NoteStore, memories: lookup.Lookup) -> None:
        self.memories = memories
        self._store = store
        self._by_id: dict[str, Ending | None] = {}

    def of_id(self, memory_id: str) -> Ending | None:
        by_id = self.memories.by_id
        if memory_id in by_id and memory_id not in self._by_id:
            self._by_id[memory_id] = _ending_of(self._store, by_id[memory_id], by_id)
        return self._by_id.get(memory_id)

    def of_session(self, session_id: str) -> list[Ending]:
        found = self._of_each(self.memories.citing(session_id))
        return [ending for ending in found if session_id in map(session_of, ending.sources)]

    def near(self, telling: Telling, words: Words) -> list[Ending]:
        found = [each for name in telling.sources for each in self.of_session(session_of(name))]
        for word in sorted(words):
            sharing = self._of_each(self.memories.disbelieved_with(word))
            # Without a time, nothing tells what other sessions said before it.
            found += [ending for ending in sharing if ending.time and word in ending.dropped_words]
        return list(dict.fromkeys(found))

    def _of_each(self, found: Iterable[Memory]) -> list[Ending]:
        return [ending for memory in found if (ending := self.of_id(memory.id))]


class _LatestEnded:
    """Keeps the endings that were worked out, until a memory changes."""

    def __init__(self) -> None:
        self._latest: _EndedMemories | None = None

    def of(self, store: NoteStore, memories: lookup.Lookup) -> _EndedMemories:
        latest = self._latest
        if not latest or latest.memories is not memories:
            latest = self._latest = _EndedMemories(store, memories)
        return latest


class _EndedObservations:
    """The observations that the model has reported as finished or reversed."""

    def __init__(self, notes: list[NoteInfo]) -> None:
        self._notes = notes
        self._table: _Table | None = None

    def read(self, store: NoteStore) -> _Table:
        if self._table is None:
            ended = (each for note in self._notes for each in note.view(_ended_in))
            self._table = _Table(_ending_of_observation(store, each) for each in ended)
        return self._table


def _ended_in(note: NoteInfo) -> list[Observation]:
    if FINISHED not in note.body and REVERSED not in note.body:  # far quicker than parsing it
        return []
    return [each for each in note.view(observations.observations_in) if each.kind in (FINISHED, REVERSED)]


def _ending_of_observation(store: NoteStore, observation: Observation) -> Ending:
    cited = lookup.cited(store, observation.sources, observation.path)
    is_task = observation.kind == FINISHED
    return Ending(
        id=observation.id,
        status=DONE if is_task else SUPERSEDED,
        scope=observation.scope,
        words=words_of(observation.text),
        sources=cited[:-1],
        is_task=is_task,
        ended_by=cited[-1] if cited else "",
    )


def _ending_of(store: NoteStore, memory: Memory, by_id: dict[str, Memory]) -> Ending | None:
    if memory.is_dropped_topic or (memory.is_believed and not memory.schedule.until):
        return None
    sources = lookup.cited(store, memory.sources, memory.note.path)
    ending = Ending(
        id=memory.id,
        status=memory.status,
        scope=memory.scope,
        words=memory.note.view(words_in),
        sources=sources,
        is_task=memory.can_be_finished,
        time=memory.status_changed,
    )
    if memory.is_believed:
        return replace(ending, status=RUN_OUT, time=None, last_day=memory.schedule.until)
    if memory.status == DONE:
        # Closing adds its message as the last source. The reply that follows the first only repeats it.
        has_closing = len(sources) > 1 and not retelling.is_beside(sources[-1], sources[0])
        return replace(ending, sources=sources[:-1], ended_by=sources[-1]) if has_closing else ending

    latest = _latest_version(store, memory, by_id)
    if latest is memory:
        return ending
    new_sources = lookup.cited(store, latest.sources, latest.note.path)
    is_corrected = memory.status_reason in ("corrected", "updated")
    is_merged = not is_corrected and bool(sources) and sources[0] in new_sources
    if latest.is_believed and (is_merged or latest.text == memory.text):
        return None
    return replace(
        ending,
        successor=latest.id,
        replaced_phrase=retelling.replaced_phrase(memory.text, latest.text),
        new_words=words_of(latest.text) if latest.is_believed else frozenset(),
        ended_by=next((name for name in new_sources[:1] if name not in sources), ""),
    )


def _latest_version(store: NoteStore, memory: Memory, by_id: dict[str, Memory]) -> Memory:
    seen = {memory.id}
    while memory.status == SUPERSEDED and memory.superseded_by:
        newer = by_id.get(lookup.cited(store, memory.superseded_by, memory.note.path)[0])
        if not newer or newer.id in seen:
            break
        seen.add(newer.id)
        memory = newer
    return memory
