"""Working out all that goes when an id or a piece of text is forgotten. Nothing is written here."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vaultmem.errors import InputError, NotFoundError
from vaultmem.forgetting import credentials
from vaultmem.notes.phrases import Phrases, Span
from vaultmem.notes import (
    archive,
    fields,
    forgotten,
    ledger,
    memories,
    observations,
    pages,
    records,
    session_header,
    transcripts,
)
from vaultmem.notes.messages import FORGOTTEN, USER, Message
from vaultmem.notes.parts import fragments_in, messages_in
from vaultmem.notes.schema import OUR_PROPERTIES, SINGLE_TYPES, is_project_link
from vaultmem.notes.store import NoteStore
from vaultmem.storage import ids
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import stem
from vaultmem.storage.names import MAX_TITLE_WIDTH, title_from
from vaultmem.storage.root import EVERYTHING, within
from vaultmem.translation import listed, tr

MIN_TEXT_BYTES, MAX_TEXT_CHARACTERS = 3, 2000
DISTINCTIVE_BYTES = 12  # a shorter text, such as "ok", is not hunted for in other places
STRUCTURE = OUR_PROPERTIES - {"title", "keywords", "status_reason", "directory", "aliases"}
"""Properties that are never scrubbed, since the vault would stop making sense."""
_KEY = re.compile(r"%%m\S+ \S+ \S+ (\S+)")
_ID = re.compile(r"[A-Z]-?\d+(?:\.\d+)?|[or]\w{11}")


@dataclass
class Plan:
    phrases: Phrases = field(default_factory=Phrases)
    """Replaced by a marker wherever they stand."""
    keys: set[str] = field(default_factory=set)
    """Messages that go whole, from transcripts and originals alike."""
    notes: dict[str, NoteInfo] = field(default_factory=dict)
    """Deleted, by path."""
    observations: dict[str, str] = field(default_factory=dict)
    """Their texts, by id."""
    messages: list[Message] = field(default_factory=list)
    """Every stored message that loses all or part of its text."""
    cuts: dict[tuple[str, str], list[Span]] = field(default_factory=dict)
    """What goes from each piece of a message, by its note's path and its block."""
    emptied: dict[str, NoteInfo] = field(default_factory=dict)
    """Cards and batches that lose their summary, by path."""
    untitled: dict[str, NoteInfo] = field(default_factory=dict)
    """Sessions that lose their learned title and summary, by id."""
    renamed: dict[str, NoteInfo] = field(default_factory=dict)
    scrubbed: dict[str, NoteInfo] = field(default_factory=dict)
    """Other notes that hold a phrase."""
    gone: set[str] = field(default_factory=set)
    """The ids of all that goes whole."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each record goes that was not named, by id."""
    thinned: dict[str, NoteInfo] = field(default_factory=dict)
    """Records that have other evidence, and lose only a source."""
    deleted_before: str = ""
    """The id asked for, if its note was deleted already. The journal and the index may still have it."""
    left: list[str] = field(default_factory=list)
    """Records that cite a changed message without holding the text."""
    named_text: str = ""
    """The text of the record that was named."""

    @property
    def ids(self) -> list[str]:
        names = [self.deleted_before, *(note.id for note in self.notes.values()), *self.observations]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def is_empty(self) -> bool:
        changed = (
            self.notes,
            self.observations,
            self.messages,
            self.emptied,
            self.untitled,
            self.renamed,
            self.scrubbed,
            self.thinned,
        )
        return not any(changed)


def plan_for(store: NoteStore, target: str, *, as_text: bool = False, words: Sequence[str] = ()) -> Plan:
    """`words` are texts that go too."""
    store.catalog.refresh([EVERYTHING])
    _require_readable(store)
    planner, record_id = _Planner(store), "" if as_text else _as_id(store, target)
    if record_id:
        planner.start_from_id(record_id)
    for text in [*words] if record_id else [target, *words]:
        planner.start_from_text(text.strip())
    return planner.finish(Phrases(planner.texts))


def plan_for_credentials(store: NoteStore) -> Plan:
    _require_readable(store)
    return _Planner(store).finish(credentials.Credentials(store), only_cuts=True)


def plan_for_following(store: NoteStore) -> Plan:
    """For what this machine made of things, offline, that another has forgotten."""
    planner = _Planner(store)
    planner.start_from_the_forgotten()
    return planner.finish(Phrases(planner.texts))


