"""`Portrait.md`: who the person is, what is unresolved, and how they have been lately.

The first two are in every prompt, so each has a private twin that is drawn from companion sessions and
shown only there.
"""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.memory import relevance, scopes
from vaultmem.memory.caller import MODEL, PERSON, scopes_seen_from, sees_companion
from vaultmem.notes import fields, ledger, memories, times, transcripts
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.notes.store import NoteStore
from vaultmem.settings import Settings
from vaultmem.storage.catalog import NoteInfo
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

KIND = "portrait"
PARTS = ("who", "unresolved", "lately")
FIELDS = ("who", "unresolved", "lately", "private_who", "private_unresolved", "private_lately")
MAX_CHARACTERS = 600
RECENT_CHANGES = 6
LATELY_LASTS = timedelta(days=14)
OLD_AFTER = timedelta(days=3)
SHARED_TERMS = 2


def parts_in(settings: Settings, scope: str) -> dict[str, str]:
    """For each part that a scope has, the field that it writes."""
    if sees_companion(scope):
        return {part: f"private_{part}" for part in PARTS}
    return {part: part for part in PARTS if part != "lately" or scopes.is_personal(settings, scope)}


def _fields_in(entry: NoteInfo) -> dict[str, str]:
    return fields.read_fields(entry.body)


def read(store: NoteStore) -> dict[str, str]:
    entry = store.single(KIND)
    written = entry.view(_fields_in) if entry else {}
    return {name: written.get(name, "") for name in FIELDS}


def as_seen_in(store: NoteStore, scope: str) -> dict[str, str]:
    """Text by part, without the blank ones."""
    written = read(store)
    seen = {part: written[name] or written[part] for part, name in parts_in(store.settings, scope).items()}
    return {part: text for part, text in seen.items() if text}


class Change(NamedTuple):
    id: str
    time: datetime
    field: str
    before: str
    after: str
    by: str
    scope: str
    sources: list[str]
    path: str


def _change_in(entry: LedgerEntry) -> Change:
    note, before, after = entry.note, entry.fields.get("before", ""), entry.fields.get("after", "")
    field, by, sources = note.text("field"), note.text("by"), note.items("sources")
    return Change(entry.id, entry.created, field, before, after, by, entry.scope, sources, note.path)


def changes(store: NoteStore) -> list[Change]:
    return list(map(_change_in, ledger.of_kind(store, KIND)))


def _last_change(store: NoteStore, name: str) -> Change | None:
    return next((change for change in reversed(changes(store)) if change.field == name), None)


def _as_logged(store: NoteStore, name: str) -> str:
    last = _last_change(store, name)
    return last.after if last else ""


def dated(store: NoteStore, scope: str) -> dict[str, tuple[str, date]]:
    """Each part that still holds, with the day on which it was written."""
    written, today, found = read(store), store.now().date(), {}
    for part, own in parts_in(store.settings, scope).items():
        if text := written[name := own if written[own] else part]:
            last = _last_change(store, name)
            day = last.time.date() if last and last.after == text else today
            if part != "lately" or today - day <= LATELY_LASTS:
                found[part] = text, day
    return found


def overtaken_by(store: NoteStore, scope: str) -> list[Memory]:
    """The closed and corrected memories that it rests on, and that no review has seen."""
    entry = store.single(KIND)
    settled = entry.items("settled") if entry else []
    return [memory for memory in _ended_grounds(store, scope) if memory.id not in settled]


def _ended_grounds(store: NoteStore, scope: str) -> list[Memory]:
    """It rests on a memory if it cites the same message, or says much the same."""
    names = [name for name in parts_in(store.settings, scope).values() if not is_the_persons(store, name)]
    latest = [change for name in names if (change := _last_change(store, name)) and change.after]
    cited = {link for change in latest for link in change.sources}
    terms = {term for change in latest for term in relevance.topic_terms(change.after)}
    ended = [m for m in memories.everything(store) if latest and not m.is_believed and not m.is_dropped_topic]
    return [
        memory
        for memory in ended
        if memory.scope in scopes_seen_from(scope)
        and (
            cited.intersection(memory.sources[:1]) or len(terms & memory.note.view(_terms_of)) >= SHARED_TERMS
        )
    ]


