"""Memories: one belief to a note."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Literal, get_args

from vaultmem.errors import InputError
from vaultmem.notes import (
    fields,
    ledger,
    memory_time,
    numbering,
    projects,
    reasons,
    text_time,
    times,
    versions,
)
from vaultmem.notes.given_time import FIELDS
from vaultmem.notes.ledger import LedgerEntry
from vaultmem.notes.rules import NoteRules, Statement
from vaultmem.notes.schedule import Schedule
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, identity, note_scope
from vaultmem.notes.versions import Merged
from vaultmem.storage import templates
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.ids import number_of
from vaultmem.storage.inert import from_markdown
from vaultmem.storage.links import wikilink
from vaultmem.storage.names import memory_name, name_opening
from vaultmem.storage.note_info import saved_view
from vaultmem.storage.parsing import Properties, Values
from vaultmem.text import digest, fold, inline, one_line, shorten, tidied
from vaultmem.translation import LANGUAGES, listed, marked, tr

Kind = Literal["fact", "preference", "event", "open", "promise", "lesson"]
KINDS: tuple[str, ...] = get_args(Kind)
TASK_KINDS = ("open", "promise")
DROPPED_TOPIC = "dropped_topic"
"""The kind of a subject that the user has put down. A note has it as `open`, with a flag of this name."""

ACTIVE = "active"
LASTING = "lasting"
DORMANT = "dormant"
SUPERSEDED = "superseded"
DONE = "done"
STATUSES = (ACTIVE, LASTING, DORMANT, SUPERSEDED, DONE)
_BY_FINALITY = (DORMANT, ACTIVE, LASTING, DONE, SUPERSEDED)

Importance = Literal["core", "useful", "passing"]
IMPORTANCES: tuple[str, ...] = get_args(Importance)
CORE, USEFUL, PASSING = IMPORTANCES

ASKED = "asked"
LEARNED = "learned"
IMPORTED = "imported"
TEAMMATE = "teammate"  # from a team file
WRITTEN = "written"
AUTOMATIC = "automatic"  # by a word list
MAX_IMPORTED_CHARACTERS = 10_000
MAX_KEYWORDS = 40
MAX_KEYWORD_CHARACTERS = 80
MENTION = ledger.MENTION
KEYWORDS_CAUSE = "keywords"
"""Of the change sets that only add keywords. They are no edit, so undo looks past them."""


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    text: str
    kind: str
    status: str
    scope: str
    pinned: bool
    origin: str
    created: datetime
    mentions: int
    last_mentioned: datetime
    reworded: bool
    """The person has changed its text."""
    importance: str
    """As judged. Until then an event is passing, and any other memory useful."""
    about: tuple[str, ...]
    """Its subjects, as links or plain names."""
    keywords: tuple[str, ...]
    """Words of the situations in which it matters."""
    sources: tuple[str, ...]
    """Links to its evidence."""
    supersedes: tuple[str, ...]
    superseded_by: tuple[str, ...]
    status_changed: datetime | None
    status_reason: str
    pinned_by: str
    pin_proposed: bool
    kept: bool
    schedule: Schedule
    expires: date | None
    learned: date | None
    """When it was learned, if that was long after it was said."""
    version: str
    """Changes with anything that a model is told about it."""
    note: NoteInfo
    remark: str = ""
    """What a session's checkout shows of its paths and its branch. It is never in the note."""

    @property
    def day(self) -> date | None:
        """When an event happens, or a promise is due."""
        return self.schedule.day

    @property
    def said(self) -> date | None:
        """The day on which it was said, if the note still tells."""
        return None if self.created == times.UNKNOWN else self.created.date()

    @property
    def is_current(self) -> bool:
        return self.status in (ACTIVE, LASTING)

    @property
    def is_believed(self) -> bool:
        """Whether it is still believed, though perhaps out of the prompt."""
        return self.status in (ACTIVE, LASTING, DORMANT)

    @property
    def is_pending(self) -> bool:
        """Whether it is a to-do or a promise that still stands."""
        return self.is_current and self.kind in TASK_KINDS

    @property
    def is_dropped_topic(self) -> bool:
        return self.kind == DROPPED_TOPIC

    @property
    def can_be_finished(self) -> bool:
        return self.kind in TASK_KINDS or self.is_dropped_topic

    @property
    def public_kind(self) -> str:
        """Its kind as notes, programs and models know it."""
        return "open" if self.is_dropped_topic else self.kind

    @property
    def _is_the_persons(self) -> bool:
        return self.reworded or self.pinned or self.kept

    @property
    def is_core(self) -> bool:
        return self.importance == CORE

    @property
    def is_importance_chosen(self) -> bool:
        """Whether the person has set its importance, and not a model."""
        written = self.note.text("importance")
        return bool(written) and importance_named(written) != self.note.text("model_importance")

    @property
    def is_written_by_tool(self) -> bool:
        """Whether an agent wrote it with its tool. That cites a message or names a client; the person does not."""
        return self.origin == ASKED and bool(self.sources or self.note.text("written_by"))

    @property
    def is_written_by_the_person(self) -> bool:
        """Whether its words are the person's."""
        was_typed = self.origin == ASKED and not self.is_written_by_tool
        return self.reworded or self.origin == WRITTEN or was_typed

    @property
    def is_from_a_teammate(self) -> bool:
        """Whether it came from a team file, and the person has not reworded it."""
        return self.origin == TEAMMATE and not self.reworded

    @property
    def is_from_history(self) -> bool:
        """Whether it was learned from an old conversation, and not confirmed since."""
        return (
            self.learned is not None
            and self.last_mentioned.date() < self.learned
            and not self._is_the_persons
        )

    @property
    def line(self) -> str:
        """The line that a model is shown."""
        when = self.when
        dated = f"{self.id} ({when})" if when else self.id
        if self.is_from_a_teammate:
            dated += " " + templates.wording(memory_time.language_of(self.text))["team"]["mark"]
        remark = f" [{self.remark}]" if self.remark else ""
        return f"{dated} {inline(self.text)}{remark}"

    @property
    def when(self) -> str:
        """Its time in a few words of its own language, with the day on which it was said if that matters."""
        said = None
        is_undated_event = self.kind == "event" and not (self.day or self.schedule.lunar)
        if is_undated_event or self.can_be_finished or self.note.view(_has_relative_words):
            said = self.said
        elif self.is_from_history and self.kind != "event":
            said = self.last_mentioned.date()
        if not said and self.schedule == text_time.NO_TIME:
            return ""
        language = memory_time.language_of(self.text)
        return memory_time.in_words(self.schedule, language, is_task=self.can_be_finished, said=said)

    @property
    def is_provisional(self) -> bool:
        """Whether it is a dropped topic that no model has judged, and the person has not made their own."""
        return (
            self.is_dropped_topic
            and self.origin == AUTOMATIC
            and not (self._is_the_persons or self.note.flag("judged"))
        )

    @property
    def awaits_rewording(self) -> bool:
        """Whether it is a dropped topic of the first release, which quoted the painful message."""
        return self.origin == AUTOMATIC and not (self.expires or self._is_the_persons)

    def has_expired(self, now: datetime) -> bool:
        if self._is_the_persons or not self.is_dropped_topic:
            return False
        return now.date() > (self.expires or self.created.date() + timedelta(days=30))

    @property
    def lacks_keywords(self) -> bool:
        """Whether it has yet to be given keywords. An empty list is the person's choice."""
        return not (self.keywords or self.is_dropped_topic or "keywords" in self.note.properties)

    @property
    def link(self) -> str:
        return wikilink(self.note.path)


