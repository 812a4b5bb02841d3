"""Parsing Obsidian's search syntax."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.messages import marked, tr, tr_stored
from vaultmem.text import fold

MAX_QUERY_CHARACTERS = 2000
MAX_NESTING = 20

_OPERATORS = ("tag", "path", "file", "content")
_REFUSED = {
    **dict.fromkeys(
        ("line", "block", "section", "task", "task-todo", "task-done", "match-case", "ignore-case"),
        marked("it knows tag:, path:, file:, content: and [property:value]"),
    ),
    "tags": marked("write tag:"),
    "title": marked("write file:"),
    "type": "use --type",
    "role": "use --role",
    "before": "use --until",
    "after": "use --since",
}
_OPERATOR = re.compile(r"([A-Za-z-]+):(?!:|//)")
_PHRASE = re.compile(r'"((?:[^"\\]|\\.)*+)"|“([^”]*+)”', re.DOTALL)
_PATTERN = re.compile(r"/(?:[^/\\]|\\.)++/(?=[\s)]|$)")
_PROPERTY = re.compile(
    r'\[(?!\[)\s*("[^"]*+"|[^:\[\]]++)\s*(?::((?:"[^"]*+"|\[\[[^\]]*+\]\]|[^\]])*+))?\](?=[\s)\[]|$)'
)
_NUMBER_OR_COMPARISON = re.compile(r"(?:[<>]=? ?)?-?[0-9][0-9.:T-]*")
_SENTENCE_PUNCTUATION = re.compile(r"(?<=\w)[,;?!.。、]+$|(?<=[^\x00-\x7f])[,;?!。、]")
_OR = re.compile(r"OR(?=[\s(\"]|$)")


class Term(NamedTuple):
    """Text to find. `field` is an operator's name, or `[key` for a property's value, or empty."""

    text: str
    field: str = ""
    quoted: bool = False


class HasProperty(NamedTuple):
    key: str


class Not(NamedTuple):
    operand: "Node"


class All(NamedTuple):
    operands: tuple["Node", ...]


class AnyOf(NamedTuple):
    operands: tuple["Node", ...]


Node = Term | HasProperty | Not | All | AnyOf


def check_length(text: str) -> None:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InputError(
            tr(
                "A query can have at most {limit:,} characters; this has {count:,}.",
                limit=MAX_QUERY_CHARACTERS,
                count=len(text),
            )
        )
    if not text.strip():
        raise InputError(tr("The query is empty."))


def parse(query: str) -> Node:
    check_length(query)
    return _Parser(unicodedata.normalize("NFKC", query)).whole("", 0)


def wanted_terms(node: Node) -> Iterator[Term]:
    """The terms that a hit is meant to have, as opposed to lack."""
    if isinstance(node, Term):
        yield node
    elif isinstance(node, All | AnyOf):
        for operand in node.operands:
            yield from wanted_terms(operand)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _next(self) -> str:
        """The next character that is not blank; empty at the end."""
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._text[self._at : self._at + 1]

    def whole(self, field: str, depth: int) -> Node:
        node = self._alternatives(field, depth)
        if self._next():
            raise InputError(tr("The query has a “)” with no “(” before it; quote it to search for it."))
        return node

    def _alternatives(self, field: str, depth: int) -> Node:
        """A space binds tighter than OR."""
        groups: list[list[Node]] = [[]]
        while self._next() not in ("", ")"):
            if self._take(_OR):
                groups.append([])
            else:
                groups[-1].append(self._operand(field, depth))
        if not all(groups):
            problem = (
                tr("OR needs something on both sides.") if groups[1:] else tr("There is nothing to find.")
            )
            raise InputError(problem)
        branches = tuple(group[0] if len(group) == 1 else All(tuple(group)) for group in groups)
        return branches[0] if len(branches) == 1 else AnyOf(branches)

    def _operand(self, field: str, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise InputError(tr("A query can be nested at most {limit} deep.", limit=MAX_NESTING))
        here = self._text[self._at : self._at + 2]
        if here[0] == "-" and here[1:].strip() not in ("", "-", ">", ")"):
            self._at += 1
            return Not(self._operand(field, depth + 1))
        if here[0] == "(":
            self._at += 1
            group = self._alternatives(field, depth + 1)
            if self._next() != ")":
                raise InputError(tr("The query has a “(” that is never closed; quote it to search for it."))
            self._at += 1
            return group
        if here[0] in '"“':
            return self._phrase(field)
        if _PATTERN.match(self._text, self._at) and field != "path":
            raise InputError(tr("A /regex/ is not supported; put it in quotes to search for that text."))
        return (None if field else self._property(depth) or self._operator(depth)) or self._word(field)

    def _phrase(self, field: str) -> Term:
        phrase = self._take(_PHRASE)
        if not phrase:
            raise InputError(tr("The query has a quotation mark that is never closed."))
        text = fold(phrase[2] or re.sub(r'\\(["\\])', r"\1", phrase[1] or "")).strip()
        if not text:
            raise InputError(tr("The query has an empty phrase."))
        return Term(text, field, quoted=True)

    def _property(self, depth: int) -> Node | None:
        match = self._take(_PROPERTY)
        if not match:
            return None
        key, value = fold(match[1]).strip().strip('"'), (match[2] or "").strip()
        present = HasProperty(key)
        if _NUMBER_OR_COMPARISON.fullmatch(value):
            return All((present, Term(fold(value), f"[{key}")))
        return All((present, _Parser(value).whole(f"[{key}", depth + 1))) if value else present

    def _operator(self, depth: int) -> Node | None:
        match = _OPERATOR.match(self._text, self._at)
        name = match[1].lower() if match else ""
        if name in _REFUSED:
            raise InputError(
                tr(
                    "The operator {name}: is not supported; {refused}, or quote the text.",
                    name=name,
                    refused=tr_stored(_REFUSED[name]),
                )
            )
        if not match or name not in _OPERATORS:
            return None
        self._at = match.end()
        if self._next() in ("", ")"):
            raise InputError(tr("{name}: needs something after it.", name=name))
        return self._operand(name, depth + 1)

    def _word(self, field: str) -> Node:
        """Up to a blank. Parentheses that open inside it belong to it, as in `print(x)`."""
        start, opened = self._at, 0
        while (character := self._text[self._at : self._at + 1]) and not character.isspace():
            if character == ")" and not opened:
                break
            opened += (character == "(") - (character == ")")
            self._at += 1
        text = fold(self._text[start : self._at]).strip()
        if not text:
            raise InputError(tr("The query has a word made only of invisible characters or accents."))
        is_prose = field in ("", "content")
        words = [word for word in _SENTENCE_PUNCTUATION.split(text) if word] if is_prose else [text]
        return Term(words[0], field) if len(words) == 1 else All(tuple(Term(word, field) for word in words))
