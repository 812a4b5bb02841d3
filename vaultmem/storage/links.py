"""Wikilinks, written with full paths and resolved by Obsidian's rules."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from vaultmem.storage.names import comparable

WIKILINK = re.compile(r"\[\[(?P<target>[^\[\]|#\n]*)(?:#(?P<anchor>[^\[\]|\n]*))?(?:\|[^\[\]\n]*)?\]\]")

_MARKDOWN_LINK = re.compile(
    r"\[(?P<label>[^\[\]\n]{0,300})\]\((?P<address><[^<>\n]{1,999}>|(?:[^()\n]|\([^()\n]*+\)){1,999}+)\)"
)


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    block: str = ""

    @classmethod
    def parse(cls, text: str) -> "Link":
        """Brackets are optional: unquoted in YAML, they are read as a list and lost."""
        text = as_wikilinks(text)
        match = WIKILINK.search(text if "[[" in text else f"[[{text}]]")
        if not match:
            return cls(text)
        anchor = match["anchor"] or ""
        return cls(match["target"].strip(), anchor[1:].strip() if anchor.startswith("^") else "")


def wikilink(path: str, block: str = "", label: str = "") -> str:
    return f"[[{path.removesuffix('.md')}{'#^' + block if block else ''}{'|' + label if label else ''}]]"


def stem(path: str) -> str:
    name = posixpath.basename(path)
    return name[:-3] if name.lower().endswith(".md") else name


def resolve(target: str, origin: str, paths: Iterable[str]) -> str | None:
    """An exact vault path first, then the linking note's own folder, then the shortest match."""
    wanted = comparable(target).removesuffix(".md") + ".md"
    beside = posixpath.normpath(posixpath.join(comparable(posixpath.dirname(origin)), wanted))
    ranked = [
        (name != wanted, name != beside, len(name), path)
        for path in paths
        if (name := comparable(path)) in (wanted, beside) or name.endswith("/" + wanted)
    ]
    return min(ranked)[-1] if ranked else None


def as_wikilinks(text: str) -> str:
    """Obsidian and its plugins can turn our links into Markdown links. This turns them back."""

    def converted(link: re.Match[str]) -> str:
        target, _, anchor = unquote(link["address"].strip("<>")).partition("#")
        if ":" in target or not (target.lower().endswith(".md") or anchor.startswith("^")):
            return link[0]
        label = f"|{link['label']}" if link["label"] and "|" not in link["label"] else ""
        return f"[[{target.removesuffix('.md').lstrip('/')}{'#' * bool(anchor)}{anchor}{label}]]"

    return _MARKDOWN_LINK.sub(converted, text) if "](" in text else text