def _terms_of(note: NoteInfo) -> set[str]:
    return {term for term in relevance.topic_terms(note.view(memories.memory_in).text) if not term.isdigit()}


def is_the_persons(store: NoteStore, name: str) -> bool:
    """Their words are never rewritten. Clearing the field gives it back to the agent."""
    text, last = read(store)[name], _last_change(store, name)
    return bool(text) and (not last or text != _as_logged(store, name) or last.by == PERSON)


def may_rewrite(store: NoteStore, name: str, *, is_overtaken: bool = False) -> bool:
    last = _last_change(store, name)
    pause = timedelta(minutes=store.settings.who_minutes)
    is_too_soon = last and not is_overtaken and name.endswith("who") and store.now() - last.time < pause
    return not is_the_persons(store, name) and not (is_too_soon and read(store)[name])


def write(store: NoteStore, name: str, text: str, by: str, sources: Sequence[str] = ()) -> bool:
    """Returns whether anything changed. Each change is logged from-and-to."""
    if name not in FIELDS:
        raise InputError(
            tr(
                "The portrait's fields are {fields}; not “{name}”.",
                fields=listed(FIELDS),
                name=shorten(name, 40),
            )
        )
    text = store.checked(text, tr("The field {name}", name=name), MAX_CHARACTERS) if text.strip() else ""
    with store.change("portrait") as change:
        log_edits(store)
        if (before := read(store)[name]) == text:
            return False
        if by == MODEL and is_the_persons(store, name):
            raise InputError(tr("The user wrote that part themselves, so only they can change it."))
        path = store.ensure(change, KIND).path
        change.edit(path, {}, lambda body: fields.replace_fields(body, {name: text}, store.words["fields"]))
        _log(store, name, before, text, by, sources)
        return True


def _log(store: NoteStore, name: str, before: str, after: str, by: str, sources: Sequence[str] = ()) -> None:
    words = store.words
    text = words["log"]["changed"].format(note=words["names"][KIND], field=words["fields"][name])
    scope, details = COMPANION if name.startswith("private") else GLOBAL, {"before": before, "after": after}
    ledger.write(store, text, KIND, details, scope=scope, sources=sources, extra={"field": name, "by": by})


def log_edits(store: NoteStore) -> None:
    """Changes made in Obsidian belong in the log too."""
    entry = store.single(KIND)
    if not entry or entry.problem:
        return
    for name in FIELDS:
        text = store.clean(read(store)[name])[: ledger.MAX_FIELD_CHARACTERS].strip()
        if text != _as_logged(store, name):
            _log(store, name, _as_logged(store, name), text, PERSON)


def _look_property(scope: str) -> str:
    return "private_reviewed" if sees_companion(scope) else "reviewed"


def note_reviewed(store: NoteStore, scope: str) -> None:
    with store.change("portrait") as change:
        entry = store.ensure(change, KIND)
        settled = [*entry.items("settled"), *(memory.id for memory in overtaken_by(store, scope))]
        change.edit(entry.path, {_look_property(scope): store.now().isoformat(), "settled": settled or None})


def is_due(store: NoteStore, scope: str) -> bool:
    settings, entry = store.settings, store.single(KIND)
    if not settings.portrait:
        return False
    if overtaken_by(store, scope):
        return True
    reviewed = times.time_of(entry, _look_property(scope)) if entry else None
    talk = transcripts.recent_talk(store, lambda other: other == scope, 25 * settings.portrait_turns)
    turns = [m.time for m in talk if m.role == USER and (not reviewed or m.time > reviewed)]
    if turns and reviewed and turns[-1] - reviewed >= OLD_AFTER:
        return True
    if len(turns) < settings.portrait_turns:
        return False
    return store.now() - (reviewed or turns[0]) >= timedelta(minutes=settings.portrait_minutes)
