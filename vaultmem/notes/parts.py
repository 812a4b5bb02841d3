"""A run of messages kept as one note or several: a session's transcript, or a card's original.

Parts are small, so that Obsidian opens them at once and an append costs the same however long the run is.
"""

import itertools
import math
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from vaultmem.notes import fields, speakers, times, versions
from vaultmem.notes.callouts import Callout, find_callouts, followed_by
from vaultmem.notes.messages import (
    FORGOTTEN,
    Message,
    cut_into_pieces,
    find_blocks,
    join_pieces,
    render_block,
)
from vaultmem.notes.rules import NoteRules, Text
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.notes.versions import Merged
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import stem, wikilink
from vaultmem.storage.parsing import Values, parse_note

PART_MESSAGES = 100
PART_BYTES = 100_000


@lru_cache(maxsize=64)
def fragments_in(store: NoteStore, part: NoteInfo) -> list[Message]:
    """List the pieces of messages in one part."""
    body = parse_note(store.writer.read(part.path)).body
    owner = part.id or part.of
    scope = note_scope(part)
    blocks = find_blocks(body, times.created(part))
    return [replace(piece, owner=owner, path=part.path, scope=scope) for piece, _ in blocks]


def messages_in(
    store: NoteStore, parts: Iterable[NoteInfo], first: int = 1, last: int | None = None
) -> list[Message]:
    """List the whole messages numbered `first` to `last`. Only the parts that can hold them are read."""
    end = math.inf if last is None else last
    unique: dict[tuple[int, int], Message] = {}  # a conflict copy repeats the pieces
    for part in parts:
        if part.number("last", first) < first or part.number("first") > end:
            continue
        for piece in fragments_in(store, part):
            if first <= piece.number <= end:
                unique.setdefault((piece.number, piece.piece), piece)
    ordered = (unique[place] for place in sorted(unique))
    return [join_pieces(list(group)) for _, group in itertools.groupby(ordered, lambda piece: piece.number)]


def cleaned(store: NoteStore, message: Message) -> Message:
    """Give a message with its credentials hidden.

    That is slow for a long paste, and an open change set holds up every turn, so a caller may do it beforehand.
    """
    if message.is_clean:
        return message
    return replace(message, text=store.clean(message.text), name=store.clean(message.name), is_clean=True)


class PartWriter:
    """Appends numbered messages to `current`, and opens a new part whenever that one is full."""

    def __init__(
        self,
        store: NoteStore,
        change: ChangeSet,
        current: NoteInfo | None,
        describe: Callable[[Message], tuple[str, Values]],
    ) -> None:
        """Start after `current`.

        `describe` gives the path (without `.md`) and properties of a new part that starts with a message.
        """
        self._store = store
        self._change = change
        self._describe = describe
        self._current = current
        self._size = len(change.content(current.path) or b"") if current else 0
        self._waiting: list[tuple[Message, str]] = []

    def write(self, messages: Iterable[Message], scope: str) -> None:
        labels = speakers.labels_in(self._store, scope)
        for piece in itertools.chain.from_iterable(map(cut_into_pieces, messages)):
            block = render_block(piece, labels)
            size = len(block.encode()) + 1
            if self._needs_new_part(piece, size, scope):
                self._flush()
                self._open(piece, scope)
            self._waiting.append((piece, block))
            self._size += size
        self._flush()

    def _needs_new_part(self, piece: Message, size: int, scope: str) -> bool:
        part = self._current
        if part is None or part.problem or note_scope(part) != scope:
            return True
        is_empty = not self._waiting and not part.number("last")
        is_full = piece.number - part.number("first") >= PART_MESSAGES or self._size + size > PART_BYTES
        return is_full and not is_empty

    def _open(self, first: Message, scope: str) -> None:
        previous = self._current
        path, described = self._describe(first)
        properties = {**described, "scope": scope, **times.creation(first.time), "first": first.number}
        back = wikilink(previous.path, label=stem(previous.path)) if previous else ""
        body = self._store.render("notes/part.md", previous=back).lstrip("\n")
        created = self._store.create(self._change, *posixpath.split(path), properties, body)
        if previous and not previous.problem:
            onward = f"\n→ {wikilink(created, label=stem(created))}\n"
            self._change.edit(previous.path, {}, lambda text: text + onward)
        self._current = self._store.catalog.at(created)
        self._size = 0

    def _flush(self) -> None:
        if self._current and self._waiting:
            last, _ = self._waiting[-1]
            blocks = "\n".join(block for _, block in self._waiting)
            updated = times.in_zone_of(self._current, last.time)
            progress: Values = {"last": last.number, "last_key": last.key, "updated": updated}
            self._change.edit(self._current.path, progress, lambda body: followed_by(body, blocks))
            self._current = self._store.catalog.at(self._current.path)
            self._waiting = []


class PartRules(NoteRules):
    """A message loses the forgotten text, or becomes a marker. A merge keeps the messages of both versions."""

    holds_messages = True

    def texts(self, store: NoteStore, note: NoteInfo) -> list[Text]:
        return [Text(message.id, message.text, message.key) for message in messages_in(store, [note])]

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        """List what the person has written between the messages, and the names that label them."""
        body = parse_note(store.writer.read(note.path)).body
        between = ""
        position = 0
        names = set()
        for _, place in find_blocks(body, times.UNKNOWN):
            names.add(speakers.name_on(body[place]))
            between += body[position : place.start]
            position = place.stop
        return [fields.without_links(between + body[position:]), *sorted(names - {""})]

    def merge(self, store: NoteStore, newer: NoteInfo, older: NoteInfo) -> Merged | None:
        """Keep every message. Two versions that have different messages under one number are not merged."""
        newer_keys = _keys_by_block(newer)
        for block, key in _keys_by_block(older).items():
            if newer_keys.get(block, key) != key:
                return None
        body = versions.merge_callouts(store, newer, older, _rank_in_a_merge)
        return Merged(self.merge_properties(newer, older), body)


def _keys_by_block(part: NoteInfo) -> dict[str, list[str]]:
    return {callout.block: callout.facts[3:4] for callout, _ in find_callouts(part.body)}


def _rank_in_a_merge(callout: Callout) -> tuple[bool, int]:
    """Rank the form of a message first of which more is forgotten."""
    return FORGOTTEN in callout.facts, versions.count_markers(callout.markdown)
