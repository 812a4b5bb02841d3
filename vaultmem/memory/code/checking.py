"""Checking one checkout against its project's memories."""

import logging
import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from vaultmem.errors import InputError
from vaultmem.memory import lifecycle, memory_groups, scopes
from vaultmem.memory.code import findings, paths
from vaultmem.memory.code.findings import Finding, Findings
from vaultmem.notes import groups, memories, numbering, places, projects, transcripts
from vaultmem.notes.machines import Machines
from vaultmem.notes.memories import Memory
from vaultmem.notes.records import cited_id
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.checkout import Checkout, checkout_at
from vaultmem.storage.code_history import CodeHistory, holding, new_path
from vaultmem.storage.git import GitError
from vaultmem.text import digest
from vaultmem.translation import marked

log = logging.getLogger("vaultmem")


def due(store: NoteStore) -> Iterator["Check"]:
    """Give a check for each checkout on this machine whose files, branches or memories have changed."""
    directories = {path for note in projects.everything(store) for path in note.items("paths")}
    directories.update(groups.notes_by(store, "session", _directory_in_a_project))  # it may be a worktree
    tops = {checkout.top: checkout for checkout in map(checkout_at, sorted(directories)) if checkout}
    for checkout in tops.values():
        scope = scopes.project_scope(store, str(checkout.top))
        check = Check(store, checkout, scope)
        if check.is_due:
            yield check


def _directory_in_a_project(session: NoteInfo) -> list[str]:
    is_in_a_project = session.id and note_scope(session).startswith(projects.PREFIX)
    return [session.text("directory")] if is_in_a_project else []


class _KnownBranches(dict[tuple[str, str], dict[NoteInfo, tuple[NoteInfo, str]]]):
    """By scope and trunk: for each memory's note, its session's note and the branch that the two show."""


