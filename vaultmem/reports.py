"""The values that the Python API returns besides hits and records. Apart from those, since a search needs none."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from vaultmem.values import Record


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a record is as it is: its strength, the reason for that, and what happened to it."""

    record: Record
    strength: float | None
    """None for anything but a memory."""
    because: str
    history: tuple[tuple[datetime, str], ...]


@dataclass(frozen=True, slots=True)
class SubjectSummary:
    """A person or a continuing topic that memories are about."""

    id: str
    """What to give to `read`: its name, in double brackets if that would be taken for an id."""
    name: str
    aliases: tuple[str, ...]
    memories: int
    time: datetime
    """When it last came up."""
    path: str
    """Of its page. This and `uri` are empty if it has none."""
    uri: str


@dataclass(frozen=True, slots=True)
class LooseEnd:
    """A ledger entry that still lacks the field that closes it."""

    id: str
    kind: str
    text: str
    missing: str


@dataclass(frozen=True, slots=True)
class Batch:
    """The cards that were archived together."""

    id: str
    time: datetime
    session: str
    cards: tuple[str, ...]
    rolled_back: bool


@dataclass(frozen=True, slots=True)
class Card:
    id: str
    title: str
    keywords: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ChatImport:
    """What an import of chats added and left out."""

    sessions: int
    added: int
    already_there: int
    left_out: int = 0
    """Lines of a chat log that are not conversation: system and tool lines, and those with no text."""
    skipped: int = 0
    """Conversations and files of an export that could not be read."""
    reasons: tuple[str, ...] = ()
    """For each of the first 1,000 of those, a sentence that names it."""
    private: int = 0
    """Sessions that are private until learning has judged them."""
    moved: int = 0
    """Sessions from an earlier import that were given the chosen scope."""


@dataclass(frozen=True, slots=True)
class WhalePalImport:
    """What an import from WhalePal added, renumbered and left out."""

    imported: Mapping[str, int]
    already_there: int
    renumbered: Mapping[str, str]
    """New ids by old, where they differ."""
    left_out: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TeamChange:
    """A difference between a project's memory and a team file, and what was done about it."""

    outcome: str
    """`added`, `changed` or `removed`; any other says why both were left as they are."""
    id: str
    """Of the memory, if there is one."""
    text: str
    other: str = ""
    """The wording that was replaced, or the person's own that stands."""

    @property
    def is_made(self) -> bool:
        return self.outcome in ("added", "changed", "removed")


@dataclass(frozen=True, slots=True)
class TeamImport:
    """What the import of a team file did to a project."""

    scope: str
    changes: tuple[TeamChange, ...]
    already_there: int
    left_out: tuple[str, ...]

    @property
    def changes_memories(self) -> bool:
        return any(change.is_made for change in self.changes)


@dataclass(frozen=True, slots=True)
class TeamExport:
    """The whole text of a team file, and what an export changed in it."""

    scope: str
    text: str
    changes: tuple[TeamChange, ...]
    left_out: tuple[str, ...]

    @property
    def changes_the_file(self) -> bool:
        return any(change.is_made for change in self.changes)


@dataclass(frozen=True, slots=True)
class Change:
    """One change set in the journal."""

    number: int
    time: datetime
    cause: str
    notes: tuple[str, ...]
    """The id of each, or its path if it has none."""


