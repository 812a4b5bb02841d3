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
_MESSAGES_IN_A_TURN = 25  # a generous guess, for how far back to read


def parts_in(settings: Settings, scope: str) -> dict[str, str]:
    """Give the parts that a scope has, each with the field that it writes."""
    if sees_companion(scope):
        return {part: f"private_{part}" for part in PARTS}
    parts = {part: part for part in PARTS}
    if not scopes.is_personal(settings, scope):
        del parts["lately"]
    return parts


def _fields_in(entry: NoteInfo) -> dict[str, str]:
    return fields.read_fields(entry.body)


def read(store: NoteStore) -> dict[str, str]:
    """Give every field, blank ones as empty text."""
    entry = store.single(KIND)
    written = entry.view(_fields_in) if entry else {}
    return {name: written.get(name, "") for name in FIELDS}


def as_seen_in(store: NoteStore, scope: str) -> dict[str, str]:
    """Give the text of each part that a scope is shown, without the blank ones."""
    written = read(store)
    return {part: written[name] for part, name in _fields_shown(store, scope).items()}


def _fields_shown(store: NoteStore, scope: str) -> dict[str, str]:
    """Give, for each part with any text, the field that a scope is shown: its own, or else the shared one."""
    written = read(store)
    shown = {}
    for part, own_field in parts_in(store.settings, scope).items():
        if written[own_field]:
            shown[part] = own_field
        elif written[part]:
            shown[part] = part
    return shown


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
    return Change(
        id=entry.id,
        time=entry.created,
        field=entry.note.text("field"),
        before=entry.fields.get("before", ""),
        after=entry.fields.get("after", ""),
        by=entry.note.text("by"),
        scope=entry.scope,
        sources=entry.note.items("sources"),
        path=entry.note.path,
    )


def changes(store: NoteStore) -> list[Change]:
    """List the logged changes of every field, oldest first."""
    return list(map(_change_in, ledger.of_kind(store, KIND)))


def _last_change(store: NoteStore, name: str) -> Change | None:
    return next((change for change in reversed(changes(store)) if change.field == name), None)


def _as_logged(store: NoteStore, name: str) -> str:
    last = _last_change(store, name)
    return last.after if last else ""


def dated(store: NoteStore, scope: str) -> dict[str, tuple[str, date]]:
    """Give each part that still holds, with the day on which it was written."""
    written = read(store)
    today = store.now().date()
    found = {}
    for part, name in _fields_shown(store, scope).items():
        text = written[name]
        last = _last_change(store, name)
        day = last.time.date() if last and last.after == text else today
        has_lapsed = part == "lately" and today - day > LATELY_LASTS
        if not has_lapsed:
            found[part] = text, day
    return found


def overtaken_by(store: NoteStore, scope: str) -> list[Memory]:
    """List the closed and corrected memories that the portrait rests on, and that no review has seen."""
    entry = store.single(KIND)
    settled = entry.items("settled") if entry else []
    return [memory for memory in _ended_grounds(store, scope) if memory.id not in settled]


def _ended_grounds(store: NoteStore, scope: str) -> list[Memory]:
    """List the ended memories that the portrait rests on: it cites the same message, or says much the same."""
    latest = _standing_changes_by_the_model(store, scope)
    if not latest:
        return []
    cited: set[str] = set()
    terms: set[str] = set()
    for change in latest:
        cited.update(change.sources)
        terms.update(relevance.topic_terms(change.after))

    seen_scopes = scopes_seen_from(scope)
    grounds = []
    for memory in memories.everything(store):
        if memory.is_believed or memory.is_dropped_topic or memory.scope not in seen_scopes:
            continue
        cites_the_same = bool(memory.sources) and memory.sources[0] in cited
        shared_terms = terms & memory.note.view(_terms_of)
        if cites_the_same or len(shared_terms) >= SHARED_TERMS:
            grounds.append(memory)
    return grounds


def _standing_changes_by_the_model(store: NoteStore, scope: str) -> list[Change]:
    """List the last change of each of a scope's fields, unless it blanked the field or the person wrote it."""
    standing = []
    for name in parts_in(store.settings, scope).values():
        last = _last_change(store, name)
        if last and last.after and not is_the_persons(store, name):
            standing.append(last)
    return standing


def _terms_of(note: NoteInfo) -> set[str]:
    text = note.view(memories.memory_in).text
    return {term for term in relevance.topic_terms(text) if not term.isdigit()}


def is_the_persons(store: NoteStore, name: str) -> bool:
    """Tell whether the person wrote a field. Their words are never rewritten, until they clear the field."""
    text = read(store)[name]
    if not text:
        return False
    last = _last_change(store, name)
    if not last:
        return True
    was_edited_since = text != last.after
    return was_edited_since or last.by == PERSON


