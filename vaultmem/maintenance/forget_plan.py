"""Working out all that goes when an id or a piece of text is forgotten. Nothing is written here."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes import archive, fields, ledger, memories, observations, records, transcripts
from vaultmem.notes.messages import FORGOTTEN, USER, Message
from vaultmem.notes.parts import messages_in, pieces_in
from vaultmem.notes.schema import OUR_PROPERTIES, SINGLE_TYPES
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.inert import escaped
from vaultmem.storage.links import stem
from vaultmem.storage.names import title_from
from vaultmem.storage.root import EVERYTHING
from vaultmem.text import fold

MIN_TEXT_BYTES, MAX_TEXT_CHARACTERS = 3, 2000
DISTINCTIVE_BYTES = 12  # a shorter text, such as "ok", is not hunted for in other places
STRUCTURE = OUR_PROPERTIES - {"title", "keywords", "status_reason", "directory", "aliases"}
"""Properties that are never scrubbed, since the vault would stop making sense."""
_ID = re.compile(r"[A-Z]-?\d+(?:\.\d+)?|[or]\w{11}")


@dataclass
class Plan:
    phrases: list[str] = field(default_factory=list)
    """Replaced by a marker wherever they stand."""
    keys: set[str] = field(default_factory=set)
    """Messages that go whole, from transcripts and originals alike."""
    notes: dict[str, NoteInfo] = field(default_factory=dict)
    """Deleted, by path."""
    observations: dict[str, str] = field(default_factory=dict)
    """Their texts, by id."""
    messages: list[Message] = field(default_factory=list)
    """Every stored message that loses all or part of its text."""
    emptied: dict[str, NoteInfo] = field(default_factory=dict)
    """Cards and batches that lose their summary, by path."""
    renamed: dict[str, NoteInfo] = field(default_factory=dict)
    scrubbed: dict[str, NoteInfo] = field(default_factory=dict)
    """Other notes that hold a phrase."""
    deleted_before: str = ""
    """The id asked for, if its note was deleted already. The journal and the index may still have it."""
    left: list[str] = field(default_factory=list)
    """Records that cite a changed message without holding the text."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """In any case and spacing, and as notes, JSON and links spell it. Ask only once `phrases` is complete."""
        spellings = {form for text in self.phrases for form in _spellings(text)}
        patterns = map(_pattern_for, sorted(spellings, key=len, reverse=True))
        return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    @property
    def ids(self) -> list[str]:
        names = [self.deleted_before, *(note.id for note in self.notes.values()), *self.observations]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def is_empty(self) -> bool:
        changed = (self.notes, self.observations, self.messages, self.emptied, self.renamed, self.scrubbed)
        return not any(changed)


def _spellings(text: str) -> tuple[str, ...]:
    return text, escaped(text), json.dumps(text, ensure_ascii=False)[1:-1], quote(text, "", errors="replace")


def _pattern_for(text: str) -> str:
    """A line break may be followed by a callout's mark. A short word is not sought inside longer ones."""
    pattern = r"\s[\s>]*".join(map(re.escape, text.split()))
    return rf"(?<![a-z]){pattern}(?![a-z])" if re.fullmatch("[A-Za-z]{1,5}", text) else pattern


def plan_for(store: NoteStore, target: str, *, as_text: bool = False) -> Plan:
    store.catalog.refresh([EVERYTHING])
    planner, record_id = _Planner(store), "" if as_text else _as_id(store, target)
    if record_id:
        planner.start_from_id(record_id)
    else:
        planner.start_from_text(target.strip())
    planner.finish()
    return planner.plan


def _as_id(store: NoteStore, target: str) -> str:
    """A twelve-letter word has the form of an observation's id, so it is one only if it exists."""
    if ids.numbered(target) or target.lower().startswith("wp:"):
        return ids.canonical(store.local_id(target))
    try:
        return observations.get(store, ids.canonical(target)).id
    except (InputError, NotFoundError):
        return ""


