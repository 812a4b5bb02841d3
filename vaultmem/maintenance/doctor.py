"""Checking a vault. What cannot be repaired without a guess is left to the person."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from vaultmem.errors import StorageError
from vaultmem.forgetting import credentials, execution
from vaultmem.maintenance import evidence_checks, label_checks, time_checks
from vaultmem.maintenance.findings import Finding, first_few
from vaultmem.memory import adoption, scopes
from vaultmem.notes import projects, subjects, times
from vaultmem.notes.store import NoteStore
from vaultmem.search.index import Index
from vaultmem.settings import misspelt_names, read_settings
from vaultmem.storage import ids, links
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.recognition import UNFINISHED_MERGE
from vaultmem.storage.root import EVERYTHING, within
from vaultmem.sync import collisions, merging
from vaultmem.translation import about_note, tr

_MERGE_MARKS = ("<<<<<<< ", ">>>>>>> ", "`<<<<<<<", "`>>>>>>>")

# Doubled notes are settled in this order, since each type is told apart by those before it.
_SETTLING_ORDER = ("memory", "ledger", "card", "batch", "session")

_Check = Callable[[NoteStore], Iterator[Finding]]


def examine(store: NoteStore, index: Index) -> list[Finding]:
    """List what is wrong with a vault and its index, and what is worth knowing."""
    store.catalog.refresh([EVERYTHING])
    evidence = evidence_checks.Evidence(store)
    return [
        *_settings(store),
        *_new_notes(store),
        *_copies(store),
        *_damage(store),
        *evidence.findings,
        *evidence_checks.sources(store, evidence.message_ids),
        *label_checks.labels(store),
        *time_checks.memory_times(store),
        *_credentials(store, evidence.paths_with_credentials),
        *_index(store, index),
    ]


def fix(store: NoteStore, index: Index) -> list[Finding]:
    """Make the safe repairs, as one change set that can be undone, and list them."""
    done: list[Finding] = []
    with store.writer.change("repair") as change:
        store.catalog.refresh([EVERYTHING])
        for check in (_copies, _new_notes, evidence_checks.sources, label_checks.labels):
            for finding in _repairable(store, check):
                assert finding.repair
                with suppress(collisions.UnsureError):
                    finding.repair(change)
                    done.append(finding)
        store.require_writable()
    execution.follow_other_machines(store, index)
    return done


def _repairable(store: NoteStore, check: _Check) -> Iterator[Finding]:
    """Give each finding that has a repair, once. The check is run again after each, which may have changed it."""
    tried: set[str] = set()
    while True:
        untried = (finding for finding in check(store) if finding.repair and finding.text not in tried)
        finding = next(untried, None)
        if finding is None:
            return
        tried.add(finding.text)
        yield finding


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
    if restored := merging.about_restored(store):
        yield Finding("settings", restored, is_problem=False)
    if withheld := scopes.about_folders_in_doubt(store):
        yield Finding("settings", withheld, is_problem=False)
    _, problems = read_settings(note.properties)
    for problem in [*problems.values(), *misspelt_names(note.properties)]:
        yield Finding("settings", f"{note.path}: {problem}")


def _copies(store: NoteStore) -> Iterator[Finding]:
    """List what a sync has left unmerged or doubled."""

    def merge(_change: ChangeSet) -> None:
        merging.merge(store)

    for note in store.catalog.half_merged():
        text = tr("{path} has the marks of an unfinished merge.", path=note.path)
        yield Finding("damage", text, repair=merge)
    if lost := store.lost_restrictions():
        text = tr("A sync has taken restrictions out of the settings: {names}.", names=first_few(list(lost)))
        yield Finding("settings", text, repair=merge)
    for kept, joined in projects.unjoined(store):
        text = tr("{kept} and {joined} are one project.", kept=kept, joined=joined)
        yield Finding("copies", text, repair=merge)
    for note in store.catalog.of_type(merging.WORDING):
        yield Finding("copies", merging.about_wording(note))
    for note in filter(store.has_come_back, store.catalog.entries()):
        text = tr("{id} was forgotten, and a sync has brought {path} back.", id=note.id, path=note.path)
        yield Finding("copies", text, repair=merge)
    for group in sorted(store.catalog.doubled(), key=_settling_rank):
        first, *others = sorted(group, key=lambda note: (times.created(note), len(note.path), note.path))
        for other in others:
            # A copy of a subject's page under a new name is a new subject.
            if first.type != subjects.TYPE or subjects.are_versions(first, other):
                yield _doubled(store, first, other)


def _settling_rank(group: Sequence[NoteInfo]) -> int:
    """Rank a group of doubled notes: by type, then any other type, and last the notes that have no id."""
    note = group[0]
    if not note.id:
        return len(_SETTLING_ORDER) + 1
    if note.type not in _SETTLING_ORDER:
        return len(_SETTLING_ORDER)
    return _SETTLING_ORDER.index(note.type)


def _doubled(store: NoteStore, first: NoteInfo, other: NoteInfo) -> Finding:
    """Describe two notes that claim to be the same, with the repair if there is a safe one."""
    both = tr("{path} and {other_path}", path=first.path, other_path=other.path)
    name = first.id or tr("one note")
    is_sound = not first.problem and not other.problem
    if is_sound and merging.is_one_record(store, first, other):
        is_same = store.writer.read(first.path) == store.writer.read(other.path)
        what = tr("the same note twice") if is_same else tr("two versions of {id}", id=name)
        text = tr("{both} are {what}.", both=both, what=what)
        return Finding("copies", text, repair=partial(merging.settle_by_request, store, first, other))
    if is_sound and first.id:
        text = tr("{id} was issued twice, on two machines: {both}.", id=first.id, both=both)
        return Finding("copies", text, repair=partial(collisions.renumber, store, other))
    text = tr("{both} are two versions of {id}. Keep one, and delete the other.", both=both, id=name)
    return Finding("copies", text)


def _damage(store: NoteStore) -> Iterator[Finding]:
    """List the notes that cannot be read, or are not whole."""
    is_set_up = store.single("settings") is not None
    if is_set_up:
        for error in store.unreadable(store.folder()):
            yield Finding("damage", str(error))
    for note in store.catalog.entries():
        if text := _damage_in(note):
            yield Finding("damage", text)
    if is_set_up:
        for path in store.catalog.paths():
            if _has_lost_properties(store, path):
                text = tr("{path} has lost its properties; it may have arrived half-written.", path=path)
                yield Finding("damage", text)


def _damage_in(note: NoteInfo) -> str:
    """Say what is wrong with one of our notes, if anything is."""
    if note.problem == UNFINISHED_MERGE:
        return ""  # it is listed with the copies, where it has a repair
    if note.problem:
        return about_note(note.path, note.problem)
    if _has_merge_marks(note.body):
        return tr("{path} has the marks of an unfinished merge.", path=note.path)
    if note.type in ("memory", "ledger", "card") and not note.body.strip():
        return tr("{path} has no text; it may have arrived half-written.", path=note.path)
    return ""


def _has_merge_marks(body: str) -> bool:
    return any(
        is_outside and line.startswith(_MERGE_MARKS) for line, is_outside in lines_outside_fences(body)
    )


def _has_lost_properties(store: NoteStore, path: str) -> bool:
    """Tell whether a file is named and placed like one of our notes, but is not one."""
    first_word = links.stem(path).partition(" ")[0]
    named = ids.numbered(first_word)
    if not named or str(named) != first_word:
        return False
    return within(path, store.folder()) and not store.catalog.at(path)


def _credentials(store: NoteStore, in_evidence: Sequence[str]) -> Iterator[Finding]:
    paths = [*in_evidence, *credentials.in_other_notes(store)]
    if not paths:
        return
    advice = tr(
        "`vaultmem doctor --fix --redact` removes it for good. Change it too: backups and git history keep it."
    )
    text = tr("A password or key seems to be in {paths}. {advice}", paths=first_few(paths), advice=advice)
    yield Finding("credentials", text)


def _new_notes(store: NoteStore) -> Iterator[Finding]:
    paths = list(adoption.waiting(store))
    if paths:
        text = tr("{paths} will be given an id at the agent's next turn.", paths=first_few(paths))
        yield Finding("new", text, is_problem=False, repair=lambda _change: adoption.adopt(store))
