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
_MARK_IN_BACKTICKS = re.compile(r"`(<{7}|\|{7}|={7}|>{7})(?: [^`]*)?`.*")
_NO_TAGS_INSIDE = re.compile(r"\[\[[^\[\]\n]*\]\]|\$\$[^$]*\$\$|\$(?=\S)[^$\n]*(?<=\S)\$(?!\d)")


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most notes never need it

    # Without text_join an escaped `\#` stays apart from the word after it.
    return MarkdownIt("commonmark").disable(["text_join"] if inline else ["inline"])


def inline_tags(body: str) -> set[str]:
    """Find the tags in prose, and not those in code, math, HTML or link targets."""
    if "#" not in body or not _TAG.search(body):
        return set()
    # Parsing is slow, so in the rest of a huge note only fenced code is left out.
    found = set(_TAG.findall(_FENCE.sub("", body[MAX_PARSED_CHARACTERS:])))
    for token in _parser(inline=False).parse(body[:MAX_PARSED_CHARACTERS]):
        if token.type == "inline" and _TAG.search(token.content):
            found.update(_TAG.findall(_prose_of(token.content)))
    # Obsidian keeps a following `。` inside the tag, but whoever typed it meant the tag without.
    found |= {_SENTENCE_PUNCTUATION.split(tag)[0] for tag in found}
    return {tag for tag in found if tag and not tag.isdigit()}


def _prose_of(paragraph: str) -> str:
    """Replace the markup in a paragraph with dots. A very long paragraph is left as it is."""
    if not _MARKUP.search(paragraph) or len(paragraph) > 10_000:
        return paragraph
    parsed = _parser(inline=True).parseInline(_NO_TAGS_INSIDE.sub("\0", paragraph))[0]
    pieces = []
    for child in parsed.children or ():
        if child.type == "text":
            pieces.append(child.content)
        elif child.type.endswith("break"):
            pieces.append("\n")
        else:
            pieces.append(".")
    return "".join(pieces)


def split_sections(body: str) -> list[tuple[str, str]]:
    """List (heading, source) for each `##` section, after ("", source) for what precedes the first.

    The source includes the heading's own line, so joining them gives the body back.
    """
    if "## " not in body:
        return [("", body)]
    tokens = _parser(inline=False).parse(body)
    starts = [(0, "")]
    for index, token in enumerate(tokens):
        opens_section = token.type == "heading_open" and token.markup == "##" and token.level == 0
        if opens_section and token.map:
            starts.append((token.map[0], tokens[index + 1].content))
    lines = re.findall(r"[^\r\n]*[\r\n]|[^\r\n]+", body)
    ends = [line for line, _ in starts[1:]] + [len(lines)]
    return [(heading, "".join(lines[start:end])) for (start, heading), end in zip(starts, ends, strict=True)]


def lines_outside_fences(text: str) -> Iterator[tuple[str, bool]]:
    """List each line, and whether it is live Markdown.

    What is in one of our fences is someone's own words.
    """
    fence = ""
    for line in text.split("\n"):
        mark = _OUR_FENCE.fullmatch(line)
        if mark and not fence and mark[2]:
            fence = mark[1]
        yield line, not fence
        if mark and mark[1] == fence and not mark[2]:
            fence = ""


def conflict_sides(text: str) -> tuple[str, str] | None:
    """Give the two versions of a file that has conflict markers, or None if it has none."""
    if "<<<<<<<" not in text:
        return None
    ours = []
    theirs = []
    place = "both"
    has_conflict = False
    for line, is_live in lines_outside_fences(text):
        mark = _conflict_mark(line)
        if place == "both" and is_live and mark == "<":
            place = "ours"
        elif place == "ours" and mark == "|":
            place = "base"
        elif place in ("ours", "base") and mark == "=":
            place = "theirs"
        elif place == "theirs" and mark == ">":
            place = "both"
            has_conflict = True
        else:
            if place in ("both", "ours"):
                ours.append(line)
            if place in ("both", "theirs"):
                theirs.append(line)
    if not has_conflict or place != "both":
        return None
    return "\n".join(ours), "\n".join(theirs)


def _conflict_mark(line: str) -> str:
    """Give the character of a marker as git writes it, or as Remotely Save does, in backticks."""
    if line == "=======" or line.startswith(("<<<<<<< ", "||||||| ", ">>>>>>> ")):
        return line[0]
    return line[1] if _MARK_IN_BACKTICKS.fullmatch(line) else ""


def block_tokens(body: str) -> "list[Token]":
    """List the tokens that open a block or hold its text, each with its lines."""
    return [token for token in _parser(inline=False).parse(body) if token.map]
