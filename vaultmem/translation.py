"""What we tell a person, in their language.

A message is written in English where it is used, and `templates/zh/translations.toml` has its Chinese. A door
chooses the language for as long as it serves a person. Programs, models, logs and stored values get English.
"""

import errno
import locale
import os
import re
from collections.abc import Callable, Iterable, Iterator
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


def system_language() -> str:
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)
    return CHINESE if name.lower().startswith(("zh", "chinese")) else ENGLISH


def choose(choice: Choice) -> None:
    """Until the enclosing `speaking` ends."""
    _chosen.set(choice)


@contextmanager
def speaking(choice: Choice) -> Iterator[None]:
    before = _chosen.set(choice)
    try:
        yield
    finally:
        _chosen.reset(before)


def language() -> str:
    if isinstance(choice := _chosen.get(), str):
        return choice
    with speaking(ENGLISH):  # finding it may itself have something to say
        return choice()


@cache
def catalog(name: str = "translations") -> dict[str, Any]:
    import tomllib

    return tomllib.loads((TEMPLATES / CHINESE / f"{name}.toml").read_text(encoding="utf-8"))


def tr(message: str, /, **values: object) -> str:
    """The message in the chosen language, with `values` in its braces."""
    wording = catalog()["shown"].get(message, message) if language() == CHINESE else message
    return wording.format(**values) if values else wording


def marked(message: str, /, **values: object) -> str:
    """A message that stays English for now, because it is a constant or is stored. `tr_stored` shows it."""
    return message.format(**values) if values else message


def tr_stored(text: str) -> str:
    """What `marked` gave, in the chosen language. Any other text comes back as it is."""
    if language() != CHINESE:
        return text
    for pattern, wording in _patterns():
        if match := pattern.fullmatch(text):
            parts = match.groupdict().items()
            return wording.format(**{n: tr_stored(v) if n == "problem" else term(v) for n, v in parts})
    return term(text)


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """The most exact first."""

    def as_group(placeholder: re.Match[str]) -> str:
        # "close {id}" must not match a reason that the person gave, such as "close enough".
        return r"(?P<id>[A-Z]-?\d[\w.]*)" if placeholder[1] == "id" else f"(?P<{placeholder[1]}>.+?)"

    stored = catalog()["stored"]
    return [
        (re.compile(re.sub(r"\\\{(\w+)\\\}", as_group, re.escape(message)), re.DOTALL), stored[message])
        for message in sorted(stored, key=lambda message: -len(re.sub(r"\{.*?\}", "", message)))
    ]


def term(value: str) -> str:
    """One of our fixed values, such as a kind, a status or a role."""
    if language() != CHINESE:
        return value
    if value.startswith("project:"):
        return labelled(term("project"), value.removeprefix("project:"))
    return str(catalog("terms").get(value, value))


def counted(number: int, noun: str, plural: str = "") -> str:
    if language() == CHINESE:
        return str(catalog("terms")["counted"][noun].format(f"{number:,}"))
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
    """Python gives these in English on every system."""
    wordings = {
        errno.ENOENT: tr("it does not exist"),
        errno.EACCES: tr("access is denied, or another program is using it"),
        errno.ENOSPC: tr("the disk is full"),
        errno.EISDIR: tr("it is a folder"),
        errno.EROFS: tr("the disk is read-only"),
    }
    return wordings.get(error.errno or 0, error.strerror or str(error))
