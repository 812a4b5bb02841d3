"""Checking a vault. What cannot be repaired without a guess is left to the person."""

import itertools
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import partial

from vaultmem.errors import StorageError
from vaultmem.forgetting import credentials, execution
from vaultmem.maintenance.findings import Finding, first_few
from vaultmem.memory import adoption
from vaultmem.notes import archive, observations, projects, records, times
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.store import NoteStore
from vaultmem.search.index import Index
from vaultmem.settings import read_settings
from vaultmem.storage import ids, links
from vaultmem.storage.catalog import LINK_PROPERTIES, UNFINISHED_MERGE, NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.relinking import redirect_links
from vaultmem.storage.root import EVERYTHING, within
from vaultmem.sync import collisions, merging
from vaultmem.translation import ENGLISH, about_note, speaking, tr

_MERGE_MARKS = ("<<<<<<< ", ">>>>>>> ")


def examine(store: NoteStore, index: Index) -> list[Finding]:
    store.catalog.refresh([EVERYTHING])
    evidence = _Evidence(store)
    checks = (_settings(store), _new_notes(store), _copies(store), _damage(store), evidence.findings)
    return [
        *itertools.chain(*checks),
        *_sources(store, evidence.present),
        *_credentials(store, evidence.with_credentials),
        *_index(store, index),
    ]


def fix(store: NoteStore, index: Index) -> list[Finding]:
    """Make the safe repairs, as one change set that can be undone. Each may change what the next one sees."""
    done: list[Finding] = []
    tried: set[str] = set()
    with store.writer.change("repair") as change:
        store.catalog.refresh([EVERYTHING])
        for check in (_copies, _new_notes, lambda store: _sources(store, None)):
            while finding := next((f for f in check(store) if f.repair and f.text not in tried), None):
                assert finding.repair
                tried.add(finding.text)
                with suppress(collisions.UnsureError):
                    finding.repair(change)
                    done.append(finding)
        store.require_writable()
    execution.follow_other_machines(store, index)
    return done


def _index(store: NoteStore, index: Index) -> Iterator[Finding]:
    try:
        if index.catch_up().rebuilt:
            yield Finding("index", tr("The index was damaged, and has been rebuilt."), is_problem=False)
        for path, why in index.problems().items():
            if not store.catalog.at(path):
                yield Finding("index", about_note(path, why), is_problem=False)
    except StorageError as error:
        yield Finding("index", str(error))


def _settings(store: NoteStore) -> Iterator[Finding]:
    try:
        note = store.require_writable()
    except StorageError as error:
        yield Finding("settings", str(error))
        return
    for problem in read_settings(note.properties)[1]:
        yield Finding("settings", f"{note.path}: {problem}")


def _copies(store: NoteStore) -> Iterator[Finding]:
    def merge(_change: ChangeSet) -> None:
        merging.merge(store)

    for note in store.catalog.half_merged():
        yield Finding(
            "damage", tr("{path} has the marks of an unfinished merge.", path=note.path), repair=merge
        )
    for kept, joined in projects.unjoined(store):
        yield Finding(
            "copies", tr("{kept} and {joined} are one project.", kept=kept, joined=joined), repair=merge
        )
    for note in store.catalog.of_type(merging.WORDING):
        yield Finding("copies", merging.about_wording(note))
    for note in filter(store.has_come_back, store.catalog.entries()):
        yield Finding(
            "copies",
            tr("{id} was forgotten, and a sync has brought {path} back.", id=note.id, path=note.path),
            repair=merge,
        )
    # Cards before batches before sessions: each is told apart by those before it.
    order = ["memory", "ledger", "card", "batch", "session"]
    for group in sorted(
        store.catalog.doubled(),
        key=lambda group: [*order, group[0].type].index(group[0].type) if group[0].id else 9,
    ):
        first, *others = sorted(group, key=lambda note: (times.created(note), len(note.path), note.path))
        for other in others:
            both, is_sound = (
                tr("{path} and {other_path}", path=first.path, other_path=other.path),
                not first.problem and not other.problem,
            )
            if is_sound and merging.is_one_record(store, first, other):
                is_same = store.writer.read(first.path) == store.writer.read(other.path)
                what = (
                    tr("the same note twice")
                    if is_same
                    else tr("two versions of {id}", id=first.id or tr("one note"))
                )
                yield Finding(
                    "copies",
                    tr("{both} are {what}.", both=both, what=what),
                    repair=partial(merging.settle_by_request, store, first, other),
                )
            elif is_sound and first.id:
                text = tr("{id} was issued twice, on two machines: {both}.", id=first.id, both=both)
                yield Finding("copies", text, repair=partial(collisions.renumber, store, other))
            else:
                yield Finding(
                    "copies",
                    tr(
                        "{both} are two versions of {id}. Keep one, and delete the other.",
                        both=both,
                        id=first.id or tr("one note"),
                    ),
                )


