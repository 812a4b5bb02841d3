"""Forgetting: the one thing that rewrites evidence, and the one change that cannot be undone."""

import posixpath
import re
import shutil
from collections.abc import Iterable
from dataclasses import replace

from vaultmem.errors import StorageError
from vaultmem.maintenance.forget_plan import STRUCTURE, Plan, plan_for
from vaultmem.notes import fields, forgotten, messages, times
from vaultmem.notes.callouts import find_callouts
from vaultmem.notes.store import NoteStore
from vaultmem.reports import Forgetting
from vaultmem.search.index import Index
from vaultmem.storage import files, home
from vaultmem.storage.catalog import CACHE_NAME, NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK
from vaultmem.storage.parsing import Values
from vaultmem.storage.relinking import move_notes, unlink_notes
from vaultmem.storage.root import state_folder
from vaultmem.text import shorten

_STRUCTURE = r"^## .*|^> \[!.*%%$|^\^[a-z0-9-]+$|\[\[[^\[\]\n]*/[^\[\]\n]*\]\]"


def report(plan: Plan, remaining: Iterable[str] = ()) -> Forgetting:
    def excerpts(*, whole: bool) -> tuple[tuple[str, str], ...]:
        found = (m for m in plan.messages if ((m.key or m.id) in plan.keys) == whole)
        return tuple((m.id, f"{m.role}: {shorten(m.text, 60)}") for m in found)

    return Forgetting(
        found=not plan.is_empty or bool(plan.deleted_before),
        deleted=tuple(plan.notes),
        observations=tuple((name, shorten(text, 60)) for name, text in plan.observations.items()),
        messages_removed=excerpts(whole=True),
        messages_cut=excerpts(whole=False),
        summaries=tuple(note.id for note in plan.emptied.values()),
        scrubbed=tuple(path for path in plan.scrubbed if path not in plan.emptied),
        renamed=tuple(plan.renamed),
        kept=tuple(plan.left),
        remaining=tuple(remaining),
    )


def forget(store: NoteStore, index: Index, target: str, *, as_text: bool = False) -> Forgetting:
    with store.writer.locked():
        with store.change("forget") as change:
            plan = plan_for(store, target, as_text=as_text)
            change.is_private = True
            _Forgetter(store, change, plan).run()
            store.writer.journal.purge({*change.staged, *plan.ids}, plan.pattern)
        _clear_state(store, index)
    return report(plan, (path for path in store.catalog.paths() if _holds(store, path, plan)))


def _holds(store: NoteStore, path: str, plan: Plan) -> bool:
    try:
        return bool(plan.pattern.search(f"{path}\n{store.writer.read(path)}"))
    except StorageError:
        return False


def _clear_state(store: NoteStore, index: Index) -> None:
    """A deleted passage stays in the index's files, so the whole index goes. The next search rebuilds it."""
    state = store.root.state
    index.erase()
    for folder in state.glob("index-*/"):
        shutil.rmtree(folder, ignore_errors=True)
    for earlier in home.earlier_places(store.root.path):
        shutil.rmtree(state_folder(earlier), ignore_errors=True)
    for log in (state / "logs").glob("*"):
        log.write_bytes(b"")  # a running engine has it open
    for leftover in (state / CACHE_NAME, *state.glob(files.TEMPORARY_PATTERN)):
        files.remove(leftover)


class _Forgetter:
    def __init__(self, store: NoteStore, change: ChangeSet, plan: Plan) -> None:
        self._store = store
        self._change = change
        self._plan = plan
        self._marker: str = store.words["forgotten"]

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
        unlink_notes(store.catalog, change, {path: note.id or note.of for path, note in plan.notes.items()})
        for path, note in plan.renamed.items():
            bare = note.id or f"{note.of} {note.type} {note.number('part')}"
            move_notes(store.catalog, change, {path: change.free_path(posixpath.dirname(path), bare)})
        sources = [source for note in plan.notes.values() if (source := note.text("source"))]
        forgotten.note(store, change, plan.ids, plan.phrases, sources, sorted(plan.keys))

    def _rewrite(self, note: NoteInfo, *, is_owner: bool) -> None:
        plan, edit = self._plan, self._change.edit
        if note.type in ("session", "original") and (is_owner or note.path in plan.scrubbed):
            flag: Values = {"has_forgotten": True} if note.id and is_owner else {}
            edit(note.path, {**self._properties(note), **flag}, lambda body: self._messages(note, body))
        elif note.type == "observations" and any(name in note.body for name in plan.observations):
            edit(note.path, self._properties(note), self._observations)
        elif note.path in plan.emptied:
            blank: Values = {**self._properties(note), "title": None, "keywords": None, "by": None}
            edit(note.path, blank, lambda body: f"{self._marker}\n\n{fields.only_links(body)}")
        elif note.path in plan.scrubbed:
            edit(note.path, self._properties(note), self._scrubbed)

    def _without(self, text: str) -> str:
        return self._plan.pattern.sub(self._marker, text)

    def _properties(self, note: NoteInfo) -> Values:
        changes: dict[str, str | list[str]] = {}
        for key, value in note.properties.items():
            if key not in STRUCTURE and any(map(self._plan.pattern.search, note.items(key))):
                scrubbed = [item if item == note.id else self._without(item) for item in note.items(key)]
                changes[key] = scrubbed if isinstance(value, list) else scrubbed[0]
        return changes

    def _scrubbed(self, markdown: str) -> str:
        """Not in headings or a callout's facts. Links are mended by renaming their targets instead."""
        either = f"(?P<kept>{_STRUCTURE})|{self._plan.pattern.pattern}"
        return re.sub(either, lambda found: found["kept"] or self._marker, markdown, flags=re.I | re.M)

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
                now = replace(piece, text=self._without(piece.text), name=self._without(piece.name))
            now = replace(now, key=now.key or "-")
            is_same = (now.role, now.text, now.name) == (piece.role, piece.text, piece.name)
            blocks.append((body[place] if is_same else messages.render_block(now, roles).rstrip("\n"), place))
        return self._outside_blocks(body, blocks)

    def _observations(self, body: str) -> str:
        gone = self._plan.observations

        def unless_dead(link: re.Match[str]) -> str:
            return "" if (link["anchor"] or "")[1:] in gone else link[0]

        found = find_callouts(body)
        kept = [("" if each.block in gone else WIKILINK.sub(unless_dead, body[at]), at) for each, at in found]
        return re.sub(r"\n{3,}", "\n\n", self._outside_blocks(body, kept))
