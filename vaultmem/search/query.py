"""Parsing Obsidian's search syntax."""

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from vaultmem.errors import InputError
from vaultmem.search.terms import search_form
from vaultmem.translation import marked, tr, tr_stored

if TYPE_CHECKING:
    from vaultmem.search.patterns import Pattern

MAX_QUERY_CHARACTERS = 2000
MAX_NESTING = 20

_FIELDS = ("tag", "path", "file", "content")
_TASKS = ("task", "task-todo", "task-done")
_UNITS = ("line", "block", "section", *_TASKS)
_CASES = {"match-case": True, "ignore-case": False}
_REFUSED = {
    "tags": marked("write tag:"),
    "title": marked("write file:"),
    "type": marked("use --type"),
    "role": marked("use --role"),
    "before": marked("use --until"),
    "after": marked("use --since"),
}
_OPERATOR = re.compile(r"([A-Za-z-]+):(?!:|//)")
_PHRASE = re.compile(r'"((?:[^"\\]|\\.)*+)"|“([^”]*+)”', re.DOTALL)
_EMPTY_PHRASE = re.compile('""|“”')
_PATTERN = re.compile(r"/(?:[^/\\]|\\.)++/(?=[\s)\]]|$)")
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
    cased: str = ""
    """As it was typed, if its case must match."""
    whole: bool = False
    """Not as part of a longer word."""


class Regex(NamedTuple):
    pattern: "Pattern"
    field: str = ""


class Within(NamedTuple):
    """A condition that one line, block, section or task must meet. Without an operand, any will do."""

    unit: str
    operand: "Node | None"


class HasProperty(NamedTuple):
    key: str


class Not(NamedTuple):
    operand: "Node"


class All(NamedTuple):
    operands: tuple["Node", ...]


class AnyOf(NamedTuple):
    operands: tuple["Node", ...]


Node = Term | Regex | Within | HasProperty | Not | All | AnyOf


def check_length(text: str) -> None:
    """Refuse a query that is empty or too long."""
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
    """Turn a query into a tree of nodes. Raise an InputError that says what is wrong with it."""
    check_length(query)
    # Operators may be typed in full width, but a regex means each character as it stands.
    pieces = re.split(rf"(?<![^\s(:：-])({_PATTERN.pattern})", query)
    for index in range(0, len(pieces), 2):  # the regexes are at the odd places
        pieces[index] = unicodedata.normalize("NFKC", pieces[index])
    return _Parser("".join(pieces)).whole("", 0)


def wanted(node: Node | None) -> Iterator[Term | Regex]:
    """List what a hit is meant to have, as opposed to lack."""
    if isinstance(node, Term | Regex):
        yield node
    elif isinstance(node, Within):
        yield from wanted(node.operand)
    elif isinstance(node, All | AnyOf):
        for operand in node.operands:
            yield from wanted(operand)


def wanted_terms(node: Node) -> Iterator[Term]:
    return (each for each in wanted(node) if isinstance(each, Term))


def with_whole_words(node: Node) -> Node:
    """Narrow a query so that its terms match only whole words. What it excludes stays as it is."""
    if isinstance(node, Term):
        return node._replace(whole=True)
    if isinstance(node, Within):
        return node._replace(operand=node.operand and with_whole_words(node.operand))
    if isinstance(node, All | AnyOf):
        return type(node)(tuple(map(with_whole_words, node.operands)))
    return node


