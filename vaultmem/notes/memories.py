"""Memories: one belief to a note."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from vaultmem.errors import InputError
from vaultmem.notes import fields, times
from vaultmem.notes.scopes import GLOBAL, scope_of
from vaultmem.notes.store import Store, identity, unambiguous
from vaultmem.storage.catalog import Entry
from vaultmem.storage.ids import number_of
from vaultmem.storage.links import wikilink
from vaultmem.storage.names import note_name
from vaultmem.storage.parsing import Values
from vaultmem.text import digest, shorten

Kind = Literal["fact", "preference", "event", "open", "promise"]
KINDS: tuple[str, ...] = get_args(Kind)

ACTIVE = "active"
LASTING = "lasting"
DORMANT = "dormant"
SUPERSEDED = "superseded"
DONE = "done"
STATUSES = (ACTIVE, LASTING, DORMANT, SUPERSEDED, DONE)

ASKED = "asked"
LEARNED = "learned"
IMPORTED = "imported"
WRITTEN = "written"
MAX_IMPORTED_CHARACTERS = 10_000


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
    entry: Entry

    @property
    def is_current(self) -> bool:
        return self.status in (ACTIVE, LASTING)

    @property
    def is_standing(self) -> bool:
        """Still believed, though perhaps out of the prompt."""
        return self.status in (ACTIVE, LASTING, DORMANT)

    @property
    def link(self) -> str:
        return wikilink(self.entry.path)


def memory_in(entry: Entry) -> Memory:
    """Properties are the person's to edit, so an unknown kind or status reads as the plainest one."""
    text = fields.read_text(entry.body)
    kind, status = entry.text("kind").lower(), entry.text("status").lower()
    return Memory(
        id=entry.id,
        text=text,
        kind=kind if kind in KINDS else "fact",
        status=status if status in STATUSES else ACTIVE,
        scope=scope_of(entry),
        pinned=entry.flag("pinned"),
        origin=entry.text("origin").lower() or WRITTEN,
        created=times.created(entry),
        mentions=entry.number("mentions", 1),
        last_mentioned=times.time_of(entry, "last_mentioned") or times.created(entry),
        reworded=entry.text("checksum") != checksum(text),
        entry=entry,
    )


def checksum(text: str) -> str:
    return "c" + digest(text, length=8)  # the letter keeps Obsidian from reading it as a number


def everything(store: Store) -> list[Memory]:
    """Oldest id first. The list is shared: do not change it."""
    return store.catalog.derived("memory", _memories_in)


def _memories_in(entries: list[Entry]) -> list[Memory]:
    return [entry.view(memory_in) for entry in unambiguous(entries)]


def standing(store: Store, scopes: Sequence[str]) -> list[Memory]:
    return [memory for memory in everything(store) if memory.is_standing and memory.scope in scopes]


def get(store: Store, memory_id: str) -> Memory:
    entry = store.find(memory_id)
    if entry.type != "memory":
        raise InputError(f"{entry.id} is not a memory.")
    return entry.view(memory_in)


def parse_kind(kind: str) -> str:
    if kind.strip().lower() not in KINDS:
        raise InputError(f"A memory's kind is one of {', '.join(KINDS)}, not “{shorten(kind, 40)}”.")
    return kind.strip().lower()


def add(
    store: Store,
    text: str,
    kind: str = "fact",
    *,
    scope: str = GLOBAL,
    sources: Sequence[str] = (),
    origin: str = ASKED,
    time: datetime | None = None,
    extra: Values | None = None,
    was: str = "",
) -> Memory:
    """`sources` are links to the evidence. `was` is an imported id, whose number is kept if it is free."""
    kind = parse_kind(kind)
    text = store.checked(
        text, "A memory", MAX_IMPORTED_CHARACTERS if origin == IMPORTED else store.settings.memory_characters
    )
    with store.change("remember") as change:
        memory_id = store.issue(change, "M", number_of(was))
        properties: Values = {
            **identity("memory", memory_id, was),
            "kind": kind,
            "status": ACTIVE,
            "scope": scope,
            "pinned": False,
            **times.creation(time or store.now()),
            "origin": origin,
            "sources": list(sources),
            "checksum": checksum(text),
            **(extra or {}),
        }
        body = store.render("notes/memory.md", text=text, sources=sources)
        store.create(change, store.folder("memories"), note_name(memory_id, text), properties, body)
        return get(store, memory_id)


def update(store: Store, memory: Memory, properties: Values) -> Memory:
    """Change properties. A memory's text is never rewritten: a correction is a new memory."""
    with store.change(f"update {memory.id}") as change:
        local = {
            key: times.in_zone_of(memory.entry, value) if isinstance(value, datetime) else value
            for key, value in properties.items()
        }
        change.edit(get(store, memory.id).entry.path, local)
        return get(store, memory.id)
