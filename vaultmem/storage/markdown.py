"""The structure of a note's body: its tags, sections and fences."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_PARSED_CHARACTERS = 100_000

_TAG = re.compile(r"(?<!\S)#([^\s!-,.:-@\[-^`{-~\u2000-\u206f\u2e00-\u2e7f]+)")
_SENTENCE_PUNCTUATION = re.compile("[，。！？；：、）」』]")
_MARKUP = re.compile(r"[`<\[$_]")
_FENCE = re.compile(r"```(?:[^`]|`(?!``))*+(?:```)?")
_OUR_FENCE = re.compile(r"(?:> ?)?(`{3,})(text)?")
_NO_TAGS_INSIDE = re.compile(r"\[\[[^\[\]\n]*\]\]|\$\$[^$]*\$\$|\$(?=\S)[^$\n]*(?<=\S)\$(?!\d)")


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most notes never need it

    # Without text_join an escaped `\#` stays apart from the word after it.
    return MarkdownIt("commonmark").disable(["text_join"] if inline else ["inline"])


def inline_tags(body: str) -> set[str]:
    """Tags in prose; not in code, math, HTML or link targets."""
    if not _TAG.search(body):
        return set()
    found: set[str] = set()
    # Parsing is slow, so a huge note's later tags are told only from fenced code.
    found.update(_TAG.findall(_FENCE.sub("", body[MAX_PARSED_CHARACTERS:])))
    for token in _parser(inline=False).parse(body[:MAX_PARSED_CHARACTERS]):
        if token.type != "inline" or not _TAG.search(token.content):
            continue
        if not _MARKUP.search(token.content) or len(token.content) > 10_000:
            found.update(_TAG.findall(token.content))
        else:
            children = _parser(inline=True).parseInline(_NO_TAGS_INSIDE.sub("\0", token.content))[0].children
            prose = "".join(
                child.content if child.type == "text" else "\n" if child.type.endswith("break") else "."
                for child in children or ()
            )
            found.update(_TAG.findall(prose))
    # Obsidian keeps a following `。` inside the tag, but whoever typed it meant the tag without.
    found |= {_SENTENCE_PUNCTUATION.split(tag)[0] for tag in found}
    return {tag for tag in found if tag and not tag.isdigit()}


def split_sections(body: str) -> list[tuple[str, str]]:
    """(heading, source) for each `##` section, after ("", source) for what precedes the first.

    The source includes the heading's own line, so joining them gives the body back.
    """
    if "## " not in body:
        return [("", body)]
    tokens = _parser(inline=False).parse(body)
    starts = [(0, "")] + [
        (token.map[0], tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.markup == "##" and token.level == 0 and token.map
    ]
    lines = re.findall(r"[^\r\n]*[\r\n]|[^\r\n]+", body)
    ends = [line for line, _ in starts[1:]] + [len(lines)]
    return [(heading, "".join(lines[start:end])) for (start, heading), end in zip(starts, ends, strict=True)]


def lines_outside_fences(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is live Markdown. What is in one of our fences is someone's own words."""
    fence = ""
    for line in text.split("\n"):
        mark = _OUR_FENCE.fullmatch(line)
        if mark and not fence and mark[2]:
            fence = mark[1]
        yield line, not fence
        if mark and mark[1] == fence and not mark[2]:
            fence = ""


def conflict_sides(text: str) -> tuple[str, str] | None:
    """The two versions of a file that has git's conflict markers."""
    if "<<<<<<< " not in text:
        return None
    sides: tuple[list[str], list[str]] = [], []
    place, found = "both", False
    for line, is_live in lines_outside_fences(text):
        if place == "both" and is_live and line.startswith("<<<<<<< "):
            place = "ours"
        elif place == "ours" and line.startswith("||||||| "):
            place = "base"
        elif place in ("ours", "base") and line == "=======":
            place = "theirs"
        elif place == "theirs" and line.startswith(">>>>>>> "):
            place, found = "both", True
        else:
            sides[0].extend([line] * (place in ("both", "ours")))
            sides[1].extend([line] * (place in ("both", "theirs")))
    return ("\n".join(sides[0]), "\n".join(sides[1])) if found and place == "both" else None


def block_tokens(body: str) -> "list[Token]":
    """Those that open a block or hold its text, each with its lines."""
    return [token for token in _parser(inline=False).parse(body) if token.map]
