"""Finding which of a project's memories each entry of a team file stands for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vaultmem.importers.team.file_format import Entry, key_of
from vaultmem.memory.lifecycle import comparable_text
from vaultmem.notes import forgotten, memories, projects, times
from vaultmem.notes.memories import Memory
from vaultmem.notes.store import NoteStore
from vaultmem.redaction.credentials import redact
from vaultmem.storage.spellings import folder_key
from vaultmem.text import printable
from vaultmem.translation import marked

KEY = "team_key"
FILE = "team_file"
REMOVED = marked("removed from the team file")
"""Why an import has closed a memory."""


@dataclass(frozen=True, slots=True, eq=False)
class Belief:
    """A memory with the earlier versions that it has replaced."""

    memory: Memory
    text: str
    """Its words as a team file has them."""
    keys: tuple[str, ...]
    """Those by which a file may know it. A new entry gets the first."""
    wordings: frozenset[str]
    """The key of each wording that it has had."""

    @property
    def follows_the_file(self) -> bool:
        """Whether it is a teammate's, and the person has not made it their own."""
        memory = self.memory
        return memory.is_from_a_teammate and not (memory.pinned or memory.kept or memory.is_core)

    def has_said(self, entry: Entry) -> bool:
        return key_of(entry.text) in self.wordings


def of_project(store: NoteStore, scope: str) -> list[Belief]:
    """List a project's beliefs, closed ones too, in the order in which they first came up."""
    by_id = {memory.id: memory for memory in memories.everything(store) if memory.scope == scope}
    versions = defaultdict(list)
    for memory in by_id.values():
        versions[_latest(store, memory, by_id).id].append(memory)
    folder = _folder_pattern(store, scope)
    found = []
    for latest_id, all_versions in versions.items():
        texts = {each.id: _shared_text(each.text, folder) for each in all_versions}
        written = [each.note.text("checksum") or key_of(each.text) for each in all_versions]
        given = [each.note.text(KEY) for each in all_versions if each.note.text(KEY)]
        wordings = frozenset([*written, *map(key_of, texts.values())])
        found.append(Belief(by_id[latest_id], texts[latest_id], (*given, *written), wordings))
    return found


def _latest(store: NoteStore, memory: Memory, by_id: dict[str, Memory]) -> Memory:
    seen = set()
    while memory.status == memories.SUPERSEDED and memory.superseded_by and memory.id not in seen:
        seen.add(memory.id)
        memory = by_id.get(store.id_behind(memory.superseded_by[0], memory.note.path), memory)
    return memory


def _folder_pattern(store: NoteStore, scope: str) -> re.Pattern[str]:
    """Match a path in the project's folder, in any spelling. The group is what follows the folder."""
    note = projects.with_scope(store, scope)
    spellings = []
    for path in note.items("paths") if note else [scope.removeprefix(projects.PREFIX)]:
        top, *names = folder_key(path).rstrip("/").split("/")
        if names:
            start = rf"(?:{top}|(?:/mnt|/cygdrive)?/{top[0]})" if re.fullmatch("[a-z]:", top) else ""
            spellings.append(r"[\\/]".join([start, *map(re.escape, names)]))
    folder = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
    return re.compile(
        rf"(?<![A-Za-z0-9_./\\])(?:{folder})(?![A-Za-z0-9_-]|\.\w)([\\/](?=[\w.]))?", re.IGNORECASE
    )


def _shared_text(text: str, folder: re.Pattern[str]) -> str:
    """Write the project's paths from its top, and hide credentials whatever the settings say."""
    return printable(redact(folder.sub(lambda found: "" if found[1] else ".", text)))


def pair(entries: Sequence[Entry], beliefs: Sequence[Belief]) -> dict[Entry, Belief]:
    """Give entries their beliefs: by the same words, else by key, else by words that it once had.

    A belief gets one entry, so a line that was copied with its key and then rewritten is a new one.
    """
    paired: dict[Entry, Belief] = {}
    believed_first = sorted(beliefs, key=lambda belief: not belief.memory.is_believed)

    def pair_by(of_entry: Callable[[Entry], str], of_belief: Callable[[Belief], Iterable[str]]) -> None:
        taken = set(paired.values())
        candidates = defaultdict(list)
        for belief in believed_first:
            for value in of_belief(belief):
                candidates[value].append(belief)
        for entry in entries:
            free = [belief for belief in candidates[of_entry(entry)] if belief not in taken]
            if free and entry not in paired:
                paired[entry] = free[0]
                taken.add(free[0])

    pair_by(lambda entry: comparable_text(entry.text), lambda belief: [comparable_text(belief.text)])
    pair_by(lambda entry: entry.key, lambda belief: belief.keys)
    pair_by(lambda entry: key_of(entry.text), lambda belief: belief.wordings)
    return paired


def source_of(entry: Entry) -> str:
    """Name an entry's wording for `forget`, which notes the source of what it removes."""
    return f"team:{key_of(entry.text)}"


def was_forgotten(store: NoteStore, entry: Entry) -> bool:
    if forgotten.has_import(store, source_of(entry)):
        return True
    return forgotten.scrub(store, entry.text, times.UNKNOWN) != entry.text