def may_rewrite(store: NoteStore, name: str, *, is_overtaken: bool = False) -> bool:
    """Tell whether the model may rewrite a field now. `who` rests after a change, unless it is overtaken."""
    if is_the_persons(store, name):
        return False
    if is_overtaken or not name.endswith("who"):
        return True
    last = _last_change(store, name)
    if not last or not read(store)[name]:
        return True
    return abs(store.now() - last.time) >= timedelta(minutes=store.settings.who_minutes)


def write(store: NoteStore, name: str, text: str, by: str, sources: Sequence[str] = ()) -> bool:
    """Write a field, and log what it said before and after. Tell whether anything changed."""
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
        before = read(store)[name]
        if before == text:
            return False
        if by == MODEL and is_the_persons(store, name):
            raise InputError(tr("The user wrote that part themselves, so only they can change it."))
        path = store.ensure(change, KIND).path
        change.edit(path, {}, lambda body: fields.replace_fields(body, {name: text}, store.words["fields"]))
        _log(store, name, before, text, by, sources)
        return True


def withdraw(store: NoteStore, private: Sequence[Memory]) -> None:
    """Blank the shared parts in which the model retold these memories, and make their history private."""

    def retells(text: str) -> bool:
        terms = set(relevance.topic_terms(text))
        each_memory = (memory.note.view(_terms_of) for memory in private)
        return any(own and len(own & terms) >= min(SHARED_TERMS, len(own)) for own in each_memory)

    with store.change("portrait") as change:
        for name in PARTS:
            if retells(read(store)[name]) and not is_the_persons(store, name):
                write(store, name, "", MODEL)
        for logged in changes(store):
            if logged.scope != COMPANION and (retells(logged.before) or retells(logged.after)):
                change.edit(logged.path, {"scope": COMPANION})


def _log(store: NoteStore, name: str, before: str, after: str, by: str, sources: Sequence[str] = ()) -> None:
    words = store.words
    text = words["log"]["changed"].format(note=words["names"][KIND], field=words["fields"][name])
    scope = COMPANION if name.startswith("private") else GLOBAL
    details = {"before": before, "after": after}
    ledger.write(store, text, KIND, details, scope=scope, sources=sources, extra={"field": name, "by": by})


def unlogged_edits(store: NoteStore) -> dict[str, str]:
    """Give the text of each field that was changed in Obsidian since it was last logged."""
    entry = store.single(KIND)
    if not entry or entry.problem:
        return {}
    written = read(store)
    texts = {name: store.clean(written[name])[: ledger.MAX_FIELD_CHARACTERS].strip() for name in FIELDS}
    return {name: text for name, text in texts.items() if text != _as_logged(store, name)}


def log_edits(store: NoteStore) -> None:
    """Log the changes that the person has made in Obsidian."""
    for name, text in unlogged_edits(store).items():
        _log(store, name, _as_logged(store, name), text, PERSON)


def _review_property(scope: str) -> str:
    """Name the property that says when a scope's parts were last reviewed."""
    return "private_reviewed" if sees_companion(scope) else "reviewed"


def note_reviewed(store: NoteStore, scope: str) -> None:
    """Record that a scope's parts were reviewed now, and which ended memories that review has seen."""
    with store.change("portrait") as change:
        entry = store.ensure(change, KIND)
        newly_settled = [memory.id for memory in overtaken_by(store, scope)]
        settled = [*entry.items("settled"), *newly_settled]
        change.edit(
            entry.path, {_review_property(scope): store.now().isoformat(), "settled": settled or None}
        )


def is_due(store: NoteStore, scope: str) -> bool:
    """Tell whether a scope's parts need a review: they are overtaken or old, or enough has been said since."""
    settings = store.settings
    if not settings.portrait:
        return False
    if overtaken_by(store, scope):
        return True

    entry = store.single(KIND)
    reviewed = times.time_of(entry, _review_property(scope)) if entry else None
    if reviewed and reviewed > store.now():
        reviewed = None  # a clock was wrong
    turns = _turns_since(store, scope, reviewed)
    if turns and reviewed and turns[-1] - reviewed >= OLD_AFTER:
        return True
    if len(turns) < settings.portrait_turns:
        return False
    waiting_since = reviewed or turns[0]
    return store.now() - waiting_since >= timedelta(minutes=settings.portrait_minutes)


def _turns_since(store: NoteStore, scope: str, since: datetime | None) -> list[datetime]:
    """List the times of the user's latest messages in a scope."""
    count = _MESSAGES_IN_A_TURN * store.settings.portrait_turns
    talk = transcripts.recent_talk(store, lambda other: other == scope, count)
    turns = [
        message.time for message in talk if message.role == USER and message.time <= store.writer.clock()
    ]
    return [time for time in turns if since is None or time > since]
