"""Bringing a project's memories in line with a team file. What is the person's own changes only if they ask."""

from dataclasses import replace

from vaultmem.importers.team import beliefs
from vaultmem.importers.team.beliefs import FILE, KEY, REMOVED, Belief
from vaultmem.importers.team.file_format import Entry, TeamFile, key_of
from vaultmem.memory import importance, lifecycle
from vaultmem.memory.lifecycle import comparable_text
from vaultmem.notes import memories
from vaultmem.notes.memories import Memory
from vaultmem.notes.schedule import Schedule
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.reports import TeamChange, TeamImport
from vaultmem.storage.parsing import Values
from vaultmem.text import shorten
from vaultmem.translation import marked, tr

_CHANGED = marked("changed in the team file")


class Importer:
    """One import. It runs inside the caller's change set."""

    def __init__(self, store: NoteStore, scope: str, file: TeamFile, *, takes_theirs: bool) -> None:
        self._store = store
        self._scope = scope
        self._file = file
        self._takes_theirs = takes_theirs
        self._changes: list[TeamChange] = []
        self._left_out = list(file.unread)
        self._already_there = 0

    def run(self) -> TeamImport:
        store = self._store
        entries = self._entries()
        known = beliefs.of_project(store, self._scope)
        paired = beliefs.pair(entries, known)
        said = {comparable_text(memory.text) for memory in memories.believed(store, [GLOBAL])}
        said |= {comparable_text(entry.text) for entry in paired}
        wordings = {wording for belief in paired.values() for wording in belief.wordings}
        for entry in entries:
            if entry in paired:
                self._compare(entry, paired[entry])
            elif comparable_text(entry.text) in said or key_of(entry.text) in wordings:
                self._already_there += 1
            else:
                said.add(comparable_text(entry.text))
                self._changes.append(TeamChange("added", self._add(entry).id, entry.text))
        in_file = set(paired.values())
        for belief in known:
            if belief not in in_file and belief.memory.is_believed:
                self._remove(belief)
        return TeamImport(self._scope, tuple(self._changes), self._already_there, tuple(self._left_out))

    def _entries(self) -> list[Entry]:
        """List the entries that may come in, without credentials."""
        entries = []
        for entry in self._file.entries:
            cleaned = replace(entry, text=self._store.clean(entry.text))
            line = entry.lines.start + 1
            if beliefs.was_forgotten(self._store, cleaned):
                self._left_out.append(tr("Line {line} holds something that you had forgotten.", line=line))
            elif entry.until and entry.until < self._store.now().date():
                self._left_out.append(
                    tr("Line {line} has run out: {text}", line=line, text=shorten(entry.text, 60))
                )
            else:
                entries.append(cleaned)
        return entries

    def _compare(self, entry: Entry, belief: Belief) -> None:
        memory = belief.memory
        if not memory.is_believed:
            if memory.status_reason == REMOVED or not belief.has_said(entry):
                self._replace(entry, memory, "added")
            else:
                self._changes.append(TeamChange("closed_here", memory.id, entry.text))
        elif belief.follows_the_file:
            is_same = key_of(entry.text) in (key_of(belief.text), key_of(memory.text))
            if is_same and (entry.kind, entry.until) == (memory.kind, memory.schedule.until):
                self._keep(memory, {KEY: entry.key, FILE: self._file.id})
            else:
                self._replace(entry, memory, "changed")
        elif comparable_text(entry.text) == comparable_text(belief.text):
            self._keep(memory, {} if entry.key in belief.keys else {KEY: entry.key})
        elif belief.has_said(entry):
            self._changes.append(TeamChange("newer_here", memory.id, entry.text, memory.text))
        elif self._takes_theirs:
            self._replace(entry, memory, "changed")
        else:
            self._changes.append(TeamChange("differs", memory.id, entry.text, memory.text))

    def _keep(self, memory: Memory, marks: dict[str, str]) -> None:
        """Count a memory that is there, and note how the file knows it, to follow a later change."""
        self._already_there += 1
        if any(memory.note.text(name) != value for name, value in marks.items()):
            memories.update(self._store, memory, dict(marks))

    def _add(self, entry: Entry, replaces: Memory | None = None) -> Memory:
        extra: Values = {
            "status": memories.LASTING,  # it ends when the file drops it, and not by fading
            **importance.as_judged(memories.USEFUL, may_be_core=False),
            "supersedes": replaces.link if replaces else None,
            "source": beliefs.source_of(entry),
            KEY: entry.key,
            FILE: self._file.id,
        }
        return memories.add(
            self._store,
            entry.text,
            entry.kind,
            scope=self._scope,
            origin=memories.TEAMMATE,
            schedule=Schedule(until=entry.until),
            extra=extra,
        )

    def _replace(self, entry: Entry, old: Memory, outcome: str) -> None:
        new = self._add(entry, old)
        lifecycle.supersede(self._store, old, new, self._store.now(), _CHANGED)
        self._changes.append(TeamChange(outcome, new.id, entry.text, old.text if old.is_believed else ""))

    def _remove(self, belief: Belief) -> None:
        """Close a memory that came from this file and is no longer in it."""
        memory = belief.memory
        if memory.note.text(FILE) != self._file.id:
            return
        if belief.follows_the_file:
            lifecycle.close(self._store, memory, REMOVED)
        outcome = "removed" if belief.follows_the_file else "only_here"
        self._changes.append(TeamChange(outcome, memory.id, memory.text))
