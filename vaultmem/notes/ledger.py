"""The ledger: what happened, appended and never rewritten. A later word is a new entry that follows the old."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.notes import fields, groups, numbering, times
from vaultmem.notes.order import InOrder
from vaultmem.notes.rules import NoteRules, Statement
from vaultmem.notes.schema import GLOBAL
from vaultmem.notes.store import NoteStore, identity, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import wikilink
from vaultmem.storage.names import note_name
from vaultmem.storage.note_info import saved_view
from vaultmem.storage.parsing import Values
from vaultmem.translation import tr

MAX_FIELD_CHARACTERS = 10_000

REPLACEMENTS = ("correction", "update")
"""The kinds that log one memory taking another's place. An update is progress on a to-do, or news of a life."""

MENTION = "mention"
"""The kind that logs the repeating of a memory which another machine wrote."""
PORTRAIT = "portrait"
"""The kind that logs a change to the portrait."""

_EVENT_FIELDS = ("judgement", "outcome", "lesson")
FIELDS: dict[str, tuple[str, ...]] = {
    "task": _EVENT_FIELDS,
    "correction": _EVENT_FIELDS,
    "preference": _EVENT_FIELDS,
    "observation": _EVENT_FIELDS,
    "deviation": ("situation", "cause", "remedy"),
    "dissent": ("agent_view", "user_view", "resolution"),
    "handoff": ("resolution",),
}
"""The kinds that a person or a model writes, and the fields that each has besides its text."""

_CLOSING_FIELD = {
    "task": "outcome",
    "correction": "outcome",
    "deviation": "remedy",
    "dissent": "resolution",
    "handoff": "resolution",
}


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    id: str
    kind: str
    text: str
    fields: dict[str, str]
    scope: str
    created: datetime
    note: NoteInfo

    @property
    def full_text(self) -> str:
        """All that it says. The fields are not named, since one index serves both languages."""
        return "\n".join([self.text, *self.fields.values()])

    @property
    def shown_text(self) -> str:
        """The full text, with its fields named in the language that is chosen now."""
        return "\n".join([self.text, *(fields.shown(name, text) for name, text in self.fields.items())])


@saved_view
def ledger_entry_in(entry: NoteInfo) -> LedgerEntry:
    found = fields.read_fields(entry.body)
    text = found.pop(fields.LEAD)
    kind = entry.text("kind").lower() or "observation"
    filled = {name: value for name, value in found.items() if value}
    return LedgerEntry(entry.id, kind, text, filled, note_scope(entry), times.created(entry), entry)


def everything(store: NoteStore) -> list[LedgerEntry]:
    """List the entries, oldest id first. The list is shared: do not change it."""
    return store.views("ledger", ledger_entry_in)


def of_kind(store: NoteStore, *kinds: str) -> list[LedgerEntry]:
    """List the entries of some kinds. Only those are parsed, which matters on a turn's path."""
    with store.catalog.mutex:
        found = store.catalog.following("ledger", InOrder).of_kinds(kinds)
    return [entry.view(ledger_entry_in) for entry in found]


def get(store: NoteStore, entry_id: str) -> LedgerEntry:
    entry = store.find(entry_id)
    if entry.type != "ledger":
        raise InputError(tr("{id} is not a ledger entry.", id=entry.id))
    return entry.view(ledger_entry_in)


def followed_id(store: NoteStore, later: LedgerEntry) -> str:
    link = later.note.text("follows")
    return store.id_behind(link, later.note.path) if link else ""


def followers(store: NoteStore, entry_id: str) -> list[str]:
    """List the ids of the entries that follow one, oldest first."""
    found: set[NoteInfo] = set()
    for link, notes in groups.notes_by(store, "ledger", _followed_link).items():
        found.update(note for note in notes if store.id_behind(link, note.path) == entry_id)
    return [note.id for note in store.unambiguous("ledger") if note in found] if found else []


def subject_id(store: NoteStore, entry: LedgerEntry) -> str:
    """Give the id of the record that an entry of vaultmem's own is about."""
    link = entry.note.text("about")
    return store.id_behind(link, entry.note.path) if link else ""


