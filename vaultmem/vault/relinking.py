"""Moving our notes without breaking the links that our other notes have to them."""

import re
from collections.abc import Callable, Mapping

from vaultmem.vault.catalog import BULKY_TYPES, Catalog, Entry
from vaultmem.vault.changes import ChangeSet
from vaultmem.vault.links import WIKILINK, stem
from vaultmem.vault.markdown import lines_outside_fences
from vaultmem.vault.names import comparable


def with_links_replaced(text: str, replace: Callable[[re.Match[str]], str]) -> str:
    return "\n".join(
        WIKILINK.sub(replace, line) if is_live else line for line, is_live in lines_outside_fences(text)
    )


def move_notes(catalog: Catalog, change: ChangeSet, moves: Mapping[str, str]) -> None:
    """`moves` is new paths by old ones."""
    owners = {entry.id or entry.of for path in moves if (entry := catalog.at(path))}
    for old, new in moves.items():
        content = change.content(old)
        change.put(old, None)
        change.put(new, content)
    targets = {comparable(old).removesuffix(".md"): new for old, new in moves.items()}
    # Obsidian shortens a link to the bare name when it mends one.
    targets |= {comparable(stem(old)): new for old, new in moves.items() if not catalog.named(stem(old))}

    def relinked(link: re.Match[str]) -> str:
        if not (new := targets.get(comparable(link["target"].strip()))):
            return link[0]
        rest = link[0][link.end("target") - link.start() :].replace(
            f"|{stem(link['target'])}]]", f"|{stem(new)}]]"
        )
        return f"[[{new.removesuffix('.md')}{rest}"

    def may_link(entry: Entry) -> bool:
        if entry.type in BULKY_TYPES:  # these link only to their own other parts
            return (entry.id or entry.of) in owners
        written = f"{list(entry.properties.values())}{entry.body}"
        return any(comparable(link["target"].strip()) in targets for link in WIKILINK.finditer(written))

    for entry in catalog.entries():
        if not entry.problem and may_link(entry):
            change.write(entry.path, with_links_replaced(change.read(entry.path), relinked))
