"""All that one forgetting will do, as a value."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmem.notes.messages import Message
from vaultmem.notes.phrases import Phrases, Span
from vaultmem.storage.catalog import NoteInfo


@dataclass(frozen=True, slots=True)
class Keeping:
    """Which memories stay although all the messages that they came from go."""

    ids: Sequence[str] = ()
    all_others: bool = False
    except_for: Sequence[str] = ()

    def covers(self, memory_id: str) -> bool:
        return memory_id in self.ids or (self.all_others and memory_id not in self.except_for)


KEEPING_NONE = Keeping()


@dataclass
class Plan:
    phrases: Phrases = field(default_factory=Phrases)
    """The texts that are replaced by a marker wherever they stand."""
    only_cuts: bool = False
    """Whether a memory or an observation that holds a phrase stays, without it."""
    named_texts: list[str] = field(default_factory=list)
    """The text of the record that was named, and those of its other versions."""
    deleted_before: str = ""
    """The id asked for, if its note was deleted already. The journal and the index may still have it."""

    gone: set[str] = field(default_factory=set)
    """The ids of all that goes whole. A note without an id is here by its path."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each record goes that was not named, by id."""
    versions: list[str] = field(default_factory=list)
    """The ids of the memories that go as other versions of the one that was named."""
    whole: list[str] = field(default_factory=list)
    """The ids of the memories of which no version is left."""
    others: dict[str, str] = field(default_factory=dict)
    """The texts of the memories that the person may keep, by id, whether or not they do."""
    spared: set[str] = field(default_factory=set)
    """The ids of the memories that are kept without their evidence."""
    notes: dict[str, NoteInfo] = field(default_factory=dict)
    """The notes that are deleted, by path."""
    blocks: dict[str, str] = field(default_factory=dict)
    """The texts of the observations and other blocks that are removed, by id."""
    losing_sources: dict[str, NoteInfo] = field(default_factory=dict)
    """The notes whose records have other evidence, and lose only a source."""
    citing: list[str] = field(default_factory=list)
    """The ids of the records that cite a changed message without holding the text."""

    keys: set[str] = field(default_factory=set)
    """The keys of the messages that go whole, from transcripts and originals alike."""
    messages: list[Message] = field(default_factory=list)
    """Every stored message that loses all or part of its text."""
    cuts: dict[tuple[str, str], list[Span]] = field(default_factory=dict)
    """What goes from each piece of a message, by its note's path and its block."""

    summaries: dict[str, NoteInfo] = field(default_factory=dict)
    """The notes that lose their summary, by path."""
    scrubbed: dict[str, NoteInfo] = field(default_factory=dict)
    """The notes that hold a phrase in their free text or properties, by path."""
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """The aliases that were learned only from what goes, by the path of their subject's page."""
    renamed: dict[str, NoteInfo] = field(default_factory=dict)
    """The notes whose names would give something away, by path."""

    @property
    def ids(self) -> list[str]:
        """The ids that are to be listed as forgotten."""
        names = [self.deleted_before, *(note.id for note in self.notes.values()), *self.blocks]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def is_empty(self) -> bool:
        removes = self.notes or self.blocks or self.messages or self.summaries
        return not (removes or self.renamed or self.scrubbed or self.losing_sources)

    def removes_whole(self, message: Message) -> bool:
        return (message.key or message.id) in self.keys
