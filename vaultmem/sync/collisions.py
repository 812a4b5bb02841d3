"""Parting two records that were given one id: renumber one, mend the links that are certain, list the rest."""

import logging
import posixpath
import re

from vaultmem.notes import numbering
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK, Link, stem
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.relinking import is_linked_by_the_person, linked_from, move_notes
from vaultmem.sync.twins import Twins
from vaultmem.sync.twins import UnsureError as UnsureError
from vaultmem.translation import listed, tr

log = logging.getLogger("vaultmem")


def renumber(store: NoteStore, holder: NoteInfo, change: ChangeSet) -> None:
    """Give one holder of an id a new one, with all that is its.

    Raises `UnsureError`, with nothing written, if a part or a card could be either record's.
    """
    twins = Twins(store, holder.id)
    family = twins.family_of(holder)
    members = twins.members_of(holder)
    unsure = _mend_links(store, change, twins, holder.id)

    new_id = numbering.issue(store, change, holder.id[0])
    aliases = [new_id if alias == holder.id else alias for alias in holder.items("aliases")]
    change.edit(holder.path, {"id": new_id, "aliases": aliases})
    for part in family[1:]:
        change.edit(part.path, {"of": new_id})
    for member, key in members:
        change.edit(member.path, {key: new_id})
        if key == "batch":
            for original in store.catalog.belonging_to(member.id):
                change.edit(original.path, {key: new_id})
    for note in family:
        _rename(store, change, note, holder.id, new_id)
    if unsure:
        notice = tr(
            "Links in {paths} could mean {id} or {new_id}. Check them in Obsidian.",
            paths=listed(unsure),
            id=holder.id,
            new_id=new_id,
        )
        log.warning("%s", notice)


def _rename(store: NoteStore, change: ChangeSet, note: NoteInfo, old_id: str, new_id: str) -> None:
    name = stem(note.path)
    if old_id in name and not is_linked_by_the_person(store.catalog, store.writer.peek, note.path):
        path = change.free_path(posixpath.dirname(note.path), name.replace(old_id, new_id, 1))
        move_notes(store.catalog, change, {note.path: path})


def _mend_links(store: NoteStore, change: ChangeSet, twins: Twins, record_id: str) -> list[str]:
    """Point each ambiguous link at the note that it means. Return the paths of the notes where that is unsure."""
    unsure = set()

    def mended_text(note: NoteInfo) -> str:
        def mended_link(found: re.Match[str]) -> str:
            link = Link.parse(found[0])
            if record_id not in link.target or not twins.is_ambiguous(link):
                return found[0]
            meant = twins.meant_by(note, link)
            if meant is None:
                unsure.add(note.path)
                return found[0]
            return found[0].replace(found["target"], meant.path.removesuffix(".md"), 1)

        lines = lines_outside_fences(store.writer.read(note.path))
        return "\n".join(WIKILINK.sub(mended_link, line) if is_live else line for line, is_live in lines)

    linking = [note for note in store.catalog.entries() if _may_link(note, record_id)]
    texts = {note.path: mended_text(note) for note in linking}  # all are judged before any is written
    for path, text in texts.items():
        change.write(path, text)
    return sorted(unsure)


def _may_link(note: NoteInfo, record_id: str) -> bool:
    if note.problem:
        return False
    return record_id in (note.id, note.of) or any(record_id in target for target in linked_from(note))
