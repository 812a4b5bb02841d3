"""Making the plan for an id, a text, credentials, or another machine's forgetting. Nothing is written here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from vaultmem.errors import InputError, NotFoundError
from vaultmem.forgetting.credentials import Credentials
from vaultmem.forgetting.free_text import find_free_text
from vaultmem.forgetting.messages import find_messages, names_what_goes
from vaultmem.forgetting.plan import KEEPING_NONE, Keeping, Plan
from vaultmem.forgetting.statements import Statements
from vaultmem.forgetting.subjects import find_aliases, find_pages
from vaultmem.forgetting.titles import find_names, find_summaries
from vaultmem.notes import forgotten, memories, observations, records, transcripts
from vaultmem.notes.messages import Message
from vaultmem.notes.parts import messages_in
from vaultmem.notes.phrases import Phrases
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.notes.turns import turn_of
from vaultmem.storage import ids
from vaultmem.storage.root import EVERYTHING, within
from vaultmem.translation import tr

MIN_TEXT_BYTES = 3
MAX_TEXT_CHARACTERS = 2000
DISTINCTIVE_BYTES = 12  # a shorter text, such as "ok", is not looked for in other places


def plan_for(
    store: NoteStore,
    target: str,
    *,
    as_text: bool = False,
    words: Sequence[str] = (),
    keeping: Keeping = KEEPING_NONE,
) -> Plan:
    """Plan to forget an id or a text. `words` are further texts that go too."""
    store.catalog.refresh([EVERYTHING])
    _require_readable(store)
    keeping = replace(keeping, ids=[memories.get(store, name).id for name in keeping.ids])
    planner = _Planner(store, keeping)
    record_id = "" if as_text else _as_id(store, target)
    if record_id:
        planner.start_from_id(record_id)
    else:
        planner.start_from_text(target.strip())
    for text in words:
        planner.start_from_text(text.strip())
    plan = planner.finish(Phrases(planner.texts))
    for name in plan.gone.intersection(keeping.ids):
        raise InputError(
            tr("{id} cannot be kept: it is a version of what you are forgetting, or holds its text.", id=name)
        )
    return plan


def plan_for_credentials(store: NoteStore) -> Plan:
    """Plan to cut out every stored password and key."""
    _require_readable(store)
    return _Planner(store).finish(Credentials(store), only_cuts=True)


def plan_for_following(store: NoteStore) -> Plan:
    """Plan to remove what this machine made, offline, of things that another has forgotten."""
    planner = _Planner(store, Keeping(forgotten.spared(store)))
    planner.start_from_the_forgotten()
    return planner.finish(Phrases(planner.texts))


def _as_id(store: NoteStore, target: str) -> str:
    """Give the id that a target is, or nothing if it is a text.

    A twelve-letter word has the form of an observation's id, so it is one only if that exists.
    """
    if ids.numbered(target) or target.lower().startswith("wp:"):
        return ids.canonical(store.local_id(target))
    try:
        return observations.get(store, ids.canonical(target)).id
    except (InputError, NotFoundError):
        return ""


def _require_readable(store: NoteStore) -> None:
    """Raise if a note of ours cannot be read. A plan that passed over it would leave the text in it."""
    is_set_up = bool(store.single("settings"))
    folders = [store.folder(name) for name in store.words["folders"]] if is_set_up else [EVERYTHING]
    for folder in folders:
        for error in store.root.unlistable(folder):
            raise error
    for path in store.catalog.unread():
        if store.catalog.at(path) or (is_set_up and within(path, store.folder())):
            store.writer.peek(path)  # waits for it, and raises if it stays unreadable
            store.root.announce([path])


class _Planner:
    """Collects what was named, and then has each stage add what follows from that."""

    def __init__(self, store: NoteStore, keeping: Keeping = KEEPING_NONE) -> None:
        self._store = store
        self._plan = Plan()
        self._statements = Statements(store, self._plan, keeping)
        self.texts: list[str] = []
        """The texts to look for everywhere."""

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
        if wanted is None:
            self._take_record(record_id)
        elif self._store.was_deleted(wanted):
            self._plan.deleted_before = record_id
            self._plan.gone.add(record_id)
            self._take_versions_of([record_id])
        elif wanted.message is None:
            self._take_note(record_id)
        else:
            self._take_message(wanted)
        self._take_dependents()

    def start_from_the_forgotten(self) -> None:
        store = self._store
        plan = self._plan
        for name in store.forgotten_ids:
            if all(map(store.has_come_back, store.catalog.holding(name))):  # else another record has the id
                plan.gone.add(name)
        plan.keys |= forgotten.message_keys(store)
        for session in transcripts.sessions(store):
            if session.flag("has_forgotten"):
                self._take_messages(m for m in transcripts.read(store, session.id) if m.key in plan.keys)
        self._take_what_came_back()
        self._take_versions_of(plan.gone.intersection(forgotten.whole(store)))
        quoting = [each for each in self._statements.all if each.quotes_ids]
        plan.gone |= {each.key for each in quoting if names_what_goes(plan, each.text)}
        self._take_dependents()

    def finish(self, phrases: Phrases, *, only_cuts: bool = False) -> Plan:
        plan = self._plan
        plan.phrases = phrases
        plan.only_cuts = only_cuts
        if not only_cuts:
            self._statements.take_those_with_a_phrase()
            self._statements.take_earlier_versions()
        self._statements.take_those_about_what_goes()
        self._statements.list_removals()
        find_pages(self._store, plan)
        suspect_runs = find_messages(self._store, plan)
        self._statements.list_survivors()
        find_aliases(self._store, plan)
        find_summaries(self._store, plan)
        find_free_text(self._store, plan, suspect_runs)
        find_names(self._store, plan)
        return plan

    def _take_note(self, record_id: str) -> None:
        note = self._store.find(record_id)
        contents = rules_for(note).contents(self._store, note)
        if contents is None:
            self._take_record(record_id)
            self._take_versions_of([record_id])
            return
        self._plan.notes |= {each.path: each for each in contents.notes}
        self._plan.keys.update(contents.keys)
        self._take_messages(contents.messages)

    def _take_versions_of(self, memory_ids: Iterable[str]) -> None:
        """Take every earlier and later version of some memories, each as if it had been named."""
        versions = self._statements.lineages.versions_of(memory_ids) - self._plan.gone
        deleted = {name for name in versions if not self._store.catalog.holding(name)}
        self._plan.gone |= deleted  # the ledger may still quote them
        for memory in memories.everything(self._store):
            if memory.id in versions:
                self._plan.versions.append(memory.id)
                self._take_record(memory.id)

    def _take_record(self, record_id: str) -> None:
        """Take a statement, its text wherever that stands, and the turns that it cites."""
        record = records.read(self._store, record_id)
        own_texts = [each.text for each in self._statements.all if each.id == record_id]
        self._plan.gone.add(record_id)
        text = own_texts[0] if len(own_texts) == 1 else record.text
        self._plan.named_texts.append(text)
        self._look_for(text)
        for source in record.sources:
            cited = ids.numbered(source.id)
            if source.uri and cited and cited.message is not None:
                self._take_turn_of(records.read_message(self._store, cited))

    def _take_message(self, message_id: ids.NumberedId) -> None:
        self._store.find(message_id.note)  # raises if two notes hold the id
        message = records.read_message(self._store, message_id)
        self._take_turn_of(message)
        self._plan.named_texts.append(message.text[:MAX_TEXT_CHARACTERS])
        self._look_for(message.text, 2 * DISTINCTIVE_BYTES)  # people repeat their own short phrases

    def _take_what_came_back(self) -> None:
        store = self._store
        for note in filter(store.has_come_back, store.catalog.entries()):
            for each in (note, *store.catalog.belonging_to(note.id)):
                self._plan.notes[each.path] = each
            for statement in rules_for(note).statements(note):
                for wording in statement.wordings:
                    self._look_for(wording)

    def _take_turn_of(self, message: Message) -> None:
        store = self._store
        notes = [*store.catalog.holding(message.owner), *store.catalog.belonging_to(message.owner)]
        parts = [note for note in notes if rules_for(note).holds_messages]
        self._take_messages(turn_of(message, messages_in(store, parts)))

    def _take_messages(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._plan.gone.add(message.id)
            self._plan.keys.add(message.key or message.id)

    def _take_dependents(self) -> None:
        self._statements.take_dependents()
        for statement in self._statements.all:
            if statement.key in self._plan.gone:
                self._look_for(statement.copied_text)

    def _look_for(self, text: str, least_bytes: int = DISTINCTIVE_BYTES) -> None:
        text = text.strip().rstrip(".。!！")
        if len(text.encode(errors="replace")) >= least_bytes and len(text) <= MAX_TEXT_CHARACTERS:
            self.texts.append(text)
