"""Splitting a pasted character card into the persona's fields, by its labels."""

import json
import re
from contextlib import suppress
from functools import cache

from vaultmem.companion import persona
from vaultmem.companion.persona import LIMITS, MAX_CARD_CHARACTERS, UNPLACED
from vaultmem.errors import InputError
from vaultmem.messages import LANGUAGES as LANGUAGES
from vaultmem.messages import tr
from vaultmem.notes.store import NoteStore
from vaultmem.storage import templates
from vaultmem.text import fold

_LABEL = r"(?P<label>[^:：*【】\[\]]{1,32}?)"
_ORDINAL = "[一二三四五六七八九十]+、"
_REST = r"\s*[:：]?\s*(?P<rest>.*)"
_HEADINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:#+ *)?[【\[]{_LABEL}[】\]]{_REST}",
        rf"(?:#+ *)?\*\*{_LABEL}[:：]?\*\*{_REST}",
        rf"(?:#+ *(?:{_ORDINAL}|\d+[.、] *)?|{_ORDINAL}){_LABEL}\s*(?:[:：]\s*|$)(?P<rest>.*)",
    )
]
_LABELLED_LINE = re.compile(
    rf"(?P<bullet>[-*•] +|\d+[.、)] *)?\**{_LABEL}\**\s*(?:[:：]\**\s*|$)(?P<rest>.*)"
)


@cache
def _fields_by_label() -> dict[str, str]:
    labels: dict[str, str] = {}
    for language in LANGUAGES:
        for name, synonyms in templates.data(language, "cues")["persona_labels"].items():
            label = templates.wording(language)["fields"][name]
            labels |= {fold(each): name for each in (name, label, *synonyms)}
    return labels


def _opening(line: str) -> tuple[str, str] | None:
    """If the line starts a section: its field, and the text that it already holds."""
    heading = next(filter(None, (pattern.fullmatch(line) for pattern in _HEADINGS)), None)
    found = heading or _LABELLED_LINE.fullmatch(line)
    if not found:
        return None
    if name := _fields_by_label().get(fold(found["label"]).strip()):
        return name, found["rest"]
    # A bullet, a sentence with a colon or a bare short line belongs to the section that it is in.
    is_bullet = found.groupdict().get("bullet")
    is_label = found["rest"] and not is_bullet and len(found["label"].encode()) <= 18
    return (UNPLACED, line) if heading or (is_label and not found["rest"].startswith("//")) else None


def split(card: str) -> dict[str, str]:
    """Text by field. What has no field, or is too long for its field, is under `unplaced`."""
    if len(card) > MAX_CARD_CHARACTERS:
        raise InputError(
            tr(
                "A character card can have at most {limit:,} characters.",
                limit=MAX_CARD_CHARACTERS,
            )
        )
    sections: dict[str, list[str]] = {}
    name = UNPLACED
    for line in _as_text(card.lstrip("\ufeff")).splitlines():
        name, text = _opening(line.strip()) or (name, line.rstrip())
        sections.setdefault(name, []).append(text)
    texts = {name: text for name, lines in sections.items() if (text := "\n".join(lines).strip())}
    spilled = [texts.pop(UNPLACED, "")]
    for name, text in list(texts.items()):
        if name in persona.NAMES:
            texts[name], _, rest = text.partition("\n")
            spilled.append(rest.strip())
        if len(texts[name]) > LIMITS[name]:
            spilled.append(f"{name}: {texts.pop(name)}")
    return texts | ({UNPLACED: "\n\n".join(filter(None, spilled))} if any(spilled) else {})


def _as_text(card: str) -> str:
    """Cards are also passed around as JSON."""
    with suppress(ValueError, AttributeError, RecursionError):
        described = json.loads(card)
        items = described.get("data", described).items()
        return "\n".join(f"# {key}\n{value}" for key, value in items if value)
    return card


def adopt(store: NoteStore, card: str) -> dict[str, str]:
    """Write a card's fields. Those that it does not have stay as they are."""
    found = split(card)
    if not found:
        raise InputError(tr("The character card is empty."))
    earlier = persona.unplaced(store)
    if earlier and UNPLACED in found:
        found[UNPLACED] = earlier if found[UNPLACED] in earlier else f"{earlier}\n\n{found[UNPLACED]}"
    persona.write(store, found)
    return found
