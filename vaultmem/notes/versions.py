"""Making one note of two versions of it. There is no common ancestor to go by, and either machine may do it first,
so the result depends only on the two versions.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from vaultmem.companion import portrait
from vaultmem.errors import InputError
from vaultmem.memory.caller import MODEL
from vaultmem.notes import fields, memories, messages, observations, session_header, times
from vaultmem.notes.callouts import Callout, find_callouts, followed_by
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.settings import stored_name
from vaultmem.storage import ids, templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Properties
from vaultmem.text import tidied
from vaultmem.translation import LANGUAGES as LANGUAGES

_GROWING = ("last", "learned_to", "parts", "newest_part_starts", "mentions", "format", *ids.SERIES.values())
_LATEST = ("updated", "last_mentioned", "reviewed", "private_reviewed")
_FATE = ("status", "status_changed", "status_reason")
_STATUS_ORDER = (memories.DORMANT, memories.ACTIVE, memories.LASTING, memories.DONE, memories.SUPERSEDED)


class Merged(NamedTuple):
    properties: Properties
    body: str
    other_wording: str = ""
    """The older body, if it has words that the result lacks."""


def merged(store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged | None:
    """Both have their bodies. None if they hold different messages under one number."""
    properties = _properties(newer, older)
    if newer.type in ("session", "original", "observations"):
        body = _callouts(store, newer, older)
        return None if body is None else Merged(properties, body)
    if newer.type in ("persona", "portrait"):
        return Merged(properties, *_sections(store, newer, older))
    if newer.type in ("counters", "forgotten", "project", "home", "companion", "settings"):
        return Merged(properties, _lines(newer.body, older.body))
    ours, theirs = (tidied(fields.without_links(note.body)) for note in (newer, older))
    if _has_marker(ours) != _has_marker(theirs):
        scrubbed = newer if _has_marker(ours) else older
        return Merged(scrubbed.properties, scrubbed.body)
    if newer.type == "memory":
        one, other = (memories.memory_in(note) for note in (newer, older))
        is_disputed = one.reworded and other.reworded and tidied(one.text) != tidied(other.text)
        body = older.body if other.reworded and not one.reworded else newer.body
        return Merged(properties, body, older.body * is_disputed)
    return (
        Merged(properties, older.body)
        if ours in theirs
        else Merged(properties, newer.body, older.body * (theirs not in ours))
    )


def _has_marker(text: str) -> bool:
    return any(templates.wording(language)["forgotten"] in text for language in LANGUAGES)


def _united(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(item for each in lists for item in each))


def _properties(newer: NoteInfo, older: NoteInfo) -> Properties:
    result = older.properties | newer.properties
    for key in newer.properties.keys() & older.properties.keys():
        if isinstance(newer.properties[key], list) or isinstance(older.properties[key], list):
            result[key] = _united(older.items(key), newer.items(key))
        elif key in _GROWING:
            result[key] = max(newer, older, key=lambda note: note.number(key)).properties[key]
        elif key in _LATEST:
            result[key] = max(
                newer, older, key=lambda note: times.time_of(note, key) or times.UNKNOWN
            ).properties[key]
        elif key == "machine":
            result[key] = min(newer.text(key), older.text(key))
        elif key == "scope" and COMPANION in (note_scope(newer), note_scope(older)):
            result[key] = COMPANION

    def take(keys: Iterable[str], rank: Callable[[NoteInfo], Any]) -> None:
        result.update({key: max(newer, older, key=rank).properties.get(key) for key in keys})

    if newer.type == "memory":
        take(_FATE, lambda note: _STATUS_ORDER.index(memories.memory_in(note).status))
        # A pin is the safer guess, unless one side shows that it was taken off.
        is_off = result["status"] in (memories.DONE, memories.SUPERSEDED)
        is_off |= any(note.text("pinned_by") and not note.flag("pinned") for note in (newer, older))
        result["pinned"] = str(not is_off and (newer.flag("pinned") or older.flag("pinned"))).lower()
    elif newer.type == "session":
        take(["last_key"], lambda note: note.number("last"))
        take(["learned_offset"], lambda note: (note.number("learned_to"), note.number("learned_offset")))
        take(session_header.WORDS, lambda note: note.number("learned_to"))
        if newer.flag("has_forgotten") or older.flag(
            "has_forgotten"
        ):  # either may retell what the other forgot
            result |= {key: None for key in session_header.WORDS if newer.items(key) != older.items(key)}
    elif newer.type == "settings":
        result |= _settings(newer, older)
    return result


def _settings(newer: NoteInfo, older: NoteInfo) -> Properties:
    """A setting that only one side has changed is as that side has it, even if it was reset or a list was shortened."""
    result: Properties = {}
    stamps = set(newer.items("changes")), set(older.items("changes"))
    for name in {stamp.partition(" ")[0] for stamp in stamps[0] ^ stamps[1]}:
        own, other = (
            {each for each in side if each.startswith(f"{name} ")}
            for side in (stamps[0] - stamps[1], stamps[1] - stamps[0])
        )
        key = stored_name(newer.properties | older.properties, name)
        if not (own and other and any(isinstance(note.properties.get(key), list) for note in (newer, older))):
            result[key] = (newer if _last_time(own) >= _last_time(other) else older).properties.get(key)
    return result


def _last_time(stamps: set[str]) -> datetime:
    try:
        return max((times.parse_time(stamp.partition(" ")[2]) for stamp in stamps), default=times.UNKNOWN)
    except InputError:
        return times.UNKNOWN


def _lines(newer: str, older: str) -> str:
    present = set(newer.split("\n"))
    return newer + "".join(
        f"\n{line}\n" for line in older.split("\n") if line.strip() and line not in present
    )


def _sections(store: NoteStore, newer: NoteInfo, older: NoteInfo) -> tuple[str, str]:
    """What the model wrote into the portrait is in the ledger, so the person's words or else the latest stand."""
    ours, theirs = fields.read_fields(newer.body), fields.read_fields(older.body)
    logged = {
        (each.field, each.after): order
        for order, each in enumerate(portrait.changes(store))
        if each.by == MODEL
    }
    taken, is_disputed = {}, False
    for name, text in theirs.items():
        own = ours.get(name, "")
        if name == fields.LEAD or not text or tidied(text) in tidied(own):
            continue
        order, own_order = (logged.get((name, each), len(logged) + 1e9) for each in (text, own))
        if tidied(own) in tidied(text) or order > own_order:
            taken[name] = text
        else:
            is_disputed |= (name, text) not in logged
    return fields.replace_fields(newer.body, taken, store.words["fields"]), older.body * is_disputed


