"""The ways of making one note of two versions. Each type of note picks from them in its rules.

There is no common ancestor to go by, and either machine may merge first, so a result depends only on
the two versions.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from vaultmem.notes import fields, times
from vaultmem.notes.callouts import Callout, find_callouts, followed_by
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage import ids, templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Properties
from vaultmem.text import tidied
from vaultmem.translation import LANGUAGES

_GROWING = ("last", "learned_to", "parts", "newest_part_starts", "mentions", "format", *ids.SERIES.values())
_LATEST = ("updated", "last_mentioned", "reviewed", "private_reviewed")


class Merged(NamedTuple):
    properties: Properties
    body: str
    other_wording: str = ""
    """The older body, if it has words that the result lacks."""


def count_markers(text: str) -> int:
    """Count the places where something was forgotten."""
    return sum(text.count(templates.wording(language)["forgotten"]) for language in LANGUAGES)


def merge_properties(newer: NoteInfo, older: NoteInfo) -> Properties:
    """Unite lists, and take the higher count, the later time and the more private scope. Else the newer wins."""
    result = older.properties | newer.properties
    for key in newer.properties.keys() & older.properties.keys():
        if isinstance(newer.properties[key], list) or isinstance(older.properties[key], list):
            result[key] = list(dict.fromkeys([*older.items(key), *newer.items(key)]))
        elif key in _GROWING and older.number(key) > newer.number(key):
            result[key] = older.properties[key]
        elif key in _LATEST:
            later = older if _time(older, key) > _time(newer, key) else newer
            result[key] = later.properties[key]
        elif key == "machine":
            result[key] = min(newer.text(key), older.text(key))
        elif key == "scope" and COMPANION in (note_scope(newer), note_scope(older)):
            result[key] = COMPANION
    return result


def _time(note: NoteInfo, key: str) -> datetime:
    return times.time_of(note, key) or times.UNKNOWN


def properties_of(note: NoteInfo, *keys: str) -> Properties:
    """Give these properties as one version has them, with None for one that it lacks."""
    return {key: note.properties.get(key) for key in keys}


def scrubbed_version(newer: NoteInfo, older: NoteInfo) -> Merged | None:
    """Give the version in which something was forgotten, if that is so of only one. It wins whole."""
    scrubbed = [note for note in (newer, older) if count_markers(fields.without_links(note.body))]
    if len(scrubbed) != 1:
        return None
    return Merged(scrubbed[0].properties, scrubbed[0].body)


def merge_text(properties: Properties, newer: NoteInfo, older: NoteInfo) -> Merged:
    """Take the body that contains the other. If neither does, take the newer and set the older aside."""
    newer_text = tidied(fields.without_links(newer.body))
    older_text = tidied(fields.without_links(older.body))
    if newer_text in older_text:
        return Merged(properties, older.body)
    if older_text in newer_text:
        return Merged(properties, newer.body)
    return Merged(properties, newer.body, other_wording=older.body)


def merge_lines(newer: str, older: str) -> str:
    """Append to the newer body the lines that only the older has."""
    present = set(newer.split("\n"))
    missing = [line for line in older.split("\n") if line.strip() and line not in present]
    return newer + "".join(f"\n{line}\n" for line in missing)


def merge_callouts(store: NoteStore, newer: NoteInfo, older: NoteInfo, rank: Callable[[Callout], Any]) -> str:
    """Give a body with every callout of either version, in the longer one's order.

    Of two forms of one callout, the one of higher `rank` is taken. A forgotten one is left out.
    """
    shorter, longer = sorted((newer, older), key=_length)
    others = {each.block: (each, shorter.body[place]) for each, place in find_callouts(shorter.body)}
    forgotten = store.forgotten_ids
    result = ""
    position = 0
    for callout, place in find_callouts(longer.body):
        text = longer.body[place]
        other, other_text = others.pop(callout.block, (callout, text))
        if rank(other) > rank(callout):
            text = other_text
        result += longer.body[position : place.start]
        if callout.block not in forgotten:
            result += text
        position = place.stop
    result += longer.body[position:]
    for block, (_, text) in others.items():
        if block not in forgotten:
            result = followed_by(result, f"{text}\n")
    if count_markers(longer.body):  # the other's remarks may hold what was forgotten
        return result
    remarks = [line for line in shorter.body.split("\n") if not line.startswith((">", "^", "←", "→"))]
    return merge_lines(result, "\n".join(remarks))


def _length(note: NoteInfo) -> tuple[int, int]:
    return note.number("last"), len(list(find_callouts(note.body)))
