"""Telling whether a file is one of our notes, even a damaged one, and making its entry for the catalog."""

import re
from pathlib import Path

from vaultmem.storage.links import as_wikilinks
from vaultmem.storage.markdown import conflict_sides
from vaultmem.storage.note_info import NoteInfo
from vaultmem.storage.parsing import (
    Note,
    Properties,
    decode,
    doubled_sides,
    list_of,
    parse_note,
    stacked_sides,
)
from vaultmem.text import encoding_of
from vaultmem.translation import marked

UNFINISHED_MERGE = marked("it has the marks of an unfinished merge")
LINK_PROPERTIES = ("sources", "supersedes", "superseded_by", "follows", "about")
MAX_READ_BYTES = 5_000_000

_MARK = re.compile(r"""\A\s*---.*?["']?vaultmem["']?[ \t]*:""", re.DOTALL | re.ASCII)
_DAMAGED_BLOCK = re.compile(r"\s*---[ \t]*\n((?:(?!---).+\n?|\n(?=[\w-]+:))*)")
_PROPERTY_LINE = re.compile(r"""^(\w+): *["']?([^"'\n]*)""", re.MULTILINE)
_ALIASES = re.compile(r"^alias(?:es)?[ \t]*:", re.MULTILINE)
_HEAD_BYTES = 16_384


def _with_wikilinks(properties: Properties) -> Properties:
    """Turn Markdown links in our link properties back into wikilinks."""
    converted = dict(properties)
    for key in LINK_PROPERTIES:
        value = properties.get(key)
        if isinstance(value, list):
            converted[key] = [as_wikilinks(each) for each in value]
        elif value:
            converted[key] = as_wikilinks(value)
    return converted


def note_info(path: str, note: Note) -> NoteInfo | None:
    """Make the entry for a note, if it is ours: if it has a `vaultmem` property, even in a damaged block."""
    if "vaultmem" in note.properties:
        problem = UNFINISHED_MERGE if conflict_sides(note.body) or _was_adopted_twice(note) else ""
        return NoteInfo.read(path, _with_wikilinks(note.properties), note.body, problem)
    if note.properties:
        return None
    salvaged = _salvaged_properties(note.body)
    if "vaultmem" not in salvaged:
        return None
    problem = UNFINISHED_MERGE if merged_sides(note.body) else note.problem
    problem = problem or marked("its frontmatter is not closed, or does not start on the first line")
    return NoteInfo.read(path, salvaged, "", problem)


def _was_adopted_twice(note: Note) -> bool:
    """Tell whether two machines each put properties on a plain note, and a merge of text has kept both blocks."""
    mark = note.properties.get("adopted")
    return bool(mark) and parse_note(note.body).properties.get("adopted") == mark


def merged_sides(text: str) -> tuple[str, str] | None:
    """Give the two versions that a sync has left in one file, between markers or as doubled properties."""
    return conflict_sides(text) or doubled_sides(text) or stacked_sides(text)


def _salvaged_properties(text: str) -> Properties:
    """Read the `name: value` lines of frontmatter that cannot be parsed."""
    opening = _DAMAGED_BLOCK.match(text[:_HEAD_BYTES])
    if not opening:
        return {}
    lines = _PROPERTY_LINE.findall(opening[1])
    # Where a merge doubled a line, the higher number comes last and wins: counters must never go back.
    return dict(sorted(lines, key=lambda line: (len(line[1]), line[1])))


def entry_from(path: str, content: bytes) -> NoteInfo | None:
    """Make the entry for a file's content, if the note is ours."""
    try:
        return note_info(path, parse_note(decode(content)))
    except UnicodeDecodeError:
        note = note_info(path, Note(body=decode(content, "replace")))
        if note:
            note.problem = marked("it is not saved as UTF-8")
        return note


def read_if_ours(file: Path) -> tuple[bytes, list[str]]:
    """Give the content of a file whose opening suggests that it is ours, and of any other only the aliases."""
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        opening = head.decode(encoding_of(head), "replace")
        if not _MARK.match(opening):
            return b"", _aliases_in(head) if _ALIASES.search(opening) else []
        return head + stream.read(MAX_READ_BYTES), []


def _aliases_in(head: bytes) -> list[str]:
    properties = parse_note(decode(head, "replace")).properties
    written = properties.get("aliases") or properties.get("alias")
    return re.split("[,，]", written) if isinstance(written, str) else list_of(written)
