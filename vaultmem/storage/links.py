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
        """Read a link. Its brackets are optional: unquoted in YAML, they are read as a list and lost."""
        text = as_wikilinks(text)
        match = WIKILINK.search(text if "[[" in text else f"[[{text}]]")
        if not match:
            return cls(text)
        anchor = match["anchor"] or ""
        return cls(match["target"].strip(), anchor[1:].strip() if anchor.startswith("^") else "")


def wikilink(path: str, block: str = "", label: str = "") -> str:
    """Write a link to a note, or to a block in it."""
    link = path.removesuffix(".md")
    if block:
        link += f"#^{block}"
    if label:
        link += f"|{label}"
    return f"[[{link}]]"


def label_of(link: str) -> str:
    """Give the text that a link is shown with, if it has one of its own."""
    match = WIKILINK.search(link)
    return match[0].removesuffix("]]").partition("|")[2].strip() if match else ""


def stem(path: str) -> str:
    """Give a note's file name without `.md`."""
    name = posixpath.basename(path)
    return name[:-3] if name.lower().endswith(".md") else name


def resolve(target: str, origin: str, paths: Iterable[str]) -> str | None:
    """Find the note that a link means: by exact path, else in the linking note's folder, else the shortest."""
    wanted = comparable(target).removesuffix(".md") + ".md"
    beside = posixpath.normpath(posixpath.join(comparable(posixpath.dirname(origin)), wanted))
    ranked = []
    for path in paths:
        name = comparable(path)
        if name in (wanted, beside) or name.endswith("/" + wanted):
            ranked.append((name != wanted, name != beside, len(name), path))
    return min(ranked)[-1] if ranked else None


def as_wikilinks(text: str) -> str:
    """Turn Markdown links to notes into wikilinks. Obsidian and its plugins can do the reverse to ours."""
    return _MARKDOWN_LINK.sub(_as_wikilink, text) if "](" in text else text


def _as_wikilink(link: re.Match[str]) -> str:
    target, _, anchor = unquote(link["address"].strip("<>")).partition("#")
    is_url = ":" in target
    is_to_note = target.lower().endswith(".md") or anchor.startswith("^")
    if is_url or not is_to_note:
        return link[0]
    inside = target.removesuffix(".md").lstrip("/")
    if anchor:
        inside += f"#{anchor}"
    if link["label"] and "|" not in link["label"]:
        inside += f"|{link['label']}"
    return f"[[{inside}]]"
