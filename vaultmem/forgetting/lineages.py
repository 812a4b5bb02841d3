"""Which memories are versions of one another: corrected, shared, merged or overtaken."""

from collections import defaultdict
from collections.abc import Iterable

from vaultmem.notes.store import NoteStore


class Lineages:
    """The links between versions, by id. A version whose note is gone still joins those on either side."""

    def __init__(self, store: NoteStore) -> None:
        self._neighbours: defaultdict[str, set[str]] = defaultdict(set)
        self._successors: dict[str, str] = {}
        notes = [note for note in store.readable("memory") if note.id]
        present = {note.id for note in notes}
        for note in notes:
            earlier = [store.id_behind(link, note.path) for link in note.items("supersedes")]
            later = [store.id_behind(link, note.path) for link in note.items("superseded_by")]
            for other in filter(None, [*earlier, *later]):
                self._neighbours[note.id].add(other)
                self._neighbours[other].add(note.id)
            if successors := present.intersection(later):
                self._successors[note.id] = max(successors)

    def versions_of(self, memory_ids: Iterable[str]) -> set[str]:
        """Give the ids, with those of all their earlier and later versions."""
        found = set(memory_ids)
        waiting = list(found)
        while waiting:
            further = self._neighbours[waiting.pop()] - found
            found |= further
            waiting += further
        return found

    def latest(self, memory_id: str) -> str:
        """Give the id of the last version that has taken a memory's place, or else its own."""
        passed = set()
        while memory_id in self._successors and memory_id not in passed:  # edited links may form a circle
            passed.add(memory_id)
            memory_id = self._successors[memory_id]
        return memory_id
