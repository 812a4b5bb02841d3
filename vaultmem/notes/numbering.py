"""Issuing ids. Each machine counts in blocks of numbers of its own, so that two never issue the same id."""

import itertools
from collections.abc import Iterator

from vaultmem.notes.rules import TemplateRules
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids, templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.parsing import Values, render_note
from vaultmem.storage.root import EVERYTHING
from vaultmem.text import digest

RULES = TemplateRules("counters")


def own_blocks(store: NoteStore) -> list[int]:
    """List the blocks of numbers that this machine issues from. The first block is for whoever comes first."""
    owners: dict[int, list[str]] = {0: []}
    for note in store.catalog.of_type("counters"):
        owners.setdefault(note.number("block"), []).extend(note.items("machine"))
    return sorted(
        block for block, names in owners.items() if min(names, default=store.machine) == store.machine
    )


def issued_here(store: NoteStore, record_id: str) -> bool:
    """Tell whether this machine issued an id. Only it writes that record's bookkeeping, to spare conflicts."""
    return ids.block_of(ids.number_of(record_id)) in own_blocks(store)


def _block_with_room(store: NoteStore, series: str) -> int:
    """Give the first of this machine's blocks that has a number left, or else a new one."""
    candidates = itertools.chain(own_blocks(store), _free_blocks(store))
    return next(block for block in candidates if store.highest(series, block) + 1 < ids.block_end(block))


def _free_blocks(store: NoteStore) -> Iterator[int]:
    """Pick unused blocks by the machine's name, so that two which are offline pick differently."""
    taken = {note.number("block") for note in store.catalog.of_type("counters")}
    for attempt in itertools.count():
        pick = int(digest(store.machine, str(attempt)), 16) % ids.BLOCKS
        block = ids.FIRST_BLOCK + pick * ids.BLOCK
        if block not in taken:
            yield block


def issue(store: NoteStore, change: ChangeSet, series: str, preferred: int = 0) -> str:
    """Issue the next id, or the preferred number if it is this machine's and nothing as high was issued."""
    counted = store.catalog.of_type("counters")
    store.catalog.refresh([note.path for note in counted])
    if not counted or counted != store.catalog.of_type("counters"):
        store.catalog.refresh([EVERYTHING])  # a sync tool or the person has been here
    block = _block_with_room(store, series)
    following = store.highest(series, block) + 1
    number = max(following, preferred if ids.block_of(preferred) == block else 0)
    counts = {name: store.highest(other, block) for other, name in ids.SERIES.items()}
    counters = own_note(store, change, "counters", block)
    skipped = list(counters.items("unused"))
    if number > following:
        skipped.append(f"{series} {following} {number - 1}")
    properties: Values = {
        **counts,
        ids.SERIES[series]: number,
        "machine": store.machine,
        "unused": skipped or None,
    }
    if counters.problem:  # the highest counts were salvaged
        whole = {"vaultmem": "counters", "block": block or None, **properties}
        change.write(counters.path, render_note(whole, store.render("notes/counters.md")))
    else:
        change.edit(counters.path, properties)
    return ids.NumberedId(series, number).note


def own_note(store: NoteStore, change: ChangeSet, note_type: str, block: int | None = None) -> NoteInfo:
    """Give this machine's note of a type that each machine has one of, and make it if it is missing."""
    block = _block_with_room(store, "M") if block is None else block
    if not block:
        return store.ensure(change, note_type)
    for note in store.catalog.of_type(note_type):
        if note.number("block") == block:
            return note
    name = f"{templates.wording(store.folder_language)['names'][note_type]} {block}"
    properties: Values = {"vaultmem": note_type, "block": block, "machine": store.machine}
    store.create(change, store.folder("machines"), name, properties, store.render(f"notes/{note_type}.md"))
    return own_note(store, change, note_type, block)
