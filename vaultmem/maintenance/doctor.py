"""Checking a vault. What sync tools and editors leave behind is reported, and never settled by a guess."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from vaultmem.errors import StorageError
from vaultmem.maintenance import repairs
from vaultmem.memory import adoption
from vaultmem.notes import archive, fields, observations, records, times
from vaultmem.notes.parts import pieces_in
from vaultmem.notes.schema import SINGLE_TYPES
from vaultmem.notes.store import NoteStore
from vaultmem.search.index import Index
from vaultmem.settings import read_settings
from vaultmem.storage import ids, links
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.relinking import redirect_links
from vaultmem.storage.root import EVERYTHING, within

_MERGE_MARK = re.compile(r"(?:<{7}|>{7}) ")


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    text: str
    is_problem: bool = True
    """Else it is only worth knowing."""
    repair: Callable[[ChangeSet], None] | None = None


def examine(store: NoteStore, index: Index) -> list[Finding]:
    store.catalog.refresh([EVERYTHING])
    findings = [finding for check in _CHECKS for finding in check(store)]
    if index.catch_up().rebuilt:
        findings.append(Finding("index", "The index was damaged, and has been rebuilt.", is_problem=False))
    theirs = {path: problem for path, problem in index.problems().items() if not store.catalog.at(path)}
    findings += [Finding("index", f"{path}: {why}.", is_problem=False) for path, why in theirs.items()]
    return findings


def fix(store: NoteStore) -> list[Finding]:
    """Make the safe repairs, as one change set that can be undone. Each may change what the next one sees."""
    done: list[Finding] = []
    with store.change("repair") as change:
        store.catalog.refresh([EVERYTHING])
        for check in _CHECKS:
            while finding := next(
                (f for f in check(store) if f.repair and f.text not in [d.text for d in done]), None
            ):
                assert finding.repair
                finding.repair(change)
                done.append(finding)
    return done


def _settings(store: NoteStore) -> Iterator[Finding]:
    try:
        note = store.require_writable()
    except StorageError as error:
        yield Finding("settings", str(error))
        return
    for problem in read_settings(note.properties)[1]:
        yield Finding("settings", f"{note.path}: {problem}")


def _copies(store: NoteStore) -> Iterator[Finding]:
    groups: defaultdict[tuple[str, str, str], list[NoteInfo]] = defaultdict(list)
    for note in store.catalog.entries():
        if note.id or note.of or note.type in SINGLE_TYPES:
            groups[note.id, "" if note.id else note.type, note.of + note.text("part")].append(note)
    home = store.folder() if store.single("settings") else ""
    # Ids first: renumbering a session also tells its other parts from the first one's.
    for _, group in sorted(groups.items(), reverse=True):
        group.sort(key=lambda e: (times.created(e), not within(e.path, home), len(e.path), e.path))
        yield from (_about_copy(store, group[0], other) for other in group[1:])


def _about_copy(store: NoteStore, first: NoteInfo, other: NoteInfo) -> Finding:
    both = f"{first.path} and {other.path}"
    if first.type == "counters":
        merge = partial(repairs.merge_counters, store, other)
        return Finding("copies", f"{both} both count ids.", repair=merge)
    is_sound = not first.problem and not other.problem
    if is_sound and store.writer.read(first.path) == store.writer.read(other.path):
        is_linked = repairs.is_linked_by_the_person(store, other)
        drop = None if is_linked else partial(repairs.drop_copy, store, first, other)
        return Finding("copies", f"{both} are the same note twice.", repair=drop)
    if _are_different_records(first, other):
        text = f"{first.id} was issued twice, on two machines: {both}."
        return Finding("copies", text, repair=partial(repairs.renumber, store, other))
    text = f"{both} are two versions of {first.id or 'one note'}. Keep one, and delete the other."
    return Finding("copies", text)


def _are_different_records(one: NoteInfo, other: NoteInfo) -> bool:
    """By what is fixed when a record is made. Later edits make versions, not different records."""
    if not one.id or one.problem or other.problem:
        return False
    if fixed := [key for key in ("checksum", "source") if one.text(key) and other.text(key)]:
        return any(one.text(key) != other.text(key) for key in fixed)
    shorter, longer = sorted((fields.read_fields(note.body)[fields.LEAD] for note in (one, other)), key=len)
    return times.created(one) != times.created(other) and shorter not in longer


def _damage(store: NoteStore) -> Iterator[Finding]:
    for note in store.catalog.entries():
        if note.problem:
            yield Finding("damage", f"{note.path}: {note.problem}.")
        elif any(is_live and _MERGE_MARK.match(line) for line, is_live in lines_outside_fences(note.body)):
            yield Finding("damage", f"{note.path} has the marks of an unfinished merge.")
        elif note.type in ("memory", "ledger", "card") and not note.body.strip():
            yield Finding("damage", f"{note.path} has no text; it may have arrived half-written.")
    for path in store.catalog.paths() if store.single("settings") else ():
        first_word = links.stem(path).partition(" ")[0]
        is_named_by_us = str(named := ids.numbered(first_word)) == first_word
        if named and is_named_by_us and within(path, store.folder()) and not store.catalog.at(path):
            yield Finding("damage", f"{path} has lost its properties; it may have arrived half-written.")


def _evidence(store: NoteStore) -> Iterator[Finding]:
    for part in (*store.readable("session"), *store.readable("original")):
        pieces = pieces_in(store, part)
        if edited := [piece.id for piece in pieces if piece.is_edited]:
            yield Finding("evidence", f"{_some(edited)} in {part.path}: edited after being recorded.")
        present = {piece.number for piece in pieces}
        expected = range(part.number("first", 1), min(part.number("last"), part.number("first") + 1000) + 1)
        if missing := [f"{part.id or part.of}.{number}" for number in expected if number not in present]:
            text = f"{_some(missing)} missing from {part.path}: deleted, or it arrived half-written."
            yield Finding("evidence", text)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _citations(store: NoteStore) -> Iterator[tuple[str, str, str]]:
    """Who cites, from which note, with what link."""
    for note in store.catalog.entries():
        if not note.problem and not archive.is_rolled_back(note):
            for key in ("sources", "supersedes", "superseded_by", "follows", "about"):
                citer = note.id or note.path
                yield from ((citer, note.path, link) for link in note.items(key) if "[[" in link)
    for note in store.readable("observations"):
        for observation in note.view(observations.observations_in):
            yield from ((observation.id, observation.path, link) for link in observation.sources)


def _sources(store: NoteStore) -> Iterator[Finding]:
    stale: dict[str, str] = {}
    for citer, path, link in _citations(store):
        target, holder = links.Link.parse(link).target, store.follow(link, path)
        if holder is None and links.resolve(target, path, store.catalog.paths()):
            continue  # one of the person's own notes
        cited = records.cited_id(store, link, path) or target
        found = records.source(store, cited) if holder is None or "#^" in link else None
        if found and not found.uri and "forgotten" not in found.text and "more than one" not in found.text:
            yield Finding("sources", f"{citer} cites {cited}, which is gone: {found.text.strip('()')}")
        elif holder and not links.resolve(target, path, [holder.path]):
            stale[f"{target}.md"] = holder.path
    for old, new in stale.items():
        text = f"Links to {old} do not open in Obsidian, since it is now {new}."
        yield Finding("sources", text, repair=partial(redirect_links, store.catalog, moves={old: new}))


def _new_notes(store: NoteStore) -> Iterator[Finding]:
    if paths := list(adoption.waiting(store)):
        text = f"{_some(paths)} will be given an id at the agent's next turn."
        yield Finding("new", text, is_problem=False, repair=lambda _change: adoption.adopt(store))


_CHECKS = (_settings, _new_notes, _copies, _damage, _evidence, _sources)