def _text_in(note: NoteInfo) -> tuple[str, bool]:
    """Give a memory's text, and whether it is as it was written. The checksum tells tidying from an edit."""
    text = fields.read_text(note.body)
    untitled = from_markdown(re.sub(r"\A\s*#+ .*\n", "", text))
    readings = (text, untitled, re.sub(r" ?#[\w/-]+", "", untitled).strip(), untitled.replace("#", ""))
    written = note.text("checksum")
    for reading in readings:
        if written in (checksum(reading), checksum(tidied(reading))):
            return reading or text, True
    return text, False


@saved_view
def _has_relative_words(note: NoteInfo) -> bool:
    return text_time.is_relative(note.view(memory_in).text)


def _kind_of(note: NoteInfo) -> str:
    if note.flag(DROPPED_TOPIC):
        return DROPPED_TOPIC
    return kind_named(note.text("kind")) or "fact"


def kind_named(text: str) -> str:
    return _value_named(text, "memory", KINDS)


def status_named(text: str) -> str:
    return _value_named(text, "status", STATUSES)


def importance_named(text: str) -> str:
    return _value_named(text, "importance", IMPORTANCES)


def _value_named(text: str, table: str, values: Sequence[str]) -> str:
    """Read a fixed value, or the word that the views show for it in either language. Anything else gives nothing."""
    typed = fold(text).strip()
    if not typed or typed in values:
        return typed
    for language in LANGUAGES:
        for value, word in templates.wording(language)["values"][table].items():
            if typed == fold(word):
                return str(value)
    return ""


