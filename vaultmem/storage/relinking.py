"""Moving our notes without breaking the links that our other notes have to them."""

import re
from collections.abc import Callable, Mapping

from vaultmem.storage.catalog import BULKY_TYPES, Catalog, NoteInfo
from vaultmem.storage.changes import ChangeSet
from vaultmem.storage.links import WIKILINK, as_wikilinks, stem
from vaultmem.storage.markdown import lines_outside_fences
from vaultmem.storage.names import comparable

Rewrite = Callable[[re.Match[str], str], str]


def _rewrite_links(catalog: Catalog, change: ChangeSet, places: Mapping[str, str], rewrite: Rewrite) -> None:
    """Rewrite each link to one of the paths that `places` has, given that path's value."""
    if not places:
        return
    targets = {comparable(old).removesuffix(".md"): new for old, new in places.items()}
    owners = set()
    for old, new in places.items():
        if not catalog.named(stem(old)):  # Obsidian shortens a link to the bare name when it mends one
            targets[comparable(stem(old))] = new
        if moved := catalog.at(new):
            owners.add(moved.id or moved.of)

    def replacement(link: re.Match[str]) -> str:
        new = targets.get(comparable(link["target"].strip()))
        return link[0] if new is None else rewrite(link, new)

    def mend(line: str) -> str:
        plain = as_wikilinks(line)
        mended = WIKILINK.sub(replacement, plain)
        return line if mended == plain else mended

    def may_link(note: NoteInfo) -> bool:
        # The body of a transcript is not at hand, but links only to its own other parts.
        if note.type in BULKY_TYPES and (note.id or note.of) in owners:
            return True
        return any(comparable(target) in targets for target in linked_from(note))

    for note in catalog.entries():
        if not note.problem and may_link(note):
            lines = lines_outside_fences(change.read(note.path))
            mended = (mend(line) if is_live else line for line, is_live in lines)
            change.write(note.path, "\n".join(mended))


def linked_from(note: NoteInfo) -> set[str]:
    """List the targets of the links in a note's properties and body."""
    return note.view(_linked)


def _linked(note: NoteInfo) -> set[str]:
    values = [value for key in note.properties for value in note.items(key)]
    written = "\n".join([*values, note.body])
    return {link["target"].strip() for link in WIKILINK.finditer(as_wikilinks(written))}


def is_linked_by_the_person(catalog: Catalog, read: Callable[[str], str], path: str) -> bool:
    """Tell whether one of the person's own notes links to this one.

    Their notes are not ours to mend, so what they link to keeps its name.
    """
    name = comparable(stem(path))
    for own in catalog.others_in(""):
        for link in WIKILINK.finditer(as_wikilinks(read(own))):
            target = link["target"].strip().rstrip("\\")  # in a table, the `|` after it is escaped
            if comparable(stem(target)) == name:
                return True
    return False


def redirect_links(catalog: Catalog, change: ChangeSet, moves: Mapping[str, str]) -> None:
    """Point our links at the new places of moved notes. `moves` has the new path for each old one."""

    def redirected(link: re.Match[str], new: str) -> str:
        rest = link[0][link.end("target") - link.start() :]
        rest = rest.replace(f"|{stem(link['target'])}]]", f"|{stem(new)}]]")
        return f"[[{new.removesuffix('.md')}{rest}"

    _rewrite_links(catalog, change, moves, redirected)


def move_notes(catalog: Catalog, change: ChangeSet, moves: Mapping[str, str]) -> None:
    """Move notes, and mend our links to them. `moves` has the new path for each old one."""
    for old, new in moves.items():
        content = change.content(old)
        change.put(old, None)
        change.put(new, content)
    redirect_links(catalog, change, moves)


def unlink_notes(catalog: Catalog, change: ChangeSet, names: Mapping[str, str]) -> None:
    """Replace the links to deleted notes, which hold their titles, with these plain names."""
    _rewrite_links(catalog, change, names, lambda _link, name: name)