class _Parser:
    def __init__(self, text: str, *, matches_case: bool = False) -> None:
        self._matches_case = matches_case
        self._text = text
        self._at = 0

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the present place, and move past it if it matches."""
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _next(self) -> str:
        """Move past blanks, and give the next character. It is empty at the end."""
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._text[self._at : self._at + 1]

    def whole(self, field: str, depth: int) -> Node:
        """Read all of the text."""
        node = self._alternatives(field, depth)
        if self._next():
            raise InputError(tr("The query has a “)” with no “(” before it; quote it to search for it."))
        return node

    def _alternatives(self, field: str, depth: int) -> Node:
        """Read operands up to a `)` or the end. A space binds tighter than OR."""
        groups: list[list[Node]] = [[]]
        while self._next() not in ("", ")"):
            if self._take(_OR):
                groups.append([])
            else:
                groups[-1].append(self._operand(field, depth))
        if groups == [[]]:
            raise InputError(tr("There is nothing to find."))
        if not all(groups):
            raise InputError(tr("OR needs something on both sides."))
        branches = tuple(group[0] if len(group) == 1 else All(tuple(group)) for group in groups)
        return branches[0] if len(branches) == 1 else AnyOf(branches)

    def _operand(self, field: str, depth: int) -> Node:
        """Read one negation, group, phrase, regex, property, operator or word."""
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
        if written := self._take(_PATTERN):
            from vaultmem.search.patterns import Pattern  # its library is slow to import

            return Regex(Pattern(written[0][1:-1], matches_case=self._matches_case), field)
        if not field and (condition := self._property(depth)):
            return condition
        return self._operator(field, depth) or self._word(field)

    def _term(self, typed: str, field: str, *, quoted: bool = False) -> Term:
        return Term(search_form(typed).strip(), field, quoted, typed.strip() if self._matches_case else "")

    def _phrase(self, field: str) -> Term:
        phrase = self._take(_PHRASE)
        if not phrase:
            raise InputError(tr("The query has a quotation mark that is never closed."))
        term = self._term(phrase[2] or re.sub(r'\\(["\\])', r"\1", phrase[1] or ""), field, quoted=True)
        if not term.text:
            raise InputError(tr("The query has an empty phrase."))
        return term

    def _property(self, depth: int) -> Node | None:
        """Read `[key]` or `[key:value]`, if that comes next."""
        match = self._take(_PROPERTY)
        if not match:
            return None
        key = search_form(match[1]).strip().strip('"')
        value = (match[2] or "").strip()
        present = HasProperty(key)
        if not value:
            return present
        if _NUMBER_OR_COMPARISON.fullmatch(value):
            return All((present, Term(search_form(value), f"[{key}")))
        inner = _Parser(value, matches_case=self._matches_case)
        return All((present, inner.whole(f"[{key}", depth + 1)))

    def _operator(self, field: str, depth: int) -> Node | None:
        """Read an operator such as `tag:` with its operand, if that comes next."""
        match = _OPERATOR.match(self._text, self._at)
        name = match[1].lower() if match else ""
        if name in _REFUSED and not field:
            raise InputError(
                tr(
                    "The operator {name}: is not supported; {refused}, or quote the text.",
                    name=name,
                    refused=tr_stored(_REFUSED[name]),
                )
            )
        is_operator = name in _CASES or (not field and name in (*_FIELDS, *_UNITS))
        if not match or not is_operator:
            return None
        self._at = match.end()
        if self._next() in ("", ")"):
            raise InputError(tr("{name}: needs something after it.", name=name))
        if name in _FIELDS:
            return self._operand(name, depth + 1)
        if name in _UNITS:
            is_any = name in _TASKS and self._take(_EMPTY_PHRASE)
            return Within(name, None if is_any else self._operand(field, depth + 1))
        before = self._matches_case
        self._matches_case = _CASES[name]
        operand = self._operand(field, depth + 1)
        self._matches_case = before
        return operand

    def _word(self, field: str) -> Node:
        """Read a bare word. In prose, punctuation inside it separates several terms."""
        typed = self._take_word()
        words = _SENTENCE_PUNCTUATION.split(typed) if field in ("", "content") else [typed]
        terms = [self._term(word, field) for word in words]
        terms = [term for term in terms if term.text]
        if not terms:
            raise InputError(tr("The query has a word made only of invisible characters or accents."))
        return terms[0] if len(terms) == 1 else All(tuple(terms))

    def _take_word(self) -> str:
        """Take the text up to a blank. Parentheses that open inside it belong to it, as in `print(x)`."""
        start = self._at
        opened = 0
        for character in self._text[start:]:
            if character.isspace() or (character == ")" and not opened):
                break
            if character == "(":
                opened += 1
            elif character == ")":
                opened -= 1
            self._at += 1
        return self._text[start : self._at]