def _damage(store: NoteStore) -> Iterator[Finding]:
    for error in store.unreadable(store.folder()) if store.single("settings") else ():
        yield Finding("damage", str(error))
    for note in store.catalog.entries():
        if note.problem == UNFINISHED_MERGE:
            continue
        if note.problem:
            yield Finding("damage", about_note(note.path, note.problem))
        elif any(
            is_live and line.startswith(_MERGE_MARKS) for line, is_live in lines_outside_fences(note.body)
        ):
            yield Finding("damage", tr("{path} has the marks of an unfinished merge.", path=note.path))
        elif note.type in ("memory", "ledger", "card") and not note.body.strip():
            yield Finding(
                "damage", tr("{path} has no text; it may have arrived half-written.", path=note.path)
            )
    for path in store.catalog.paths() if store.single("settings") else ():
        first_word = links.stem(path).partition(" ")[0]
        is_named_by_us = str(named := ids.numbered(first_word)) == first_word
        if named and is_named_by_us and within(path, store.folder()) and not store.catalog.at(path):
            yield Finding(
                "damage", tr("{path} has lost its properties; it may have arrived half-written.", path=path)
            )


class _Evidence:
    """All that is asked of the transcripts and originals, from one reading of each."""

    def __init__(self, store: NoteStore) -> None:
        self.findings: list[Finding] = []
        self.present: set[str] = set()
        self.with_credentials: list[str] = []
        for part in (*store.readable("session"), *store.readable("original")):
            pieces = fragments_in(store, part)
            self.present.update(piece.id for piece in pieces)
            self.findings += self._check(part, pieces)
            if (text := "\n\0\n".join(piece.text for piece in pieces)) != store.clean(text):
                self.with_credentials.append(part.path)

    def _check(self, part: NoteInfo, pieces: Sequence[Message]) -> Iterator[Finding]:
        # The first release kept no checksum that could tell trimmed spaces from an edit.
        unsure = [p.id for p in pieces if p.is_edited and not p.tidy_checksum and p.is_fenced]
        if unsure:
            text = tr(
                "{unsure} in {path}: trimmed or edited after being recorded.",
                unsure=first_few(unsure),
                path=part.path,
            )
            yield Finding("evidence", text, is_problem=False)
        if edited := [piece.id for piece in pieces if piece.is_edited and piece.id not in unsure]:
            yield Finding(
                "evidence",
                tr(
                    "{edited} in {path}: edited after being recorded.",
                    edited=first_few(edited),
                    path=part.path,
                ),
            )
        present = {piece.number for piece in pieces}
        expected = range(part.number("first", 1), min(part.number("last"), part.number("first") + 1000) + 1)
        if missing := [f"{part.id or part.of}.{number}" for number in expected if number not in present]:
            text = tr(
                "{missing} missing from {path}: deleted, or it arrived half-written.",
                missing=first_few(missing),
                path=part.path,
            )
            yield Finding("evidence", text)


def _credentials(store: NoteStore, in_evidence: Sequence[str]) -> Iterator[Finding]:
    if paths := [*in_evidence, *credentials.in_other_notes(store)]:
        advice = tr(
            "`vaultmem doctor --fix --redact` removes it for good. Change it too: backups and git history keep it."
        )
        yield Finding(
            "credentials",
            tr("A password or key seems to be in {paths}. {advice}", paths=first_few(paths), advice=advice),
        )


def _citations(store: NoteStore) -> Iterator[tuple[str, str, str]]:
    """Who cites, from which note, with what link."""
    for note in store.catalog.entries():
        if not note.problem and not archive.is_rolled_back(note):
            for key in LINK_PROPERTIES:
                citer = note.id or note.path
                yield from ((citer, note.path, link) for link in note.items(key) if "[[" in link)
    for note in store.readable("observations"):
        for observation in note.view(observations.observations_in):
            yield from ((observation.id, observation.path, link) for link in observation.sources)


def _sources(store: NoteStore, messages: Container[str] | None) -> Iterator[Finding]:
    """Without the ids of all messages, it looks only for what can be repaired."""
    stale: dict[str, str] = {}
    for citer, path, link in _citations(store):
        target, holder = links.Link.parse(link).target, store.follow(link, path)
        if holder is None and links.resolve(target, path, store.catalog.paths()):
            continue  # one of the person's own notes
        cited = records.cited_id(store, link, path) or target
        is_there = holder and (
            "#^" not in link or messages is None or cited in messages or f"^{cited}" in holder.body
        )
        found = None if is_there else records.source(store, cited)
        if found and not found.uri and not _is_accounted_for(store, cited):
            yield Finding(
                "sources",
                tr(
                    "{citer} cites {cited}, which is gone: {text}",
                    citer=citer,
                    cited=cited,
                    text=found.text.strip("()"),
                ),
            )
        elif holder and not links.resolve(target, path, [holder.path]):
            stale[f"{target}.md"] = holder.path
    for old, new in stale.items():
        text = tr("Links to {old} do not open in Obsidian, since it is now {new}.", old=old, new=new)
        yield Finding("sources", text, repair=partial(redirect_links, store.catalog, moves={old: new}))


def _is_accounted_for(store: NoteStore, cited: str) -> bool:
    """It was forgotten on purpose, or another finding is about it."""
    with speaking(ENGLISH):
        text = records.source(store, cited).text
    return "forgotten" in text or "more than one" in text


def _new_notes(store: NoteStore) -> Iterator[Finding]:
    if paths := list(adoption.waiting(store)):
        text = tr("{paths} will be given an id at the agent's next turn.", paths=first_few(paths))
        yield Finding("new", text, is_problem=False, repair=lambda _change: adoption.adopt(store))
