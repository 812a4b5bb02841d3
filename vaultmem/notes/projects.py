"""A project's note: its page in Obsidian, and what identifies it in another folder or on another machine.

Its scope is `project:` and the path at which it was first seen, and stays so wherever the project goes.
"""

import os
import posixpath

from vaultmem.notes import numbering, pages, times
from vaultmem.notes.store import NoteStore, note_scope
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import Link, resolve, stem, wikilink
from vaultmem.storage.names import comparable, is_device_name, title_from
from vaultmem.storage.parsing import Values
from vaultmem.storage.relinking import redirect_links
from vaultmem.storage.repository import Repository, repository_at
from vaultmem.storage.spellings import folder_key, spelled_here

TYPE = "project"
PREFIX = "project:"


def everything(store: NoteStore) -> list[NoteInfo]:
    """List the projects' notes, oldest first, in the same order on every machine."""
    return store.catalog.derived(TYPE, _oldest_first)


def _oldest_first(notes: list[NoteInfo]) -> list[NoteInfo]:
    sound = (note for note in notes if not note.problem and note.text("scope"))
    return sorted(sound, key=lambda note: (times.created(note), note.text("scope"), len(note.path)))


def with_scope(store: NoteStore, scope: str) -> NoteInfo | None:
    return next(
        (note for note in everything(store) if scope in (note.text("scope"), *note.items("former_scopes"))),
        None,
    )


def link_for(store: NoteStore, scope: str) -> str | None:
    note = with_scope(store, scope) if scope.startswith(PREFIX) else None
    return wikilink(note.path, label=stem(note.path)) if note else None


def outdated_link(store: NoteStore, note: NoteInfo) -> Values:
    """Give the note's `project` property, if it has to change. One that the person uses in their own way stays."""
    written = note.text("project")
    page = with_scope(store, note_scope(note))
    target = Link.parse(written).target
    if written and page and resolve(target, note.path, [page.path]):
        return {}
    is_ours = "[[" in written and (
        target.startswith(store.folder("projects") + "/")
        or resolve(target, note.path, [each.path for each in everything(store)])
    )
    return {"project": link_for(store, note_scope(note))} if is_ours or (page and not written) else {}


def name_of(scope: str) -> str:
    return posixpath.basename(scope.removeprefix(PREFIX).partition("#")[0].rstrip("/")) or scope


def _note_for(store: NoteStore, path: str, repository: Repository) -> NoteInfo | None:
    notes = everything(store)
    for key, own in (("roots", repository.roots), ("remotes", repository.remotes)):
        for note in notes:
            if set(own) & set(note.items(key)):
                return note
    for note in reversed(notes):
        is_another_repository = repository.is_known and note.items("roots")  # which once stood here
        if not is_another_repository and folder_key(path) in map(folder_key, note.items("paths")):
            return note
    return None


def scope_at(store: NoteStore, path: str) -> str:
    """Give the scope of the project at a repository's top folder, or at a plain folder."""
    repository = repository_at(path)
    if note := _note_for(store, path, repository):
        return note.text("scope")
    by_root = [f"#{root[:8]}" for root in repository.roots]
    for suffix in ("", *by_root, "#new"):
        if not with_scope(store, PREFIX + path + suffix):
            return PREFIX + path + suffix
    return f"{PREFIX}{path}#{len(everything(store))}"


def register(store: NoteStore, path: str, scope: str) -> None:
    """Make the project's note, or add to it what is new."""
    repository = repository_at(path)
    facts = {"paths": (path,), "roots": repository.roots, "remotes": repository.remotes}
    with store.change("project") as change:
        note = ensure(store, change, scope)
        added = {key: list(dict.fromkeys([*note.items(key), *values])) for key, values in facts.items()}
        if changes := {key: values for key, values in added.items() if values != note.items(key)}:
            change.edit(note.path, changes)


def ensure(store: NoteStore, change: ChangeSet, scope: str) -> NoteInfo:
    if note := with_scope(store, scope):
        return note
    # The suffix keeps two machines from writing one file, and a project called `con` from being a device.
    name = title_from(store.clean(name_of(scope))) or store.words["folders"]["projects"]
    if 0 not in numbering.own_blocks(store) or is_device_name(name):
        name += f" ({store.machine[1:5]})"
    properties: Values = {
        "vaultmem": TYPE,
        "scope": scope,
        "paths": [scope.removeprefix(PREFIX).partition("#")[0]],
    }
    body = pages.render(store, "project")
    store.create(change, store.folder("projects"), name, {**properties, **times.creation(store.now())}, body)
    return ensure(store, change, scope)


def join(store: NoteStore, kept: str, joined: str) -> None:
    """Make two projects one. All of `joined` takes the scope `kept`."""
    with store.change("join") as change:
        note, other = ensure(store, change, kept), ensure(store, change, joined)
        if other.path != note.path:
            lists = {
                key: [*note.items(key), *other.items(key)]
                for key in ("paths", "roots", "remotes", "former_scopes")
            }
            lists["former_scopes"].append(joined)
            added = pages.written_in(other.body)
            is_written_in = added not in pages.written_in(note.body)
            united = {key: list(dict.fromkeys(values)) or None for key, values in lists.items()}
            change.edit(
                note.path, united, lambda body: f"{body.rstrip()}\n\n{added}\n" if is_written_in else body
            )
            change.put(other.path, None)
            redirect_links(store.catalog, change, {other.path: note.path})
        for each in store.catalog.in_scope(joined):
            if not each.problem:
                change.edit(each.path, {"scope": kept})


def unjoined(store: NoteStore) -> list[tuple[str, str]]:
    """List the pairs of scopes that are one project.

    Two machines each began it, one wrote to it before a join arrived, or its folder has two spellings.
    """
    pairs = []
    first_by_mark: dict[str, str] = {}
    for note in everything(store):
        scope = note.text("scope")
        for former in note.items("former_scopes"):
            if store.catalog.in_scope(former):
                pairs.append((scope, former))
        for mark in note.items("roots") or map(folder_key, note.items("paths")):
            first = first_by_mark.setdefault(mark, scope)
            if first != scope:
                pairs.append((first, scope))
    return pairs


def likely_origin(store: NoteStore, path: str, scope: str) -> str:
    """Give the scope of a project whose folder is gone, if this new one has its name or stands beside it."""
    if len([note for note in store.catalog.in_scope(scope) if note.type == "session" and note.id]) > 1:
        return ""
    used = {note.text("scope") for note in store.catalog.of_type("session", "memory", TYPE)} - {scope}
    likely = []
    for other in sorted(each for each in used if each.startswith(PREFIX)):
        note = with_scope(store, other)
        places = note.items("paths") if note else [other.removeprefix(PREFIX)]
        is_namesake = any(
            comparable(posixpath.basename(each)) == comparable(posixpath.basename(path)) for each in places
        )
        is_near = is_namesake or any(posixpath.dirname(each) == posixpath.dirname(path) for each in places)
        is_plain = not (note and note.items("roots"))
        if is_near and is_plain and not any(os.path.exists(spelled_here(each)) for each in places):
            likely.append((is_namesake, other))
    return max(likely)[1] if likely and os.path.exists(path) else ""


class _ProjectRules(pages.PageRules):
    """The person may write on a project's page."""

    def free_text(self, store: NoteStore, note: NoteInfo) -> list[str]:
        return [pages.written_in(note.body)]


RULES = _ProjectRules(TYPE)
