"""What we tell a person, in their language.

A message is written in English where it is used, and `templates/zh/translations.toml` has its Chinese. A door
chooses the language for as long as it serves a person. Programs, models, logs and stored values get English.
"""

import errno
import locale
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

ENGLISH, CHINESE = LANGUAGES = ("en", "zh")

_PACKAGE = Path(__file__).parent
# Inside the package once installed from a wheel; beside it in a checkout.
TEMPLATES = next(each for each in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if each.is_dir())

Choice = str | Callable[[], str]
"""A language, or a way to find it that is used only once there is something to say."""

_chosen: ContextVar[Choice] = ContextVar("language", default=ENGLISH)

# "close {id}" must not match a reason that the person gave, such as "close enough".
_VALUE_PATTERNS = {"id": r"[A-Z]-?\d[\w.]*", "number": r"\d+"}


class Marked(str):
    """An English sentence that still knows its template and values, so that they can be stored apart.

    msgspec encodes no subclass of `str`, so give it `str(sentence)`.
    """

    template: str
    values: Mapping[str, str]

    def __new__(cls, template: str, values: Mapping[str, str]) -> "Marked":
        sentence = super().__new__(cls, template.format(**values))
        sentence.template = template
        sentence.values = values
        return sentence

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Copy and pickle it as plain text."""
        return str, (str(self),)


def system_language() -> str:
    """Give the language that the environment or the locale asks for."""
    variables = [os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    named = [value for value in variables if value]
    name = named[0] if named else locale.setlocale(locale.LC_CTYPE)
    return CHINESE if name.lower().startswith(("zh", "chinese")) else ENGLISH


def choose(choice: Choice) -> None:
    """Switch the language until the enclosing `speaking` ends."""
    _chosen.set(choice)


@contextmanager
def speaking(choice: Choice) -> Iterator[None]:
    """Use a language inside the block."""
    before = _chosen.set(choice)
    try:
        yield
    finally:
        _chosen.reset(before)


def language() -> str:
    """Give the language that is chosen now."""
    choice = _chosen.get()
    if isinstance(choice, str):
        return choice
    with speaking(ENGLISH):  # finding it may itself have something to say
        return choice()


@cache
def catalog(name: str = "translations") -> dict[str, Any]:
    import tomllib

    return tomllib.loads((TEMPLATES / CHINESE / f"{name}.toml").read_text(encoding="utf-8"))


def tr(message: str, /, **values: object) -> str:
    """Give the message in the chosen language, with `values` in its braces."""
    wording = catalog()["shown"].get(message, message) if language() == CHINESE else message
    return wording.format(**values) if values else wording


def marked(message: str, /, **values: object) -> str:
    """Mark a message that stays English for now, as a constant or to be stored. `tr_stored` shows it."""
    if not values:
        return message
    return Marked(message, {name: str(value) for name, value in values.items()})


def tr_stored(text: str) -> str:
    """Translate what `marked` gave. Any other text comes back as it is."""
    if language() != CHINESE:
        return text
    stored = catalog()["stored"]
    sentence = text if isinstance(text, Marked) else recognise(text, _stored_templates())
    if sentence is None or sentence.template not in stored:
        return term(text)
    values = {name: _translated_value(name, value) for name, value in sentence.values.items()}
    return str(stored[sentence.template].format(**values))


def _translated_value(name: str, value: str) -> str:
    return tr_stored(value) if name == "problem" else term(value)


def recognise(text: str, templates: Iterable[str]) -> Marked | None:
    """Find the first template that a sentence fits. It is for those kept as text alone, such as in a note."""
    for template in templates:
        match = _pattern_of(template).fullmatch(text)
        if match:
            return Marked(template, match.groupdict())
    return None


@cache
def _stored_templates() -> list[str]:
    """List the templates of stored messages, the most exact first."""

    def fixed_length(template: str) -> int:
        return len(re.sub(r"\{.*?\}", "", template))

    return sorted(catalog()["stored"], key=fixed_length, reverse=True)


@cache
def _pattern_of(template: str) -> re.Pattern[str]:
    def as_group(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return f"(?P<{name}>{_VALUE_PATTERNS.get(name, '.+?')})"

    pattern = re.sub(r"\\\{(\w+)\\\}", as_group, re.escape(template))
    return re.compile(pattern, re.DOTALL)


def term(value: str) -> str:
    """Translate one of our fixed values, such as a kind, a status or a role."""
    if language() != CHINESE:
        return value
    if value.startswith("project:"):
        return labelled(term("project"), value.removeprefix("project:"))
    return str(catalog("terms").get(value, value))


def counted(number: int, noun: str, plural: str = "") -> str:
    if language() == CHINESE:
        return str(catalog("terms")["counted"][noun].format(f"{number:,}"))
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def labelled(label: str, text: object) -> str:
    return f"{label}{term(': ')}{text}"


def about_note(path: str, problem: str) -> str:
    return labelled(path, tr_stored(problem)) + term(".")


def listed(items: Iterable[str], separator: str = ", ") -> str:
    return term(separator).join(items)


def sentences(parts: Iterable[str]) -> str:
    return listed(filter(None, parts), " ")


def with_aside(text: str, aside: str) -> str:
    return f"{text}{term(' (')}{aside}{term(')')}" if aside else text


def reason_for(error: OSError) -> str:
    """Say why a file operation failed. Python's own reasons are English on every system."""
    wordings = {
        errno.ENOENT: tr("it does not exist"),
        errno.EACCES: tr("access is denied, or another program is using it"),
        errno.ENOSPC: tr("the disk is full"),
        errno.EISDIR: tr("it is a folder"),
        errno.EROFS: tr("the disk is read-only"),
    }
    return wordings.get(error.errno or 0, error.strerror or str(error))
