"""Rewriting the notes as a plan for forgetting says."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from vaultmem.forgetting.free_text import free_properties, names_to_drop
from vaultmem.forgetting.plan import Plan
from vaultmem.notes import fields, messages, records, speakers, times
from vaultmem.notes.callouts import find_callouts
from vaultmem.notes.messages import Message
from vaultmem.notes.phrases import replaced
from vaultmem.notes.registry import NOTE_TYPES, rules_for
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK
from vaultmem.storage.parsing import Values
from vaultmem.storage.relinking import move_notes, unlink_notes

_STRUCTURE = re.compile(r"^## .*|^> \[!.*%%$|^\^[a-z0-9-]+$|\[\[[^\[\]\n]*/[^\[\]\n]*\]\]", re.MULTILINE)
"""Headings, the facts and ids of callouts, and links, which are mended by renaming their targets."""
_LINK = re.compile(rf"(?:\n*!| )?{WIKILINK.pattern}")


class Eraser:
    def __init__(self, store: NoteStore, change: ChangeSet, plan: Plan, marker: str) -> None:
        self._store = store
        self._change = change
        self._plan = plan
        self._marker = marker
        self._losing_messages = {message.owner for message in plan.messages}

    def run(self) -> None:
        """Stage all that the plan says, as a change of which the journal keeps nothing."""
        plan = self._plan
        change = self._change
        change.is_private = True
        for note in self._store.catalog.entries():
            if note.path in plan.notes:
                continue
            if not note.problem:
                self._rewrite(note)
            elif note.path in plan.scrubbed:
                change.write(note.path, self._without_phrases(change.read(note.path)))
        for path in plan.notes:  # only now, since links to them were followed above
            change.put(path, None)
        for rules in NOTE_TYPES.values():
            rules.after_erasing(self._store, change)
        # The text of a link is its target's title, so it gives way to the id.
        names = {path: note.id or note.of or self._marker for path, note in plan.notes.items()}
        unlink_notes(self._store.catalog, change, names)
        self._rename()

    def _rename(self) -> None:
        moves = {}
        for path, note in self._plan.renamed.items():
            name = note.id or f"{note.of} {note.type} {note.number('part')}"
            moves[path] = self._change.free_path(posixpath.dirname(path), name)
        move_notes(self._store.catalog, self._change, moves)

    def _rewrite(self, note: NoteInfo) -> None:
        plan = self._plan
        rules = rules_for(note)
        is_scrubbed = note.path in plan.scrubbed
        if rules.holds_messages and (is_scrubbed or (note.id or note.of) in self._losing_messages):
            self._rewrite_messages(note)
        elif rules.holds_blocks and self._loses_blocks_or_sources(note):
            self._change.edit(note.path, self._properties(note), lambda body: self._blocks(note, body))
        elif rules.body_is_summary and note.path in plan.summaries:
            self._change.edit(note.path, self._properties(note), self._only_links)
        elif is_scrubbed:
            self._change.edit(note.path, self._properties(note), self._scrubbed)
        if note.path in plan.summaries:
            self._change.edit(note.path, rules.without_summary())
        if note.path in plan.losing_sources and not rules.holds_blocks:
            kept = [link for link in note.items("sources") if not self._is_dead(note, link)]
            self._change.edit(note.path, {"sources": kept}, lambda body: self._without_dead_links(note, body))

    def _loses_blocks_or_sources(self, note: NoteInfo) -> bool:
        return note.path in self._plan.losing_sources or any(name in note.body for name in self._plan.blocks)

    def _is_dead(self, note: NoteInfo, link: str) -> bool:
        return records.cited_id(self._store, link, note.path) in self._plan.gone

    def _without_dead_links(self, note: NoteInfo, markdown: str) -> str:
        def unless_dead(link: re.Match[str]) -> str:
            return "" if self._is_dead(note, link[0].strip("! \n")) else link[0]

        return _LINK.sub(unless_dead, markdown)

    def _without_phrases(self, text: str) -> str:
        return self._plan.phrases.replaced_in(text, self._marker)

    def _only_links(self, body: str) -> str:
        return f"{self._marker}\n\n{fields.only_links(body)}"

    def _properties(self, note: NoteInfo) -> Values:
        """Give the changes that take the phrases out of a note's properties."""
        changes: dict[str, str | list[str] | None] = {}
        for key in free_properties(note):
            items = note.items(key)
            scrubbed = [item if item == note.id else self._without_phrases(item) for item in items]
            if scrubbed != items:
                changes[key] = scrubbed if isinstance(note.properties[key], list) else scrubbed[0]
        dropped = names_to_drop(self._store, self._plan, note)
        for key in rules_for(note).naming_properties:
            if dropped.intersection(note.items(key)):
                changes[key] = [item for item in note.items(key) if item not in dropped] or None
        return changes

    def _scrubbed(self, markdown: str) -> str:
        """Take the phrases out of all but the structure."""
        structure = [(found[0], slice(*found.span())) for found in _STRUCTURE.finditer(markdown)]
        return _spliced(markdown, structure, self._without_phrases)

    def _rewrite_messages(self, note: NoteInfo) -> None:
        properties = dict(self._properties(note))
        if note.id in self._losing_messages:
            properties["has_forgotten"] = True
        self._change.edit(note.path, properties, lambda body: self._messages(note, body))

    def _messages(self, note: NoteInfo, body: str) -> str:
        blocks = []
        for piece, place in messages.find_blocks(body, times.created(note)):
            erased = self._erased(note, piece)
            name = speakers.name_on(body[place])
            keeps_name = self._without_phrases(name) == name
            if erased == piece and keeps_name:
                blocks.append((body[place], place))
            else:
                labels = self._store.words["roles"] | ({piece.role: name} if name and keeps_name else {})
                block = messages.render_block(replace(erased, key=erased.key or "-"), labels)
                blocks.append((block.rstrip("\n"), place))
        return _spliced(body, blocks, self._scrubbed)

    def _erased(self, note: NoteInfo, piece: Message) -> Message:
        if (piece.key or f"{note.id or note.of}.{piece.number}") in self._plan.keys:
            return replace(piece, role=messages.FORGOTTEN, text=self._marker, name="")
        cuts = self._plan.cuts.get((note.path, piece.block), ())
        text = replaced(piece.text, cuts, self._marker)
        return replace(piece, text=text, name=self._without_phrases(piece.name))

    def _blocks(self, note: NoteInfo, body: str) -> str:
        blocks = []
        for callout, place in find_callouts(body):
            if callout.block in self._plan.blocks:
                blocks.append(("", place))
            else:
                blocks.append((self._without_dead_links(note, body[place]), place))
        return re.sub(r"\n{3,}", "\n\n", _spliced(body, blocks, self._scrubbed))


def _spliced(text: str, replacements: list[tuple[str, slice]], rewrite_between: Callable[[str], str]) -> str:
    """Put each replacement in its place, and rewrite what lies between them."""
    result = ""
    position = 0
    for replacement, place in replacements:
        result += rewrite_between(text[position : place.start]) + replacement
        position = place.stop
    return result + rewrite_between(text[position:])
