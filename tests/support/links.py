"""Resolving every link in a vault by Obsidian's rules, without vaultmem's own code."""

import re

import yaml
from markdown_it import MarkdownIt

from tests.support.helpers import contents


def _live_text(body):
    tokens = MarkdownIt().parse(body)
    return "\n".join(
        child.content if child.type == "text" else "\n" for token in tokens for child in token.children or ()
    )


def links_in(vault):
    """(note, link, whether it resolves) for each link, embed and block reference."""
    files = {path: content.decode("utf-8-sig") for path, content in contents(vault).items() if path[0] != "."}
    notes = {}
    for path in (path for path in files if path.endswith(".md")):
        front = re.match(r"---\n(.*?)\n---\n", files[path], re.DOTALL)
        values = list(yaml.safe_load(front[1]).values()) if front else []
        flat = [str(item) for value in values for item in (value if isinstance(value, list) else [value])]
        notes[path] = "\n".join([*flat, _live_text(files[path][front.end() if front else 0 :])])
    for path, text in notes.items():
        for link in re.findall(r"\[\[(.+?)\]\]", text):
            target, _, anchor = link.partition("|")[0].partition("#")
            name = target.casefold() + ("" if target.endswith(".base") else ".md")
            found = sorted((p for p in files if f"/{p.casefold()}".endswith(f"/{name}")), key=len)
            if found and anchor.startswith("^"):
                resolves = anchor in notes[found[0]].split("\n")
            elif found and anchor:
                resolves = bool(
                    re.search(rf"^(#+|\s*-? ?name:) {re.escape(anchor)}$", files[found[0]], re.MULTILINE)
                )
            else:
                resolves = bool(found)
            yield path, link, resolves


def broken_links(vault):
    return [(path, link) for path, link, resolves in links_in(vault) if not resolves]