@saved_view
def memory_in(note: NoteInfo) -> Memory:
    """Read a memory. The person edits its properties, so an unknown kind or status reads as the plainest."""
    text, is_as_written = _text_in(note)
    kind = kind_named(note.text("kind"))
    status = status_named(note.text("status"))
    created = times.created(note)
    importance = importance_named(note.text("importance")) or (PASSING if kind == "event" else USEFUL)
    schedule = Schedule()
    if not note.flag(DROPPED_TOPIC):
        may_end = importance != CORE and not note.flag("pinned")
        schedule = memory_time.schedule_in(
            note, text, _kind_of(note), is_reworded=not is_as_written, may_end=may_end
        )
    written_time = "".join(note.text(name) for name in FIELDS)
    return Memory(
        id=note.id,
        text=text,
        kind=_kind_of(note),
        status=status or ACTIVE,
        scope=note_scope(note),
        pinned=note.flag("pinned"),
        origin=note.text("origin").lower() or WRITTEN,
        created=created,
        mentions=note.number("mentions", 1),
        last_mentioned=times.time_of(note, "last_mentioned") or created,
        reworded=not is_as_written,
        importance=importance,
        about=tuple(note.items("about")),
        keywords=split_keywords(note.items("keywords")),
        sources=tuple(note.items("sources")),
        supersedes=tuple(note.items("supersedes")),
        superseded_by=tuple(note.items("superseded_by")),
        status_changed=times.time_of(note, "status_changed"),
        status_reason=reasons.as_read(note.text("status_reason")),
        pinned_by=note.text("pinned_by"),
        pin_proposed=note.flag("pin_proposed"),
        kept=note.flag("kept"),
        schedule=schedule,
        expires=times.day_of(note, "expires"),
        learned=times.day_of(note, "learned"),
        version=digest(tidied(text), kind, status, str(note.flag("pinned")), written_time, length=8),
        note=note,
    )


def checksum(text: str) -> str:
    return "c" + digest(text, length=8)  # the letter keeps Obsidian from reading it as a number


def split_keywords(given: Iterable[str]) -> tuple[str, ...]:
    """Split and deduplicate keywords, since several are often written as one. Brackets would make a link."""
    words = {}
    for item in given:
        for written in re.split("[,，、;；\n]", item):
            word = one_line(re.sub(r"\[\[|\]\]", " ", written))
            if word:
                words[word.casefold()] = word
    return tuple(words.values())


