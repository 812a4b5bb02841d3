"""Telling which of two records with one id a part, a card or a link belongs to.

Both may have had one file name too, so that a link cannot say which it means. Only exact facts decide:
a name that one alone has, a message's key, a time that is copied, or the ruling out of the other.
"""

from collections.abc import Sequence

from vaultmem.errors import VaultmemError
from vaultmem.notes import archive, times, transcripts
from vaultmem.notes.messages import Message, number_in
from vaultmem.notes.parts import fragments_in
from vaultmem.notes.registry import rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.links import WIKILINK, Link, stem
from vaultmem.storage.names import comparable

Family = list[NoteInfo]
"""A note that holds the id, and then its parts."""


class UnsureError(VaultmemError):
    """Nothing shows which of the records a note belongs to."""


class Twins:
    def __init__(self, store: NoteStore, record_id: str) -> None:
        self._store = store
        self._id = record_id
        self._families = [[note] for note in store.catalog.holding(record_id) if not note.problem]
        waiting = store.catalog.belonging_to(record_id)
        while waiting:  # placing one part may rule a family out for another
            unplaced = [part for part in waiting if not self._place(part)]
            if len(unplaced) == len(waiting):
                raise self._unsure(waiting[0])
            waiting = unplaced

    def family_of(self, holder: NoteInfo) -> Family:
        return next(family for family in self._families if family[0].path == holder.path)

    def members_of(self, holder: NoteInfo) -> list[tuple[NoteInfo, str]]:
        """List the cards and batches that are the holder's, each with the property that says so."""
        members = []
        for note in self._store.catalog.of_type("card", "batch"):
            for key in ("batch", "session"):
                if note.text(key) != self._id:
                    continue
                owners = [family for family in self._families if self._was_archived_with(note, family)]
                if len(owners) != 1:
                    raise self._unsure(note)
                if owners[0][0].path == holder.path:
                    members.append((note, key))
        return members

    def is_ambiguous(self, link: Link) -> bool:
        """Tell whether a link has a name that more than one family has had."""
        return len(self._named_by(link)) > 1

    def meant_by(self, note: NoteInfo, link: Link) -> NoteInfo | None:
        """Give the note that an ambiguous link in `note` means, if that is certain."""
        named = self._named_by(link)
        number = number_in(link.block)
        if any(note in family for family in self._families):
            meant = [twin for twin, family in named if note in family]
        elif note.type in ("card", "batch"):
            meant = [twin for twin, family in named if self._was_archived_with(note, family)]
        elif number is not None:
            meant = self._quoted_by(note, number, [twin for twin, _ in named])
        else:
            meant = [twin for twin, _ in named if times.created(twin) == times.created(note)]
        return meant[0] if len(meant) == 1 else None

    def _unsure(self, note: NoteInfo) -> UnsureError:
        return UnsureError(f"nothing shows which {self._id} {note.path} belongs to")

    def _named_by(self, link: Link) -> list[tuple[NoteInfo, Family]]:
        """List each family's note of the link's name, to which a sync tool may have added an ending."""
        name = comparable(stem(link.target))
        named = []
        for family in self._families:
            alike = [note for note in family if name and comparable(stem(note.path)).startswith(name)]
            if alike:
                named.append((min(alike, key=lambda note: len(note.path)), family))
        return named

    def _place(self, part: NoteInfo) -> bool:
        """Add a part to its family, if that is certain. Return whether it was."""
        possible = self._linked_back_to(part)
        if len(possible) != 1:
            possible = [family for family in self._families if self._could_continue(family, part)]
        if len(possible) == 1:
            possible[0].append(part)
        return len(possible) == 1

    def _linked_back_to(self, part: NoteInfo) -> list[Family]:
        """List the families whose first note has the name by which a part links back."""
        lines = self._store.writer.read(part.path).split("\n")
        back = WIKILINK.search(next((line for line in lines if line.startswith("←")), ""))
        if not back:
            return []
        return [family for twin, family in self._named_by(Link.parse(back[0])) if twin is family[0]]

    def _could_continue(self, family: Family, part: NoteInfo) -> bool:
        head = family[0]
        began = times.created(part)
        if any(note.identity == part.identity for note in family):
            return False
        if part.type == "observations":  # they have the time of the message that they quote
            return any(_has_time_of(part, message) for message in self._messages(family))
        if part.type == "original":  # a card is made after all that it stands for
            made = times.created(head)
            return all(piece.time.replace(microsecond=0) <= made for piece in self._messages([part]))
        has_such_a_part = head.number("parts") >= part.number("part")
        return has_such_a_part and began >= transcripts.last_written(head)

    def _was_archived_with(self, note: NoteInfo, family: Family) -> bool:
        """Tell whether a card or a batch is of a session's messages, or of the same compaction as another."""
        if family[0].type != "session":
            return times.created(note) == times.created(family[0])
        keys = {piece.key for piece in self._messages(archive.notes_of(self._store, note))}
        return any(piece.key in keys for piece in self._messages(family))

    def _quoted_by(self, note: NoteInfo, number: int, twins: Sequence[NoteInfo]) -> list[NoteInfo]:
        """List the twins that have a message of this number, or of those, the ones with the note's time."""
        cited = {}
        for twin in twins:
            for piece in self._messages([twin]):
                if piece.number == number:
                    cited[twin] = piece
        if len(cited) == 1:
            return list(cited)
        return [twin for twin, piece in cited.items() if _has_time_of(note, piece)]

    def _messages(self, notes: Sequence[NoteInfo]) -> list[Message]:
        parts = [note for note in notes if rules_for(note).holds_messages]
        return [piece for part in parts for piece in fragments_in(self._store, part)]


def _has_time_of(note: NoteInfo, message: Message) -> bool:
    return times.created(note) == message.time.replace(microsecond=0)
