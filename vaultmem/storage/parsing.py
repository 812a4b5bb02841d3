"""A note's properties and body, read as Obsidian reads them and edited without disturbing the rest."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, cast

import frontmatter
import yaml
from frontmatter.default_handlers import BaseHandler

from vaultmem.errors import StorageError
from vaultmem.text import encoding_of
from vaultmem.translation import marked, tr, tr_stored

Properties = dict[str, str | list[str] | None]
"""As read. Every scalar is a string, since YAML 1.1 would make `no` false and `12:30` a number."""

Scalar = str | bool | int | float | date
Values = Mapping[str, Scalar | Sequence[str] | None]
"""As written. None removes a property."""

MAX_PROPERTY_DEPTH = 20

_BLOCK = re.compile(r"\A---[ \t]*\n(?P<yaml>(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_PROPERTY_START = re.compile(r"^(?=\w[^:\n]*:)", re.MULTILINE)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)$)[^\W\d_](?:[\w ./-]*\w)?", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=<)%")


@dataclass(frozen=True, slots=True)
class Note:
    properties: Properties = field(default_factory=dict)
    body: str = ""
    problem: str = ""
    """Why the frontmatter could not be read. The body then holds the whole text."""


def decode(content: bytes, errors: str = "strict") -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding_of(content), errors).read()


class _BrokenFrontmatterError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Property:
    value: str | list[str] | None
    lines: range


def _read_value(first: Any, events: Iterator[Any]) -> tuple[str | list[str] | None, Any]:
    """Read one value, with anything nested flattened to its scalars. Give the last event with text too."""
    if isinstance(first, yaml.ScalarEvent):
        is_null = not first.style and first.value in ("", "~", "null", "Null", "NULL")
        return None if is_null else first.value, first
    scalars: list[str] = []
    last = first
    depth = 1 if isinstance(first, yaml.CollectionStartEvent) else 0
    while depth:
        event = next(events)
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_PROPERTY_DEPTH:
            raise _BrokenFrontmatterError(marked("its properties are nested too deeply"))
        if isinstance(event, yaml.ScalarEvent) and event.value:
            scalars.append(event.value)
        if event.end_mark.index > event.start_mark.index:
            last = event
    return scalars, last


def _read_block(source: str) -> dict[str, _Property]:
    """Read the properties in frontmatter, each with its lines.

    It reads parser events, not a document: they carry line numbers and expand no alias.
    """
    try:
        return _read_properties(iter(yaml.parse(source, Loader=_LOADER)))
    except yaml.YAMLError as error:
        if mark := getattr(error, "problem_mark", None):
            problem = marked("its frontmatter is not valid YAML near line {line}", line=mark.line + 2)
        else:
            problem = marked("its frontmatter is not valid YAML")
        raise _BrokenFrontmatterError(problem) from error


def _read_properties(events: Iterator[Any]) -> dict[str, _Property]:
    top = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    if top is None:
        return {}
    if not isinstance(top, yaml.MappingStartEvent):
        raise _BrokenFrontmatterError(marked("its frontmatter is not a list of `name: value` lines"))
    found: dict[str, _Property] = {}
    while isinstance(key := next(events), yaml.ScalarEvent):
        if key.value in found:
            raise _BrokenFrontmatterError(marked("it has the property `{value}` twice", value=key.value))
        value, last = _read_value(next(events), events)
        end = last.end_mark.line
        if last.end_mark.column:  # it ends inside that line
            end += 1
        found[key.value] = _Property(value, range(cast(Any, key).start_mark.line, end))
    if not isinstance(key, yaml.MappingEndEvent):
        raise _BrokenFrontmatterError(marked("one of its property names is not text"))
    list(events)  # raises for an error further on
    return found


def _write_scalar(value: Scalar) -> str:
    """Write a value as YAML, quoting any text that could be read as something else."""
    if type(value) is date:
        return value.isoformat()
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%S")
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value.encode("utf-8", "replace").decode(), ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _write_property(key: str, value: Scalar | Sequence[str] | None) -> str:
    if value is None:
        return ""
    if isinstance(value, Scalar):
        return f"{_write_scalar(key)}: {_write_scalar(value)}\n"
    return f"{_write_scalar(key)}: [{', '.join(map(_write_scalar, value))}]\n"


class ObsidianHandler(BaseHandler):
    """Finds the block by Obsidian's rule, and writes flat properties that every YAML version reads alike."""

    FM_BOUNDARY = _BLOCK

    def split(self, text: str) -> tuple[str, str]:
        block = _BLOCK.match(text)
        if not block:
            raise ValueError("no frontmatter")
        return block["yaml"], text[block.end() :]

    def load(self, fm: str) -> dict[str, Any]:
        return {key: found.value for key, found in _read_block(fm).items()}

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return "".join(_write_property(key, value) for key, value in cast(Values, metadata).items())

    def format(self, post: frontmatter.Post, **kwargs: object) -> str:
        return f"---\n{self.export(post.metadata)}---\n{post.content}"