def loose_ends(store: NoteStore) -> list[tuple[LedgerEntry, str]]:
    """List each entry whose closing field neither it nor any that follows it has, with that field."""
    with store.catalog.mutex:
        notes = store.catalog.following("ledger", InOrder).of_kinds((*FIELDS,))
    roots: dict[str, NoteInfo] = {}
    unclosed: dict[NoteInfo, str] = {}
    for note in notes:
        link, field_names = note.view(_link_and_field_names)
        root = roots.get(store.id_behind(link, note.path), note) if link else note
        roots[note.id] = root
        closing = _CLOSING_FIELD.get(root.kind)
        if closing in field_names:
            unclosed.pop(root, None)
        elif closing and root is note:
            unclosed[root] = closing
    return [
        (root.view(ledger_entry_in), closing)
        for root, closing in unclosed.items()
        if not root.view(_is_our_own_correction)
    ]


@saved_view
def _link_and_field_names(note: NoteInfo) -> tuple[str, list[str]]:
    """Give the link to the entry that this one follows, and the names of the fields that it has filled."""
    return note.text("follows"), list(note.view(ledger_entry_in).fields)


def _followed_link(note: NoteInfo) -> list[str]:
    link, _ = note.view(_link_and_field_names)
    return [link] if link else []


def _is_our_own_correction(note: NoteInfo) -> bool:
    """Tell whether an entry logs the correcting of a memory. That is complete as it stands."""
    return note.kind == "correction" and bool(note.text("about"))


def write(
    store: NoteStore,
    text: str,
    kind: str,
    details: Mapping[str, str] | None = None,
    *,
    follows: LedgerEntry | None = None,
    scope: str = GLOBAL,
    sources: Sequence[str] = (),
    time: datetime | None = None,
    extra: Values | None = None,
    subject: str = "",
    name: str = "",
) -> LedgerEntry:
    """Write an entry of any kind, those that vaultmem keeps for itself included.

    `subject` is the text of what it is about, for a name that says more than the entry's own opening would.
    `name` picks the wording of that name, if it is not the kind's own.
    """
    text = store.checked(text, tr("A ledger entry"), MAX_FIELD_CHARACTERS)
    filled = {
        field: store.checked(value, tr("The field {name}", name=field), MAX_FIELD_CHARACTERS)
        for field, value in (details or {}).items()
        if value.strip()
    }
    with store.change("ledger") as change:
        entry_id = numbering.issue(store, change, "L")
        earlier = wikilink(follows.note.path) if follows else None
        properties: Values = {
            **identity("ledger", entry_id),
            "kind": kind,
            "scope": scope,
            **times.creation(time or store.now()),
            "follows": earlier,
            "sources": list(sources) or None,
            **(extra or {}),
        }
        body = store.render("notes/ledger.md", text=text, fields=filled, follows=earlier)
        subject = subject or filled.get("remark", "")
        title = (
            store.words["entry_names"][name or kind].format(text=store.clean(subject)) if subject else text
        )
        store.create(change, _folder_for(store, kind), note_name(entry_id, title), properties, body)
        return get(store, entry_id)


def _folder_for(store: NoteStore, kind: str) -> str:
    """Give an entry's folder. The portrait's history has its own, since it would crowd out what happened."""
    folder = store.folder("ledger")
    return f"{folder}/{store.words['names'][PORTRAIT]}" if kind == PORTRAIT else folder


class _LedgerRules(NoteRules):
    """An entry only loses the forgotten text. It goes whole with its evidence, or with what it is about."""

    is_named_after_its_text = True

    def statements(self, note: NoteInfo) -> list[Statement]:
        entry = note.view(ledger_entry_in)
        statement = Statement(
            note,
            note.id,
            entry.text,
            sources=note.items("sources"),
            follows=note.items("follows"),
            about=note.items("about"),
            supports=note.items("about") if entry.kind == MENTION else (),
            quotes_ids=entry.kind in REPLACEMENTS,
            copied_text=entry.fields.get("after", "") if entry.kind == PORTRAIT else "",
        )
        return [statement]


RULES = _LedgerRules("ledger")
