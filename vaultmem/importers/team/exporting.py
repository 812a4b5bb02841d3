"""Bringing a team file in line with a project's memories. What teammates wrote there stays."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from vaultmem.importers.team import beliefs, file_format
from vaultmem.importers.team.beliefs import FILE, Belief
from vaultmem.importers.team.file_format import KINDS, MAX_CHARACTERS, Entry, TeamFile, key_of
from vaultmem.memory.code import findings
from vaultmem.memory.lifecycle import comparable_text
from vaultmem.notes.store import NoteStore
from vaultmem.reports import TeamChange, TeamExport
from vaultmem.storage.checkout import checkout_at
from vaultmem.translation import labelled, tr

_MACHINE_PATH = re.compile(
    r"""(?<![A-Za-z0-9_./\\~-])
    (?: [A-Za-z]:(?:\\|/(?!/)) | \\\\[\w.$?-]+\\ | file://
      | /(?:home|Users|root|Volumes|media|cygdrive|mnt|private|var/folders|[c-h])/[\w.] )""",
    re.VERBOSE,
)


def export(store: NoteStore, scope: str, directory: str, existing: TeamFile | None) -> TeamExport:
    """Work out the new text of the file for a directory's checkout. Nothing is written."""
    language = store.settings.language
    today = store.now().date()
    known = beliefs.of_project(store, scope)
    file = existing or file_format.new(_id_for(known), language)
    paired = beliefs.pair(file.entries, known)
    changes = []
    replaced: dict[Entry, Entry | None] = {}
    for entry in file.entries:
        belief = paired.get(entry)
        if belief is None and beliefs.was_forgotten(store, entry):
            change = TeamChange("removed", "", entry.text)
        elif belief is None:
            change = TeamChange("not_imported", "", entry.text)
        elif outcome := _outcome(entry, belief, today):
            text, before = (belief.text, entry.text) if outcome == "changed" else (entry.text, "")
            change = TeamChange(outcome, belief.memory.id, text, before)
        else:
            continue
        changes.append(change)
        if change.outcome == "removed":
            replaced[entry] = None
        elif belief and change.outcome == "changed":
            replaced[entry] = replace(_entry_for(belief), key=entry.key)

    added = []
    left_out = []
    said = {comparable_text(entry.text) for entry in file.entries}
    in_file = set(paired.values())
    found = findings.in_directory(store, directory)
    checkout = checkout_at(directory)
    branch = checkout.branch if checkout else ""
    for belief in known:
        memory = belief.memory
        if belief in in_file or not (memory.is_current and _holds(belief, today)):
            continue
        if existing and belief.follows_the_file and memory.note.text(FILE) == file.id:
            changes.append(TeamChange("not_imported", memory.id, memory.text))  # a teammate removed it
        elif reason := _why_kept_out(belief) or _why_doubtful(found.get(memory.id, ()), branch):
            left_out.append(labelled(memory.id, reason))
        elif comparable_text(belief.text) not in said:
            said.add(comparable_text(belief.text))
            added.append(_entry_for(belief))
            changes.append(TeamChange("added", memory.id, belief.text))
    text = file_format.edited(file, replaced, added, language)
    return TeamExport(scope, text, tuple(changes), tuple(left_out))


def _id_for(known: Sequence[Belief]) -> str:
    """Give a new file the id of the one that the project has imported, or one from its first memory."""
    imported = (belief.memory.note.text(FILE) for belief in known)
    return next(filter(None, imported), file_format.id_for(known[0].keys[0] if known else ""))


def _entry_for(belief: Belief) -> Entry:
    return Entry(belief.memory.kind, belief.text, belief.keys[0], belief.memory.schedule.until)


def _holds(belief: Belief, today: date) -> bool:
    memory = belief.memory
    return memory.is_believed and memory.kind in KINDS and not memory.schedule.has_run_out(today)


def _outcome(entry: Entry, belief: Belief, today: date) -> str:
    """Decide what becomes of an entry that stands for a belief. Nothing, if the two agree."""
    memory = belief.memory
    if not belief.has_said(entry) and comparable_text(entry.text) != comparable_text(belief.text):
        return "not_imported"
    if belief.follows_the_file and not memory.is_believed and memory.status_reason == beliefs.REMOVED:
        return "not_imported"  # a teammate has put it back
    if not _holds(belief, today) or _is_held_back(belief):
        return "removed"
    is_same = key_of(entry.text) == key_of(belief.text)
    if belief.follows_the_file:
        return "" if is_same else "not_imported"
    if _why_kept_out(belief):
        return "" if is_same else "removed"
    is_outdated = belief.has_said(entry) and not is_same
    has_new_end = memory.schedule.until not in (None, entry.until)
    return "changed" if is_outdated or has_new_end else ""


def _is_held_back(belief: Belief) -> bool:
    note = belief.memory.note
    return bool(note.text("export")) and not note.flag("export")


def _why_kept_out(belief: Belief) -> str:
    if _is_held_back(belief):
        return tr("its note says `export: false`")
    if _MACHINE_PATH.search(belief.text):
        return tr("it names a path on this computer")
    if len(belief.text) > MAX_CHARACTERS:
        return tr("it is too long")
    return ""


def _why_doubtful(found: Sequence[findings.Finding], branch: str) -> str:
    """Say why a memory may not hold on this branch, by the last check of the checkout."""
    for finding in found:
        if finding.kind == findings.GONE:
            return tr("{path} has been deleted", path=finding.name)
        if finding.kind in (findings.UNMERGED, findings.BRANCH_GONE) and finding.name != branch:
            return tr("it is from the branch {branch}", branch=finding.name)
    return ""