_HANDLER = ObsidianHandler()


def parse_note(text: str) -> Note:
    """Split a note into properties and body. Broken frontmatter gives a `problem`, not an error."""
    # Not frontmatter.loads(): it strips the body, and fails on properties called `content` or `handler`.
    if not _HANDLER.detect(text):
        return Note(body=text)
    source, body = _HANDLER.split(text)
    try:
        return Note(_HANDLER.load(source), body)
    except _BrokenFrontmatterError as error:
        return Note(body=text, problem=str(error))


def doubled_sides(text: str) -> tuple[str, str] | None:
    """Give the two versions of a note in which a merge of text has doubled properties, or None if none is.

    One has the first value of each property, and the other the last.
    """
    block = _BLOCK.match(text)
    if not block:
        return None
    first: dict[str, str] = {}
    last: dict[str, str] = {}
    for source in _PROPERTY_START.split(block["yaml"]):
        name = source.partition(":")[0]
        first.setdefault(name, source)
        last[name] = source
    one, other = (f"---\n{''.join(side.values())}---\n{text[block.end() :]}" for side in (first, last))
    if "".join(first.values()) == block["yaml"] or parse_note(one).problem or parse_note(other).problem:
        return None
    return one, other


def stacked_sides(text: str) -> tuple[str, str] | None:
    """Give the two versions of a note that has one block of properties right after another, or None."""
    block = _BLOCK.match(text)
    second = _BLOCK.match(text[block.end() :]) if block else None
    if not block or not second:
        return None
    rest = text[block.end() :]
    return text[: block.end()] + rest[second.end() :], rest


def render_note(properties: Values, body: str) -> str:
    """Write a new note with these properties and this body."""
    post = frontmatter.Post(body)
    post.metadata.update(properties)
    return frontmatter.dumps(post, handler=_HANDLER)


def edit_note(text: str, changes: Values, body: str | None = None) -> str:
    """Change the named properties, and the body if one is given. Every other line stays as it is."""
    source, old_body = _HANDLER.split(text) if _HANDLER.detect(text) else ("", text)
    try:
        present = _read_block(source)
    except _BrokenFrontmatterError as error:
        raise StorageError(
            tr("A note cannot be changed while {error}.", error=tr_stored(str(error)))
        ) from error
    body = old_body if body is None else body
    if source.lstrip().startswith("{"):  # JSON between the dashes has no line per property to replace
        return render_note({**_HANDLER.load(source), **changes}, body)
    lines = re.findall("[^\n\x85\u2028\u2029]*[\n\x85\u2028\u2029]", source)  # YAML's own line breaks
    remaining = dict(changes)
    for key, found in reversed(present.items()):
        if key in remaining:
            lines[found.lines.start : found.lines.stop] = [_write_property(key, remaining.pop(key))]
    return f"---\n{''.join(lines)}{_HANDLER.export(dict(remaining))}---\n{body}"


def text_of(value: str | list[str] | None) -> str:
    """Read a property as text, even if Obsidian's vault-wide type made it a list."""
    if not value:
        return ""
    return value[0] if isinstance(value, list) else value


def list_of(value: str | list[str] | None) -> list[str]:
    """Read a property as a list, even if it has a single value or none."""
    if isinstance(value, list):
        return value
    return [value] if value else []
