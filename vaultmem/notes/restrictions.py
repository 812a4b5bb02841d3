"""The settings that keep things private, and the stamps that tell which version of the settings changed what.

A stamp is a setting's name and a time. Sharing a folder leaves one more, with a checksum of the folder.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.notes import times
from vaultmem.settings import Value, declared, read_settings
from vaultmem.storage.parsing import Properties, list_of
from vaultmem.text import digest

MAX_STAMPS = 30
_STAMP = re.compile(r"[a-z_]+(?:\+\w+)? \d{4}-\d\d-\d\dT[\d:.+-]+")

SHARING_LISTS = tuple(name for name in ("shared_folders", "companion_folders") if name in declared())
_KEEPING_LISTS = ("excluded_directories", "bound_directories")
_LISTS = (*_KEEPING_LISTS, *SHARING_LISTS)
_STRICT_VALUES: dict[str, Value] = {
    "redact_credentials": True,
    "passive": True,
    "extraction": "off",
    "companion_everywhere": False,
    "brief_subagents": False,
    "track_subagents": False,
    "git_commits": False,
    "debug_log": False,
}
NAMES = (*_LISTS, *_STRICT_VALUES)


def values_in(properties: Properties) -> dict[str, Value]:
    """Give the value of each restriction in one version of the settings."""
    settings, _ = read_settings(properties)
    values = {name: getattr(settings, name) for name in NAMES}
    for name in _LISTS:
        values[name] = tuple(entry for entry in values[name] if not _STAMP.fullmatch(entry))
    return values


def stricter(name: str, value: Value, other: Value) -> Value:
    """Give a value that allows only what both allow. It is `value` if that already does."""
    if not isinstance(value, tuple) or not isinstance(other, tuple):
        return other if other == _STRICT_VALUES[name] else value
    if name in SHARING_LISTS:
        return tuple(folder for folder in value if folder in other)
    return (*value, *(folder for folder in other if folder not in value))


def reconciled(name: str, one: Properties, other: Properties) -> Value:
    """Give the stricter of two versions' values, with the folders that either has newly shared."""
    value = values_in(one)[name]
    other_value = values_in(other)[name]
    if name not in SHARING_LISTS or not isinstance(value, tuple) or not isinstance(other_value, tuple):
        return stricter(name, value, other_value)
    new_in_one = changed_only_in(one, other)
    new_in_other = changed_only_in(other, one)
    kept = [each for each in value if each in other_value or _sharing(name, each) in new_in_one]
    added = [each for each in other_value if each not in value and _sharing(name, each) in new_in_other]
    return (*kept, *added)


def lost(known: Properties, found: Properties, own: Iterable[str]) -> dict[str, Value]:
    """Give the values that put back what `found` has loosened, if it was written without sight of `known`.

    An edit by hand leaves the stamps as they were, and is taken as meant. So is another machine's undo,
    which takes out only stamps that are not among this machine's `own`.
    """
    arrived = changed_only_in(found, known)
    missing = changed_only_in(known, found)
    if not arrived and set(own) <= set(stamps_in(found)):
        return {}
    stamp_times = sorted(_parsed(stamp)[1] for stamp in stamps_in(found))
    if len(stamp_times) >= MAX_STAMPS:  # older ones were dropped for room
        missing = {name: time for name, time in missing.items() if time >= stamp_times[-MAX_STAMPS]}
    present = values_in(found)
    before = values_in(known)
    result = {}
    for name in NAMES:
        was_meant = name in arrived and name not in missing
        if not was_meant and stricter(name, present[name], before[name]) != present[name]:
            result[name] = reconciled(name, found, known)
    return {name: value for name, value in result.items() if value != present[name]}


def stamps_in(properties: Properties) -> list[str]:
    """List the stamps, with any that a merge of text has put into a neighbouring list."""
    entries = (entry for name in _LISTS for entry in list_of(properties.get(name)))
    return [*filter(_STAMP.fullmatch, entries), *list_of(properties.get("changes"))]


def stamped(
    properties: Properties, values: Mapping[str, Value], time: datetime, by_hand: Iterable[str] = ()
) -> list[str]:
    """Give the stamps of the settings once these values are set. `by_hand` names changes that have none yet."""
    before = values_in(properties)
    names = list(dict.fromkeys([*by_hand, *values]))
    for name in SHARING_LISTS:
        folders, earlier = values.get(name), before[name]
        if isinstance(folders, tuple) and isinstance(earlier, tuple):
            names += [_sharing(name, folder) for folder in folders if folder not in earlier]
    stamps = [*stamps_in(properties), *(f"{name} {time.isoformat()}" for name in names)]
    # However old it is, the last change of a restriction shows another machine that it was meant.
    last = {_parsed(stamp)[0]: stamp for stamp in stamps}
    needed = {last[name] for name in NAMES if name in last}
    return [stamp for stamp in stamps[:-MAX_STAMPS] if stamp in needed] + stamps[-MAX_STAMPS:]


def changed_only_in(version: Properties, other: Properties) -> dict[str, datetime]:
    """Give the time of each setting's last change among those that the other version has not seen."""
    changed: dict[str, datetime] = {}
    for stamp in set(stamps_in(version)) - set(stamps_in(other)):
        name, time = _parsed(stamp)
        changed[name] = max(time, changed.get(name, times.UNKNOWN))
    return changed


def _parsed(stamp: str) -> tuple[str, datetime]:
    name, _, written_time = stamp.partition(" ")
    try:
        return name, times.parse_time(written_time)
    except InputError:
        return name, times.UNKNOWN


def _sharing(name: str, folder: str) -> str:
    return f"{name}+{digest(folder, length=8)}"
