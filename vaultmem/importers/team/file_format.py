"""The team file: a project's rules, decisions and lessons as Markdown lists, which people edit too.

An entry ends in a comment with its key, by which it is known after its words have changed.
"""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from vaultmem.errors import InputError
from vaultmem.notes import memories, times
from vaultmem.storage import templates
from vaultmem.text import digest, fold, printable, shorten, tidied
from vaultmem.translation import LANGUAGES, tr

KINDS = ("preference", "fact", "lesson")
"""Of the memories that it holds, in the order of its sections."""
MAX_CHARACTERS = 4000

_MARK = re.compile(r"<!--\s*vaultmem team file (\w+)\s*-->", re.IGNORECASE)
_KEY = re.compile(r"(?<!\\)<!--\s*(c[0-9a-f]{8})(?:\s+until\s+(.+?))?\s*-->", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\\)<!--.*?-->", re.DOTALL)
_BREAK = re.compile(r" ?(?<!\\)<br ?/?>")
_CONFLICT = re.compile(r"<{7} |>{7} ")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])[ \t]*")
# As people type them with a Chinese keyboard. Markdown would run these into the entry above.
_LOOSE_BULLET = re.compile(r"^(?:[•·－]\s*|[-*](?=[^\s*-])|-\u3000|\d+、|\d+\.(?=[^\s\d]))")
_LOOSE_HEADING = re.compile(r"^(#+)\u3000?(?=[^#\s])")


@dataclass(frozen=True, slots=True)
class Entry:
    kind: str
    text: str
    key: str
    until: date | None = None
    lines: range = range(0)
    """Where it stands in the file, counted from 0."""

    @property
    def markdown(self) -> str:
        escaped = re.sub(r"<(?=!--|br)", r"\\<", self.text).replace("\n", " <br>")
        until = f" until {self.until}" if self.until else ""
        return f"- {escaped} <!-- {self.key}{until} -->"


@dataclass(slots=True)
class TeamFile:
    id: str
    """Tells it from other team files of the project. Empty if it was not made by an export."""
    lines: list[str]
    entries: list[Entry] = field(default_factory=list)
    ends: dict[str, int] = field(default_factory=dict)
    """By kind, the line before which a new entry goes."""
    unread: list[str] = field(default_factory=list)
    """A sentence for each part that is no entry."""


def key_of(text: str) -> str:
    """Give the key of a wording. It is the checksum that a memory with these words was written with."""
    return memories.checksum(tidied(text))


def new(file_id: str, language: str) -> TeamFile:
    """Make a file without entries."""
    words = templates.wording(language)["team"]
    lines = [f"# {words['title']}", "", f"<!-- vaultmem team file {file_id} -->", "", words["introduction"]]
    return TeamFile(file_id, lines)


def is_exported(text: str) -> bool:
    return bool(_MARK.search(text))


def id_for(seed: str) -> str:
    return "t" + digest(seed, length=8)  # the letter keeps Obsidian from reading it as a number


@cache
def _kinds_by_heading() -> dict[str, str]:
    wordings = (templates.wording(language)["team"] for language in LANGUAGES)
    return {fold(heading): kind for words in wordings for kind in KINDS for heading in words[kind]}


def parse(text: str, name: str) -> TeamFile:
    """Read a file. Raises `InputError` if it is no team file, or is half merged."""
    mark = _MARK.search(text)
    file = TeamFile(mark[1].lower() if mark else "", text.rstrip("\n").split("\n"))
    for number, line in enumerate(file.lines, 1):
        if _CONFLICT.match(line):
            raise InputError(
                tr("{file} has a git conflict at line {line}; settle it first.", file=name, line=number)
            )
    spaced = (line.replace("\xa0", " ") for line in file.lines)  # as pasted from a web page
    lines = [_LOOSE_HEADING.sub(r"\1 ", _LOOSE_BULLET.sub("- ", line)) for line in spaced]
    _read_sections(file, lines)
    if not file.ends and not mark:
        raise InputError(
            tr("{file} is not a team file: it has no heading such as “## Rules” or “## Lessons”.", file=name)
        )
    return file


def _read_sections(file: TeamFile, lines: list[str]) -> None:
    kind = ""
    depth = ""
    for block in SyntaxTreeNode(MarkdownIt().parse("\n".join(lines))).children:
        place = _lines_of(block, lines)
        if block.type == "heading":
            named = _kinds_by_heading().get(fold(block.children[0].content).strip("*_: "))
            if named:
                kind, depth = named, block.tag
                file.ends.setdefault(kind, place.stop)
            elif block.tag <= depth:
                kind = ""
        elif block.type.endswith("_list") and kind:
            for item in block.children:
                _read_entry(file, kind, item, lines)
            file.ends[kind] = place.stop
        elif block.type != "hr" and (file.ends or block.type.endswith("_list")):
            words = _COMMENT.sub("", "\n".join(lines[place.start : place.stop])).strip()
            if words:
                file.unread.append(
                    tr(
                        "Line {line} is not a list item under a known heading: {text}",
                        line=place.start + 1,
                        text=shorten(words, 60),
                    )
                )


def _lines_of(block: SyntaxTreeNode, lines: list[str]) -> range:
    """Give a block's lines, without the blank ones after it."""
    start, stop = block.map or (0, 0)
    while stop > start + 1 and not lines[stop - 1].strip():
        stop -= 1
    return range(start, stop)


def _read_entry(file: TeamFile, kind: str, item: SyntaxTreeNode, lines: list[str]) -> None:
    place = _lines_of(item, lines)
    first = _BULLET.sub("", lines[place.start], count=1)
    rest = lines[place.start + 1 : place.stop]
    if [child.type for child in item.children] == ["paragraph"]:  # it was only wrapped
        source = " ".join(line.strip() for line in (first, *rest))
    else:
        source = first + "\n" + textwrap.dedent("\n".join(rest))
    key = _KEY.search(source)
    # What a reviewer of the rendered file cannot see does not reach the agent.
    visible = _BREAK.sub("\n", _COMMENT.sub("", source))
    text = printable(re.sub(r"\\<(?=!--|br)", "<", visible)).strip()
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            tr(
                "The entry at line {line} has over {limit:,} characters; split it.",
                line=place.start + 1,
                limit=MAX_CHARACTERS,
            )
        )
    if text:
        until = times.parse_time(key[2]).date() if key and key[2] else None
        file.entries.append(Entry(kind, text, key[1].lower() if key else key_of(text), until, place))


def edited(
    file: TeamFile, replaced: Mapping[Entry, Entry | None], added: Sequence[Entry], language: str
) -> str:
    """Give a file's text with some entries replaced, removed or added. Every other line stays as it is."""
    pieces = [[line] for line in file.lines]
    for old, entry in replaced.items():
        for number in old.lines:
            pieces[number] = []
        if entry:
            pieces[old.lines.start] = [entry.markdown]
    new_sections = []
    for kind in KINDS:
        lines = [entry.markdown for entry in added if entry.kind == kind]
        if lines and kind in file.ends:
            has_list = any(entry.lines.stop == file.ends[kind] for entry in file.entries)
            is_followed = any(line.strip() for line in file.lines[file.ends[kind] :][:1])
            pieces[file.ends[kind] - 1] += [*([] if has_list else [""]), *lines, *([""] * is_followed)]
        elif lines:
            new_sections += ["", f"## {templates.wording(language)['team'][kind][0]}", "", *lines]
    kept = "\n".join(line for piece in pieces for line in piece).rstrip("\n")
    return "\n".join([kept, *new_sections]) + "\n"