@dataclass(frozen=True, slots=True)
class Forgetting:
    """What went, or would go. Notes are named by path, and the rest by id and an excerpt."""

    found: bool
    deleted: tuple[str, ...]
    observations: tuple[tuple[str, str], ...]
    messages_removed: tuple[tuple[str, str], ...]
    messages_cut: tuple[tuple[str, str], ...]
    summaries: tuple[str, ...]
    scrubbed: tuple[str, ...]
    renamed: tuple[str, ...]
    kept: tuple[str, ...]
    """Records that cite those messages, and may say it in other words."""
    remaining: tuple[str, ...]
    """Notes that still hold the text: the person's own, and ours where it is part of the structure."""
    besides: tuple[tuple[str, str, str], ...] = ()
    """The id, text and reason of each record that goes without having been named."""
    thinned: tuple[str, ...] = ()
    """Records that have other evidence, and lose only a source."""
    leftovers: tuple["Leftover", ...] = ()
    held: tuple[str, ...] = ()
    """Files outside the vault that may still hold the text, because another program is using them."""
    versions: tuple[str, ...] = ()
    """The earlier and later versions of the memory that was named, which go with it."""
    others: tuple[tuple[str, str], ...] = ()
    """The id and text of each other memory that came only from those messages. It goes unless it is kept."""
    spared: tuple[str, ...] = ()
    """The memories that are kept, without a source."""
    texts: tuple[tuple[str, str], ...] = ()
    """The words of the memories, ledger entries and spoken messages above by id, and pages' names by path."""


@dataclass(frozen=True, slots=True)
class Leftover:
    """A distinctive word of what was forgotten, where it still stands."""

    word: str
    place: str
    """An id, or else a path."""
    excerpt: str


@dataclass(frozen=True, slots=True)
class HistoryProgress:
    """How far the latest pass over old chats has come."""

    state: str
    """`running`, `capped` (until tomorrow), `stopped` or `finished`."""
    again: bool
    sessions_done: int
    sessions: int
    memories: int
    pieces_skipped: int
    sessions_set_aside: tuple[str, ...] = ()
    """Left unread, since their model is gone."""
    is_for_endpoint: bool = False


@dataclass(frozen=True, slots=True)
class Status:
    """What the vault holds, and how learning is going."""

    version: str
    vault: str
    counts: Mapping[str, int]
    learning: str
    last_success: datetime | None
    recent_calls: int
    recent_successes: int
    commonest_failure: str
    last_failure: str
    backlog_messages: int
    pieces_set_aside: int
    items_dropped: int
    """How many the caller's list of dropped items has."""
    tokens_today: int
    daily_tokens: int
    tokens_ever: int
    caps: Mapping[str, Mapping[str, tuple[int, int]]]
    """By scope and cap: how many there are, and how many there may be."""
    dormancies: tuple[str, ...]
    proposed_anchors: tuple[str, ...]
    loose_ends: tuple[str, ...]
    troubled_notes: int
    """Damaged, or sharing an id."""
    git_error: str
    prompt: str
    refused: tuple[str, ...]
    """Memories and messages that the provider will not take."""
    waiting_for: str
    """What is wrong with the provider, if learning waits for it."""
    without_keywords: int
    last_dropped: tuple["Dropped", ...]
    is_failing: bool = False
    """The latest background call failed."""
    history: HistoryProgress | None = None
    sessions_waiting: int = 0
    """Imported or backfilled, and not yet learned from."""
    core_tokens: int = 0
    """What the core memories need, in the scope where they need most."""
    prompt_tokens: int = 0
    """The room that there is. Core memories past it are left out of the section."""
    has_endpoint: bool = False
    last_call_was_to_endpoint: bool = False
    agent_sessions_waiting: int = 0
    """Sessions of Claude Code and Codex that are not yet learned from."""
    agents_provider: str = ""
    """The provider of DSH that may read those."""
    dsh_provider: str = ""
    """The provider of the latest session in DSH."""
    bad_settings: tuple[str, ...] = ()
    """What is wrong with each value or name in the settings note that was passed over."""


@dataclass(frozen=True, slots=True)
class Context:
    """What a new session would be given with its first message, and why."""

    section: tuple[str, ...]
    """The ids in the system prompt."""
    tail: tuple[str, ...]
    """The ids that the message brought up."""
    text: str
    reasons: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Dropped:
    """Something that the model reported and that was not kept, or a message that it read only in part."""

    time: datetime
    session: str
    scope: str
    text: str
    reason: str
