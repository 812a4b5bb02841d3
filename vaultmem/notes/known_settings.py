"""The settings as this machine last saw them whole. They stand in while the note is missing or in doubt."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from vaultmem.notes import restrictions
from vaultmem.settings import Settings, Value, declared, read_settings, stored_name
from vaultmem.storage import state
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Properties
from vaultmem.storage.root import VaultFolder
from vaultmem.storage.saved import Saved
from vaultmem.translation import tr

log = logging.getLogger("vaultmem")


class Known(msgspec.Struct):
    path: str = ""
    """Of the settings note. It is empty if none was ever seen."""
    properties: Properties = {}
    by_hand: list[str] = []
    """The restrictions whose last change left no stamp."""
    own: list[str] = []
    """The stamps that this machine wrote."""
    restored: list[str] = []
    """The restrictions that a sync lost and that were put back, until the settings next change."""


_SAVED = Saved(state.KNOWN_SETTINGS, Known)


def read(root: VaultFolder) -> Known:
    return _SAVED.read_or_default(root)


def keep(root: VaultFolder, note: NoteInfo, *, is_own: bool = False) -> None:
    """Take a sound settings note as the last known. `is_own` says that this machine has just written it."""
    keys = [*(stored_name(note.properties, name) for name in declared()), "changes"]
    properties = {key: note.properties[key] for key in keys if key in note.properties}
    known = read(root)
    _, problems = read_settings(note.properties)
    for name in _restrictions_among(problems):
        del properties[stored_name(note.properties, name)]
        if (key := stored_name(known.properties, name)) in known.properties:
            properties[key] = known.properties[key]
    if (known.path, known.properties) == (note.path, properties):
        return
    before = restrictions.values_in(known.properties if known.path else properties)
    changed = [name for name, value in restrictions.values_in(properties).items() if value != before[name]]
    stamped = restrictions.changed_only_in(properties, known.properties)
    by_hand = sorted({*known.by_hand, *changed} - stamped.keys())
    stamps = set(restrictions.stamps_in(properties))
    written = stamps - set(restrictions.stamps_in(known.properties)) if is_own else set()
    own = sorted(written | stamps.intersection(known.own))
    _write(root, Known(note.path, properties, by_hand, own))


def _restrictions_among(unreadable: Iterable[str]) -> list[str]:
    """Pick the restrictions from the settings that cannot be read. Their defaults may allow more than was meant."""
    return [name for name in unreadable if name in restrictions.NAMES]


def note_restored(root: VaultFolder, names: Sequence[str]) -> None:
    _write(root, msgspec.structs.replace(read(root), restored=list(names)))


def _write(root: VaultFolder, known: Known) -> None:
    with suppress(OSError):  # reading the vault must work on a full disk too
        _SAVED.write(root, known)


def lost_in(root: VaultFolder, note: NoteInfo) -> dict[str, Value]:
    """Give the restrictions that a sync has taken out of the note, with the values that put them back."""
    known = read(root)
    return restrictions.lost(known.properties, note.properties, known.own) if known.path else {}


def in_force(root: VaultFolder, notes: Sequence[NoteInfo], *, is_on_disk: bool) -> Settings:
    """Give the settings to act on. `notes` are the settings note and then its copies, of which the strictest counts."""
    if not notes or notes[0].problem:
        settings, _ = read_settings(read(root).properties)
        return msgspec.structs.replace(settings, **dict.fromkeys(restrictions.SHARING_LISTS, ()))
    note, *copies = notes
    settings, problems = read_settings(note.properties)
    for problem in problems.values():
        log.warning("%s", tr("{path}: {problem} It is ignored.", path=note.path, problem=problem))
    standing_in = {}
    for name in _restrictions_among(problems):
        last_known = restrictions.values_in(read(root).properties)[name]
        standing_in[name] = restrictions.stricter(name, getattr(settings, name), last_known)
    settings = msgspec.structs.replace(settings, **standing_in)
    if not is_on_disk:
        return settings
    lost = lost_in(root, note)
    if not lost and not copies:
        keep(root, note)
    values = restrictions.values_in(note.properties) | standing_in | lost
    for copy in copies:
        for name, value in restrictions.values_in(copy.properties).items():
            values[name] = restrictions.stricter(name, values[name], value)
    return msgspec.structs.replace(settings, **values)