def _as_id(store: NoteStore, target: str) -> str:
    """A twelve-letter word has the form of an observation's id, so it is one only if it exists."""
    if ids.numbered(target) or target.lower().startswith("wp:"):
        return ids.canonical(store.local_id(target))
    try:
        return observations.get(store, ids.canonical(target)).id
    except (InputError, NotFoundError):
        return ""


def _require_readable(store: NoteStore) -> None:
    """A plan that passed over a note of ours would leave the text in it."""
    is_set_up = bool(store.single("settings"))
    for folder in map(store.folder, store.words["folders"]) if is_set_up else [EVERYTHING]:
        if error := next(store.root.unlistable(folder), None):
            raise error
    for path in store.catalog.unread():
        if store.catalog.at(path) or (is_set_up and within(path, store.folder())):
            store.writer.peek(path)  # waits for it, and raises if it stays unreadable
            store.root.announce([path])


class _Planner:
    def __init__(self, store: NoteStore) -> None:
        self.plan = Plan()
        self._store = store
        notes = store.readable("observations")
        self._observations = [o for note in notes for o in note.view(observations.observations_in)]
        self._beliefs = [*store.readable("memory"), *store.readable("ledger")]
        self._gone = self.plan.gone
        self.texts: list[str] = []
        self._parsed: set[str] = set()
        self._only_cuts = False

    def _cited(self, links: Iterable[str], origin: str) -> list[str]:
        return [records.cited_id(self._store, link, origin) for link in links]

    def _grounds_of(self, note: NoteInfo) -> list[str]:
        return self._cited([*note.items("sources"), *note.items("follows")], note.path)

    def start_from_text(self, text: str) -> None:
        if len(text.encode(errors="replace")) < MIN_TEXT_BYTES or len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(
                tr(
                    "The text to forget must be from three letters to {limit:,} characters long.",
                    limit=MAX_TEXT_CHARACTERS,
                )
            )
        self.texts.append(text)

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
            self.plan.named_text = message.text[:MAX_TEXT_CHARACTERS]
            self._hunt(message.text, 2 * DISTINCTIVE_BYTES)  # people repeat their own short phrases
        else:
            self._gone.add(record_id)
            record = records.read(self._store, record_id)
            self.plan.named_text = (
                note.view(ledger.ledger_entry_in).text if note and note.type == "ledger" else record.text
            )
            self._hunt(self.plan.named_text)
            for source in record.sources:
                if source.uri and (cited := ids.numbered(source.id)) and cited.message is not None:
                    self._take_turn_of(records.read_message(self._store, cited))
        self._take_what_came_from_it()

    def start_from_the_forgotten(self) -> None:
        store = self._store
        names = {name for note in store.catalog.of_type(forgotten.TYPE) for name in note.items("ids")}
        self._gone |= {name for name in names if all(map(store.has_come_back, store.catalog.holding(name)))}
        self.plan.keys |= forgotten.message_keys(store)
        for session in transcripts.sessions(store):
            if session.flag("has_forgotten"):
                self._gone |= {m.id for m in transcripts.read(store, session.id) if m.key in self.plan.keys}
        for note in filter(store.has_come_back, store.catalog.entries()):
            self.plan.notes |= {each.path: each for each in (note, *store.catalog.belonging_to(note.id))}
            self._hunt(fields.read_text(note.body) if note.type == "memory" else "")
        self._gone |= {
            e.id
            for e in ledger.of_kind(store, *ledger.REPLACEMENTS)
            if self._gone.intersection(_ID.findall(e.text))
        }
        self._take_what_came_from_it()

    def _take_archived(self, entry: NoteInfo) -> None:
        notes = archive.notes_of(self._store, entry)
        self.plan.notes |= {note.path: note for note in notes}
        originals = [note for note in notes if note.type == "original"]
        keys = {piece.key for note in originals for piece in fragments_in(self._store, note)}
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
            self.texts.append(text)

    def _take_what_came_from_it(self) -> None:
        """A record goes if it rests on nothing else, or is a ledger entry about one that goes."""
        grounds = {note.id: self._grounds_of(note) for note in self._beliefs}
        grounds |= {o.id: self._cited(o.sources, o.path) for o in self._observations}
        subjects = {note.id: self._cited(note.items("about"), note.path) for note in self._beliefs}
        for entry in ledger.of_kind(self._store, memories.MENTION):
            grounds.get(ledger.subject_id(self._store, entry), []).extend(grounds[entry.id])
        while found := {
            name: tr("it is about {about}", about=about[0])
            if about
            else tr("it rests only on {cited}", cited=listed(cited[:3]))
            for name, cited in grounds.items()
            if name not in self._gone
            and (
                (about := list(self._gone.intersection(subjects.get(name, ()))))
                or (cited and self._gone.issuperset(cited))
            )
        }:
            self._gone.update(found)
            self.plan.reasons |= found
        for entry in ledger.of_kind(self._store, "portrait"):
            if entry.id in self._gone:
                self._hunt(entry.fields.get("after", ""))

    def finish(self, phrases: Phrases, *, only_cuts: bool = False) -> Plan:
        """With `only_cuts`, a memory or an observation that holds a phrase stays, without it."""
        plan = self.plan
        plan.phrases, self._only_cuts = phrases, only_cuts
        texts = {note.id: fields.read_text(note.body) for note in self._beliefs if note.type == "memory"}
        for name, text in (texts | {each.id: each.text for each in self._observations}).items():
            if name not in self._gone and not only_cuts and (excerpts := phrases.excerpts(text)):
                self._gone.add(name)
                plan.reasons[name] = tr("it holds the text: {excerpts}", excerpts=excerpts[0])
        for note in self._beliefs:
            if about := self._gone.intersection(self._cited(note.items("about"), note.path)):
                self._gone.add(note.id)
                plan.reasons.setdefault(note.id, tr("it is about {about}", about=min(about)))
        plan.notes |= {note.path: note for note in self._beliefs if note.id in self._gone}
        plan.observations = {each.id: each.text for each in self._observations if each.id in self._gone}
        self._gone.update(plan.ids)
        self._find_messages()
        changed = {message.id for message in plan.messages}
        for note in (note for note in self._beliefs if note.path not in plan.notes):
            if self._gone.intersection(self._cited(note.items("sources"), note.path)):
                plan.thinned[note.path] = note
            elif changed.intersection(self._grounds_of(note)):
                plan.left.append(note.id)
        for each in (each for each in self._observations if each.id not in self._gone):
            holder = self._store.catalog.at(each.path)
            if holder and self._gone.intersection(self._cited(each.sources, each.path)):
                plan.thinned[each.path] = holder
        self._find_summaries()
        self._find_overviews()
        self._find_the_rest()
        return plan

    def _find_messages(self) -> None:
        """Parsing is slow, so only the runs whose files may hold something are parsed."""
        plan, store = self.plan, self._store
        runs: defaultdict[str, list[NoteInfo]] = defaultdict(list)
        for part in (*store.readable("session"), *store.readable("original")):
            runs[part.id or part.of].append(part)
        owners = {name.partition(".")[0] for name in self._gone}
        for owner, parts in runs.items():
            content = "\n".join(store.writer.peek(part.path) for part in parts)
            has_key = parts[0].type == "original" and not plan.keys.isdisjoint(_KEY.findall(content))
            may_quote = (
                "%%own" in content or "vault" in content[content.find("\n---") :]
            ) and not self._gone.isdisjoint(_ID.findall(content))
            if owner in owners or has_key or may_quote or plan.phrases.may_be_in(content):
                self._parsed.add(owner)
                for message in messages_in(store, parts):
                    self._look_at(message, parts)

    def _look_at(self, message: Message, parts: list[NoteInfo]) -> None:
        plan, name = self.plan, message.key or message.id
        spans = plan.phrases.spans(message.text)
        # Our own tools quote records in snippets, which no phrase would match whole.
        if message.is_own_output and (spans or not self._gone.isdisjoint(_ID.findall(message.text))):
            plan.keys.add(name)
        if message.role != FORGOTTEN and (spans or name in plan.keys):
            plan.messages.append(message)
            offset = 0
            for piece in (
                p
                for part in parts
                for p in fragments_in(self._store, part)
                if spans and p.number == message.number
            ):
                plan.cuts[piece.path, piece.block] = [(start - offset, end - offset) for start, end in spans]
                offset += len(piece.text)

    def _find_summaries(self) -> None:
        """A summary may paraphrase. The host's also carry on what the earlier ones of their session held."""
        plan, store = self.plan, self._store
        if self._only_cuts:
            return
        touched = {message.owner for message in plan.messages if not message.is_own_output} | set(plan.ids)
        since: dict[str, int] = {}
        for card in store.readable("card"):
            number = ids.number_of(card.text("batch"))
            summary = f"{card.text('title')}\n{fields.without_links(card.body)}"
            is_touched = card.id in touched or plan.phrases.are_in(summary)
            if is_touched:
                since.setdefault(card.text("session") or card.text("batch"), number)
            carries_on = card.text("by") == "host" and since.get(card.text("session"), number + 1) <= number
            if is_touched or carries_on:
                plan.emptied[card.path] = card
        for batch in store.readable("batch"):
            if since.get(batch.text("session") or batch.id, float("inf")) <= ids.number_of(batch.id):
                plan.emptied[batch.path] = batch
        plan.emptied = {path: note for path, note in plan.emptied.items() if path not in plan.notes}

    def _as_titles(self) -> Phrases:
        return Phrases(form for text in self.plan.phrases.texts for form in _forms_in_a_title(text))

    def _find_overviews(self) -> None:
        """A session's title and summary may paraphrase any of its messages."""
        plan, cleaned = self.plan, self._as_titles()
        touched = {m.owner for m in plan.messages if not (m.is_own_output or self._only_cuts)}
        for session in transcripts.sessions(self._store):
            retold = f"{session.text('title')}\n{session.text('summary')}".strip()
            is_cut_from_it = cleaned.are_in(session.text("title"))
            if retold and (session.id in touched or plan.phrases.are_in(retold) or is_cut_from_it):
                plan.untitled[session.id] = session

    def _find_the_rest(self) -> None:
        """A title is a cut and cleaned copy of some text, so it is matched in that form too."""
        plan = self.plan
        openings = {
            (m.owner, title_from(m.text))
            for m in plan.messages
            if m.is_spoken and _loses_its_opening(plan, m)
        }
        cleaned = self._as_titles()
        for note in self._store.catalog.entries():
            if note.path in plan.notes:
                continue
            title = re.sub(rf"^{note.id} | \({note.of}\).*", "", stem(note.path))
            if note.type == "wording" and (
                self._gone.intersection(self._cited(note.items("about"), note.path))
            ):
                plan.notes[note.path] = note
            elif plan.phrases.are_in(self._free_text(note)):
                plan.scrubbed[note.path] = note
            is_telling = (
                (note.id or note.of, title) in openings or plan.phrases.are_in(title) or cleaned.are_in(title)
            )
            is_summed_up = note.path in plan.emptied or (note.path in plan.scrubbed and note.type == "ledger")
            if session := plan.untitled.get(note.id or note.of):
                is_summed_up |= session_header.has_learned_name(note, session)
            if (note.id or note.of) and stem(note.path) != note.id and (is_telling or is_summed_up):
                plan.renamed[note.path] = note

    def _free_text(self, note: NoteInfo) -> str:
        """What someone wrote in a note, as against its structure and our own wording."""
        if note.problem:
            return self._store.writer.read(note.path)
        values = [value for key in free_properties(note) for value in note.items(key)]
        texts = fields.read_fields(note.body)
        if note.type in ("session", "original"):
            is_parsed = (note.id or note.of) in self._parsed
            texts = {fields.LEAD: transcripts.annotations_in(self._store, note) if is_parsed else ""}
        elif note.type == "observations" and self._only_cuts:
            texts = {each.id: each.text for each in note.view(observations.observations_in)}
        elif note.type == "project":
            texts = {fields.LEAD: pages.written_in(note.body)}
        elif note.type in ("home", "companion"):
            texts = {}
        elif note.type in (*SINGLE_TYPES, "observations"):
            del texts[fields.LEAD]
        return "\n".join([*texts.values(), *(value for value in values if value != note.id)])


def free_properties(note: NoteInfo) -> list[str]:
    """Those that someone's words can be in."""
    return [
        key for key in note.properties if key not in STRUCTURE and not is_project_link(key, note.text(key))
    ]


def _forms_in_a_title(text: str) -> list[str]:
    """Whole, and as a title ends that was cut in the middle of it."""
    words = title_from(text).rstrip("…").split()
    openings = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
    telling = [opening for opening in openings if len(opening) > 5]
    return [*telling[-1:], *(f"{opening}…" for opening in telling[:-1])]


def _loses_its_opening(plan: Plan, message: Message) -> bool:
    spans = plan.cuts.get((message.path, message.block), [])
    return (message.key or message.id) in plan.keys or any(start <= 2 * MAX_TITLE_WIDTH for start, _ in spans)