class _Planner:
    def __init__(self, store: NoteStore) -> None:
        self.plan = Plan()
        self._store = store
        notes = store.readable("observations")
        self._observations = [o for note in notes for o in note.view(observations.observations_in)]
        self._beliefs = [*store.readable("memory"), *store.readable("ledger")]
        self._gone: set[str] = set()
        """Ids of messages and records."""

    def _cited(self, links: Iterable[str], origin: str) -> list[str]:
        return [records.cited_id(self._store, link, origin) for link in links]

    def _grounds_of(self, note: NoteInfo) -> list[str]:
        return self._cited([*note.items("sources"), *note.items("about"), *note.items("follows")], note.path)

    def start_from_text(self, text: str) -> None:
        if len(text.encode(errors="replace")) < MIN_TEXT_BYTES or len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(
                f"The text to forget must be from three letters to {MAX_TEXT_CHARACTERS:,} characters long."
            )
        self.plan.phrases += [text, fold(text)]

    def start_from_id(self, record_id: str) -> None:
        wanted = ids.numbered(record_id)
        is_deleted = wanted and self._store.was_deleted(wanted)
        note = self._store.find(wanted.note) if wanted and not is_deleted else None
        if is_deleted:
            self.plan.deleted_before = record_id
            self._gone.add(record_id)
        elif note and wanted and note.type in ("card", "batch") and wanted.message is None:
            self._take_archived(note)
        elif note and note.type == "session" and wanted and wanted.message is None:
            self._take_messages(transcripts.read(self._store, note.id))
        elif wanted and wanted.message is not None:
            self._take_turn_of(message := records.read_message(self._store, wanted))
            self._hunt(message.text, 2 * DISTINCTIVE_BYTES)  # people repeat their own short phrases
        else:
            self._gone.add(record_id)
            for source in records.read(self._store, record_id).sources:
                if source.uri and (cited := ids.numbered(source.id)) and cited.message is not None:
                    self._take_turn_of(records.read_message(self._store, cited))
        self._take_what_came_from_it()

    def _take_archived(self, entry: NoteInfo) -> None:
        notes = archive.notes_of(self._store, entry)
        self.plan.notes |= {note.path: note for note in notes}
        originals = [note for note in notes if note.type == "original"]
        keys = {piece.key for note in originals for piece in pieces_in(self._store, note)}
        self.plan.keys |= keys
        self._take_messages(m for m in transcripts.read(self._store, entry.text("session")) if m.key in keys)

    def _take_turn_of(self, message: Message) -> None:
        """From the user's message to just before their next."""
        store, owner = self._store, message.owner
        run = messages_in(store, transcripts.parts_of(store, owner) or store.catalog.belonging_to(owner))
        bounds = [m.number for m in run if m.role in (USER, FORGOTTEN)]
        first = max((number for number in bounds if number <= message.number), default=0)
        end = min((number for number in bounds if number > message.number), default=run[-1].number + 1)
        self._take_messages(m for m in run if first <= m.number < end)

    def _take_messages(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._gone.add(message.id)
            self.plan.keys.add(message.key or message.id)

    def _hunt(self, text: str, least_bytes: int = DISTINCTIVE_BYTES) -> None:
        text = text.strip().rstrip(".。!！")
        if len(text.encode(errors="replace")) >= least_bytes and len(text) <= MAX_TEXT_CHARACTERS:
            self.plan.phrases.append(text)

    def _take_what_came_from_it(self) -> None:
        grounds = [(note.id, self._grounds_of(note)) for note in self._beliefs]
        grounds += [(o.id, self._cited(o.sources, o.path)) for o in self._observations]
        while resting := {name for name, cited in grounds if self._gone.intersection(cited)} - self._gone:
            self._gone |= resting
        for note in self._beliefs:
            if note.id in self._gone and note.type == "memory":
                self._hunt(note.view(memories.memory_in).text)
            elif note.id in self._gone:
                written = note.view(ledger.ledger_entry_in)
                self._hunt(written.text if written.kind in ledger.FIELDS else written.fields.get("after", ""))
        for observation in self._observations:
            if observation.id in self._gone:
                self._hunt(observation.text)

    def finish(self) -> None:
        plan, holds = self.plan, self.plan.pattern.search
        for note in self._store.readable("memory"):
            if note.id in self._gone or holds(fields.read_text(note.body)):
                plan.notes[note.path] = note
        gone = self._gone | set(plan.ids)
        for note in self._store.readable("ledger"):
            if note.id in gone or gone.intersection(self._cited(note.items("about"), note.path)):
                plan.notes[note.path] = note
        plan.observations = {o.id: o.text for o in self._observations if o.id in gone or holds(o.text)}
        plan.messages = list(self._affected_messages(gone | set(plan.ids)))
        changed = {message.id for message in plan.messages}
        staying = [note for note in self._beliefs if note.path not in plan.notes]
        plan.left = [note.id for note in staying if changed.intersection(self._grounds_of(note))]
        self._find_summaries()
        self._find_the_rest()

    def _affected_messages(self, gone: set[str]) -> Iterator[Message]:
        plan = self.plan
        runs: defaultdict[str, list[NoteInfo]] = defaultdict(list)
        for part in (*self._store.readable("session"), *self._store.readable("original")):
            runs[part.id or part.of].append(part)
        for parts in runs.values():
            for message in messages_in(self._store, parts):
                # Our own tools quote records in snippets, which no phrase would match whole.
                quotes_it = message.is_own_output and not gone.isdisjoint(_ID.findall(message.text))
                holds_it = bool(plan.pattern.search(message.text))
                is_spelled_oddly = not holds_it and plan.pattern.search(fold(message.text))
                cannot_be_cut = holds_it and (message.pieces > 1 or message.is_own_output)
                if quotes_it or is_spelled_oddly or cannot_be_cut:
                    plan.keys.add(message.key or message.id)
                if message.role != FORGOTTEN and (holds_it or (message.key or message.id) in plan.keys):
                    yield message

    def _find_summaries(self) -> None:
        """A summary may paraphrase. The host's also carry on what the earlier ones of their session held."""
        plan, store = self.plan, self._store
        touched = {message.owner for message in plan.messages if not message.is_own_output} | set(plan.ids)
        since: dict[str, int] = {}
        for card in store.readable("card"):
            number = ids.number_of(card.text("batch"))
            summary = f"{card.text('title')}\n{fields.without_links(card.body)}"
            is_touched = card.id in touched or plan.pattern.search(summary)
            if is_touched:
                since.setdefault(card.text("session") or card.text("batch"), number)
            carries_on = card.text("by") == "host" and since.get(card.text("session"), number + 1) <= number
            if is_touched or carries_on:
                plan.emptied[card.path] = card
        for batch in store.readable("batch"):
            if since.get(batch.text("session") or batch.id, float("inf")) <= ids.number_of(batch.id):
                plan.emptied[batch.path] = batch
        plan.emptied = {path: note for path, note in plan.emptied.items() if path not in plan.notes}

    def _find_the_rest(self) -> None:
        """A title is a cut and cleaned copy of some text, so it is matched in that form too."""
        plan = self.plan
        openings = {title_from(message.text) for message in plan.messages if message.is_spoken}
        titles = [title_from(text).rstrip("…") for text in plan.phrases]
        cleaned = [title.casefold() for title in titles if len(title) > 5]
        for note in self._store.catalog.entries():
            if note.path in plan.notes:
                continue
            title = re.sub(rf"^{note.id} | \({note.of}\).*", "", stem(note.path))
            if plan.pattern.search(self._free_text(note)):
                plan.scrubbed[note.path] = note
            is_cut_from_it = any(_overlaps(title.casefold(), each) for each in cleaned)
            is_telling = title in openings or plan.pattern.search(title) or is_cut_from_it
            is_summed_up = note.path in plan.emptied or (note.path in plan.scrubbed and note.type == "ledger")
            if (note.id or note.of) and stem(note.path) != note.id and (is_telling or is_summed_up):
                plan.renamed[note.path] = note

    def _free_text(self, note: NoteInfo) -> str:
        """What someone wrote in a note, as against its structure and our own wording."""
        if note.problem:
            return self._store.writer.read(note.path)
        values = [value for key in note.properties if key not in STRUCTURE for value in note.items(key)]
        texts = fields.read_fields(note.body)
        if note.type in ("session", "original"):
            texts = {fields.LEAD: transcripts.annotations_in(self._store, note)}
        elif note.type in (*SINGLE_TYPES, "observations"):
            del texts[fields.LEAD]
        return "\n".join([*texts.values(), *(value for value in values if value != note.id)])


def _overlaps(title: str, phrase: str) -> bool:
    """Also where the title was cut in the middle of the phrase."""
    words = phrase.split()
    openings = [" ".join(words[:count]) for count in range(1, len(words))]
    return phrase in title or any(len(opening) > 5 and title.endswith(f"{opening}…") for opening in openings)