class Check:
    def __init__(self, store: NoteStore, checkout: Checkout, scope: str) -> None:
        self.checkout = checkout
        self._store = store
        self._memories = memory_groups.believed(store, [scope])
        self._scope = scope
        self._history = CodeHistory(checkout)
        self._trunk = checkout.trunk
        self._before = findings.file_of(checkout).read_or_default(store.root)
        self._named = {
            path for its_scope, path in memory_groups.by(store, _believed_paths) if its_scope == scope
        }
        self._present = {path for path in self._named if os.path.lexists(checkout.top / path)}

    @property
    def is_due(self) -> bool:
        has_subject = self._named or self._branches or self._before.by_memory
        return bool(has_subject) and self._stamp != self._before.stamp

    @cached_property
    def _stamp(self) -> str:
        branches = sorted({self._trunk, self.checkout.branch, *self._branches.values()} - {""})
        return digest(
            self.checkout.branch,
            f"{self._store.now():%F %H}",  # for what only git can see, and to try again after a failure
            *(f"{branch} {self.checkout.tips_of(branch)}" for branch in branches),
            *sorted(self._present),
            *(memory.id + memory.version for memory in self._memories),
        )

    @cached_property
    def _branches(self) -> dict[str, str]:
        """The branch of each memory that belongs to one other than the trunk."""
        if not self._trunk:
            return {}
        known = self._store.catalog.kept(_KnownBranches)
        before = known.get((self._scope, self._trunk), {})
        unchanged = set(self._store.unambiguous("session"))
        now = {}
        for memory in self._memories:
            found = before.get(memory.note)
            if not found or found[0] not in unchanged:
                found = self._session_and_branch(memory)
            if found:
                now[memory.note] = found
        known[self._scope, self._trunk] = now
        return {note.id: branch for note, (_, branch) in now.items() if branch not in ("", self._trunk)}

    def _session_and_branch(self, memory: Memory) -> tuple[NoteInfo, str] | None:
        if not memory.sources:
            return None
        session_id, _, number = cited_id(self._store, memory.sources[0], memory.note.path).partition(".")
        sessions = self._store.catalog.holding(session_id)
        if not sessions or not number.isdecimal():
            return None
        return sessions[0], self._branch_of(memory, sessions[0], int(number))

    def _branch_of(self, memory: Memory, session: NoteInfo, number: int) -> str:
        """Give the branch on which a to-do was said, or a fact that names it or that a command corrected."""
        branch = places.of_message(session, number).branch
        if branch in ("", self._trunk) or memory.kind in memories.TASK_KINDS or branch in memory.text:
            return branch
        if not memory.supersedes:
            return ""
        quoted = transcripts.read(self._store, session.id, number, number)
        return branch if quoted and not quoted[0].is_spoken else ""

    def run(self) -> None:
        """Save what is found, and correct the memories whose files the trunk has renamed."""
        of_path = {path: self._of_missing(path) for path in self._named - self._present}
        of_branch = {branch: self._of_branch(branch) for branch in set(self._branches.values())}
        by_memory = {}
        for memory in self._memories:
            named = _paths_of(memory)
            found = [each for each in map(of_path.get, named) if each and each.new_name not in named]
            if self._follow_renames(memory, found):
                continue  # its new version makes another check due
            ending = of_branch.get(self._branches.get(memory.id, ""))
            if ending and self._is_worth_saying(memory, ending):
                found.append(ending)
            if found:
                by_memory[memory.id] = found
        seen_paths = self._present | (self._before.seen_paths & self._named)
        seen_branches = self._before.seen_branches | set(filter(self.checkout.tips_of, of_branch))
        result = Findings(self._stamp, self.checkout.branch, by_memory, seen_paths, seen_branches)
        findings.file_of(self.checkout).write(self._store.root, result)

    def _of_missing(self, path: str) -> Finding | None:
        """Say what became of a path. One that was never known to be the project's is passed over."""
        was_seen = path in self._before.seen_paths
        if self.checkout.git_folder:
            try:
                return self._from_history(path, was_seen=was_seen)
            except (GitError, OSError) as error:
                log.info("A path was checked without git: %s", type(error).__name__)
        folder = posixpath.dirname(path)
        is_likely = folder and paths.has_extension(path) and os.path.isdir(self.checkout.top / folder)
        return Finding(findings.NOT_HERE, path) if was_seen or is_likely else None

    def _from_history(self, path: str, *, was_seen: bool) -> Finding | None:
        history = self._history
        if not was_seen and holding(path, history.files):
            return None
        if new := new_path(path, history.removals, history.files):
            return Finding(findings.MOVED, path, new)
        if holding(path, history.trunk_files):
            return Finding(findings.NOT_HERE, path)
        if holding(path, [removal.old for removal in history.removals]):
            return Finding(findings.GONE, path)
        return Finding(findings.NOT_HERE, path) if was_seen else None

    def _of_branch(self, branch: str) -> Finding:
        if not self.checkout.tips_of(branch):
            return Finding(findings.BRANCH_GONE, branch)
        with suppress(GitError, OSError):
            if self._history.is_merged(branch):
                return Finding(findings.MERGED, branch)
        return Finding(findings.UNMERGED, branch)

    def _is_worth_saying(self, memory: Memory, finding: Finding) -> bool:
        if finding.kind == findings.BRANCH_GONE:  # it may be another machine's, and never have been pushed
            return finding.name in self._before.seen_branches or numbering.issued_here(self._store, memory.id)
        if finding.kind == findings.MERGED:
            return memory.is_pending or finding.name in memory.text
        return True

    def _follow_renames(self, memory: Memory, found: list[Finding]) -> bool:
        """Correct a memory's paths, once, so that an undo stands. Returns whether that was done."""
        store = self._store
        moved = {each.name: each.new_name for each in found if self._is_moved_on_trunk(each)}
        is_typed_in_obsidian = memory.reworded or memory.origin == memories.WRITTEN
        if not moved or is_typed_in_obsidian or not memory.is_current:
            return False
        if not Machines(store).is_kept_here(memory.note):
            return False
        if memory.id in findings.HANDLED.read(store.root).renamed:
            return False
        try:
            with store.change(marked("correct {id}", id=memory.id)):
                if memories.get(store, memory.id).version != memory.version:
                    return False  # it was changed while git was asked
                text = paths.replaced(memory.text, moved)
                lifecycle.correct(
                    store, memory, text, memory.sources, origin=memory.origin, schedule=memory.schedule
                )
        except InputError:  # such as a text that has grown too long; the finding still tells the agent
            return False
        with findings.HANDLED.changing(store.root) as handled:
            handled.renamed.add(memory.id)
        return True

    def _is_moved_on_trunk(self, finding: Finding) -> bool:
        history = self._history
        if finding.kind != findings.MOVED or finding.name in history.trunk_files:
            return False
        return new_path(finding.name, history.trunk_removals, history.trunk_files) == finding.new_name


def _believed_paths(memory: Memory) -> list[tuple[str, str]]:
    is_checked = memory.is_believed and memory.scope.startswith(projects.PREFIX)
    return [(memory.scope, path) for path in _paths_of(memory)] if is_checked else []


def _paths_of(memory: Memory) -> tuple[str, ...]:
    """List a memory's paths. An event tells of its own day, so its paths are left as they were."""
    return () if memory.kind == "event" else paths.named_in(memory.text)