def checked_keywords(store: NoteStore, given: Sequence[str]) -> tuple[str, ...]:
    words = split_keywords(map(store.clean, [given] if isinstance(given, str) else given))
    if len(words) > MAX_KEYWORDS or any(len(word) > MAX_KEYWORD_CHARACTERS for word in words):
        raise InputError(
            tr(
                "A memory can have {max_keywords} keywords of up to {max_keyword_characters} characters each.",
                max_keywords=MAX_KEYWORDS,
                max_keyword_characters=MAX_KEYWORD_CHARACTERS,
            )
        )
    return words


def everything(store: NoteStore) -> list[Memory]:
    """List the memories, oldest id first. The list is shared: do not change it."""
    with store.catalog.mutex:
        written = store.views("memory", memory_in)
        mentions = ledger.of_kind(store, MENTION)
        if not mentions:
            return written
        return store.catalog.derived("memory", _Mentioned).current(store, written, mentions)


def contested(store: NoteStore) -> list[Memory]:
    """List the memories that share an id. They are still believed, but nothing is written to them."""
    doubled = (note for group in store.catalog.doubled() for note in group)
    found = [note.view(memory_in) for note in doubled if note.type == "memory" and not note.problem]
    return list({(memory.id, memory.text): memory for memory in found}.values())


class _Mentioned:
    """The memories with what other machines have added to them, which is kept in the ledger."""

    def __init__(self, _notes: list[NoteInfo]) -> None:
        self._current: list[Memory] = []
        self._mentions: list[LedgerEntry] = []

    def current(self, store: NoteStore, written: list[Memory], mentions: list[LedgerEntry]) -> list[Memory]:
        if mentions != self._mentions:
            by_id = {memory.id: memory for memory in written}
            for entry in mentions:
                if memory := by_id.get(ledger.subject_id(store, entry)):
                    by_id[memory.id] = _with_mention(memory, entry)
            self._current = list(by_id.values())
            self._mentions = mentions
        return self._current


def _with_mention(memory: Memory, entry: LedgerEntry) -> Memory:
    return replace(
        memory,
        mentions=memory.mentions + 1,
        last_mentioned=max(memory.last_mentioned, entry.created),
        sources=(*memory.sources, *entry.note.items("sources")),
        kept=memory.kept or entry.note.flag("kept"),
        status=LASTING if memory.status == ACTIVE and entry.note.flag("lasts") else memory.status,
    )


def in_full(store: NoteStore, note: NoteInfo) -> Memory:
    """Read a memory with the mentions that other machines have added to it."""
    memory = note.view(memory_in)
    for entry in ledger.of_kind(store, MENTION):
        if ledger.subject_id(store, entry) == note.id:
            memory = _with_mention(memory, entry)
    return memory


def believed(store: NoteStore, scopes: Container[str]) -> list[Memory]:
    return [memory for memory in everything(store) if memory.is_believed and memory.scope in scopes]


def get(store: NoteStore, memory_id: str) -> Memory:
    note = store.find(memory_id)
    if note.type != "memory":
        raise InputError(tr("{id} is not a memory.", id=note.id))
    return in_full(store, note)


def parse_kind(kind: str) -> str:
    if kind.strip().lower() not in KINDS:
        raise InputError(
            tr(
                "A memory's kind is one of {kinds}, not “{kind}”.",
                kinds=listed(KINDS),
                kind=shorten(kind, 40),
            )
        )
    return kind.strip().lower()


