"""Parting two records that machines of the first release gave one id.

Both may have had one file name too, so that a link cannot say which it means. What a note holds can.
"""

import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from vaultmem.errors import VaultmemError
from vaultmem.memory import relevance
from vaultmem.notes import fields, numbering, observations, times, transcripts
from vaultmem.notes.messages import Message, number_in
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import BULKY_TYPES, NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK, Link, stem
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.names import comparable
from vaultmem.storage.relinking import is_linked_by_the_person, linked_from, move_notes

Affinity = tuple[float, ...]
_CLOSE_SECONDS = 2


def _terms(text: str) -> set[str]:
    return set(relevance.topic_terms(text[:5000]))


def _to_messages(text: str, time: datetime, messages: Sequence[Message]) -> Affinity:
    """A memory or an observation has the time of the message that it quotes, and some of its words."""
    if not messages:
        return (-1,)
    gap = min(abs((time - message.time).total_seconds()) for message in messages)
    return gap < _CLOSE_SECONDS, len(_terms(text) & _terms(" ".join(m.text[:1000] for m in messages))), -gap


class _Collision:
    def __init__(self, store: NoteStore, holders: Sequence[NoteInfo]) -> None:
        self._store, self._id = store, holders[0].id
        self.families = {holder.path: [holder] for holder in holders}
        """Each holder with its parts."""
        for part in store.catalog.belonging_to(self._id):
            self._require(part, self._best(part)).append(part)

    def _require(self, note: NoteInfo, family: list[NoteInfo] | None) -> list[NoteInfo]:
        if family is None:
            raise UnsureError(f"nothing shows which {self._id} {note.path} belongs to")
        return family

    def _messages(self, family: Sequence[NoteInfo]) -> list[Message]:
        """A card's are in its original, and a batch's in those of its cards."""
        head = family[0]
        cards = [
            c for c in self._store.readable("card") if c.text("batch") == head.id and head.type == "batch"
        ]
        parts = [*family, *(part for card in cards for part in self._store.catalog.belonging_to(card.id))]
        return [
            piece for part in parts if part.type in BULKY_TYPES for piece in fragments_in(self._store, part)
        ]

    def _affinity(self, note: NoteInfo, family: list[NoteInfo]) -> Affinity:
        head, time, store = family[0], times.created(note), self._store
        is_same_scope = note_scope(note) in map(note_scope, family)
        if note.type == "original":
            is_free = all(part.number("part") != note.number("part") for part in family[1:])
            text, own = (
                f"{head.text('title')} {' '.join(head.items('keywords'))} {head.body}",
                fragments_in(store, note),
            )
            is_before = all(message.time <= times.created(head) for message in own)
            return is_free, is_same_scope, is_before, *_to_messages(text, times.created(head), own)[1:]
        if note.type == "session":
            last = [part for part in family if part.type == "session"][-1]
            gap = (time - transcripts.last_written(last)).total_seconds()
            follows = last.number("last") + 1 == note.number("first") and head.number("parts") >= note.number(
                "part"
            )
            return follows, is_same_scope, gap >= 0, -abs(gap)
        if note.type == "observations":
            noted = note.view(observations.observations_in)
            return is_same_scope, *_to_messages(" ".join(o.text for o in noted), time, self._messages(family))
        if head.type == "batch":
            return (
                is_same_scope,
                time == times.created(head),
                len(_terms(note.text("title")) & _terms(stem(head.path))),
            )
        below = [note, *store.catalog.belonging_to(note.id)]
        keys = {message.key for message in self._messages(below)}
        return len(keys & {message.key for message in self._messages(family)}), is_same_scope

    def _pick(self, scores: dict[str, Affinity]) -> list[NoteInfo] | None:
        first, second = sorted(scores, key=lambda path: scores[path], reverse=True)[:2]
        return None if scores[first] == scores[second] else self.families[first]

    def _best(self, note: NoteInfo) -> list[NoteInfo] | None:
        return self._pick({path: self._affinity(note, family) for path, family in self.families.items()})

    def members(self, holder: NoteInfo) -> list[tuple[NoteInfo, str]]:
        """The cards and batches that are the holder's, with the property that says so."""
        naming = [
            (n, key)
            for n in self._store.catalog.of_type("card", "batch")
            for key in ("batch", "session")
            if n.text(key) == self._id
        ]
        return [(note, key) for note, key in naming if self._require(note, self._best(note))[0] is holder]

    def meant(self, note: NoteInfo, link: Link) -> NoteInfo | None:
        """The note that a link means, if its name is one that both families have had."""
        name, twins = comparable(stem(link.target)), {}
        for path, family in self.families.items():
            if alike := [each for each in family if comparable(stem(each.path)).startswith(name) and name]:
                twins[path] = min(alike, key=lambda each: len(each.path))
        if len(twins) < 2:
            return None
        if own := next((path for path, family in self.families.items() if note in family), None):
            return twins.get(own)
        number = number_in(link.block)
        if note.type in ("card", "batch") and note.id:
            scores = {path: self._affinity(note, self.families[path]) for path in twins}
        elif number is not None:
            cited = {
                path: [m for m in fragments_in(self._store, twin) if m.number == number]
                for path, twin in twins.items()
            }
            text = fields.read_text(note.body)
            scores = {path: _to_messages(text, times.created(note), found) for path, found in cited.items()}
        else:
            scores = {
                path: (-abs((times.created(note) - times.created(twin)).total_seconds()),)
                for path, twin in twins.items()
            }
        return twins[self._require(note, self._pick(scores))[0].path]


class UnsureError(VaultmemError):
    pass


def renumber(store: NoteStore, holder: NoteInfo, change: ChangeSet) -> None:
    """Give one holder a new id, with all that is its. If anything cannot be told apart, nothing is written."""
    collision = _Collision(store, [note for note in store.catalog.holding(holder.id) if not note.problem])
    family, members, relinked = (
        collision.families[holder.path],
        collision.members(holder),
        _relinked(store, collision, holder.id),
    )
    for path, text in relinked.items():
        change.write(path, text)
    new_id = numbering.issue(store, change, holder.id[0])
    aliases = [new_id if alias == holder.id else alias for alias in holder.items("aliases")]
    change.edit(holder.path, {"id": new_id, "aliases": aliases})
    for note, key in [*((part, "of") for part in family[1:]), *members]:
        change.edit(note.path, {key: new_id})
        for original in store.catalog.belonging_to(note.id) if key == "batch" else ():
            change.edit(original.path, {key: new_id})
    for note in family:
        if holder.id in (name := stem(note.path)) and not is_linked_by_the_person(
            store.catalog, store.writer.peek, note.path
        ):
            renamed = change.free_path(posixpath.dirname(note.path), name.replace(holder.id, new_id, 1))
            move_notes(store.catalog, change, {note.path: renamed})


def _relinked(store: NoteStore, collision: _Collision, record_id: str) -> dict[str, str]:
    """New texts by path."""

    def mend(note: NoteInfo, link: re.Match[str]) -> str:
        meant = collision.meant(note, Link.parse(link[0])) if record_id in link["target"] else None
        return link[0].replace(link["target"], meant.path.removesuffix(".md"), 1) if meant else link[0]

    texts = {}
    for note in store.catalog.entries():
        may_link = record_id in (note.id, note.of) or any(record_id in target for target in linked_from(note))
        if may_link and not note.problem:
            lines = lines_outside_fences(store.writer.read(note.path))
            mended = (WIKILINK.sub(partial(mend, note), line) if is_live else line for line, is_live in lines)
            texts[note.path] = "\n".join(mended)
    return texts