def _callouts(store: NoteStore, newer: NoteInfo, older: NoteInfo) -> str | None:
    """Every block of either, in the longer one's order. Where they differ, forgetting and finishing win."""
    base, other = sorted(
        (newer, older), key=lambda note: (note.number("last"), len(list(find_callouts(note.body))))
    )[::-1]
    theirs = {callout.block: (callout, other.body[place]) for callout, place in find_callouts(other.body)}
    gone = set().union(*(note.items("ids") for note in store.catalog.of_type("forgotten")))
    result, position = "", 0
    for callout, place in find_callouts(base.body):
        text = base.body[place]
        if twin := theirs.pop(callout.block, None):
            if base.type != "observations" and callout.facts[3:4] != twin[0].facts[3:4]:
                return None
            text = max((callout, text), twin, key=lambda each: _precedence(each[0]))[1]
        result, position = (
            result + base.body[position : place.start] + text * (callout.block not in gone),
            place.stop,
        )
    result += base.body[position:]
    for block, (_, text) in theirs.items():
        result = result if block in gone else followed_by(result, f"{text}\n")
    between = "\n".join(line for line in other.body.split("\n") if not line.startswith((">", "^", "←", "→")))
    return result if _has_marker(base.body) else _lines(result, between)


def _precedence(callout: Callout) -> tuple[bool, int, bool]:
    markers = sum(callout.markdown.count(templates.wording(each)["forgotten"]) for each in LANGUAGES)
    return messages.FORGOTTEN in callout.facts, markers, observations.FINISHED in callout.facts
