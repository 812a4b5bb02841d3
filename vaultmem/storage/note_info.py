"""The catalog's entry for one of our notes, and the values that are computed from it."""

import marshal
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Self, TypeVar, cast

import msgspec

from vaultmem.storage import ids
from vaultmem.storage.names import comparable
from vaultmem.storage.parsing import Properties, list_of, text_of

T = TypeVar("T")

_ONE_TO_A_SCOPE = ("settings", "counters", "home", "companion", "persona", "portrait", "forgotten", "project")
_SAVED_VIEWS: dict[Callable[..., Any], tuple[str, Any]] = {}
"""The name and the type of each saved view."""


def saved_view(build: Callable[["NoteInfo"], T]) -> Callable[["NoteInfo"], T]:
    """Have what `note.view(build)` gives kept in the catalog's file, so that the next process only decodes it.

    It may depend on the note, our code, the time zone and the libraries named in `catalog_file.py`. Its return
    type is one that msgspec can decode, and may hold the note itself.
    """
    _SAVED_VIEWS[build] = f"{build.__module__}.{build.__qualname__}", build.__annotations__["return"]
    return build


SAVED_FIELDS = (
    "path",
    "problem",
    "name",
    "type",
    "id",
    "of",
    "id_number",
    "part",
    "identity",
    "kind",
    "scope",
    "source",
    "packed_content",
    "mark",
)
"""The first arguments of `NoteInfo`, in order."""


class NoteInfo:
    """One of our notes. A changed note gets a new entry.

    The attributes are what notes are looked up and sorted by. Properties and body are decoded on first use.
    It is no dataclass, because msgspec would then encode all of it inside each saved view.
    """

    __slots__ = (*SAVED_FIELDS, "_content", "_views", "find_saved_view", "has_unsaved_view")

    def __init__(
        self,
        path: str,
        problem: str,
        name: str,
        note_type: str = "",
        record_id: str = "",
        of: str = "",
        id_number: int = 0,
        part: int = 0,
        identity: str = "",
        kind: str = "",
        scope: str = "",
        source: str = "",
        packed_content: bytes = b"",
        mark: int = 0,
        find_saved_view: Callable[[str, int], bytes | None] | None = None,
    ) -> None:
        self.path = path
        self.problem = problem
        self.name = name
        """Its file name, as links compare it."""
        self.type = note_type
        self.id = record_id
        self.of = of
        self.id_number = id_number
        """The number in its `id`, or else in its `of`."""
        self.part = part
        self.identity = identity
        """What this note stands for, and no other note should. It is empty if there is nothing yet."""
        self.kind = kind
        self.scope = scope
        self.source = source
        self.packed_content = packed_content
        self.mark = mark
        """A number for its path and its file's content. A note that is not on disk has none."""
        self.find_saved_view = find_saved_view
        self.has_unsaved_view = False
        self._content: tuple[Properties, str] | None = None
        self._views: dict[Any, Any] = {}

    @classmethod
    def read(cls, path: str, properties: Properties, body: str, problem: str) -> Self:
        """Make the entry for a parsed note."""
        note = cls(path, problem, name_key(path))
        note._content = properties, body
        # Interned, so that the catalog's file has each only once.
        note.type = sys.intern(note.text("vaultmem").lower())
        note.id = str(ids.numbered(note.text("id")) or "")
        note.of = str(ids.numbered(note.text("of")) or "")
        note.id_number = ids.number_of(note.id or note.of)
        note.part = note.number("part")
        note.kind = sys.intern(note.text("kind").lower())
        note.scope = sys.intern(note.text("scope"))
        note.source = note.text("source")
        note.identity = _identity_of(note)
        return note

    def __repr__(self) -> str:
        return f"NoteInfo({self.path!r})"

    @property
    def properties(self) -> Properties:
        return (self._content or self._unpack())[0]

    @property
    def body(self) -> str:
        return (self._content or self._unpack())[1]

    def _unpack(self) -> tuple[Properties, str]:
        content: tuple[Properties, str] = marshal.loads(self.packed_content)
        self._content = content
        return content

    def drop_body(self) -> None:
        self._content = self.properties, ""

    def text(self, key: str) -> str:
        return text_of(self.properties.get(key)).strip()

    def items(self, key: str) -> list[str]:
        return list_of(self.properties.get(key))

    def number(self, key: str, default: int = 0) -> int:
        value = self.text(key)
        return int(value) if re.fullmatch("[0-9]{1,15}", value) else default

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def view(self, build: Callable[["NoteInfo"], T]) -> T:
        """Give `build(self)`, computed once for this version of the note."""
        if build not in self._views:
            self._views[build] = self._saved_or_built(build) if build in _SAVED_VIEWS else build(self)
        value: T = self._views[build]
        return value

    def _saved_or_built(self, build: Callable[["NoteInfo"], T]) -> T:
        name, shape = _SAVED_VIEWS[build]
        if self.find_saved_view and (encoded := self.find_saved_view(name, self.mark)):
            try:
                return cast(T, msgspec.json.decode(encoded, type=shape, dec_hook=lambda _type, _null: self))
            except msgspec.DecodeError:
                return build(self)
        value = build(self)
        self.has_unsaved_view = bool(self.mark)
        return value

    def pack(self) -> None:
        """Fill `packed_content`, for the catalog's file."""
        if not self.packed_content:
            self.packed_content = marshal.dumps(self._content)

    def take_unsaved_views(self) -> list[tuple[str, bytes]]:
        """Encode the views that are to be saved, each with its name."""
        self.has_unsaved_view = False
        encoded = []
        for build, value in self._views.copy().items():  # another thread may be adding one
            if build in _SAVED_VIEWS:
                # JSON keeps a time's offset, which MessagePack does not. It cannot hold half a character.
                with suppress(UnicodeEncodeError):
                    encoded.append((_SAVED_VIEWS[build][0], msgspec.json.encode(value, enc_hook=_leave_out)))
        return encoded


def _leave_out(value: object) -> None:
    """Encode the note inside a view as null."""
    if not isinstance(value, NoteInfo):
        raise NotImplementedError(type(value))


def _identity_of(note: NoteInfo) -> str:
    if note.id:
        return note.id
    if note.of:
        return f"{note.type} {note.of} {note.part}"
    if note.type in _ONE_TO_A_SCOPE:
        return f"{note.type} {note.scope} {note.text('block')}"
    mark = note.text("named")  # a conflict copy has another file name, but the same mark
    return f"{note.type} {note.scope} {mark}" if mark else ""


def name_key(path: str) -> str:
    return comparable(path.rpartition("/")[2]).removesuffix(".md")


def highest_numbers(notes: Iterable[NoteInfo]) -> dict[tuple[str, int], int]:
    """Give the highest number that the notes have in each series and block."""
    highest: dict[tuple[str, int], int] = {}
    for note in notes:
        if record_id := note.id or note.of:
            key = record_id[0], ids.block_of(note.id_number)
            highest[key] = max(highest.get(key, 0), note.id_number)
    return highest
