"""Reading a character card in JSON: versions 1 to 3 of the public specification, or any object of labelled texts."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from vaultmem.companion import persona
from vaultmem.errors import InputError
from vaultmem.text import printable, shorten
from vaultmem.translation import tr, with_aside

MAX_CHARACTERS = 20_000_000
NEWEST_VERSION = 3.0

_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_EXAMPLE_SEPARATOR = re.compile(r"\s*<start>\s*", re.IGNORECASE)
# Nothing of the character is in these.
_BOOKKEEPING = ("spec", "spec_version", "character_version", "creation_date", "modification_date", "nickname")
_NOT_KEPT = ("assets", "character_book", "extensions")
_ABOUT_ONE_CHARACTER = ("scenario", "example_talk")


@dataclass(slots=True)
class Card:
    """What was read from a character card, in any format."""

    texts: dict[str, str] = field(default_factory=dict)
    """By the persona's field, with `unplaced` for text that has none."""
    nickname: str = ""
    left_out: list[str] = field(default_factory=list)
    """Names of the parts that the agent is not given."""
    later_version: str = ""

    def add(self, name: str, text: str) -> None:
        """Append a paragraph to a field."""
        self.texts[name] = f"{self.texts.get(name, '')}\n\n{text}".strip()


def is_json(text: str) -> bool:
    """Tell whether a text starts as a JSON object does."""
    return bool(_JSON_OBJECT.match(text))


def read(text: str) -> Card:
    """Sort the parts of a card in JSON into the persona's fields."""
    whole = _parsed(text)
    parts = whole["data"] if isinstance(whole.get("data"), dict) else whole
    if "entries" in parts:
        raise InputError(tr("This is a lorebook, and no character card."))
    card = Card(nickname=_text_of(parts.get("nickname")), later_version=_later_version(whole))
    # The personality is short and the description long, so only the description may be cut.
    for key in sorted(parts, key=lambda key: key.lower() == "description"):
        if key not in _BOOKKEEPING:
            _take(card, key, parts[key])
    return card


def _take(card: Card, key: str, value: object) -> None:
    """Put one part of a card into its field, or else note it as left out."""
    name = persona.field_labelled(key)
    text = "" if key in _NOT_KEPT else _text_of(value)
    if name == "example_talk":
        text = _EXAMPLE_SEPARATOR.sub("\n\n", text).strip()
    if name and text:
        card.add(name, text)
    elif name in _ABOUT_ONE_CHARACTER:
        card.texts.setdefault(name, "")  # or the last character's would stay
    elif text:
        card.add(persona.UNPLACED, f"{key}: {text}")
        card.left_out.append(_name_of_part(key, value))
    elif value and key in _NOT_KEPT:
        card.left_out.append(_name_of_part(key, value))


def _parsed(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text, strict=False))  # editors leave line breaks inside texts
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(
            tr("The character card is JSON that is damaged at line {line}.", line=line)
        ) from error


def _text_of(value: object) -> str:
    """Give a value as text: a list as lines, and an object as JSON."""
    pieces = value if isinstance(value, list) else [value]
    lines = []
    for piece in filter(None, pieces):
        lines.append(piece if isinstance(piece, str) else json.dumps(piece, ensure_ascii=False))
    return printable("\n".join(lines)).strip()


def _later_version(whole: dict[str, Any]) -> str:
    """Give the card's version if it is newer than those that we know, and else nothing."""
    version = re.match(r"\d{1,4}(?:\.\d{1,4})?", str(whole.get("spec_version")))
    return version[0] if version and float(version[0]) > NEWEST_VERSION else ""


def _name_of_part(key: str, value: object) -> str:
    """Name a part of a card for the person: its key, and what that means if it is known."""
    key = printable(shorten(key, 40))
    entries = value.get("entries") if isinstance(value, dict) else None
    entry_count = len(entries) if isinstance(entries, list) else 0
    meanings = {
        "character_book": tr("the lorebook, entries: {count}", count=entry_count),
        "first_mes": tr("the greeting"),
        "alternate_greetings": tr("other greetings"),
        "system_prompt": tr("instructions for another program"),
        "post_history_instructions": tr("instructions for another program"),
        "creator_notes": tr("its author's notes"),
        "extensions": tr("another program's settings"),
        "assets": tr("pictures and sounds"),
    }
    return with_aside(key, meanings.get(key, ""))
