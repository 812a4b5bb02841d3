"""What each type of note declares: how it is forgotten, and how two versions of it are merged.

A type's module subclasses `NoteRules` and overrides what differs. `registry.py` lists the types.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vaultmem.notes import fields, versions
from vaultmem.notes.messages import Message
from vaultmem.notes.phrases import Phrases
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.notes.versions import Merged
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.parsing import Properties, Values


@dataclass(frozen=True, slots=True)
class Statement:
    """What forgetting removes whole: a note, or one block of a note that holds several."""

    note: NoteInfo
    id: str
    """Empty for a note that has none."""
    text: str
    wordings: Sequence[str] = ()
    """It goes if one of these holds the forgotten text."""
    sources: Sequence[str] = ()
    """Links to its evidence. It goes if all of that goes, and all that it follows."""
    follows: Sequence[str] = ()
    about: Sequence[str] = ()
    """Links to records that it cannot outlive."""
    supports: Sequence[str] = ()
    """Links to records for which its sources are evidence too."""
    quotes_ids: bool = False
    """Whether its text repeats the records whose ids it has."""
    copied_text: str = ""
    """What it has put in another note, to be taken out there when it goes."""

    @property
    def key(self) -> str:
        return self.id or self.note.path


class Text(NamedTuple):
    """One text in a note."""

    place: str
    """The id of its record, or else the note's path."""
    text: str
    key: str = ""
    """A message's key."""


class Contents(NamedTuple):
    """What goes when a session, a card or a batch is forgotten by its id."""

    notes: Sequence[NoteInfo] = ()
    messages: Sequence[Message] = ()
    keys: Sequence[str] = ()
    """Of further messages, wherever they are stored."""


class Loss(NamedTuple):
    """What one forgetting takes, for a type to judge its summaries by."""

    touched: set[str]
    """The ids of the records that go, and of those that lose some of a message."""
    phrases: Phrases
    title_phrases: Phrases
    """The phrases as a title would have them."""
    only_cuts: bool
    """Whether only credentials are cut out, which no summary says in other words."""


class NoteRules:
    """The rules of a plain note: it stays and loses the forgotten text, and its fuller version wins a merge."""

    holds_messages = False
    """Whether its body is a run of messages."""
    copies_messages = False
    """Whether those are copies of a transcript's, which go by their keys."""
    holds_blocks = False
    """Whether its statements are callouts in it, so that the note outlives them."""
    is_page = False
    """Whether it is made of views, for browsing."""
    body_is_summary = False
    is_named_after_its_text = False
    """Whether it must be renamed when it loses some text, since its name may retell that."""
    naming_properties: tuple[str, ...] = ()
    """Lists of names and links. An item goes if it holds the forgotten text, or links to a note that goes."""
    can_be_duplicated = False
    """Whether a copy that the person makes of it is a new record, to be given an id."""

    def __init__(self, name: str) -> None:
        self.name = name
        """The value of the `vaultmem` property."""

    # Forgetting

    def statements(self, note: NoteInfo) -> list[Statement]:
        """List what can be removed whole."""
        return []

    def contents(self, store: NoteStore, note: NoteInfo) -> Contents | None:
        """List what goes with the note's id, if it stands for other notes or for messages."""
        return None

    def texts(self, store: NoteStore, note: NoteInfo) -> list[Text]:
        """List every text of the body, to be searched for credentials and for words that would remain."""
        return [Text(note.id or note.path, text) for text in fields.read_fields(note.body).values()]

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        """List what someone wrote in the body, outside any callouts. Forgotten text is cut out of it."""
        return list(fields.read_fields(note.body).values())

    def stale_summaries(self, store: NoteStore, loss: Loss) -> list[NoteInfo]:
        """List the notes of this type whose summary may say what is lost, even in other words."""
        return []

    def without_summary(self) -> Values:
        """Give the changes of properties that take a stale summary out."""
        return {}

    def is_named_after_summary(self, note: NoteInfo, summarised: NoteInfo) -> bool:
        """Tell whether a note with a stale summary, or one of its parts, has its name from that summary."""
        return note.path == summarised.path

    def after_erasing(self, store: NoteStore, change: ChangeSet) -> None:
        """Bring up to date what the notes of this type repeat from others."""

    # Merging

    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged | None:
        """Make one note of two versions, which both have their bodies. Give None if that cannot be done."""
        scrubbed = versions.scrubbed_version(newer, older)
        return scrubbed or versions.merge_text(self.merge_properties(newer, older), newer, older)

    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        return versions.merge_properties(newer, older)

    def could_be_versions(self, store: NoteStore, one: NoteInfo, other: NoteInfo) -> bool:
        """Tell whether two notes with one id, made at one time, can be versions of one record."""
        one_text = fields.read_fields(one.body)[fields.LEAD]
        other_text = fields.read_fields(other.body)[fields.LEAD]
        was_scrubbed = store.words["forgotten"] in one_text + other_text
        return one_text in other_text or other_text in one_text or was_scrubbed

    def scope_of_wording(self, note: NoteInfo) -> str:
        """Give the scope of the note that keeps the wording which a merge set aside."""
        return note_scope(note)

    def after_merging(
        self, store: NoteStore, change: ChangeSet, merged: Merged, both: Sequence[NoteInfo]
    ) -> None:
        """Bring other notes into line with the result of merging `both`."""


class TemplateRules(NoteRules):
    """The rules of a note that opens with our own wording, and that is merged line by line."""

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        return fields.named_fields(note.body)

    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged | None:
        return Merged(self.merge_properties(newer, older), versions.merge_lines(newer.body, older.body))
