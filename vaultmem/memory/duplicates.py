"""Making one record of the two that machines write when both do the same upkeep before they sync.

The result depends only on the notes, so two machines that both do this write the same.
"""

from collections import defaultdict

from vaultmem.memory import adoption, fading
from vaultmem.memory.caller import PERSON
from vaultmem.notes import ledger, times
from vaultmem.notes.machines import block_of
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem

Duplicate = tuple[NoteInfo, NoteInfo]
"""The note that stays, and the one that repeats it."""


def exist(store: NoteStore) -> bool:
    """Tell whether there is anything to join."""
    if len(store.catalog.of_type("counters")) < 2:  # only one machine has written anything
        return False
    return bool(store.catalog.derived("memory", _adopted_twice) or _surplus_entries(store))


def join(store: NoteStore, change: ChangeSet) -> None:
    """Delete the surplus ledger entries, and give one id to each note that was adopted twice.

    That makes an ordinary conflict copy of the second note, which the caller then merges.
    """
    for entry in _surplus_entries(store):
        change.put(entry.path, None)
    for kept, copy in store.catalog.derived("memory", _adopted_twice):
        identifying = ("id", "created", times.SAID, "utc_offset")
        change.edit(copy.path, {key: kept.text(key) or None for key in identifying})


def _adopted_twice(notes: list[NoteInfo]) -> list[Duplicate]:
    by_mark = defaultdict(list)
    for note in notes:
        if note.id and note.text(adoption.MARK) and not note.problem:
            by_mark[note.text(adoption.MARK)].append(note)
    found = []
    for mark, alike in by_mark.items():
        for kept in alike:
            if len(alike) > 1 and adoption.mark_for(kept.path) == mark:
                found += [(kept, other) for other in alike if _is_conflict_copy(other, kept)]
    return found


def _is_conflict_copy(copy: NoteInfo, kept: NoteInfo) -> bool:
    """Tell whether a note is another machine's, under the same name with something added by a sync."""
    kept_name = kept.path.removesuffix(".md")
    has_longer_name = copy.path.startswith(kept_name) and stem(copy.path) != stem(kept.path)
    return has_longer_name and block_of(copy.id) != block_of(kept.id)


def _surplus_entries(store: NoteStore) -> list[NoteInfo]:
    """List the entries that repeat another. One that the person has taken up stays."""
    surplus = []
    for first, second in [*_repeated_lapses(store), *_repeated_portrait_edits(store)]:
        if block_of(first.id) == block_of(second.id):
            continue
        if second.text("kind") != fading.LAPSE_ENTRY or not fading.is_taken_up(store, second):
            surplus.append(second)
        elif not fading.is_taken_up(store, first):
            surplus.append(first)
    return surplus


def _repeated_lapses(store: NoteStore) -> list[Duplicate]:
    first_entries: dict[tuple[str, str], NoteInfo] = {}
    found = []
    for entry in ledger.of_kind(store, fading.LAPSE_ENTRY):
        if entry.note.text("about") and entry.note.text("date"):
            lapse = (ledger.subject_id(store, entry), entry.note.text("date"))
            first = first_entries.setdefault(lapse, entry.note)
            if first is not entry.note:
                found.append((first, entry.note))
    return found


def _repeated_portrait_edits(store: NoteStore) -> list[Duplicate]:
    """Find each edit by the person that is logged just as the last change of that field was."""
    last_changes: dict[str, ledger.LedgerEntry] = {}
    found = []
    for entry in ledger.of_kind(store, "portrait"):
        field = entry.note.text("field")
        last = last_changes.get(field)
        if last and last.fields == entry.fields and entry.note.text("by") == PERSON:
            found.append((last.note, entry.note))
        else:
            last_changes[field] = entry
    return found
