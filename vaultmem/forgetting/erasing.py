"""Rewriting the notes as a plan for forgetting says."""

import posixpath
import re
from dataclasses import replace

from vaultmem.notes.phrases import replaced
from vaultmem.forgetting.planning import Plan, free_properties
from vaultmem.notes import fields, messages, records, session_header, times
from vaultmem.notes.callouts import find_callouts
from vaultmem.notes.store import NoteStore
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK
from vaultmem.storage.parsing import Values
from vaultmem.storage.relinking import move_notes, unlink_notes

_STRUCTURE = r"^## .*|^> \[!.*%%$|^\^[a-z0-9-]+$|\[\[[^\[\]\n]*/[^\[\]\n]*\]\]"


class Eraser:
    def __init__(self, store: NoteStore, change: ChangeSet, plan: Plan, marker: str) -> None:
        self._store = store
        self._change = change
        self._plan = plan
        self._marker = marker

    def run(self) -> None:
        plan, store, change = self._plan, self._store, self._change
        owners = {message.owner for message in plan.messages}
        for note in store.catalog.entries():
            if note.path in plan.notes:
                change.put(note.path, None)
            elif note.problem and note.path in plan.scrubbed:
                change.write(note.path, self._without(change.read(note.path)))
            elif not note.problem:
                self._rewrite(note, is_owner=(note.id or note.of) in owners)
        for session in plan.untitled.values():
            change.edit(session.path, {"title": None, "summary": None, "has_forgotten": True})
        for session in store.readable("session"):
            # Its lists repeat its observations, so this is done for another machine's session too.
            notes = [session, *store.catalog.belonging_to(session.id)]
            if session.text("observations") and any(note.path in change.staged for note in notes):
                session_header.refresh(store, change, session.id)
        unlink_notes(store.catalog, change, {path: note.id or note.of for path, note in plan.notes.items()})
        bare = {path: n.id or f"{n.of} {n.type} {n.number('part')}" for path, n in plan.renamed.items()}
        moves = {path: change.free_path(posixpath.dirname(path), name) for path, name in bare.items()}
        move_notes(store.catalog, change, moves)

    def _rewrite(self, note: NoteInfo, *, is_owner: bool) -> None:
        plan, edit = self._plan, self._change.edit
        if note.type in ("session", "original") and (is_owner or note.path in plan.scrubbed):
            flag: Values = {"has_forgotten": True} if note.id and is_owner else {}
            edit(note.path, {**self._properties(note), **flag}, lambda body: self._messages(note, body))
        elif note.type == "observations" and (
            note.path in plan.thinned or any(name in note.body for name in plan.observations)
        ):
            edit(note.path, self._properties(note), lambda body: self._observations(note, body))
        elif note.path in plan.emptied:
            blank: Values = {**self._properties(note), "title": None, "keywords": None, "by": None}
            edit(note.path, blank, lambda body: f"{self._marker}\n\n{fields.only_links(body)}")
        elif note.path in plan.scrubbed:
            edit(note.path, self._properties(note), self._scrubbed)
        if note.path in plan.thinned and note.id and (current := self._store.catalog.at(note.path)):
            kept = [link for link in current.items("sources") if not self._is_dead(note, link)]
            edit(note.path, {"sources": kept}, lambda body: self._without_dead_links(note, body))

    def _is_dead(self, note: NoteInfo, link: str) -> bool:
        return records.cited_id(self._store, link, note.path) in self._plan.gone

    def _without_dead_links(self, note: NoteInfo, markdown: str) -> str:
        def unless_dead(link: re.Match[str]) -> str:
            return "" if self._is_dead(note, link[0].strip("! \n")) else link[0]

        return re.sub(rf"(?:\n*!| )?{WIKILINK.pattern}", unless_dead, markdown)

    def _without(self, text: str) -> str:
        return replaced(text, self._plan.phrases.spans(text), self._marker)

    def _properties(self, note: NoteInfo) -> Values:
        changes: dict[str, str | list[str]] = {}
        for key in free_properties(note):
            if any(map(self._plan.phrases.are_in, note.items(key))):
                scrubbed = [item if item == note.id else self._without(item) for item in note.items(key)]
                changes[key] = scrubbed if isinstance(note.properties[key], list) else scrubbed[0]
        return changes

    def _scrubbed(self, markdown: str) -> str:
        """Not in headings or a callout's facts. Links are mended by renaming their targets instead."""
        stretches = re.split(f"({_STRUCTURE})", markdown, flags=re.MULTILINE)
        return "".join(each if number % 2 else self._without(each) for number, each in enumerate(stretches))

    def _outside_blocks(self, body: str, blocks: list[tuple[str, slice]]) -> str:
        result, position = "", 0
        for text, place in blocks:
            result, position = result + self._scrubbed(body[position : place.start]) + text, place.stop
        return result + self._scrubbed(body[position:])

    def _messages(self, note: NoteInfo, body: str) -> str:
        plan, roles, blocks = self._plan, self._store.words["roles"], []
        for piece, place in messages.find_blocks(body, times.created(note)):
            if (piece.key or f"{note.id or note.of}.{piece.number}") in plan.keys:
                now = replace(piece, role=messages.FORGOTTEN, text=self._marker, name="")
            else:
                text = replaced(piece.text, plan.cuts.get((note.path, piece.block), ()), self._marker)
                now = replace(piece, text=text, name=self._without(piece.name))
            now = replace(now, key=now.key or "-")
            is_same = (now.role, now.text, now.name) == (piece.role, piece.text, piece.name)
            blocks.append((body[place] if is_same else messages.render_block(now, roles).rstrip("\n"), place))
        return self._outside_blocks(body, blocks)

    def _observations(self, note: NoteInfo, body: str) -> str:
        gone = self._plan.observations
        kept = [
            ("" if each.block in gone else self._without_dead_links(note, body[at]), at)
            for each, at in find_callouts(body)
        ]
        return re.sub(r"\n{3,}", "\n\n", self._outside_blocks(body, kept))
