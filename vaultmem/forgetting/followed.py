"""Whether the per-user state has been purged of all that the vault lists as forgotten.

It has not after another machine's forgetting arrives, or after one of this machine's was cut short.
"""

from contextlib import suppress

from vaultmem.notes import forgotten
from vaultmem.notes.store import NoteStore
from vaultmem.storage import state
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.saved import Saved
from vaultmem.text import digest

_SAVED = Saved(state.FOLLOWED, dict[str, str])


def has_something_to_follow(store: NoteStore) -> bool:
    """Tell whether a forgotten record has come back, or the per-user state has yet to be purged."""
    for mark in store.forgotten_marks:
        record_id = mark.partition(" ")[0]
        if any(map(store.has_come_back, store.catalog.holding(record_id))):
            return True
    return is_behind(store)


def is_behind(store: NoteStore) -> bool:
    """Tell whether the lists of what was forgotten have changed since the last purge."""
    lists = store.catalog.of_type(forgotten.TYPE)
    if not lists:
        return False
    purged_for = _SAVED.read(store.root).get("digest")
    # The first release stamped no forgetting and noted no purge. Upgrading must not cost the undo history.
    is_stamped = any(note.items("changes") for note in lists)
    if purged_for is None and not is_stamped and len(store.catalog.of_type("counters")) < 2:
        return False
    return purged_for != latest(store)


def latest(store: NoteStore) -> str:
    """Give a digest of all that is listed as forgotten."""
    return store.catalog.derived(forgotten.TYPE, _digest_of)


def note_purged(store: NoteStore, purged_for: str) -> None:
    with suppress(OSError):  # then the state is purged again
        _SAVED.write(store.root, {"digest": purged_for})


def note_text_came_back(store: NoteStore) -> None:
    """Have the state purged again, since it may have taken forgotten text from a conflict copy."""
    _SAVED.write(store.root, {"digest": ""})


def _digest_of(notes: list[NoteInfo]) -> str:
    items: set[str] = set()
    for note in notes:
        items.update(note.items("ids"), note.items("keys"), note.items("changes"))
    return digest(*sorted(items))