def add(
    store: NoteStore,
    text: str,
    kind: str = "fact",
    *,
    scope: str = GLOBAL,
    keywords: Sequence[str] = (),
    sources: Sequence[str] = (),
    origin: str = ASKED,
    time: datetime | None = None,
    extra: Values | None = None,
    was: str = "",
    schedule: Schedule | None = None,
) -> Memory:
    """Write a new memory.

    `sources` are links to the evidence. `was` is an imported id, whose number is kept if it is free.
    Without a `schedule`, its time is read from the text.
    """
    kind = parse_kind(kind)
    text = store.checked(
        text,
        tr("A memory"),
        MAX_IMPORTED_CHARACTERS if origin in (IMPORTED, TEAMMATE) else store.settings.memory_characters,
    )
    time = time or store.now()
    if schedule is None:
        is_a_topic = bool(extra and extra.get(DROPPED_TOPIC))
        schedule = Schedule() if is_a_topic else text_time.read(text, kind, time.date())
    with store.change("remember") as change:
        memory_id = numbering.issue(store, change, "M", number_of(was))
        properties: Values = {
            **identity("memory", memory_id, was),
            "kind": kind,
            "status": ACTIVE,
            "scope": scope,
            "project": projects.link_for(store, scope),
            "pinned": False,
            "keywords": checked_keywords(store, keywords) or None,
            **schedule.as_properties(),
            **times.creation(time),
            times.SAID: time,
            "origin": origin,
            "sources": list(sources),
            "checksum": checksum(tidied(text)),
            **(extra or {}),
        }
        body = store.render("notes/memory.md", text=text, sources=sources)
        name = memory_name(memory_id, text, _texts_named_alike(store, text, scope))
        store.create(change, store.folder("memories"), name, properties, body)
        return get(store, memory_id)


def _texts_named_alike(store: NoteStore, text: str, scope: str) -> list[str]:
    """List the texts of a scope's memories whose names open as this one's will."""
    opening = name_opening(text)
    alike = (note for note in store.catalog.of_type("memory") if note.scope == scope and opening in note.path)
    return [note.view(memory_in).text for note in alike]


def update(store: NoteStore, memory: Memory, properties: Values) -> Memory:
    """Change properties. A memory's text is never rewritten: a correction is a new memory."""
    with store.change(marked("update {id}", id=memory.id)) as change:
        local = {
            key: times.in_zone_of(memory.note, value) if isinstance(value, datetime) else value
            for key, value in properties.items()
        }
        change.edit(get(store, memory.id).note.path, local)
        return get(store, memory.id)


class _MemoryRules(NoteRules):
    """A memory goes whole if it holds the forgotten text, or rests only on what goes."""

    naming_properties = ("about",)
    can_be_duplicated = True

    def statements(self, note: NoteInfo) -> list[Statement]:
        text, _ = _text_in(note)
        wordings = [fields.read_text(note.body)]
        return [Statement(note, note.id, text, wordings, sources=note.items("sources"))]

    def could_be_versions(self, store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
        return True  # the person may have reworded it altogether

    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged:
        """Take the person's wording. If they reworded both versions, set the older aside."""
        if scrubbed := versions.scrubbed_version(newer, older):
            return scrubbed
        properties = self.merge_properties(newer, older)
        newer_memory = memory_in(newer)
        older_memory = memory_in(older)
        if older_memory.reworded and not newer_memory.reworded:
            return Merged(properties, older.body)
        is_disputed = older_memory.reworded and tidied(newer_memory.text) != tidied(older_memory.text)
        return Merged(properties, newer.body, older.body if is_disputed else "")

    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        """Take the more final status. Keep a pin, unless one side took it off, and the person's importance."""
        both = (newer, older)
        result = super().merge_properties(newer, older)
        more_final = max(both, key=lambda note: _BY_FINALITY.index(memory_in(note).status))
        result |= versions.properties_of(more_final, "status", "status_changed", "status_reason")
        is_closed = result["status"] in (DONE, SUPERSEDED)
        was_unpinned = any(note.text("pinned_by") and not note.flag("pinned") for note in both)
        has_pin = any(note.flag("pinned") for note in both)
        result["pinned"] = "true" if has_pin and not (is_closed or was_unpinned) else "false"
        chosen = [note for note in both if memory_in(note).is_importance_chosen]
        if chosen:
            result |= versions.properties_of(chosen[0], "importance", "model_importance")
        return result


RULES = _MemoryRules("memory")
